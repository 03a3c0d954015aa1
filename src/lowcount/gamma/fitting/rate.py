"""What a high count rate does to peaks."""

from __future__ import annotations

import math

import numpy as np

from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.terms import PAIR_RESOLUTION_S
from lowcount.gamma.spectrum import Spectrum

HIGH_DEAD_TIME = 0.2
_CLOCK_ERROR = 0.1
"""Live-time clocks miss up to about this share of the losses that they stand for."""


def dead_time(spectrum: Spectrum) -> float:
    """The share of the real time in which the analyser was busy."""
    return max(1 - spectrum.live_s / spectrum.real_s, 0.0) if spectrum.live_s and spectrum.real_s else 0.0


def pile_up_loss(fitted: Fitted, spectrum: Spectrum) -> tuple[float, float]:
    """The share of each peak that chance sums leave in it, and the relative uncertainty that the rate brings."""
    clock = _CLOCK_ERROR * -math.log1p(-min(dead_time(spectrum), 0.99))
    if fitted.model.pile_up is None:
        return 1.0, clock
    # Every chance sum takes two pulses from their places. Sums that come out short are not seen, and add doubt.
    sums = float(np.clip(fitted.fit["pile-up"][0] + _in_free_peak(fitted), 0.0, 0.4))
    sigma = math.sqrt(fitted.fit.covariance("pile-up")[0, 0])
    return (1 - sums) / (1 + sums), math.hypot(2 * sigma, sums, clock)


def _in_free_peak(fitted: Fitted) -> float:
    """The share of sums that went to free peaks, because the strongest sum peak has a shape of its own."""
    model = fitted.model
    assert model.pile_up is not None
    area = model.peak_filter(model.pile_up[:, 0], np.ones(len(model.centres_kev))).area
    strongest = int(np.argmax(area * model.centres_kev**2))
    energy_kev = model.centres_kev[strongest]
    near = np.abs(model.peaks.energy_kev - energy_kev) < 1.5 * model.shape.fwhm_kev(energy_kev)
    share = float(fitted.fit["peaks"][near].sum() / max(area[strongest], 1.0))
    return share if share < 8 * PAIR_RESOLUTION_S * model.bins.counts.sum() / model.live_s else 0.0
