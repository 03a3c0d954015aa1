"""ANSI N42.42, editions 2006 and 2012. Both state the energy at the lower edge of each channel."""

from __future__ import annotations

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.formats.content import Content, number, numbers, plain_integers, words
from lowcount.gamma.formats.dates import read_start
from lowcount.gamma.formats.markup import parse_xml
from lowcount.gamma.formats.record import Record, check_totals, damaged, role_named
from lowcount.gamma.formats.scales import NONLINEARITY_FLAG, fitted, from_full_range_fraction, in_kev
from lowcount.gamma.spectrum import MAX_CHANNELS, MIN_CHANNELS, check_channel_number

_ROOT = re.compile(r"<(?:\w+:)?(?:RadInstrumentData|N42InstrumentData)\b")
_DURATION = re.compile(r"(-?)P(?:0+Y)?(?:0+M)?(?:(\d+)D)?T?(?:([\d.,]+)H)?(?:([\d.,]+)M)?(?:([-+\d.,E]+)S)?")


def matches(content: Content) -> bool:
    head = content.text[:16384]
    return head.lstrip().startswith("<") and bool(_ROOT.search(head))


def parse(content: Content) -> list[Record]:
    document = _Document(parse_xml(content.text))
    spectra = list(document.gamma_spectra())
    check_totals(len(spectra), 0)
    records: list[Record] = []
    channels = 0
    for spectrum in spectra:
        counts = _counts(spectrum)
        channels += len(counts)
        check_totals(len(records), channels)
        if len(counts) >= MIN_CHANNELS or len(spectra) == 1:  # gross counters are stored as spectra too
            records.append(document.record(spectrum, counts))
    return records


class _Document:
    """The two editions differ in the names of their elements, and in how far from a spectrum they put its values."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.parents = {child: parent for parent in root.iter() for child in parent}
        self.by_id = {name: element for element in root.iter() if (name := element.get("id") or element.get("ID"))}
        self.scales: dict[tuple[Element, str], list[Element]] = {}  # by the element that holds them, and detector
        for scale in filter(_is_energy_scale, self.parents):
            self.scales.setdefault((self.parents[scale], scale.get("Detector", "")), []).append(scale)
        self.children: dict[Element, dict[str, Element]] = {}

    def gamma_spectra(self) -> Iterator[Element]:
        """Measured gamma spectra, or the instrument's derived ones if it kept nothing else."""
        spectra = [
            self.parents[data]
            for data in self.root.iter("ChannelData")
            if data in self.parents and self._is_gamma(self.parents[data])
        ]
        measured = [
            s for s in spectra if all(above.tag not in ("DerivedData", "AnalysisResults") for above in self._lineage(s))
        ]
        yield from dict.fromkeys(measured or spectra)

    def record(self, spectrum: Element, counts: Floats) -> Record:
        remarks = dict(
            re.findall(r"^(Title|RealTime): *(.*)", "\n".join(r.text or "" for r in spectrum.findall("Remark")), re.M)
        )
        real = remarks.get("RealTime") or self._nearest(spectrum, "RealTime", "RealTimeDuration", "SampleRealTime")
        record = Record(
            counts,
            _seconds(self._nearest(spectrum, "LiveTime", "LiveTimeDuration"), "live"),
            _seconds(real, "real"),
            read_start(self._nearest(spectrum, "StartTime", "StartDateTime")),
            first_centre=0.5,
            title=remarks.get("Title", ""),
            role="blank"
            if spectrum.tag.startswith("Background")
            else role_named(self._nearest(spectrum, "SourceType", "MeasurementClassCode")),
            detector=spectrum.get("radDetectorInformationReference") or spectrum.get("Detector", ""),
        )
        scale = self._scale_of(spectrum)
        if scale is not None:
            record.coefficients = _coefficients(scale, len(counts))
            deviations = scale.findtext("EnergyDeviationValues", "")
            record.flags += [NONLINEARITY_FLAG] if re.search("[1-9]", deviations) else []
        return record

    def _lineage(self, element: Element) -> Iterator[Element]:
        yield element
        while element in self.parents:
            element = self.parents[element]
            yield element

    def _nearest(self, spectrum: Element, *tags: str) -> str:
        """The text of one of `tags`, in the spectrum itself or in the closest element around it."""
        for element in self._lineage(spectrum):
            if element not in self.children:
                self.children[element] = {child.tag: child for child in element}
            for tag in tags:
                if tag in self.children[element]:
                    return (self.children[element][tag].text or "").strip()
        return ""

    def _is_gamma(self, spectrum: Element) -> bool:
        detector = self.by_id.get(spectrum.get("radDetectorInformationReference", ""), spectrum)
        kind = self._nearest(detector, "RadDetectorCategoryCode") or self._nearest(spectrum, "DetectorType")
        return kind.lower() not in ("neutron", "alpha", "beta") and spectrum.get("Type") != "MCS"

    def _scale_of(self, spectrum: Element) -> Element | None:
        """The scale that the spectrum refers to, or else the closest one, if no other stands beside it."""
        references = (spectrum.get("energyCalibrationReference") or spectrum.get("CalibrationIDs", "")).split()
        for name in references:
            if name in self.by_id and _is_energy_scale(self.by_id[name]):
                return self.by_id[name]
        for element in self._lineage(spectrum):
            scales = self.scales.get((element, spectrum.get("Detector", ""))) or self.scales.get((element, ""))
            if scales:
                return scales[0] if len(scales) == 1 or element is spectrum else None
        return None


