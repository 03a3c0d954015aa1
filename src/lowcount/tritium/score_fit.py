"""The fit of the score distributions of sample and blank together.

The model is the tritium template with its variations, plus a free background in each bin that both sets share. The
Poisson likelihood is solved at the expected counts, which makes the answer a weighted sum of the net counts. So it has
no bias however few the counts are, and no fluctuation can choose its own weight.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.stats import Estimate, Term, fit_poisson
from lowcount.stats.estimate import BLANK_COUNTING, COUNTING, Variance
from lowcount.tritium.templates import Templates

SHAPE_SIGMAS = 20.0
"""The template's variations are fitted as if the signal were at least this many standard deviations.

A fit to a weak signal would ignore them, and its efficiency would then hang on a width that is known only roughly.
"""
_MIN_BULK_EVENTS = 10
_MERGED_UNCERTAINTY = 0.3
_BULK_LEAK = 0.02
"""The share of real tritium events that may pass for bulk events, beyond the simulated share."""


@dataclass(frozen=True, eq=False)
class Counts:
    """What is fitted. The arrays are those of `Bins.counts`."""

    sample: Floats
    blank: Floats | None
    ratio: float = 1.0
    """The sample's exposure over the blank's."""
    live_px: float = math.inf
    """The sample's live pixels, summed over its frames."""


@dataclass(frozen=True, eq=False)
class ScoreFit:
    """The number of tritium events that deposited any energy in the sample's live area."""

    events: Estimate
    weights: Floats
    """The events that one count in each bin of the score stands for."""
    background_events: float
    """What was subtracted, in the same unit."""
    ratio: float
    """The factor by which the blank's counts were scaled."""
    ratio_uncertainty: float | None
    """None where the bulk events were too few to give the factor, and it is the ratio of the exposures."""


def fit_scores(counts: Counts, templates: Templates) -> ScoreFit:
    """Fit with the weights of a signal at the detection limit, and again with those of its own size if that is more."""
    background = _expected_background(counts, templates)
    variance = background * (1 + counts.ratio)
    signal, at_limit = templates.tritium[:-1], 0.0
    for _ in range(2):
        sigma = np.sum(signal**2 / (variance + at_limit * signal)) ** -0.5
        at_limit = 3.29 * sigma + 2.71 / signal.sum()

    def fit(strength: float, rounds: int) -> ScoreFit:
        weights = _weights(templates, background, counts.ratio, strength, max(strength, SHAPE_SIGMAS * sigma))
        found = _weighted(counts, templates, weights, 0.0)
        for _ in range(rounds):  # the merged pairs, and tritium's share of the bulk events, grow with the answer
            found = _weighted(counts, templates, weights, max(found.events.value, 0.0))
        return found

    weak = fit(at_limit, rounds=0)
    if weak.events.value <= at_limit:
        return weak
    found = fit(weak.events.value, rounds=3)
    return replace(found, events=replace(found.events, variance=weak.events.variance))


def _expected_background(counts: Counts, templates: Templates) -> Floats:
    """In the sample: the simulated shape at the rate of the bulk events, or more where the blank clearly holds more."""
    per_bulk_event = templates.background[:-1] / templates.background[-1]
    if counts.blank is None:
        return per_bulk_event * (counts.sample[-1] + 1)
    simulated = per_bulk_event * (counts.sample[-1] + counts.blank[-1] + 1) * counts.ratio / (1 + counts.ratio)
    return np.maximum(simulated, counts.ratio * (counts.blank[:-1] - 3 * np.sqrt(counts.blank[:-1])))


def _weights(templates: Templates, background: Floats, ratio: float, events: float, varied_events: float) -> Floats:
    """How much the fitted number of events grows with each count of the sample. The blank's bins follow its own."""
    size = len(background)

    def in_sample(columns: Floats) -> Floats:
        return np.vstack([columns[:-1], np.zeros_like(columns[:-1])])

    terms = [
        Term("tritium", in_sample(templates.tritium[:, None])),
        Term("background", np.vstack([np.eye(size), np.eye(size) / ratio])),
        *(Term(cause, in_sample(varied_events * change), sigma=1.0) for cause, change in templates.variations.items()),
    ]
    expected = np.concatenate([background + events * templates.tritium[:-1], background / ratio])
    fit = fit_poisson(expected, terms, guess=expected, floor=1e-9)
    sensitivity = fit.information.inverse_columns(fit.design.slices["tritium"])[:, 0]
    # No count may lower the answer: an excess of anything else would then hide tritium.
    return np.maximum(fit.design.predict(sensitivity) / fit.variance, 0.0)[:size]


def _weighted(counts: Counts, templates: Templates, weights: Floats, events: float) -> ScoreFit:
    """The weighted net count. Enough bulk events scale the blank, so a background that has changed still cancels."""
    shape = templates.tritium + templates.merged_px * events / counts.live_px
    weights = weights / (weights @ shape[:-1])
    per_event = float(weights**2 @ shape[:-1])
    sample, blank = counts.sample, np.zeros_like(counts.sample) if counts.blank is None else counts.blank
    ratio, ratio_uncertainty, bulk_weight = 0.0 if counts.blank is None else counts.ratio, None, 0.0
    bulk = sample[-1] - events * shape[-1]
    if (bulk + blank[-1]) * min(ratio, 1) / (1 + ratio) >= _MIN_BULK_EVENTS:
        # One is added to the divisor, as 1 / (n + 1) is the unbiased reciprocal of a Poisson mean.
        ratio, bulk_weight = float(max(bulk, 1.0) / (blank[-1] + 1)), weights @ blank[:-1] / (blank[-1] + 1)
        ratio_uncertainty = math.sqrt(sample[-1] + ratio**2 * blank[-1] + (_BULK_LEAK * events) ** 2) / (blank[-1] + 1)

    subtracted = ratio * float(weights @ blank[:-1])
    value = float(weights @ sample[:-1]) - subtracted
    in_sample, in_blank = (float(np.append(weights, bulk_weight) ** 2 @ side) for side in (sample, blank))
    # A count of zero takes the variance of one count, because it does not show that the mean is zero.
    budget = {
        COUNTING: math.sqrt(max(in_sample, per_event**2)),
        BLANK_COUNTING: ratio * math.sqrt(max(in_blank, per_event**2)),
    }
    variance = Variance(ratio * in_blank, ratio**2 * (in_blank or per_event**2), per_unit=per_event)
    relative = {cause: float(np.linalg.norm(weights @ change[:-1])) for cause, change in templates.variations.items()}
    relative["pile-up"] = _MERGED_UNCERTAINTY * abs(float(weights @ (shape - templates.tritium)[:-1]))
    return ScoreFit(
        Estimate(value, budget, variance).times(1.0, relative), weights, subtracted, ratio, ratio_uncertainty
    )
