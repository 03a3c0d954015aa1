"""Decay before and during a count, and the ingrowth of daughters."""

from __future__ import annotations

import math

from lowcount.core.errors import BadValueError

MAX_HALF_LIVES = 900.0
"""Further from the reference time than this, a decay factor does not fit in a floating-point number."""


def mean_activity_factor(half_life_s: float, elapsed_s: float, real_s: float) -> float:
    """The mean activity during a count, over the activity at the reference time.

    `elapsed_s` runs from the reference time to the start of the count, and is negative for a later reference time.

    >>> round(mean_activity_factor(half_life_s=100, elapsed_s=100, real_s=100), 6)
    0.360674
    """
    rate = math.log(2) / half_life_s
    during = -math.expm1(-rate * real_s) / (rate * real_s) if rate * real_s else 1.0
    return math.exp(-rate * elapsed_s) * during


def mean_activity_factor_uncertainty(
    half_life_s: float, half_life_uncertainty_s: float, elapsed_s: float, real_s: float
) -> float:
    """The relative uncertainty that the half-life gives to `mean_activity_factor`."""
    rate = math.log(2) / half_life_s
    x = rate * real_s
    during = x / 2 if x < 1e-6 else 1 + x * math.exp(-x) / math.expm1(-x)
    return abs(rate * elapsed_s + during) * half_life_uncertainty_s / half_life_s
