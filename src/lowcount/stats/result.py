"""What every assay returns."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import groupby
from typing import Any

from lowcount.core.display import Displayed, Table, rounded, upper_limit, with_uncertainty
from lowcount.core.files import PathLike, refuse_overwrite
from lowcount.core.jsonable import NOT_IN_JSON, plain
from lowcount.core.provenance import Provenance
from lowcount.core.spreadsheet import write_csv
from lowcount.stats.estimate import Estimate, Variance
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
    variance: Variance | None = field(default=None, kw_only=True, metadata=NOT_IN_JSON)
    """ISO 11929's u~^2(y), from which the result of a longer count follows."""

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
            variance=estimate.variance,
        )

    @classmethod
    def unknown(cls, *, source: str | None, nuclide: str | None, unit: str, flags: Iterable[str]) -> Result:
        """A result for something that could not be measured; the flags say why. Its numbers are NaN."""
        nan = math.nan
        return cls(
            source, nuclide, unit, nan, nan, nan, None, None, nan, nan, False, tuple(flags), nan, nan, {}, "none"
        )

    @property
    def measurable(self) -> bool:
        """False for the result of `unknown`."""
        return self.threshold_method != "none"

    @property
    def reported(self) -> str:
        """The result as a certificate states it: rounded to its uncertainty, or as a limit if it was not detected."""
        if not self.measurable:
            return "not measurable"
        return with_uncertainty(self.value, self.uncertainty) if self.detected else upper_limit(self.upper)

    @property
    def interval(self) -> str:
        """The coverage interval, of which a non-detection has only the upper end."""
        if not self.detected:
            return upper_limit(self.upper)
        return f"{rounded(self.lower, self.uncertainty)} to {rounded(self.upper, self.uncertainty)}"

    def columns(self) -> dict[str, object]:
        """Its cells in a CSV file."""
        numbers = {key: getattr(self, key) for key in _CSV_COLUMNS}
        return {**numbers, "flags": " ".join(self.flags), "reported": self.reported}

    def tables(self) -> Sequence[Table]:
        return [results_table([self])]


def flag_notes(results: Sequence[Result]) -> list[str]:
    """The flags of one source's results, each with its nuclides. A flag that they all carry is given once."""
    carriers: dict[str, list[str]] = {}
    for result in results:
        for flag in result.flags:
            carriers.setdefault(flag, []).append(result.nuclide or "")
    return [flag if len(names) == len(results) else f"{', '.join(names)}: {flag}" for flag, names in carriers.items()]


def results_table(results: Sequence[Result]) -> Table:
    """The results of one source, with their flags below."""
    rows = [
        (
            result.nuclide or "net",
            "yes" if result.detected else "no" if result.measurable else "-",
            with_uncertainty(result.value, result.uncertainty),
            result.unit,
            result.interval,
            rounded(result.decision_threshold),
            rounded(result.detection_limit),
        )
        for result in results
    ]
    notes = [f"! {flag}" for flag in flag_notes(results)]
    header = ("Nuclide", "Detected", "Value (1 sigma)", "Unit", "Interval", "Threshold", "Detection limit")
    return Table(results[0].source or "Result", header, rows, notes)


@dataclass(frozen=True)
class FailedFile:
    """One of many files that could not be used."""

    source: str
    message: str
    """The cause and the mend."""


@dataclass(frozen=True, repr=False)
class Assay(Displayed):
    """The results of one run. Iterate over it, or index it by position or by nuclide."""

    results: tuple[Result, ...]
    provenance: Provenance
    failed: tuple[FailedFile, ...] = field(default=(), kw_only=True)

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

    def failure_tables(self) -> list[Table]:
        """The failed files and their causes, if there are any."""
        rows = [(one.source, one.message) for one in self.failed]
        return [Table("Files that could not be used", ("File", "Cause"), rows)] if rows else []

    @property
    def confidence(self) -> Confidence:
        """The probabilities and the coverage factor that were in force."""
        settings = self.provenance.settings
        given = plain(settings["confidence"]) if "confidence" in settings else settings
        return Confidence(**{one.name: given[one.name] for one in fields(Confidence) if one.name in given})

    def rows(self) -> list[dict[str, object]]:
        """The table that `write_csv` writes, which also suits a DataFrame. A row may lack cells that are empty."""
        failures: list[dict[str, object]] = [{"source": one.source, "error": one.message} for one in self.failed]
        return self._result_rows() + failures

    def _result_rows(self) -> list[dict[str, object]]:
        return [result.columns() for result in self.results]

    def write_csv(self, path: PathLike) -> None:
        """Write one row for each result, and one for each failed file."""
        refuse_overwrite(path, self.provenance.inputs)
        rows, confidence = self.rows(), vars(self.confidence)
        header = list(
            dict.fromkeys([*_CSV_COLUMNS, "flags", "reported", "error", *(key for row in rows for key in row)])
        )
        write_csv(path, [*header, *confidence], ([*map(row.get, header), *confidence.values()] for row in rows))