def _is_energy_scale(element: Element) -> bool:
    return element.tag == "EnergyCalibration" or (
        element.tag == "Calibration" and element.get("Type", "Energy") == "Energy"
    )


def _coefficients(scale: Element, channels: int) -> list[float]:
    equation = scale.find("Equation")
    model = "Polynomial" if equation is None else equation.get("Model", "Polynomial")
    text = scale.findtext("CoefficientValues") or scale.findtext("Equation/Coefficients") or ""
    values = numbers(words(text or scale.findtext("EnergyBoundaryValues", "")), "energy calibration value")
    if len(values) >= channels:  # the edge of every channel
        coefficients = fitted(np.arange(len(values), dtype=np.float64), values, 3)
    elif model == "FullRangeFraction":
        coefficients = from_full_range_fraction(values.tolist(), channels)
    else:
        coefficients = values.tolist() if text and model == "Polynomial" else []
    return in_kev(coefficients, scale.get("EnergyUnits", ""))


def _seconds(text: str, kind: str) -> float | None:
    """An ISO 8601 duration such as PT1H3M2.5S, or plain seconds."""
    match = _DURATION.fullmatch(text.upper()[:60])
    if not match:
        return number(text, f"the {kind} time") if text else None
    parts = [number(part or "0", f"the {kind} time") for part in match.groups()[1:]]
    return (-1 if match[1] else 1) * sum(part * unit for part, unit in zip(parts, (86400, 3600, 60, 1), strict=True))


def _counts(spectrum: Element) -> Floats:
    data, *more = spectrum.findall("ChannelData")
    if more:
        raise damaged("one of its spectra has several ChannelData elements")
    plain = plain_integers(data.text or "")
    values = numbers(words(data.text or "")) if plain is None else plain
    compression = data.get("compressionCode") or data.get("Compression", "")
    return _expand_zeros(values) if compression.lower().startswith("counted") else values


def _expand_zeros(values: Floats) -> Floats:
    """In CountedZeroes data, each zero is followed by the length of its run."""
    zeros = np.flatnonzero(values == 0)
    runs = np.append(values, 0)[zeros + 1]
    if not ((runs >= 1) & (runs == np.rint(runs))).all():
        raise damaged("its compressed channel data has a zero that no length of run follows")
    repeats = np.ones(len(values), dtype=np.int64)
    repeats[zeros], repeats[zeros + 1] = np.minimum(runs, 1e12), 0
    if repeats.sum() > MAX_CHANNELS:
        check_channel_number(int(repeats.sum()))
    return np.repeat(values, repeats)
