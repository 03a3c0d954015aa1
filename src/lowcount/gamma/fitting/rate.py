"""What a high count rate does to peaks."""

from __future__ import annotations

import math

from lowcount.gamma.fitting.fitted import Fitted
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
    sums, sigma = min(max(float(fitted.fit["pile-up"][0]), 0.0), 0.4), math.sqrt(fitted.fit.covariance("pile-up")[0, 0])
    return (1 - sums) / (1 + sums), math.hypot(2 * sigma, sums, clock)
