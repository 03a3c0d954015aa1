"""A spectrum as an N42-2012 document."""

from __future__ import annotations

from importlib.metadata import version
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from lowcount.gamma.formats.record import one_line
from lowcount.gamma.formats.scales import shifted
from lowcount.gamma.spectrum import Spectrum


def to_text(spectrum: Spectrum) -> str:
    """The document, with elements in the order of the schema. What the spectrum lacks is left out."""
    root = Element("RadInstrumentData", xmlns="http://physics.nist.gov/N42/2011/N42")
    _add(root, RadInstrumentDataCreatorName="lowcount")
    instrument = SubElement(root, "RadInstrumentInformation", id="instrument")
    _add(
        instrument,
        RadInstrumentManufacturerName="unknown",
        RadInstrumentModelName="unknown",
        RadInstrumentClassCode="Other",
    )
    software = SubElement(instrument, "RadInstrumentVersion")
    _add(
        software, RadInstrumentComponentName="Software", RadInstrumentComponentVersion=f"lowcount {version('lowcount')}"
    )
    _add(
        SubElement(root, "RadDetectorInformation", id="detector"),
        RadDetectorCategoryCode="Gamma",
        RadDetectorKindCode="HPGe",
    )
    at_lower_edges = shifted(spectrum.energy_coefficients or (), -0.5)
    at_lower_edges += [0.0] * (3 - len(at_lower_edges))  # the schema asks for a scale; three zeros stand for none
    _add(SubElement(root, "EnergyCalibration", id="energy"), CoefficientValues=" ".join(map(repr, at_lower_edges)))
    measurement = SubElement(root, "RadMeasurement", id="measurement")
    _add(
        measurement,
        MeasurementClassCode="Background" if spectrum.is_blank else "Foreground",
        StartDateTime=spectrum.start.isoformat() if spectrum.start else None,
        RealTimeDuration=_duration(spectrum.real_s),
    )
    title = one_line(spectrum.title)
    _add(
        SubElement(
            measurement,
            "Spectrum",
            id="spectrum",
            radDetectorInformationReference="detector",
            energyCalibrationReference="energy",
        ),
        Remark=f"Title: {title}" if title else None,
        LiveTimeDuration=_duration(spectrum.live_s),
        ChannelData=" ".join(f"{value:.16g}" for value in spectrum.counts.tolist()),
    )
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add(parent: Element, **texts: str | None) -> None:
    for tag, text in texts.items():
        if text is not None:
            SubElement(parent, tag).text = text


def _duration(seconds: float | None) -> str | None:
    return None if seconds is None else f"PT{np.format_float_positional(seconds, trim='-')}S"
