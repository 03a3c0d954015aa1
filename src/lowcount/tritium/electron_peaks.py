"""The gain of a skipper amplifier, from the peaks that whole electrons make.

The peaks are first sought in the differences between nearby pixels. These need no pedestal, and their tallest peak is
always at zero, whatever the dark charge; so the next one is one electron, never two. Where there is little dark charge,
the pixels themselves show them better. A fit to the pixels then refines the spacing.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lowcount.core.arrays import Bools, Floats
from lowcount.tritium.frames import Pixels

_MAX_PIXELS = 300_000
_BINS = 1024
_MIN_ELECTRONS = 100
_LAG = 3
"""Columns between the pixels compared: amplifiers carry a little of each pixel over into the next."""


@dataclass(frozen=True)
class ElectronPeaks:
    """The spacing and the width of the peaks."""

    gain_adu_per_e: float
    gain_uncertainty: float
    read_noise_adu: float


def find_electron_peaks(pixels: Pixels, usable: Bools | None = None) -> ElectronPeaks | None:
    """The single-electron peaks in the `usable` columns of an image, or None where they are not resolved."""
    usable = np.ones(pixels.shape[1], dtype=bool) if usable is None else usable
    probed = pixels[:: max(len(pixels) * np.count_nonzero(usable) // _MAX_PIXELS, 1)].compress(usable, axis=1)
    finite = np.isfinite(probed)
    known = np.count_nonzero(finite, axis=1)
    values, known = np.where(finite, probed, np.nan)[known > 0].astype(np.float64), known[known > 0, None]
    steps = _distances(values, 1)
    if np.count_nonzero(steps > 0) < 1000:
        return None
    # Values on a grid are spread over their cells, or the converter's steps would pass for electrons.
    cell = steps.min(where=steps > 0, initial=np.inf)
    values += np.random.default_rng(0).uniform(-cell / 2, cell / 2, values.shape)
    spacing = _spacing(_distances(values, _LAG))
    middles = np.take_along_axis(np.sort(values), (known - [1, 0]) // 2, axis=1)  # NaN sorts last
    values -= middles.mean(axis=1, keepdims=True)
    spacing = spacing or _spacing(values)
    if spacing is None:
        return None
    by_row = np.sort(np.sum(np.abs(values / spacing - 1) < 0.25, axis=1))
    # Dark charge is plentiful and everywhere; a readout spike or a track is not.
    if by_row.sum() < _MIN_ELECTRONS or by_row[-len(by_row) // 20 :].sum() > by_row.sum() / 2:
        return None
    rough = _fit_comb(values, spacing, 0.15 * spacing)
    return _fit_comb(values, rough.gain_adu_per_e, rough.read_noise_adu) if rough else None


def _distances(values: Floats, lag: int) -> Floats:
    differences = values[:, lag:] - values[:, :-lag]
    return np.abs(differences, out=differences)


def _spacing(values: Floats) -> float | None:
    """The distance from the peak at zero to the next one."""
    ordered = np.sort(values, axis=None)  # sorting is quicker than NumPy's quantiles and histograms
    sizes = ordered[np.searchsorted(ordered, 0.0, "right") : np.searchsorted(ordered, np.inf)]
    if len(sizes) < 2:
        return None
    below, part = divmod(0.04 * (len(sizes) - 1), 1)
    bin_width = np.interp(part, [0, 1], sizes[int(below) : int(below) + 2])
    counts = np.diff(np.searchsorted(sizes, bin_width * np.arange(_BINS + 1)))
    half_height = int(np.argmax(counts < counts[:3].mean() / 2))
    first = _first_peak(counts, max(half_height // 2, 1))
    return float((first + 0.5) * bin_width) if first and 2 * half_height < first < 40 * half_height else None


def _first_peak(counts: np.ndarray, reach: int) -> int | None:
    """The first maximum that rises significantly above the valley before it."""
    smooth = np.convolve(counts, np.ones(2 * reach + 1), mode="same")[reach:]
    valley = np.minimum.accumulate(smooth)
    risen = smooth - valley > 6 * np.sqrt(smooth + valley + 1)
    if not risen.any():
        return None
    start = int(np.argmax(risen))
    return reach + start + int(np.argmax(smooth[start : start + (start + reach) // 2 + 1]))


def _from_a_peak(values: Floats, gain: float) -> Floats:
    """Each row's values, counted from the peak nearest to zero. The peak's place is the phase of the comb."""
    phases = np.where(np.abs(values) < 2.5 * gain, np.exp(2j * np.pi * np.nan_to_num(values) / gain), 0)
    return values - np.angle(phases.sum(axis=1, keepdims=True)) * gain / (2 * np.pi)


def _fit_comb(values: Floats, gain: float, sigma: float) -> ElectronPeaks | None:
    """Fit equally spaced, equally wide Gaussians by expectation-maximisation."""
    offset, start = 0.0, gain
    counts, edges = np.histogram(_from_a_peak(values, gain), 350, (-3.5 * gain, 3.5 * gain))
    centres, electrons = (edges[1:] + edges[:-1])[:, None] / 2, np.arange(-3, 4)
    weights = counts @ (np.abs(centres / gain - electrons) < 0.2) + 0.1
    for _ in range(40):
        density = weights * np.exp(-0.5 * ((centres - offset - electrons * gain) / sigma) ** 2) + 1e-200
        shares = counts[:, None] * density / density.sum(axis=1, keepdims=True)
        weights = shares.sum(axis=0)
        mean = weights @ electrons / counts.sum()
        leverage = weights @ (electrons - mean) ** 2
        if leverage < _MIN_ELECTRONS / 4:
            return None
        gain = float((shares * (electrons - mean) * centres).sum() / leverage)
        offset = float(counts @ centres[:, 0] / counts.sum() - mean * gain)
        sigma = float(np.sqrt((shares * (centres - offset - electrons * gain) ** 2).sum() / counts.sum()))
    misfit = np.abs(density.sum(axis=1) / density.sum() - counts / counts.sum()).sum()
    if misfit > 0.1 + np.sqrt(len(counts) / counts.sum()) or sigma > 0.3 * gain or abs(gain / start - 1) > 0.15:
        return None
    return ElectronPeaks(gain, sigma / float(np.sqrt(leverage)), sigma)
