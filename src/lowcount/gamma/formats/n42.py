"""ANSI N42.42, editions 2006 and 2012. Both state the energy at the lower edge of each channel."""

from __future__ import annotations

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from lowcount.core.arrays import Floats
from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import read_start
from lowcount.gamma.formats.markup import parse_xml
from lowcount.gamma.formats.n42_values import add_scale, counts_of, seconds_in
from lowcount.gamma.formats.record import Record, Role, role_named
from lowcount.gamma.formats.refusals import check_totals
from lowcount.gamma.spectrum import MIN_CHANNELS

_ROOT = re.compile(r"<(?:\w+:)?(?:RadInstrumentData|N42InstrumentData)\b")


def matches(content: Content) -> bool:
    head = content.text[:16384]
    return head.lstrip().startswith("<") and "InstrumentData" in head and bool(_ROOT.search(head))


def parse(content: Content) -> list[Record]:
    document = _Document(parse_xml(content.text))
    spectra = list(document.gamma_spectra())
    check_totals(len(spectra), 0)
    records: list[Record] = []
    channels = 0
    for spectrum in spectra:
        counts = counts_of(spectrum)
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
        self.detector_kinds = {
            detector.get("id"): detector.findtext("RadDetectorCategoryCode", "").strip()
            for detector in root.iter("RadDetectorInformation")
        }
        self.scales_by_id: dict[str | None, Element] = {}
        self.scales: dict[tuple[Element, str], list[Element]] = {}  # by the element that holds them, and detector
        for scale in filter(_is_energy_scale, self.parents):
            self.scales_by_id[scale.get("id") or scale.get("ID")] = scale
            self.scales.setdefault((self.parents[scale], scale.get("Detector", "")), []).append(scale)
        self.children: dict[Element, dict[str, Element]] = {}

    def gamma_spectra(self) -> Iterator[Element]:
        """Measured gamma spectra, or the instrument's derived ones if it kept nothing else."""
        spectra = [
            self.parents[data]
            for data in self.root.iter("ChannelData")
            if data in self.parents and self._is_gamma(self.parents[data])
        ]
        spectra = [s for s in spectra if "neutron" not in self._detector(s).lower()] or spectra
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
            seconds_in(self._nearest(spectrum, "LiveTime", "LiveTimeDuration"), "live"),
            seconds_in(real, "real"),
            read_start(self._nearest(spectrum, "StartTime", "StartDateTime")),
            first_centre=0.5,
            title=remarks.get("Title", ""),
            role=self._role(spectrum),
            detector=self._detector(spectrum),
        )
        scale = self._scale_of(spectrum)
        if scale is not None and len(counts) >= MIN_CHANNELS:
            with record.ignoring_a_bad_scale():
                add_scale(record, scale)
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
                # The first of a name counts, since a maker's extension may repeat it under its own prefix.
                self.children[element] = {child.tag: child for child in reversed(element)}
            for tag in tags:
                if tag in self.children[element]:
                    return (self.children[element][tag].text or "").strip()
        return ""

    def _inherited(self, spectrum: Element, attribute: str) -> str:
        """An attribute of the spectrum itself, or of the closest element around it that has one."""
        return next(filter(None, (element.get(attribute) for element in self._lineage(spectrum))), "")

    def _detector(self, spectrum: Element) -> str:
        return spectrum.get("radDetectorInformationReference") or self._inherited(spectrum, "Detector")

    def _role(self, spectrum: Element) -> Role:
        if spectrum.tag.startswith("Background"):
            return "blank"
        if spectrum.get("ID", "").lower() == "intrinsicactivity":  # an identiFINDER marks it no other way
            return "check"
        return role_named(self._nearest(spectrum, "SourceType", "MeasurementClassCode"))

    def _is_gamma(self, spectrum: Element) -> bool:
        kind = (
            self.detector_kinds.get(self._detector(spectrum))
            or self._nearest(spectrum, "DetectorType")
            or self._inherited(spectrum, "DetectorType")
        )
        return kind.lower() not in ("neutron", "alpha", "beta") and spectrum.get("Type") != "MCS"

    def _scale_of(self, spectrum: Element) -> Element | None:
        """The scale that the spectrum refers to, or else the closest one, if no other stands beside it."""
        references = (spectrum.get("energyCalibrationReference") or spectrum.get("CalibrationIDs", "")).split()
        for name in references:
            if name in self.scales_by_id:
                return self.scales_by_id[name]
        for element in self._lineage(spectrum):
            scales = self.scales.get((element, self._detector(spectrum))) or self.scales.get((element, ""))
            if scales:
                return scales[0] if len(scales) == 1 or element is spectrum else None
        return None


def _is_energy_scale(element: Element) -> bool:
    return element.tag == "EnergyCalibration" or (
        element.tag == "Calibration" and element.get("Type", "Energy") == "Energy"
    )
