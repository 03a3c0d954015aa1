"""How much wider than a law the surface events are, measured from the clusters themselves.

Surface events make a peak in width. Events in the bulk make a ramp that ends at the same width, so blanks show it too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special

from lowcount.core.arrays import Floats
from lowcount.tritium.response import WidthLaw
from lowcount.tritium.widths import Widths

_MIN_INTERCEPT_PX = 0.4
_STEP = 0.005
_LOG_SCALES = np.arange(-200, 251) * _STEP
_LOG_RATIOS = np.arange(-300, 351) * _STEP
_OFFSETS = np.arange(len(_LOG_RATIOS) + len(_LOG_SCALES) - 1) * _STEP + _LOG_RATIOS[0] - _LOG_SCALES[-1]
_FFT_SIZE = 1152
_RESOLUTIONS = np.geomspace(0.01, 0.2, 10)
_SCATTERS = np.array([0.0, 0.01, 0.02, 0.035, 0.06, 0.09])
_SCATTER_EVIDENCE = 10 * (_SCATTERS > 0) + 100 * _SCATTERS
"""The log-likelihood that a scatter must gain, as a small error in the ramp's shape also looks like one."""
_SURFACE_SHARES = np.array([0.0, 0.015, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1.0])
_FAR_SIDE_DENSITIES = np.array([0.0, 2.0, 20.0])
"""Of narrow events near the pixel side, where photons and escaping electrons can make most of the background."""
_OUTLIER_DENSITY = 0.004
_PEAK_UNCERTAINTY, _RAMP_UNCERTAINTY = 0.002, 0.003
"""Of the method. The end of the ramp is less sure, because its shape depends on the radiation field."""


@dataclass(frozen=True)
class WidthScale:
    """The factor by which the measured surface width exceeds a law's."""

    factor: float
    uncertainty: float
    """Relative."""
    scatter: float
    """From event to event, beyond the resolution of the fit."""
    surface_share: float


def fit_scale(amplifiers: Sequence[tuple[Widths, WidthLaw]], prior_uncertainty: float) -> WidthScale:
    """Place the peak and the ramp's end by Bayes' rule. Enough clusters overrule the prior by any amount.

    Each amplifier's widths come with its own law, and one factor is found for all.
    """
    measured = [widths.round_ones(law) for widths, law in amplifiers]
    ratios, resolutions = (np.concatenate(parts) for parts in zip(*measured, strict=True))
    least_px = min(min(law.x_px, law.y_px) for _, law in amplifiers)
    first = min(int(np.searchsorted(_LOG_RATIOS, np.log(_MIN_INTERCEPT_PX / least_px))), len(_LOG_RATIOS) - 1)
    classes = np.digitize(resolutions, np.sqrt(_RESOLUTIONS[1:] * _RESOLUTIONS[:-1]))
    bins = np.clip(np.round((ratios - _LOG_RATIOS[0]) / _STEP).astype(np.int64), -1, len(_LOG_RATIOS) - 1)
    counts = np.zeros((len(_RESOLUTIONS), len(_LOG_RATIOS)), np.float32)
    np.add.at(counts, (classes[bins >= first], bins[bins >= first]), 1)

    # Shifting the density along the counts is a correlation. The last axis runs from the largest scale down.
    spectra, log_above = _tables()
    products = sum(by_class * row for by_class, row in zip(spectra, fft.rfft(counts, _FFT_SIZE).conj(), strict=True))
    correlated: Floats = fft.irfft(products, _FFT_SIZE)
    norms = np.einsum("c,c...->...", counts.sum(axis=1), log_above[..., first : first + len(_LOG_SCALES)])
    log_likelihood = (correlated[..., : len(_LOG_SCALES)] - norms)[..., ::-1]

    prior = np.exp(-0.5 * (_LOG_SCALES / prior_uncertainty) ** 2) / prior_uncertainty + 1e-3
    log_posterior = log_likelihood - _SCATTER_EVIDENCE[:, None, None]
    posterior = prior * np.exp(np.maximum(log_posterior - log_posterior.max(), -60))
    posterior /= posterior.sum()
    by_scale = posterior.sum(axis=(0, 1))
    mean = by_scale @ _LOG_SCALES
    spread = np.sqrt(by_scale @ (_LOG_SCALES - mean) ** 2)
    scatter = float(_SCATTERS[np.argmax(posterior.sum(axis=(1, 2)))])
    share = float(posterior.sum(axis=(0, 2)) @ np.tile(_SURFACE_SHARES, len(_FAR_SIDE_DENSITIES)))
    method = np.interp(share, [0.05, 0.3], [_RAMP_UNCERTAINTY, _PEAK_UNCERTAINTY])
    return WidthScale(float(np.exp(mean)), float(np.hypot(spread, method)), scatter, share)


@cache
def _tables() -> tuple[NDArray[np.complex64], NDArray[np.float32]]:
    """By resolution, scatter and mixture: the transform of the density's logarithm, and the log of its upper tail."""
    shares, far_side = (grid.reshape(-1, 1) for grid in np.meshgrid(_SURFACE_SHARES, _FAR_SIDE_DENSITIES))
    density = _density(np.hypot.outer(_RESOLUTIONS, _SCATTERS)[..., None, None], shares, far_side)
    above = np.cumsum(density[..., ::-1], axis=-1)[..., ::-1]
    return fft.rfft(np.log(density), _FFT_SIZE).astype(np.complex64), np.log(above).astype(np.float32)


def _density(spread: Floats, surface_share: Floats, far_side: Floats) -> Floats:
    """The density of log(width / surface width), up to a factor."""
    peak = np.exp(-0.5 * (_OFFSETS / spread) ** 2) / (spread * np.sqrt(2 * np.pi))
    variance = np.exp(2 * np.minimum(_OFFSETS, 0))
    # The diffusion law at even depths. Electrons that leave through the surface add shallow events, and wide ones.
    edge = 0.85 * special.ndtr(-_OFFSETS / spread) + 0.15 * special.ndtr((0.032 - _OFFSETS) / np.hypot(spread, 0.025))
    ramp = 3.0 * variance * np.exp(-0.75 * variance) * (1 + 0.2 * variance**12) * edge
    narrow = special.ndtr((np.log(0.4) - _OFFSETS) / 0.2)
    outliers = _OUTLIER_DENSITY * (np.exp(-0.5 * _OFFSETS**2) + 8 * np.exp(-np.abs(_OFFSETS) / 0.12))
    return surface_share * peak + (1 - surface_share) * (ramp + far_side * narrow) + outliers
