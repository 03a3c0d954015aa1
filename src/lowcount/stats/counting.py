"""The plain counting experiment: one gross count less one blank."""

from __future__ import annotations

import math
from dataclasses import asdict

from lowcount.core.errors import BadValueError
from lowcount.core.provenance import Provenance
from lowcount.stats.estimate import BLANK_COUNTING, COUNTING, Estimate, Variance
from lowcount.stats.iso11929 import Confidence
from lowcount.stats.result import Assay, Result


def net_counts(gross: float, blank: float, ratio: float) -> Estimate:
    """The gross count less the blank's, where `ratio` is the gross count's exposure over the blank's.

    A count of zero takes the variance of one count, because it does not show that the mean is zero.
    """
    blank_variance = ratio**2 * max(blank, 1.0)
    budget = {COUNTING: math.sqrt(max(gross, 1.0)), BLANK_COUNTING: math.sqrt(blank_variance)}
    variance = Variance(gross=ratio * blank, background=blank_variance, per_unit=1.0, whole_counts=True)
    return Estimate(gross - ratio * blank, budget, variance)


def limits(
    gross: float,
    time_s: float,
    blank: float,
    blank_time_s: float,
    *,
    factor: float | None = None,
    factor_uncertainty_percent: float = 0.0,
    unit: str | None = None,
    confidence: Confidence | None = None,
) -> Assay:
    """The net count rate, times a calibration `factor`, with its ISO 11929 limits.

    >>> result = limits(2591, 360, 41782, 7200, factor=1 / 0.09, factor_uncertainty_percent=19.9091)[0]
    >>> round(result.value, 3), round(result.decision_threshold, 3), round(result.detection_limit, 3)
    (15.491, 2.378, 5.421)
    """
    for name, count in ("gross count", gross), ("blank count", blank):
        if not (0 <= count <= 1e15 and count == round(count)):
            raise BadValueError(f"the {name} is {count:g}", "Give the whole number of counts, not a rate")
    for name, number in ("time", time_s), ("blank time", blank_time_s), ("factor", 1.0 if factor is None else factor):
        if not 1e-30 < number < 1e30:
            raise BadValueError(f"the {name} is {number:g}", "Give a positive number")
    if not 0 <= factor_uncertainty_percent < 1e6:
        raise BadValueError(f"the factor's uncertainty is {factor_uncertainty_percent:g} %", "Give zero or more")

    confidence = confidence or Confidence()
    estimate = net_counts(gross, blank, time_s / blank_time_s)
    estimate = estimate.times((factor or 1.0) / time_s, {"factor": factor_uncertainty_percent / 100})
    unit = unit or ("1/s" if factor is None else "factor/s")
    settings = {
        "gross": gross,
        "time_s": time_s,
        "blank": blank,
        "blank_time_s": blank_time_s,
        "factor": factor,
        "factor_uncertainty_percent": factor_uncertainty_percent,
        **asdict(confidence),
    }
    return Assay((Result.of(estimate, confidence, source=None, nuclide=None, unit=unit),), Provenance.of([], settings))
