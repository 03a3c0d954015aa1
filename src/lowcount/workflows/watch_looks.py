"""One look at a count that goes on: what it shows so far, and whether it can stop."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lowcount.core.display import Displayed, Table, rounded, with_uncertainty
from lowcount.core.jsonable import NOT_IN_JSON, plain
from lowcount.gamma.waste.sums import Proof
from lowcount.nuclear import nuclide_names
from lowcount.stats import Confidence, Result, sequential
from lowcount.stats.goals import Goal, estimates_of
from lowcount.stats.projection import duration_text, is_counted_out, times_needed
from lowcount.workflows.watched_files import Counted

_REPEATED = Proof(repeated=True)


@dataclass(frozen=True, repr=False)
class Look(Displayed):
    """The state of a count. All that it asserts keeps its error rate, however many looks there are."""

    assay: Any = field(metadata=NOT_IN_JSON)
    """The `GammaAssay` or `TritiumAssay` of what has been counted."""
    goal: str
    counted_s: float | None
    frames: int | None
    present: tuple[str, ...]
    """The nuclides that are shown to be there."""
    against_level: Mapping[str, str | None]
    """By nuclide: `below` or `above`, once that is shown."""
    goal_met: bool
    can_stop: bool
    """The goal is met, or no longer count would meet it."""
    times_needed: float | None
    """The whole count that the goal needs over that made so far, if the values stay as they are."""
    is_search: bool = field(metadata=NOT_IN_JSON)
    left_out: tuple[str, ...] = ()
    """The files that were still not whole when the watch ended, or were copies."""

    @classmethod
    def of(cls, counted: Counted, goal: Goal, confidence: Confidence, is_search: bool = False) -> Look:
        """Judge an assay. With `is_search`, its nuclides were picked from the whole library by the same counts."""
        assay: Any = counted.assay
        cases = [verdict.case for verdict in getattr(assay, "waste", ())]
        if cases:
            assay = replace(assay, waste=tuple(case.verdict(_REPEATED) for case in cases))
        estimates = estimates_of(assay)
        alpha = confidence.alpha / (len(nuclide_names()) if is_search else 1)
        present = tuple(name for name, estimate in estimates.items() if sequential.is_present(estimate, alpha))

        def for_goal(times: float) -> bool:
            return goal.is_met(estimates, present, confidence, times)

        def for_waste(times: float) -> bool:
            return all(case.is_settled(_REPEATED, times) for case in cases)

        factors = times_needed(for_goal), times_needed(for_waste)
        is_spent = (
            bool(estimates) and all(map(is_counted_out, estimates.values())),
            all(c.is_counted_out for c in cases),
        )
        return cls(
            assay=assay,
            goal=" and ".join([*goal.describe(assay[0].unit if len(assay) else ""), *["a verdict"][: len(cases)]]),
            counted_s=counted.seconds,
            frames=counted.frames,
            present=present,
            against_level={name: goal.side(one, confidence) for name, one in estimates.items() if goal.level},
            goal_met=factors == (1, 1),
            can_stop=all(
                factor == 1 or (factor is None and spent) for factor, spent in zip(factors, is_spent, strict=True)
            ),
            times_needed=None if None in factors else max(factor or 1.0 for factor in factors),
            is_search=is_search,
        )

    @property
    def remaining_s(self) -> float | None:
        """The time still needed, or None where the present values would never reach the goal."""
        return None if self.times_needed is None or not self.counted_s else (self.times_needed - 1) * self.counted_s

    @property
    def advice(self) -> str:
        """Whether to go on, and for how long."""
        if self.goal_met:
            return f"The count can stop: it has reached {self.goal}."
        if self.can_stop:
            return f"The count can stop: the blank and the calibration, not the count, keep it from {self.goal}."
        if self.times_needed is None:
            return f"Not yet {self.goal}, and the values so far do not tell when."
        time = duration_text(self.remaining_s or 0.0)
        if self.frames:
            frames = math.ceil((self.times_needed - 1) * self.frames)
            time = f"{frames} frame{'s' * (frames > 1)}" + (f" ({time})" if self.remaining_s else "")
        return f"About {time} more for {self.goal}."

    @property
    def line(self) -> str:
        """The running result."""
        counted = [f"{self.frames} frame{'s' * (self.frames > 1)}"] if self.frames else []
        counted += [duration_text(self.counted_s)] if self.counted_s else []
        shown = [self._running(result) for result in self.assay if not self.is_search or result.nuclide in self.present]
        verdicts = [verdict.headline for verdict in getattr(self.assay, "waste", ())]
        return " ".join(
            [f"{', '.join(counted)}:", f"{'; '.join(shown) or 'nothing found yet'}.", *verdicts, self.advice]
        )

    def _running(self, result: Result) -> str:
        if not math.isfinite(result.value):
            return f"{result.nuclide} < {rounded(result.upper)} {result.unit}"
        side = self.against_level.get(result.nuclide or "")
        states = [
            "present" if result.nuclide in self.present else "not shown",
            *([f"{side} the level"] if side else []),
        ]
        return (
            f"{result.nuclide} {with_uncertainty(result.value, result.uncertainty)} {result.unit} ({', '.join(states)})"
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.assay.to_dict(),
            "watch": {**plain(self), "remaining_s": self.remaining_s, "advice": self.advice},
        }

    def tables(self) -> Sequence[Table]:
        sides = [f"{name} is {side} the level." for name, side in self.against_level.items() if side]
        return [*self.assay.tables(), Table(self.advice, (), [], sides)]
