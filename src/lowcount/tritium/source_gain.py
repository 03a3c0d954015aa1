"""The gain from a source of known energy: the Fe-55 line, or the tritium spectrum up to its end point."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from lowcount.core.arrays import Floats
from lowcount.tritium.silicon import FE55_KEV, KEV_PER_ELECTRON

END_POINT = "tritium end point"
MIN_LINE_EVENTS, MIN_SPECTRUM_EVENTS = 12, 150
_PAIR_ENERGY_UNCERTAINTY = 0.005
_SPECTRUM_UNCERTAINTY = 0.05
"""The end of a deposited spectrum depends on the entrance window, which is known only roughly."""
_MAX_SPECTRUM_DISTANCE = 0.03
_TILTS_PER_KEV = np.linspace(-0.03, 0.3, 12)
_BACKGROUND_SHARES = np.array([0.003, 0.01, 0.02, 0.04, 0.08, 0.15, 0.25, 0.4])


@dataclass(frozen=True)
class Gain:
    """In ADU per electron."""

    value: float
    uncertainty: float
    origin: str


def gain_from_line(charges: Floats, noise_adu: float) -> Gain | None:
    """Take the tallest narrow peak among the clusters' charges for Mn K-alpha. None if there is no such peak."""
    charges = np.sort(charges[charges > 30 * noise_adu])
    if len(charges) < MIN_LINE_EVENTS:
        return None
    half_widths = np.hypot(0.03 * charges, 6 * noise_adu)
    crowding = np.searchsorted(charges, charges + half_widths) - np.searchsorted(charges, charges - half_widths)
    tallest = int(np.argmax(crowding * charges / half_widths))
    centre, half_width = charges[tallest], half_widths[tallest]
    for _ in range(5):
        line = charges[np.abs(charges - centre) < 1.5 * half_width]
        centre = float(np.median(line))
    distance = np.abs(charges - centre) / (1.5 * half_width)
    beside = np.count_nonzero((distance > 1) & (distance < 4)) / 3
    if len(line) < max(MIN_LINE_EVENTS, 3 * beside, beside + 5 * np.sqrt(beside)):
        return None
    gain = centre * KEV_PER_ELECTRON / FE55_KEV
    relative = np.hypot(1.25 * line.std() / centre / np.sqrt(len(line)), _PAIR_ENERGY_UNCERTAINTY)
    return Gain(gain, float(gain * relative), "Fe-55 line")


def gain_from_spectrum(charges: Floats, noise_adu: float, spectra_kev: Sequence[Floats]) -> Gain | None:
    """Scale simulated tritium spectra, over a flat background, to the charges. None if they do not fit.

    A real source absorbs its own slow betas, so each spectrum may be tilted, and it is the end that sets the scale.
    """
    charges = charges[charges > 25 * noise_adu]
    if len(charges) < MIN_SPECTRUM_EVENTS:
        return None
    median = float(np.median(charges))
    edges = np.linspace(max(25 * noise_adu, 0.8 * median), 4 * median, 81)
    counts = np.histogram(charges, edges)[0]
    adu_per_kev = median / np.geomspace(3.5, 14, 200)

    signals = []
    for spectrum in spectra_kev:
        density, grid = np.histogram(spectrum, np.linspace(0, 25, 251))
        for tilt in _TILTS_PER_KEV:
            tilted = ndimage.gaussian_filter1d(density.astype(np.float64), 3) * np.exp(tilt * grid[1:])
            below = np.interp(edges / adu_per_kev[:, None], grid, np.concatenate([[0], np.cumsum(tilted)]))
            signals.append(np.diff(below, axis=1) + 1e-12)
    signal = np.array(signals) / np.sum(signals, axis=2, keepdims=True)
    flat = _BACKGROUND_SHARES[:, None, None, None]
    models = (1 - flat) * signal + flat / len(counts)
    log_likelihood = np.log(models) @ counts

    best = models[np.unravel_index(np.argmax(log_likelihood), log_likelihood.shape)]
    if np.abs(np.cumsum(best - counts / counts.sum())).max() > _MAX_SPECTRUM_DISTANCE + 1 / np.sqrt(counts.sum()):
        return None
    weights = np.exp(log_likelihood - log_likelihood.max()).sum(axis=(0, 1))
    mean = np.average(adu_per_kev, weights=weights)
    spread = np.sqrt(np.average((adu_per_kev / mean - 1) ** 2, weights=weights))
    gain = float(mean * KEV_PER_ELECTRON)
    return Gain(gain, gain * float(np.hypot(spread, _SPECTRUM_UNCERTAINTY)), END_POINT)
