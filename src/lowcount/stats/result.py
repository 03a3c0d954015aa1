"""What every assay returns."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from lowcount.core.display import Displayed, Table, rounded, with_uncertainty
from lowcount.core.files import PathLike, refuse_overwrite
from lowcount.core.provenance import Provenance
from lowcount.core.spreadsheet import write_csv
from lowcount.stats.estimate import Estimate
from lowcount.stats.iso11929 import Confidence, characteristic_limits

_CSV_COLUMNS = (
    *("source", "nuclide", "unit", "value", "uncertainty", "counting_uncertainty", "decision_threshold"),
    *("detection_limit", "lower", "upper", "detected", "best_estimate"),
)


@dataclass(frozen=True, repr=False)
class Result(Displayed):
    """One nuclide in one sample. Every number is in `unit`, and uncertainties are one standard deviation."""

    source: str | None
    nuclide: str | None
    unit: str
    value: float
    """The primary result, which may be negative."""
    uncertainty: float
    counting_uncertainty: float
    decision_threshold: float | None
    detection_limit: float | None
    lower: float
    upper: float
    detected: bool
    flags: tuple[str, ...]
    """What the analyst must know before signing, in plain words."""
    best_estimate: float
    """The mean of the values that are not negative."""
    best_estimate_uncertainty: float
    budget: Mapping[str, float]
    """The uncertainty from each cause; they add in quadrature."""
    threshold_method: str
    """`gaussian` (ISO 11929's formula) or `few-counts` (raised to hold the false-alarm rate)."""

    @classmethod
    def of(
        cls,
        estimate: Estimate,
        confidence: Confidence,
        *,
        source: str | None,
        nuclide: str | None,
        unit: str,
        flags: Iterable[str] = (),
    ) -> Result:
        """Add the characteristic limits to an estimate."""
        limits = characteristic_limits(estimate, confidence)
        if limits.detection_limit is None:
            flags = [*flags, "No detection limit exists, because the calibration is too uncertain."]
        return cls(
            source=source,
            nuclide=nuclide,
            unit=unit,
            value=estimate.value,
            uncertainty=estimate.uncertainty,
            counting_uncertainty=estimate.counting_uncertainty,
            decision_threshold=limits.decision_threshold,
            detection_limit=limits.detection_limit,
            lower=limits.lower,
            upper=limits.upper,
            detected=bool(estimate.value > limits.decision_threshold),
            flags=tuple(flags),
            best_estimate=limits.best_estimate,
            best_estimate_uncertainty=limits.best_estimate_uncertainty,
            budget={cause: part for cause, part in sorted(estimate.budget.items(), key=lambda item: -item[1]) if part},
            threshold_method="few-counts" if limits.few_counts else "gaussian",
        )

    @classmethod
    def unknown(cls, *, source: str | None, nuclide: str | None, unit: str, flags: Iterable[str]) -> Result:
        """A result for something that could not be measured; the flags say why. Its numbers are NaN."""
        nan = math.nan
        return cls(
            source, nuclide, unit, nan, nan, nan, None, None, nan, nan, False, tuple(flags), nan, nan, {}, "none"
        )

    def tables(self) -> Sequence[Table]:
        return [results_table([self])]


def results_table(results: Sequence[Result]) -> Table:
    """The results of one source, with their flags below. A flag that they all carry is given once."""
    rows = [
        (
            result.nuclide or "net",
            "yes" if result.detected else "no" if result.threshold_method != "none" else "-",
            with_uncertainty(result.value, result.uncertainty),
            result.unit,
            f"{rounded(result.lower, result.uncertainty)} to {rounded(result.upper, result.uncertainty)}"
            if result.detected
            else f"< {rounded(result.upper, result.uncertainty)}",
            rounded(result.decision_threshold),
            rounded(result.detection_limit),
        )
        for result in results
    ]
    carriers: dict[str, list[str]] = {}
    for result in results:
        for flag in result.flags:
            carriers.setdefault(flag, []).append(result.nuclide or "")
    notes = [
        f"! {flag}" if len(names) == len(results) else f"! {', '.join(names)}: {flag}"
        for flag, names in carriers.items()
    ]
    header = ("Nuclide", "Detected", "Value (1 sigma)", "Unit", "Interval", "Threshold", "Detection limit")
    return Table(results[0].source or "Result", header, rows, notes)


@dataclass(frozen=True, repr=False)
class Assay(Displayed):
    """The results of one run. Iterate over it, or index it by position or by nuclide."""

    results: tuple[Result, ...]
    provenance: Provenance

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, key: int | str) -> Any:
        if isinstance(key, int):
            return self.results[key]
        matches = [result for result in self.results if result.nuclide == key]
        if len(matches) != 1:
            raise KeyError(f"{key} has {len(matches)} results in this assay")
        return matches[0]

    def tables(self) -> Sequence[Table]:
        return [results_table(list(group)) for _, group in groupby(self.results, lambda result: result.source)]

    def write_csv(self, path: PathLike) -> None:
        """Write one row per result."""
        refuse_overwrite(path, self.provenance.inputs)
        rows = ([*(getattr(result, key) for key in _CSV_COLUMNS), " ".join(result.flags)] for result in self.results)
        write_csv(path, [*_CSV_COLUMNS, "flags"], rows)
