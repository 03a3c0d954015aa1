"""Currie's limits for a single count, as the tritium paper (arXiv:2508.00532) states them."""

from __future__ import annotations

from typing import TypeVar

from lowcount.core.arrays import Floats

Number = TypeVar("Number", float, Floats)


def currie_mds(background_counts: Number) -> Number:
    """The minimum detectable signal in counts, at 5 % false alarms and 5 % misses (the paper's Eq. 1).

    >>> round(currie_mds(852.0))
    139
    """
    return 4.653 * background_counts**0.5 + 2.706


def currie_mda(tpr: Number, fpr: Number, background_per_h: float, deposition_factor: float, hours: float) -> Number:
    """The minimum detectable activity in mBq/ul, for a cut with these true and false positive rates (Eqs. 2 and 3).

    >>> round(currie_mda(0.437, 0.006, background_per_h=240, deposition_factor=1.57, hours=24), 1)
    1.8
    """
    return currie_mds(background_per_h * hours * fpr) / (deposition_factor * hours * tpr)
