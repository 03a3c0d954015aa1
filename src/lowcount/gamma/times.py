"""From the decays during a count to an activity at a reference time."""

from __future__ import annotations

import math
from collections.abc import Mapping
from datetime import datetime

from lowcount.core.errors import BadValueError
from lowcount.nuclear import activities_after, mean_activities, mean_activity_factor, nuclide
from lowcount.nuclear import mean_activity_factor_uncertainty as factor_uncertainty
from lowcount.stats import Estimate

_YEAR_S = 365.25 * 86400
_MOST_HALF_LIVES = 60
_EQUILIBRIUM_HALF_LIVES = 4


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


def at_reference(
    name: str, mean_bq: Estimate, present: Mapping[str, Estimate], elapsed: float, real_s: float
) -> tuple[Estimate, list[str]]:
    """A nuclide's activity `elapsed` seconds before the count, from its mean during it and those of others `present`."""
    source = nuclide(name)
    parents = [other for other in present if name in dict(nuclide(other).daughters)]
    follows = _supporter(name, parents, present, abs(elapsed) + real_s)
    half_life_s, uncertainty_s = (math.inf, 0.0) if follows is None else _half_life(follows)
    if abs(elapsed) > _MOST_HALF_LIVES * half_life_s:
        cause = f"the reference time is {abs(elapsed) / half_life_s:.0f} half-lives of {name} from the count"
        raise BadValueError(cause, "Check the reference time and the start time")
    factor = mean_activity_factor(half_life_s, elapsed, real_s) if follows else 1.0
    decay = {"decay": factor_uncertainty(half_life_s, uncertainty_s, elapsed, real_s)} if follows else {}
    estimate, flags = mean_bq.times(1 / factor, decay), []

    if follows != name:
        if abs(mean_activity_factor(source.half_life_s, elapsed, real_s) / factor - 1) > 0.01:
            parent_name = follows if half_life_s < _YEAR_S else "its long-lived parent"
            flags.append(f"Taken to be in equilibrium with {parent_name}, and not to decay by itself.")
        return estimate, flags
    for parent in [] if source.chain else parents:
        # Bateman's equations are linear, so a unit of the parent at the earlier of the two times tells all.
        during = mean_activities({parent: 1.0}, max(elapsed, 0.0), real_s)
        grown = activities_after({parent: 1.0}, -elapsed)[name] if elapsed < 0 else 0.0
        share = (during[name] / factor - grown) / during[parent]
        estimate = estimate.minus(share * present[parent].value, abs(share) * present[parent].uncertainty, "ingrowth")
        flags.append(f"Corrected for ingrowth from {parent}.")
    return estimate, flags


def _half_life(name: str) -> tuple[float, float]:
    return nuclide(name).half_life_s, nuclide(name).half_life_uncertainty_s


def _supporter(name: str, parents: list[str], present: Mapping[str, Estimate], span_s: float) -> str | None:
    """The nuclide whose half-life this one follows: itself, an ancestor, or None for one that outlives all counts."""
    source = nuclide(name)
    if lasting_half_life_s(name) > source.half_life_s:
        natural = [nuclide(other) for other in present if nuclide(other).chain]
        ancestors = [other for other in natural if name in activities_after({other.name: 1.0}, 1e4)]
        head = max(ancestors, key=lambda other: other.half_life_s, default=source)
        # A chain that begins at a medical nuclide, with no sign of the others that nature would add, was separated.
        alone = all(other.chain == source.chain for other in natural)
        separated = alone and "medical" in head.groups and head.half_life_s > 86400
        return head.name if separated or head.half_life_s > _YEAR_S else None
    longer = [parent for parent in parents if nuclide(parent).half_life_s > source.half_life_s]
    # After a few of its own half-lives, a daughter's first activity can no longer be told from its ingrowth.
    return longer[0] if longer and not source.chain and span_s > _EQUILIBRIUM_HALF_LIVES * source.half_life_s else name
