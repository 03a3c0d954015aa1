"""A measured value with all that its characteristic limits need."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

COUNTING = "counting"
BLANK_COUNTING = "blank counting"
"""The two entries of a budget that make up the counting uncertainty."""
BLANK_VARIATION = "blank variation"
MISMATCH = "model mismatch"


@dataclass(frozen=True)
class Variance:
    """The variance that the estimate would have if the true value were y: ISO 11929's function u~^2(y).

    It is `gross + background + per_unit * y + (relative * y)**2`, in the estimate's unit squared.
    """

    gross: float
    """From the counts that the signal would be added to."""
    background: float
    """From what is subtracted: the blank, the continuum and interfering signals."""
    per_unit: float
    """From the signal's own counts. It equals the value that one count stands for."""
    relative: float = 0.0
    """The relative standard uncertainty of the calibration factor."""
    whole_counts: bool = False
    """Whether the estimate is one count less a blank, and so moves in whole steps."""

    def sigma(self, true_value: float) -> float:
        """The standard uncertainty at a true value."""
        proportional = (self.relative * true_value) ** 2
        return math.sqrt(self.gross + self.background + self.per_unit * true_value + proportional)


@dataclass(frozen=True)
class Estimate:
    """A value, which may be negative, and the standard uncertainty that each independent cause gives it."""

    value: float
    budget: Mapping[str, float]
    variance: Variance

    @property
    def uncertainty(self) -> float:
        """The combined standard uncertainty."""
        return math.hypot(*self.budget.values())

    @property
    def counting_uncertainty(self) -> float:
        """The part that comes from the counts of the sample and of the blank."""
        return math.hypot(self.budget.get(COUNTING, 0.0), self.budget.get(BLANK_COUNTING, 0.0))

    def times(self, factor: float, relative: Mapping[str, float] | None = None) -> Estimate:
        """Multiply by a positive calibration factor, whose relative uncertainties join the budget by name."""
        relative = relative or {}
        value, old = self.value * factor, self.variance
        budget = {cause: part * factor for cause, part in self.budget.items()}
        for cause, part in relative.items():
            budget[cause] = math.hypot(budget.get(cause, 0.0), part * value)
        variance = replace(
            old,
            gross=old.gross * factor**2,
            background=old.background * factor**2,
            per_unit=old.per_unit * factor,
            relative=math.hypot(old.relative, *relative.values()),
        )
        return Estimate(value, budget, variance)

    def minus(self, amount: float, uncertainty: float, cause: str) -> Estimate:
        """Subtract something that does not depend on the signal, such as an interference."""
        budget = {**self.budget, cause: math.hypot(self.budget.get(cause, 0.0), uncertainty)}
        old = self.variance
        gross = max(old.gross + old.per_unit * amount, 0.0)
        return Estimate(
            self.value - amount, budget, replace(old, gross=gross, background=old.background + uncertainty**2)
        )
