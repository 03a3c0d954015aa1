"""The characteristic limits of ISO 11929-1."""

from __future__ import annotations

import math
from dataclasses import dataclass

from scipy import special

from lowcount.core import defaults
from lowcount.core.errors import BadValueError
from lowcount.stats import few_counts
from lowcount.stats.estimate import Estimate, Variance


@dataclass(frozen=True)
class Confidence:
    """The probabilities of a false detection (`alpha`) and of a miss (`beta`), and the width of the interval."""

    alpha: float = defaults.ALPHA
    beta: float = defaults.BETA
    coverage_factor: float = defaults.COVERAGE_FACTOR

    def __post_init__(self) -> None:
        for name, probability in ("alpha", self.alpha), ("beta", self.beta):
            if not 1e-12 <= probability < 0.5:
                raise BadValueError(f"{name} is {probability:g}", "Give a probability below 0.5, such as 0.05")
        if not 0 < self.coverage_factor <= 6:
            raise BadValueError(f"the coverage factor is {self.coverage_factor:g}", "Give up to 6 sigmas, such as 2")


def quantile(probability: float) -> float:
    """The normal quantile k that is exceeded with this probability, to the three decimals that the standard uses.

    >>> quantile(0.05), quantile(0.00135)
    (1.645, 3.0)
    """
    return round(-float(special.ndtri(probability)), 3)


@dataclass(frozen=True)
class Limits:
    """What ISO 11929 derives from an estimate."""

    decision_threshold: float
    detection_limit: float | None
    lower: float
    upper: float
    best_estimate: float
    best_estimate_uncertainty: float
    few_counts: bool


def characteristic_limits(estimate: Estimate, confidence: Confidence) -> Limits:
    """Threshold, detection limit, coverage interval and best estimate."""
    y, u, variance = estimate.value, estimate.uncertainty, estimate.variance
    k_alpha = quantile(confidence.alpha)
    raised = few_counts.raised_threshold(variance, confidence.alpha, k_alpha)
    threshold, at_limit = raised or (k_alpha * variance.sigma(0.0), variance)  # y* = k u~(0)

    # The Gaussian about y, cut off below zero; omega = Phi(y/u) is kept as a logarithm for very negative y.
    log_omega = special.log_ndtr(y / u)
    lower = y - u * special.ndtri_exp(log_omega + special.log_ndtr(confidence.coverage_factor))
    upper = y - u * special.ndtri_exp(log_omega + special.log_ndtr(-confidence.coverage_factor))
    best = y + u * math.exp(-0.5 * (y / u) ** 2 - log_omega) / math.sqrt(2 * math.pi)
    limit = _exceeding(threshold, quantile(confidence.beta), at_limit)
    if raised is not None and y < 2 * (
        limit or math.inf
    ):  # a low count also understates its own variance, so take that at the bound itself
        counting = Variance(variance.gross, variance.background, variance.per_unit)
        upper = max(upper, _exceeding(y, confidence.coverage_factor, counting) or 0.0)
    return Limits(
        decision_threshold=threshold,
        detection_limit=limit,
        lower=max(float(lower), 0.0),
        upper=float(upper),
        best_estimate=best,
        best_estimate_uncertainty=math.sqrt(max(u**2 - (best - y) * best, 0.0)),
        few_counts=raised is not None,
    )


def _exceeding(level: float, k: float, variance: Variance) -> float | None:
    """The true value y that solves y = level + k u~(y). There is none if k times the relative uncertainty reaches 1."""
    quadratic = 1 - (k * variance.relative) ** 2
    half_linear = level + k**2 * variance.per_unit / 2
    discriminant = half_linear**2 - quadratic * (level**2 - (k * variance.sigma(0.0)) ** 2)
    return (half_linear + math.sqrt(discriminant)) / quadratic if quadratic > 0 and discriminant >= 0 else None
