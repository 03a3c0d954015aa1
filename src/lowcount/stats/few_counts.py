"""A decision threshold that holds its false-alarm rate at a few counts, where ISO 11929's Gaussian one does not.

Every estimate is taken as the counting experiment that has the same variances: a gross count, less a blank that is
scaled by `ratio`, the gross counting time over the blank's.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from scipy import special

from lowcount.stats.estimate import Variance

MANY_COUNTS = 700
TOLERATED_EXCESS = 1.1
"""The Gaussian threshold stands where both counts are many, or its false alarms are within this factor of alpha."""

_MIN_RATIO = 1e-4  # a blank that is longer still is as good as known


def raised_threshold(variance: Variance, alpha: float, k_alpha: float) -> tuple[float, Variance] | None:
    """The threshold in the estimate's unit, or None where the Gaussian threshold holds its rate.

    The threshold itself moves with the blank's count, so the variance that decides the detection limit comes with it.
    """
    if variance.per_unit <= 0:
        return None
    expected = variance.gross / variance.per_unit**2
    if expected > 0:
        ratio = max(variance.background / variance.gross, _MIN_RATIO)
    else:  # an empty blank, whose variance is that of one count
        ratio = max(math.sqrt(variance.background) / variance.per_unit, _MIN_RATIO)
    blank = expected / ratio
    if min(expected, blank) >= MANY_COUNTS or ratio > MANY_COUNTS:
        return None
    if expected > 0 and _gaussian_false_alarms(expected, ratio, k_alpha) <= TOLERATED_EXCESS * alpha:
        return None
    # Given their sum, the gross count is binomial (Przyborowski and Wilenski 1940); its tail is a beta function.
    # An estimate that weighs many bins blurs the steps between counts, once there are a few, and then takes
    # the middle of the step (mid-p).
    step = 0.0 if variance.whole_counts else 0.5 * expected / (expected + 1)
    critical, next_critical = special.btdtria(alpha, blank + 1 - step + np.arange(2), ratio / (1 + ratio)) - step
    steepness = (next_critical - critical) / ratio
    threshold = max(float(critical - expected) * variance.per_unit, k_alpha * variance.sigma(0.0))
    return threshold, replace(variance, background=variance.background * float(steepness) ** 2)


def _gaussian_false_alarms(expected: float, ratio: float, k_alpha: float) -> float:
    """How often a sample without signal exceeds the Gaussian threshold of its own blank."""
    mean_blank = expected / ratio
    spread = 6 * math.sqrt(mean_blank) + 3
    blank = np.unique(np.linspace(max(mean_blank - spread, 0), mean_blank + spread, 400).round())
    weight = np.exp(special.xlogy(blank, mean_blank) - mean_blank - special.gammaln(blank + 1))
    critical = ratio * blank + k_alpha * np.sqrt(ratio * (1 + ratio) * blank)
    # The worse of two neighbouring counts is taken, so that the verdict does not flicker with the steps.
    exceeded = special.gammainc(np.maximum(critical, 1e-9), expected)
    return float(weight @ exceeded / weight.sum())
