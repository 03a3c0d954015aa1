"""What a waste holds, in Bq/g, and how each amount is known."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from lowcount.gamma.waste.hard_to_measure import Inferred
from lowcount.stats import Confidence, Estimate
from lowcount.stats.iso11929 import characteristic_limits
from lowcount.stats.projection import longer

UNEXPLAINED = "unexplained counts"


@dataclass(frozen=True)
class Given:
    """A concentration that no count of ours stands behind."""

    value: float
    uncertainty: float = 0.0


@dataclass(frozen=True)
class Inventory:
    """Every nuclide is in at most one of the parts."""

    confidence: Confidence
    measured: Mapping[str, Estimate] = field(default_factory=dict)
    """The nuclides that count one by one, detected or not."""
    screened: Mapping[str, Estimate] = field(default_factory=dict)
    """Common nuclides that nobody named and the search did not find. They share one upper limit."""
    given: Mapping[str, Given] = field(default_factory=dict)
    scaled: Sequence[Inferred] = ()
    """Their keys are among the `measured`."""
    unexplained: Estimate | None = None
    """The concentration of a nuclide that would give the unexplained counts."""
    missing: Sequence[str] = ()
    """What the verdict was to cover, but has no number."""

    @cached_property
    def upper_limits(self) -> dict[str, float]:
        """Of those of the measured nuclides that are not detected, as their results give them."""
        limits = {name: characteristic_limits(estimate, self.confidence) for name, estimate in self.measured.items()}
        return {name: own.upper for name, own in limits.items() if self.measured[name].value <= own.decision_threshold}

    @cached_property
    def counted_at(self) -> dict[str, float]:
        """What each nuclide enters a sum with: its value or, where it or its key is not detected, its upper limit."""
        measured = {name: self.upper_limits.get(name, estimate.value) for name, estimate in self.measured.items()}
        scaled = {entry.nuclide: (entry.factor or 0.0) * measured[entry.key or ""] for entry in self.scaled}
        return measured | {name: given.value for name, given in self.given.items()} | scaled

    def is_present(self, name: str) -> bool:
        """Whether a nuclide is detected, or inferred to be there."""
        return self.counted_at.get(name, 0.0) > 0 and name not in self.upper_limits

    def less(self, name: str, amount: float) -> Inventory:
        """With up to so much taken off one nuclide."""
        if name in self.given:
            given = replace(self.given[name], value=max(self.given[name].value - amount, 0.0))
            return replace(self, given={**self.given, name: given})
        if name in self.measured and self.is_present(name):
            estimate = self.measured[name].minus(min(amount, self.measured[name].value), 0.0, "parent")
            return replace(self, measured={**self.measured, name: estimate})
        return self

    def longer(self, times: float) -> Inventory:
        """The same values from a count `times` as long."""
        return replace(
            self,
            measured={name: longer(estimate, times) for name, estimate in self.measured.items()},
            screened={name: longer(estimate, times) for name, estimate in self.screened.items()},
            unexplained=self.unexplained and longer(self.unexplained, times),
        )
