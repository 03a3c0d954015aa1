"""Decay before and during a count, and the ingrowth of daughters."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Context, Decimal, localcontext
from graphlib import TopologicalSorter

from lowcount.core.errors import BadValueError
from lowcount.nuclear.nuclides import nuclide

_DIGITS = 100
"""The terms of Bateman's sum cancel almost wholly at short times, so they are added with this many digits."""


def mean_activity_factor(half_life_s: float, elapsed_s: float, real_s: float) -> float:
    """The mean activity during a count, over the activity at the reference time.

    `elapsed_s` runs from the reference time to the start of the count, and is negative for a later reference time.
    More than a thousand half-lives from the reference time, the factor is 0 or infinite.

    >>> round(mean_activity_factor(half_life_s=100, elapsed_s=100, real_s=100), 6)
    0.360674
    """
    before, during = _in_mean_lives(half_life_s, elapsed_s, real_s)
    mean = -math.expm1(-during) / during if during else 1.0
    try:
        return math.exp(-before) * mean
    except OverflowError:
        return math.inf


def mean_activity_factor_uncertainty(
    half_life_s: float, half_life_uncertainty_s: float, elapsed_s: float, real_s: float
) -> float:
    """The relative uncertainty that the half-life gives to `mean_activity_factor`."""
    before, during = _in_mean_lives(half_life_s, elapsed_s, real_s)
    # The derivative of the factor's logarithm by that of the half-life.
    slope = before + (during / 2 if during < 1e-6 else 1 + during * math.exp(-during) / math.expm1(-during))
    return abs(slope) * half_life_uncertainty_s / half_life_s


def activities_after(activities: Mapping[str, float], elapsed_s: float) -> dict[str, float]:
    """The activities of some nuclides and of all their descendants in the library, a time later.

    >>> {name: round(bq, 2) for name, bq in activities_after({"Ba-140": 100}, elapsed_s=10 * 86400).items()}
    {'Ba-140': 58.07, 'La-140': 65.01}
    """
    return mean_activities(activities, elapsed_s, 0.0)


def mean_activities(activities: Mapping[str, float], elapsed_s: float, real_s: float) -> dict[str, float]:
    """As `activities_after`, but averaged over a count that starts after `elapsed_s` and lasts `real_s`.

    Parents come before their daughters. Nothing is taken to leave the sample, radon included.
    """
    _check_times(elapsed_s, real_s)
    if elapsed_s < 0:
        raise BadValueError("ingrowth cannot be followed backwards in time", "Give the activities at the earlier time")
    with localcontext(Context(prec=_DIGITS)):
        initial: dict[str, Decimal] = defaultdict(Decimal)
        for name, activity in activities.items():
            if not math.isfinite(activity):
                raise BadValueError(f"the activity of {name} is {activity}", "Give a finite number")
            initial[nuclide(name).name] += Decimal(float(activity))
        parents = _parents(initial)
        rates = {name: Decimal(2).ln() / Decimal(nuclide(name).half_life_s) for name in parents}
        means = {name: _mean_exponential(rate, elapsed_s, real_s) for name, rate in rates.items()}

        # Bateman, Proc. Camb. Phil. Soc. 15 (1910) 423: an activity sums its own and its ancestors' exponentials.
        terms: dict[str, dict[str, Decimal]] = {}
        for name in TopologicalSorter(parents).static_order():
            own = terms[name] = defaultdict(Decimal)
            for parent, branching in parents[name].items():
                for ancestor, amplitude in terms[parent].items():
                    own[ancestor] += Decimal(branching) * amplitude * rates[name] / (rates[name] - rates[ancestor])
            own[name] = initial[name] - sum(own.values())
        totals = {name: sum(size * means[ancestor] for ancestor, size in own.items()) for name, own in terms.items()}
        rounding = sum(map(abs, initial.values())) * Decimal(10) ** (20 - _DIGITS)
        only_rounding = {name for name, total in totals.items() if abs(Decimal(total)) < rounding}
        return {name: 0.0 if name in only_rounding else float(total) for name, total in totals.items()}


def _parents(names: Iterable[str]) -> dict[str, dict[str, float]]:
    """These nuclides and their descendants, each with its parents among them and their branchings to it."""
    parents: dict[str, dict[str, float]] = {name: {} for name in names}
    pending = list(parents)
    while pending:
        parent = pending.pop()
        for daughter, branching in nuclide(parent).daughters:
            if daughter not in parents:
                pending.append(daughter)
            parents.setdefault(daughter, {})[parent] = branching
    return parents


def _mean_exponential(rate: Decimal, elapsed_s: float, real_s: float) -> Decimal:
    during = rate * Decimal(float(real_s))
    with localcontext(prec=_DIGITS + max(-during.adjusted(), 0) if during else _DIGITS):
        return (-rate * Decimal(float(elapsed_s))).exp() * ((1 - (-during).exp()) / during if during else 1)


def _in_mean_lives(half_life_s: float, elapsed_s: float, real_s: float) -> tuple[float, float]:
    if not half_life_s > 0:
        raise BadValueError(f"the half-life is {half_life_s} s", "Give a positive one")
    _check_times(elapsed_s, real_s)
    rate = math.log(2) / half_life_s
    return rate * elapsed_s, rate * real_s


def _check_times(elapsed_s: float, real_s: float) -> None:
    if not (math.isfinite(elapsed_s) and 0 <= real_s < math.inf):
        cause = f"a count cannot start after {elapsed_s} s and last {real_s} s"
        raise BadValueError(cause, "Give finite times, and a real time that is not negative")
