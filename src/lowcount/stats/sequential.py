"""Tests of a growing count that keep their error rate, however often it is looked at and whenever it is stopped.

The evidence against a value is the likelihood of a fixed mixture of other values over its own. While that value is the
true one, the ratio is a martingale, so it ever reaches 1/alpha with a chance of at most alpha (Ville 1939; Robbins
1970). The calibration's error is the same at every look, so it is integrated out of both likelihoods. The evidence
depends on the present count alone, and on no record of earlier looks.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from lowcount.core.arrays import Floats
from lowcount.stats.estimate import Estimate

_SHARES = np.array([0.1, 0.3, 0.55, 0.72, 0.84, 0.92, 0.97])
_WEIGHTS = np.array([0.55, 0.15, 0.1, 0.08, 0.06, 0.04, 0.02])
"""The other values, as shares of a level. Any choice is valid; this one is quickest for samples far from the level."""
_OVER_BACKGROUND = 2.0 ** np.arange(-9, 8, 2)


def is_below(estimate: Estimate, level: float, alpha: float) -> bool:
    """Whether a count shows that the true value is below a positive level.

    >>> from lowcount.stats import Variance
    >>> nothing_seen = Estimate(0.0, {}, Variance(gross=0.0, background=0.0, per_unit=1.0))
    >>> is_below(nothing_seen, 3.0, 0.05), is_below(nothing_seen, 4.0, 0.05)
    (False, True)
    """
    return estimate.value < level and _refutes(estimate, level, level * _SHARES, _WEIGHTS, alpha)


def is_above(estimate: Estimate, level: float, alpha: float) -> bool:
    """Whether a count shows that the true value is above a positive level."""
    return estimate.value > level and _refutes(estimate, level, level / _SHARES, _WEIGHTS, alpha)


def is_present(estimate: Estimate, alpha: float) -> bool:
    """Whether a count shows that the true value is above zero."""
    variance = estimate.variance
    # The background in the estimate's unit is the one scale that stays the same as the count grows.
    background = max(variance.gross / variance.per_unit, 0.01 * variance.per_unit)
    weights = np.full(len(_OVER_BACKGROUND), 1 / len(_OVER_BACKGROUND))
    return estimate.value > 0 and _refutes(estimate, 0.0, background * _OVER_BACKGROUND, weights, alpha)


def _refutes(estimate: Estimate, value: float, others: Floats, weights: Floats, alpha: float) -> bool:
    of_value, *of_others = _log_likelihood(estimate, np.append(value, others))
    return bool(special.logsumexp(of_others, b=weights) - of_value >= -math.log(alpha))


def _log_likelihood(estimate: Estimate, true_values: Floats) -> Floats:
    """Of the plain counting experiment that has the estimate's variances, with a calibration factor that is uncertain.

    Its count is negative binomial: Poisson where counts are few, and Gaussian where they are many.
    """
    variance = estimate.variance
    background = max((variance.gross + variance.background) / variance.per_unit**2, 0.01)
    count, signal = max(estimate.value / variance.per_unit + background, 0.0), true_values / variance.per_unit
    mean = signal + background
    shape = 1 / np.maximum((variance.relative * signal / mean) ** 2, 1e-12)
    ways = -special.betaln(shape, count + 1) - np.log(count + shape)
    return ways - shape * np.log1p(mean / shape) - count * np.log1p(shape / mean)
