"""Counts that no nuclide accounts for, as the activity that a verdict sets aside for them."""

from __future__ import annotations

import math

import numpy as np

from lowcount.gamma.fitting import continua
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.forward import continuum_in
from lowcount.gamma.reporting import Report
from lowcount.stats import Estimate, Variance
from lowcount.stats.estimate import COUNTING

STAND_IN = "Cs-137"
"""They are judged by this nuclide's limit."""
PHOTONS_PER_DECAY = 0.1
"""An unexplained peak is taken for a line this weak."""

_LOWEST_KEV = 200.0
_BLANK_SLACK, _SOURCE_SLACK, _SLACK_SIGMAS = 1.3, 2.0, 3.0


def unexplained_bq(report: Report) -> Estimate | None:
    """For the unexplained peaks, and for a continuum far above what the blank and all that was found would give."""
    summary, fitted = report.summary(), report.fitted
    peaks = np.array([(peak.energy_kev, peak.net_counts, peak.uncertainty) for peak in summary.unexplained_peaks])
    decays, sigma = _of_continuum(fitted), 0.0
    if len(peaks):
        per_decay = PHOTONS_PER_DECAY * np.maximum(fitted.model.templates.response.peak_at(peaks[:, 0]), 1e-12)
        decays, sigma = decays + float(np.sum(peaks[:, 1] / per_decay)), math.hypot(*(peaks[:, 2] / per_decay))
    estimate = Estimate(decays, {COUNTING: sigma}, Variance(sigma**2, 0.0, 0.0))
    return estimate.times(1 / fitted.model.live_s) if decays else None


def _of_continuum(fitted: Fitted) -> float:
    """In a short count, this is all that shows of a nuclide that nobody looked for, or of peaks that have drifted."""
    model = fitted.updated
    if model.blank is None or model.templates.response.continuum is None:
        return 0.0
    of_blank = model.blank_continuum
    of_sources = continua.per_decay(model) @ np.maximum(list(model.decays.values()), 0) + continua.of_unexplained(model)
    of_peaks = fitted.linear.profiles.counts @ np.maximum(fitted.areas, 0)
    used = (model.centres_kev > _LOWEST_KEV) & np.logical_not(model.ignored)
    allowed = float(np.sum((_BLANK_SLACK * (of_blank + of_peaks) + _SOURCE_SLACK * of_sources)[used]))
    excess = model.bins.counts[used].sum() - allowed - _SLACK_SIGMAS * math.sqrt(max(allowed, 0.0) + 1)
    per_decay = continuum_in(model.edges_kev, model.templates.continuum(STAND_IN))[used].sum()
    return float(excess / per_decay) if excess > 0 and per_decay > 0 else 0.0
