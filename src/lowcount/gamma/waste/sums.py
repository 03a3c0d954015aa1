"""A sum of fractions with its bounds, and whether it is shown to lie below or above one."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from lowcount.gamma.waste.inventory import UNEXPLAINED, Inventory
from lowcount.stats import Estimate, Variance, sequential
from lowcount.stats.estimate import BLANK_COUNTING, COUNTING
from lowcount.stats.iso11929 import characteristic_limits, quantile
from lowcount.stats.projection import is_counted_out, times_needed

_INDEPENDENT = {COUNTING, BLANK_COUNTING, "nuclear data", "decay"}
"""Every other cause, such as the efficiency or the mass, is taken to move all nuclides the same way."""
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Proof:
    """What it takes to say that a sum lies on one side of its limit."""

    repeated: bool = False
    """Whether the count is looked at again and again. A sequential test of the whole sum then decides."""
    margin: float = 0.0
    """Further counting sigmas, by which a plan allows for the luck of the real count."""


@dataclass(frozen=True)
class Mixture:
    """The sum of several measured fractions, and the variance of inferred ones that goes with it."""

    parts: Sequence[Estimate]
    other_variance: float = 0.0

    @cached_property
    def estimate(self) -> Estimate:
        """Its variance function holds at the measured value; `about` gives that for another."""
        causes = {cause: [part.budget.get(cause, 0.0) for part in self.parts] for p in self.parts for cause in p.budget}
        budget = {cause: math.hypot(*each) if cause in _INDEPENDENT else sum(each) for cause, each in causes.items()}
        budget["inferred"] = math.sqrt(self.other_variance)
        variances = [part.variance for part in self.parts]
        gross, background = sum(v.gross for v in variances), sum(v.background for v in variances) + self.other_variance
        return Estimate(sum(part.value for part in self.parts), budget, Variance(gross, background, 0.0))

    def about(self, true_sum: float) -> Estimate:
        """With the variance at a positive true sum. What exceeds the measured one is put where it is hardest to see."""
        amounts = [max(part.value, 0.0) for part in self.parts]
        excess, whole = max(true_sum - sum(amounts), 0.0), max(true_sum, sum(amounts))

        def mean(values: list[float]) -> float:
            return (sum(a * v for a, v in zip(amounts, values, strict=True)) + excess * max(values, default=0)) / whole

        per_unit = mean([part.variance.per_unit for part in self.parts])
        relative = mean([part.variance.relative for part in self.parts])
        variance = replace(self.estimate.variance, per_unit=per_unit, relative=relative)
        unaccounted = max(self.estimate.uncertainty**2 - variance.sigma(sum(amounts)) ** 2, 0.0)
        return replace(self.estimate, variance=replace(variance, background=variance.background + unaccounted))

    def upper(self, k: float, more: float = 0.0) -> float:
        """The true sum y that solves y = measured + k u~(y), as a count that falls short also understates its u."""
        if any(k * part.variance.relative >= 1 for part in self.parts):
            return math.inf
        measured = max(self.estimate.value + more, 0.0)
        bound = measured + k * self.estimate.uncertainty
        for _ in range(200 if bound else 0):
            bound, before = measured + k * self.about(bound).variance.sigma(bound), bound
            if abs(bound - before) < 1e-6 * bound:
                break
        return bound


@dataclass(frozen=True)
class Sum:
    """The concentrations of an inventory over their limits. A limit is in Bq/g, and infinite where there is none."""

    inventory: Inventory
    limit_of: Callable[[str], float]
    proof: Proof
    strict: bool = False
    """Whether several nuclides must stay below one, and may not reach it."""

    @cached_property
    def fractions(self) -> dict[str, float]:
        """By nuclide, with non-detections at their upper limits."""
        amounts = self.inventory.counted_at.items()
        return {name: amount / limit for name, amount in amounts if (limit := self.limit_of(name)) < math.inf}

    @property
    def value(self) -> float:
        """The sum of the `fractions`. A sequential bound, which holds for all non-detections at once, may be lower."""
        return min(sum(self.fractions.values()), self.upper)

    @property
    def uncertainty(self) -> float:
        """Of what is detected or inferred."""
        return self._detected.estimate.uncertainty

    @cached_property
    def lower(self) -> float:
        """The true sum is below this with a chance of at most alpha. Non-detections count as zero."""
        measured = self._detected.estimate.value
        if not (self.proof.repeated and self._detected.parts):
            return max(self._given + measured - self._k * self.uncertainty, 0.0)
        factor = times_needed(lambda factor: self._is_above(measured / factor))
        return self._given + (measured / factor if factor else 0.0)

    @cached_property
    def upper(self) -> float:
        """The true sum is above this with a chance of at most alpha."""
        if not (self.proof.repeated and self._all.parts):
            return self._upper_at_one_look(0.0)
        least = max(self._all.estimate.value, self._all.estimate.uncertainty)
        bound = self._aside + least * (times_needed(lambda factor: self._is_below(least * factor)) or math.inf)
        return min(bound, 1.0) if self.is_within else bound

    @cached_property
    def of_screened(self) -> float:
        """The upper limit on the screened nuclides' fractions together."""
        if not self._screened:
            return 0.0
        together = Mixture(self._screened)
        return characteristic_limits(together.about(together.upper(self._k)), self.inventory.confidence).upper

    @cached_property
    def of_unexplained(self) -> float:
        """What is set aside for the unexplained counts."""
        amount = self.inventory.unexplained
        return (amount.value + self._k * amount.uncertainty) / self.limit_of(UNEXPLAINED) if amount else 0.0

    @property
    def is_counted_out(self) -> bool:
        """Whether a longer count would hardly make the sum more certain."""
        return is_counted_out(self._all.estimate)

    @cached_property
    def is_within(self) -> bool:
        """Whether the sum is shown to keep its limit."""
        if self.proof.repeated and self._all.parts:
            return self._aside < 1 and self._is_below(1 - self._aside)
        return self._upper_at_one_look(self.proof.margin * self._all.estimate.counting_uncertainty) <= self._most

    @cached_property
    def exceeds(self) -> bool:
        """Whether the sum is shown to pass its limit."""
        if self.proof.repeated and self._detected.parts and self._given < 1:
            return self._is_above(1 - self._given)
        return self.lower - self.proof.margin * self._detected.estimate.counting_uncertainty > self._most

    def _upper_at_one_look(self, luck: float) -> float:
        limits = sum(weight * self.inventory.upper_limits.get(name, 0.0) for name, weight in self._weights.items())
        rise = luck
        if luck and not self._detected.parts:  # few counts come whole, and each lifts a limit by more than itself
            rise = self._all.upper(self._k, luck + self._all.about(1.0).variance.per_unit) - self._all.upper(self._k)
        one_by_one = self._detected.upper(self._k, rise) + limits + self.of_screened
        # The results' own limits follow the coverage factor, so the bound on all nuclides at once is kept as well.
        return self._aside + max(one_by_one, self._all.upper(self._k, luck))

    def _is_below(self, level: float) -> bool:
        return sequential.is_below(self._all.about(level), level, self.inventory.confidence.alpha)

    def _is_above(self, level: float) -> bool:
        return sequential.is_above(self._detected.about(level), level, self.inventory.confidence.alpha)

    @property
    def _aside(self) -> float:
        return self._given + self.of_unexplained

    @property
    def _most(self) -> float:
        several = sum(fraction > 0 for fraction in self.fractions.values()) > 1
        return 1 - _ROUNDING if self.strict and several else 1 + _ROUNDING

    @property
    def _k(self) -> float:
        return quantile(self.inventory.confidence.alpha)

    @cached_property
    def _given(self) -> float:
        return sum(self.fractions.get(name, 0.0) for name in self.inventory.given)

    @cached_property
    def _weights(self) -> dict[str, float]:
        """The fraction that 1 Bq/g of each measured nuclide brings, with all that is scaled from it."""
        weights = {name: 1 / self.limit_of(name) for name in self.inventory.measured}
        for entry in self.inventory.scaled:
            weights[entry.key or ""] += (entry.factor or 0.0) / self.limit_of(entry.nuclide)
        return {name: weight for name, weight in weights.items() if weight}

    @cached_property
    def _inferred_variance(self) -> float:
        given = [amount.uncertainty / self.limit_of(name) for name, amount in self.inventory.given.items()]
        scaled = [self.fractions.get(e.nuclide, 0.0) * e.uncertainty_percent / 100 for e in self.inventory.scaled]
        return math.hypot(*given, *scaled) ** 2

    @cached_property
    def _measured(self) -> dict[str, Estimate]:
        return {name: self.inventory.measured[name].times(weight) for name, weight in self._weights.items()}

    @cached_property
    def _screened(self) -> list[Estimate]:
        weights = {name: 1 / self.limit_of(name) for name in self.inventory.screened}
        return [self.inventory.screened[name].times(weight) for name, weight in weights.items() if weight]

    @cached_property
    def _detected(self) -> Mixture:
        parts = [part for name, part in self._measured.items() if name not in self.inventory.upper_limits]
        return Mixture(parts, self._inferred_variance)

    @cached_property
    def _all(self) -> Mixture:
        """A value far below zero is a sign of a wrong blank, and must not make room for another nuclide."""
        parts = [*self._measured.values(), *self._screened]
        raised = [replace(part, value=max(part.value, -part.variance.sigma(0.0))) for part in parts]
        return Mixture(raised, self._inferred_variance)
