"""What an estimate would be after a longer or a shorter count."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from lowcount.stats.estimate import COUNTING, Estimate

FURTHEST = 1e6
"""No count is projected by a larger factor of time."""
_UNITS_S = {"d": 86400, "h": 3600, "min": 60, "s": 1}


def longer(estimate: Estimate, times: float) -> Estimate:
    """The same value from a count `times` as long. The blank and the calibration are known no better for that.

    >>> from lowcount.stats import net_counts
    >>> round(longer(net_counts(400, 100, 1.0), 4).uncertainty ** 2)
    200
    """
    old, counting = estimate.variance, estimate.budget.get(COUNTING, 0.0)
    # Of what is subtracted, a continuum that the sample's own channels measure gets better with them.
    shrinking = min(max(counting**2 - old.gross - old.per_unit * estimate.value, 0.0), old.background)
    background = old.background - shrinking * (1 - 1 / times)
    variance = replace(old, gross=old.gross / times, background=background, per_unit=old.per_unit / times)
    return Estimate(estimate.value, {**estimate.budget, COUNTING: counting / math.sqrt(times)}, variance)


def is_counted_out(estimate: Estimate) -> bool:
    """Whether no count, however long, would take more than 3 % off the uncertainty."""
    return longer(estimate, FURTHEST).uncertainty > 0.97 * estimate.uncertainty


def times_needed(is_enough: Callable[[float], bool], least: float = 1.0) -> float | None:
    """The least factor of time that is enough, to 1 %, or None if none is.

    >>> round(times_needed(lambda times: times > 30)), times_needed(lambda times: False)
    (30, None)
    """
    if is_enough(least):
        return least
    short, long = least, 4 * least
    while not is_enough(long):
        if long > FURTHEST:
            return None
        short, long = long, 4 * long
    while long > 1.01 * short:
        middle = math.sqrt(short * long)
        short, long = (short, middle) if is_enough(middle) else (middle, long)
    return long


def duration_text(seconds: float) -> str:
    """A time in the unit that suits it.

    >>> duration_text(42.4), duration_text(5400), duration_text(3e5)
    ('42.4 s', '90 min', '3.47 d')
    """
    unit = next((unit for unit, size in _UNITS_S.items() if seconds >= 2 * size), "s")
    return f"{float(f'{seconds / _UNITS_S[unit]:.3g}'):g} {unit}"
