"""Shorter counts from a long one. Keeping each pulse by chance leaves every channel a Poisson count."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lowcount.core.errors import BadValueError
from lowcount.gamma.spectrum import Spectrum, are_whole


def thinned(spectrum: Spectrum, share: float, random: np.random.Generator) -> Spectrum:
    """The spectrum that a count of this share of the time would have given."""
    if not are_whole(spectrum.counts):
        cause = "its counts are not whole numbers, so they cannot be thinned"
        raise BadValueError(cause, "Use the spectrum as it was measured", spectrum.source)
    live_s, counts = spectrum.require_live_s(), random.binomial(spectrum.counts.astype(np.int64), share)
    return replace(
        spectrum, counts=counts.astype(np.float64), live_s=live_s * share, real_s=(spectrum.real_s or live_s) * share
    )


def halves(spectrum: Spectrum, random: np.random.Generator) -> tuple[Spectrum, Spectrum]:
    """Two counts of half the time that share no pulse."""
    half = thinned(spectrum, 0.5, random)
    return half, replace(half, counts=spectrum.counts - half.counts)
