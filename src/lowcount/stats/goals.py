"""What a count is to achieve."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from lowcount.core.errors import BadValueError
from lowcount.stats import sequential
from lowcount.stats.estimate import Estimate
from lowcount.stats.iso11929 import Confidence, characteristic_limits
from lowcount.stats.projection import longer
from lowcount.stats.result import Result


@dataclass(frozen=True)
class Goal:
    """All that is given must be reached. Limits and levels are in the unit of the results."""

    precision_percent: float | None = None
    """The counting uncertainty, at one sigma, of each nuclide that is present."""
    detection_limit: float | None = None
    """Of each nuclide. With a precision as well, it holds for those that are not present."""
    level: float | None = None
    """Each nuclide is shown to lie below or above this, by a test that allows for repeated looks."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not 0 < value < (100 if name == "precision_percent" else math.inf):
                mend = "Give a positive number" + (" below 100" if name == "precision_percent" else "")
                raise BadValueError(f"--{name.replace('_', '-')} is {value:g}", mend)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def describe(self, unit: str) -> list[str]:
        """Each part in words."""
        wordings = (
            "a counting uncertainty of {:g} %",
            f"a detection limit of {{:g}} {unit}",
            f"a decision at {{:g}} {unit}",
        )
        return [words.format(value) for words, value in zip(wordings, vars(self).values(), strict=True) if value]

    def is_met(
        self, estimates: Mapping[str, Estimate], present: Collection[str], confidence: Confidence, times: float = 1.0
    ) -> bool:
        """Whether a count `times` as long as that of these estimates would reach the goal."""
        if self and not (estimates if self.detection_limit or self.level else present):
            return False
        return all(self._holds(longer(one, times), name in present, confidence) for name, one in estimates.items())

    def side(self, estimate: Estimate, confidence: Confidence) -> str | None:
        """`below` or `above` the level, once that is shown."""
        if self.level and sequential.is_below(estimate, self.level, confidence.alpha):
            return "below"
        return "above" if self.level and sequential.is_above(estimate, self.level, confidence.alpha) else None

    def _holds(self, estimate: Estimate, is_present: bool, confidence: Confidence) -> bool:
        if self.level and not self.side(estimate, confidence):
            return False
        if self.precision_percent and is_present:
            return 100 * estimate.counting_uncertainty <= self.precision_percent * estimate.value
        if self.detection_limit:
            return (characteristic_limits(estimate, confidence).detection_limit or math.inf) <= self.detection_limit
        return True


def estimates_of(results: Iterable[Result]) -> dict[str, Estimate]:
    """By nuclide: the estimates behind those of the results that have a value."""
    return {
        result.nuclide or "": Estimate(result.value, result.budget, result.variance)
        for result in results
        if result.variance and math.isfinite(result.value)
    }
