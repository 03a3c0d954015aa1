"""Finding peaks with a peak-shaped filter."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage, special

from lowcount.core.arrays import Floats, Ints
from lowcount.core.compiling import kernel
from lowcount.gamma.fitting.bins import BINS_PER_FWHM, Bins
from lowcount.gamma.fitting.shape import WIDTH, Shape

PEAK_SIGMAS = 4.2
"""Noise alone raises a peak this significant in about one spectrum of twenty."""


def significance(area: Floats, sigma: Floats) -> Floats:
    """The likelihood-ratio sigmas of an area whose scatter without a peak is `sigma` (Cowan et al. 2011, Eq. 97)."""
    background = sigma**2
    return np.where(area > 0, np.sqrt(2 * np.abs(special.kl_div(background + np.abs(area), background))), area / sigma)


class Areas(NamedTuple):
    """For a peak centred on each bin: its area, and the standard deviation of that."""

    area: Floats
    sigma: Floats

    def maxima(self, sigmas: float = PEAK_SIGMAS) -> tuple[Ints, Floats]:
        """The bins at which the significance peaks above `sigmas`, and how far past each centre the peak lies."""
        z = significance(self.area, self.sigma)
        at = np.flatnonzero((z > sigmas) & (z == ndimage.maximum_filter1d(z, 5)))
        at = at[(at > 1) & (at < len(z) - 2)]
        left, middle, right = (self.area[at + step] for step in (-1, 0, 1))
        return at, np.clip((left - right) / np.minimum(2 * (left - 2 * middle + right), -1e-9), -0.7, 0.7)


@dataclass(frozen=True)
class PeakFilter:
    """The least-squares fit of a Gaussian on a level baseline, centred on every bin in turn."""

    peak: Floats
    level: Floats

    @classmethod
    def of(cls, bins: Bins, shape: Shape, reach_fwhm: float) -> PeakFilter:
        """A filter that looks `reach_fwhm` peak widths to either side."""
        edges = shape.edges_kev[bins.edges]
        centres = (edges[1:] + edges[:-1]) / 2
        sigma = shape.sigma_kev(centres)[:, None]
        reach = round(reach_fwhm * BINS_PER_FWHM)
        z = (sliding_window_view(np.pad(edges, reach, "edge"), 2 * reach + 2) - centres[:, None]) / sigma
        return cls(np.diff(special.ndtr(z), axis=1), np.diff(z, axis=1))

    def __call__(self, excess: Floats, variance: Floats) -> Areas:
        return Areas(*_filtered(self.peak, self.level, 1 / variance, excess / variance))


@kernel(fastmath=True, error_model="numpy")
def _filtered(peak: Floats, level: Floats, weights: Floats, weighted: Floats) -> Floats:
    """The two rows of `Areas`. Each window's fit has two unknowns, and the baseline's is eliminated."""
    bins, reach = len(peak), peak.shape[1] // 2
    areas = np.empty((2, bins))
    for centre in range(bins):
        peak_peak = peak_level = level_level = peak_data = level_data = 0.0
        begin = max(reach - centre, 0)
        peaks, levels = peak[centre, begin:], level[centre, begin:]
        weight, data = weights[centre + begin - reach :], weighted[centre + begin - reach :]
        for step in range(min(len(peaks), len(weight))):
            peak_peak += peaks[step] ** 2 * weight[step]
            peak_level += peaks[step] * levels[step] * weight[step]
            level_level += levels[step] ** 2 * weight[step]
            peak_data += peaks[step] * data[step]
            level_data += levels[step] * data[step]
        overlap = peak_level / level_level
        information = max(peak_peak - overlap * peak_level, 1e-30)
        areas[0, centre], areas[1, centre] = (peak_data - overlap * level_data) / information, 1 / np.sqrt(information)
    return areas


def measure_widths(counts: Floats, shape: Shape, first: int, stop: int) -> Shape:
    """`shape` with the widths that the spectrum's own peaks have; unchanged where it has no clear peak."""
    sigmas = np.geomspace(0.5, max(len(counts) / 500, 6), 18)
    live = counts[first:stop]
    z = _curvature_significance(live, sigmas)
    row, channel = np.nonzero((z == ndimage.maximum_filter(z, (5, 7))) & (z > 6))
    inside = (row > 0) & (row < len(sigmas) - 1) & (np.minimum(channel, len(live) - channel) > 5 * sigmas[row])
    row, channel = row[inside], channel[inside]
    if not len(row):
        return shape
    energy = shape.energy_kev((channel + first).astype(float))
    kev_per_channel = np.diff(shape.edges_kev)[channel + first]
    measured = np.log([_fitted_sigma(live, int(at), sigma) for at, sigma in zip(channel, sigmas[row], strict=True)])
    # Try every overall width and every balance of noise against the rest; edges and multiplets are outvoted.
    overall, balance = np.meshgrid(np.arange(-6, 7, 0.1), np.arange(-1.5, 1.6, 0.5))
    trials = np.column_stack([overall.ravel() + balance.ravel(), overall.ravel(), overall.ravel()])
    predicted = np.log(np.exp(trials) @ shape.variance_terms(energy).T / kev_per_channel**2) / 2
    votes = np.exp(-0.5 * ((predicted - measured) / 0.12) ** 2) @ np.sqrt(z[row, channel] - 5)
    parameters = shape.parameters.copy()
    parameters[WIDTH] += trials[np.argmax(votes * (1 - 0.02 * balance.ravel() ** 2))]
    return shape.changed(parameters)


def _curvature_significance(counts: Floats, sigmas: Floats) -> Floats:
    """Sigmas by channels. The filters widen with the number of channels, so they are applied as Fourier transforms."""
    reach = int(4 * sigmas.max()) + 1
    padded = np.pad(counts, reach, "edge")
    size = fft.next_fast_len(len(padded), real=True)
    transforms, z = fft.rfft([padded, padded + (0.02 * padded) ** 2], size), np.empty((len(sigmas), len(counts)))
    for row, sigma in zip(z, sigmas, strict=True):
        half = int(4 * sigma) + 1
        x = np.arange(-half, half + 1) / sigma
        hat = (1 - x**2) * np.exp(-(x**2) / 2)
        hat -= hat.mean()
        area, variance = fft.irfft(transforms * fft.rfft([hat, hat**2], size), size)[:, reach + half :][:, : len(row)]
        row[:] = area / np.sqrt(np.maximum(variance, 0) + 0.1 * hat @ hat)
    return z


def _fitted_sigma(counts: Floats, centre: int, filter_sigma: float) -> float:
    """The sigma in channels of the Gaussian, on a straight baseline, that best fits the peak that a filter found."""
    x = np.arange(-int(3 * filter_sigma) - 2, int(3 * filter_sigma) + 3)
    values = counts[np.clip(centre + x, 0, len(counts) - 1)]
    sigmas = filter_sigma * np.geomspace(0.08, 1.3, 50)
    shifts = np.linspace(-0.5, 0.5, 13)[:, None, None] * max(1.0, filter_sigma)
    peaks = np.diff(special.ndtr((np.append(x, x[-1] + 1) - 0.5 - shifts) / sigmas[:, None]), axis=2)
    peaks -= peaks.mean(axis=2, keepdims=True) + (peaks @ x / (x @ x))[..., None] * x
    return float(sigmas[np.argmax((peaks @ values / np.linalg.norm(peaks, axis=2).clip(1e-9)).max(axis=0))])
