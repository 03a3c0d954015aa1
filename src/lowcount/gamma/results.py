"""What a gamma assay returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING

from lowcount.core.display import Table, rounded, with_uncertainty
from lowcount.core.jsonable import NOT_IN_JSON, plain
from lowcount.gamma import overview
from lowcount.stats import Assay, Result
from lowcount.stats.result import flag_notes, results_table

if TYPE_CHECKING:
    from lowcount.gamma.views import SpectrumView
    from lowcount.gamma.waste.verdicts import WasteVerdict

_SHOWN_PEAKS = 12
_SHOWN_IN_FULL = 3
"""More spectra than this are printed as one table."""
_CSV_COLUMNS = (
    "name",
    "method",
    "start",
    "live_s",
    "real_s",
    "reference_time",
    "mass_kg",
    "density_g_cm3",
    "background",
)


@dataclass(frozen=True)
class LineResult:
    """One line of a nuclide, measured by itself."""

    energy_kev: float
    net_counts: float
    uncertainty: float
    value: float | None
    """The result that this line alone would give."""
    summing_factor: float | None


@dataclass(frozen=True, repr=False)
class GammaResult(Result):
    """A `Result` with the lines that it rests on, the main one first."""

    lines: tuple[LineResult, ...]
    method: str
    value_by_peaks: float | None
    """What the peaks alone give, as a check on the spectrum method."""
    time_saved: float | None
    """How many times longer the peaks alone would have to be counted for the same counting uncertainty."""


@dataclass(frozen=True)
class UnexplainedPeak:
    """A peak that no nuclide in the result accounts for. It was fitted freely, so it adds to none of them."""

    energy_kev: float
    net_counts: float
    uncertainty: float
    candidates: tuple[str, ...]


@dataclass(frozen=True)
class SpectrumSummary:
    """What holds for a spectrum as a whole."""

    source: str
    method: str
    live_s: float | None
    reference_time: datetime | None
    background: str | None
    range_kev: tuple[float, float]
    fwhm_1332_kev: float
    gain_drift: float | None
    """Against the calibration, as a fraction."""
    reduced_chi_square: float | None
    """None where the counts are too few to judge the fit."""
    unexplained_peaks: tuple[UnexplainedPeak, ...]
    flags: tuple[str, ...]
    start: datetime | None = None
    real_s: float | None = None
    mass_kg: float | None = None
    density_g_cm3: float | None = None
    name: str | None = None
    """The sample's own name, where a sample sheet gives one."""
    view: SpectrumView | None = field(default=None, repr=False, compare=False, metadata=NOT_IN_JSON)
    """What a report draws. Only the first few spectra of a batch have one."""


@dataclass(frozen=True, repr=False)
class GammaAssay(Assay):
    """The results of one or more spectra, and a summary of each spectrum."""

    results: tuple[GammaResult, ...]
    spectra: tuple[SpectrumSummary, ...]
    waste: tuple[WasteVerdict, ...] = ()
    """A verdict for each spectrum, if one was asked for."""

    def samples(self) -> list[Assayed]:
        """Each spectrum with its own results and verdict."""
        results: dict[str | None, list[GammaResult]] = {}
        for result in self.results:
            results.setdefault(result.source, []).append(result)
        verdicts = {verdict.source: verdict for verdict in self.waste}
        return [Assayed(one, results.get(one.source, []), verdicts.get(one.source)) for one in self.spectra]

    def tables(self) -> Sequence[Table]:
        samples = self.samples()
        if len(samples) > _SHOWN_IN_FULL:
            tables = [overview.sample_table(samples), overview.flag_table(samples)]
        else:
            tables = [table for sample in samples for table in sample.tables()]
        return [table for table in (*tables, *self.failure_tables()) if table.rows or table.notes]

    def _result_rows(self) -> list[dict[str, object]]:
        """A spectrum in which nothing was identified has a row too."""
        return [row for sample in self.samples() for row in sample.rows()]


@dataclass(frozen=True)
class Assayed:
    """All that an assay says of one spectrum."""

    summary: SpectrumSummary
    results: Sequence[GammaResult]
    verdict: WasteVerdict | None

    @property
    def flags(self) -> list[str]:
        """Each flag of the spectrum, its results and its verdict, once."""
        of_verdict = self.verdict.flags if self.verdict else ()
        return list(dict.fromkeys([*self.summary.flags, *flag_notes(self.results), *of_verdict]))

    def tables(self) -> list[Table]:
        summary, results = self.summary, self.results
        of_verdict = self.verdict.tables() if self.verdict else ()
        return [_main_table(summary, results), _lines_table(results), unexplained_table(summary), *of_verdict]

    def rows(self) -> list[dict[str, object]]:
        summary = self.summary
        shared = {key: plain(getattr(summary, key)) for key in _CSV_COLUMNS}
        shared["unexplained_peaks_kev"] = " ".join(f"{peak.energy_kev:.1f}" for peak in summary.unexplained_peaks)
        shared |= self.verdict.columns() if self.verdict else {}
        nothing: dict[str, object] = {
            "source": summary.source,
            "reported": overview.NOTHING,
            "flags": " ".join(summary.flags),
        }
        own = [
            {**result.columns(), "flags": " ".join(dict.fromkeys([*result.flags, *summary.flags]))}
            for result in self.results
        ]
        return [{**cells, **shared} for cells in own or [nothing]]


def _main_table(summary: SpectrumSummary, results: Sequence[GammaResult]) -> Table:
    when = summary.reference_time.isoformat(" ", "minutes") if summary.reference_time else "the start of the count"
    facts = f"Method: {summary.method}. Blank: {summary.background or 'none'}."
    if not results:
        return Table(summary.source, (), [], ["No nuclide was identified.", facts, *(f"! {f}" for f in summary.flags)])
    table = results_table(results)
    table = replace(table, notes=list(dict.fromkeys([*table.notes, *(f"! {flag}" for flag in summary.flags)])))
    if results[0].unit == "counts":
        return replace(table, notes=[f"Net counts of each main line. {facts}", *table.notes])
    notes = [f"Activities at {when}. {facts}", *table.notes]
    if summary.method == "peak":
        return replace(table, notes=notes)
    saved = [f"{result.time_saved:.1f}x" if result.time_saved else "-" for result in results]
    rows = [(*row, text) for row, text in zip(table.rows, saved, strict=True)]
    return Table(table.title, (*table.header, "Time saved"), rows, notes)


def _lines_table(results: Sequence[GammaResult]) -> Table:
    """Without an efficiency, the lines are the answer."""
    rows = [
        (result.nuclide or "", f"{line.energy_kev:.2f}", with_uncertainty(line.net_counts, line.uncertainty))
        for result in results
        for line in sorted(result.lines, key=lambda line: line.energy_kev)
        if result.unit == "counts"
    ]
    return Table("Lines", ("Nuclide", "keV", "Net counts"), rows)


def unexplained_table(summary: SpectrumSummary, most: int = _SHOWN_PEAKS) -> Table:
    """The clearest of a spectrum's unexplained peaks."""
    clearest = sorted(summary.unexplained_peaks, key=lambda peak: -peak.net_counts / peak.uncertainty)
    rows = [
        (rounded(peak.energy_kev, 1.0), with_uncertainty(peak.net_counts, peak.uncertainty), ", ".join(peak.candidates))
        for peak in sorted(clearest[:most], key=lambda peak: peak.energy_kev)
    ]
    more = len(clearest) - most
    notes = [f"--json lists {more} fainter ones."] if more > 0 else []
    return Table("Unexplained peaks", ("keV", "Net counts", "Candidates"), rows, notes)
