"""From the decays during a count to an activity at a reference time."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from lowcount.core.errors import BadValueError
from lowcount.nuclear import activities_after, mean_activities, mean_activity_factor, nuclide
from lowcount.nuclear import mean_activity_factor_uncertainty as factor_uncertainty
from lowcount.stats import Estimate

_YEAR_S = 365.25 * 86400
_MOST_HALF_LIVES = 60
_EQUILIBRIUM_HALF_LIVES = 4
_SEPARATED_HEADS = {
    "Th-228": {"Ac-228": 1.0},
    "Th-227": {"U-235": 1.0, "Pa-231": 1.0, "Ac-227": 1.0, "Bi-214": 0.046},
    "Ra-223": {"U-235": 1.0, "Pa-231": 1.0, "Ac-227": 1.0, "Bi-214": 0.046, "Th-227": 1.0},
}
"""Chain members that are made for use, with how much of each the nuclides that nature would add can account for."""


def elapsed_s(reference: datetime | None, start: datetime | None) -> float:
    """The time from the reference to the start. A time with no zone is taken to be in the other's."""
    if reference is None or start is None:
        return 0.0
    if (reference.tzinfo is None) != (start.tzinfo is None):
        reference, start = reference.replace(tzinfo=None), start.replace(tzinfo=None)
    return (start - reference).total_seconds()


def lasting_half_life_s(name: str) -> float:
    """The half-life, or a very long one for the short-lived members of natural chains, which their parents renew."""
    source = nuclide(name)
    return 1e30 if source.chain and source.half_life_s < _YEAR_S else source.half_life_s


@dataclass(frozen=True)
class Decay:
    """A count that began `elapsed_s` after the reference time, and the mean activities of the nuclides `present`."""

    present: Mapping[str, Estimate]
    elapsed_s: float
    real_s: float
    separated: Collection[str] = ()
    """Members of natural chains that are known to lack their parents."""

    def at_reference(self, name: str, mean_bq: Estimate) -> tuple[Estimate, list[str]]:
        """A nuclide's activity at the reference time, from its mean during the count; and flags on what was assumed."""
        source = nuclide(name)
        parents = [] if source.chain else self._feeding(name)
        follows = self._chain_head(name) if source.chain else self._in_equilibrium_with(name, mean_bq, parents)
        factor, uncertainty = self._factor(follows, name) if follows else (1.0, 0.0)
        estimate, flags = mean_bq.times(1 / factor, {"decay": uncertainty}), []
        if follows != name:
            if abs(mean_activity_factor(source.half_life_s, self.elapsed_s, self.real_s) / factor - 1) > 0.01:
                how = f"{follows}, and decayed by that half-life" if follows else "a long-lived parent, and not decayed"
                flags.append(f"Taken to be in equilibrium with {how}.")
            return estimate, flags
        for parent in parents:
            # Bateman's equations are linear, so a unit of the parent at the earlier of the two times tells all.
            during = mean_activities({parent: 1.0}, max(self.elapsed_s, 0.0), self.real_s)
            grown = activities_after({parent: 1.0}, -self.elapsed_s)[name] if self.elapsed_s < 0 else 0.0
            share, of_parent = (during[name] / factor - grown) / during[parent], self.present[parent]
            estimate = estimate.minus(share * of_parent.value, abs(share) * of_parent.uncertainty, "ingrowth")
            flags.append(f"Corrected for ingrowth from {parent}.")
        return estimate, flags

    def _feeding(self, name: str) -> list[str]:
        """The nuclides present that decay to this one. A fleeting link gives way to what feeds it in turn."""
        feeding = []
        for parent in (other for other in self.present if name in dict(nuclide(other).daughters)):
            fleeting = nuclide(parent).half_life_s < nuclide(name).half_life_s
            feeding += (self._feeding(parent) if fleeting else []) or [parent]
        return list(dict.fromkeys(feeding))

    def _factor(self, follows: str, name: str) -> tuple[float, float]:
        """The mean activity during the count over that at the reference time, and its relative uncertainty."""
        half_life_s, uncertainty_s = nuclide(follows).half_life_s, nuclide(follows).half_life_uncertainty_s
        if abs(self.elapsed_s) > _MOST_HALF_LIVES * half_life_s:
            cause = f"the reference time is {abs(self.elapsed_s) / half_life_s:.0f} half-lives of {name} from the count"
            raise BadValueError(cause, "Check the reference time and the start time")
        times = self.elapsed_s, self.real_s
        return mean_activity_factor(half_life_s, *times), factor_uncertainty(half_life_s, uncertainty_s, *times)

    def _chain_head(self, name: str) -> str | None:
        """The nuclide whose half-life a chain's member follows, or None for a parent that outlives any count."""
        heads = [*self.separated, *(head for head in _SEPARATED_HEADS if self._outgrows_nature(head))]
        if feeding := [head for head in heads if name in chain_from(head)]:
            head = max(feeding, key=lambda head: nuclide(head).half_life_s)
            return head if nuclide(head).half_life_s >= nuclide(name).half_life_s else name
        return name if nuclide(name).half_life_s > 5 * _YEAR_S else None

    def _outgrows_nature(self, head: str) -> bool:
        natural = [
            share * self.present[other].value
            for other, share in _SEPARATED_HEADS[head].items()
            if other in self.present
        ]
        return head in self.present and self.present[head].value > 10 * max(natural, default=0.0)

    def _in_equilibrium_with(self, name: str, mean_bq: Estimate, parents: list[str]) -> str:
        """The parent that a daughter has come to follow, so that its own first activity is lost; or else itself."""
        half_life_s = nuclide(name).half_life_s
        half_lives = (max(self.elapsed_s, 0.0) + self.real_s) / half_life_s
        for parent in parents if half_lives > _EQUILIBRIUM_HALF_LIVES else ():
            source, of_parent = nuclide(parent), self.present[parent]
            if source.half_life_s > half_life_s:
                ratio = dict(source.daughters).get(name, 0.0) / (1 - half_life_s / source.half_life_s)
                excess = mean_bq.value - ratio * of_parent.value
                allowed = 0.05 * mean_bq.value + 3 * math.hypot(mean_bq.uncertainty, ratio * of_parent.uncertainty)
                # After many half-lives, no first activity could leave a daughter short.
                if abs(excess) < allowed or (excess < 0 and half_lives > 2 * _EQUILIBRIUM_HALF_LIVES):
                    return parent
        return name


@cache
def chain_from(head: str) -> frozenset[str]:
    """A nuclide and its descendants."""
    return frozenset(activities_after({head: 1.0}, 1.0))
