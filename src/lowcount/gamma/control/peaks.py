"""Single peaks, measured in channels with no calibration and no prior.

An assay follows a drift and refuses a detector that has changed much. A check has to measure both.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from lowcount.core.arrays import Floats
from lowcount.gamma.control.history import Line

HALF_WINDOW_FWHM = 3.0
FWHM_PER_SIGMA = math.sqrt(8 * math.log(2))
MOST_GAIN_CHANGE = 0.1
_FOUND_SIGMAS = 6.0
_WIDTHS = (0.3, 5.0)
"""The least and the most that a peak's width can be, over its width when the period began."""


class Measured(NamedTuple):
    value: float
    uncertainty: float


class Peak(NamedTuple):
    """In counts and channels."""

    area: Measured
    centroid: Measured
    fwhm: Measured


def net_counts(counts: Floats, channel: Floats, fwhm: float) -> tuple[Floats, Floats]:
    """The counts within a FWHM of each channel less those of as many beside them, and the uncertainty of that."""
    summed, half = np.append(0, np.cumsum(counts)), max(round(fwhm), 1)
    centre = np.rint(channel).astype(np.int64)

    def within(reach: int) -> Floats:
        return summed[np.clip(centre + reach + 1, 0, len(counts))] - summed[np.clip(centre - reach, 0, len(counts))]

    peak, beside, ratio = within(half), within(3 * half) - within(half), (2 * half + 1) / (4 * half)
    return peak - ratio * beside, np.sqrt(np.maximum(peak + ratio**2 * beside, 1))


def find_peaks(counts: Floats, lines: Sequence[Line]) -> list[Peak | None]:
    """Each line's peak, at the gain that puts most counts on all of them; None where there is none."""
    step = min(line.fwhm_channels / line.channel for line in lines) / 3
    changes = np.arange(-MOST_GAIN_CHANGE, MOST_GAIN_CHANGE, step)
    scores = sum(
        np.sqrt(np.maximum(np.divide(*net_counts(counts, line.channel * (1 + changes), line.fwhm_channels)), 0))
        for line in lines
    )
    # A stronger line nearby must not take the place of one that has not moved.
    gain = 1 + changes[np.argmax(scores * (1 + 1.5 * np.exp(-0.5 * (changes / 0.005) ** 2)))]
    return [_peak_near(counts, line.channel * gain, line.fwhm_channels) for line in lines]


def _peak_near(counts: Floats, channel: float, usual_fwhm: float) -> Peak | None:
    nearby = channel + usual_fwhm * np.linspace(-3, 3, 25)
    centroid, fwhm = float(nearby[np.argmax(net_counts(counts, nearby, usual_fwhm)[0])]), usual_fwhm
    for _ in range(4):  # the window follows the peak
        peak = _fit(counts, centroid, fwhm)
        if peak is None or not _WIDTHS[0] < peak.fwhm.value / usual_fwhm < _WIDTHS[1]:
            return None
        centroid, fwhm = peak.centroid.value, peak.fwhm.value
    return peak if peak and peak.area.value > _FOUND_SIGMAS * peak.area.uncertainty else None


def _fit(counts: Floats, centroid: float, fwhm: float) -> Peak | None:
    """A Gaussian on a step, by Poisson likelihood. The window's ends fade, so that no channel joins it abruptly."""
    reach = HALF_WINDOW_FWHM * max(fwhm, 1.5)
    channels = np.arange(max(math.floor(centroid - reach), 0), min(math.ceil(centroid + reach) + 1, len(counts)))
    if len(channels) < 8:
        return None
    seen, weight = counts[channels], np.sqrt(np.clip(reach + 0.5 - np.abs(channels - centroid), 0, 1))

    def deviations(parameters: Floats) -> Floats:
        area, centre, width, left, right = parameters
        below = special.ndtr((channels + np.array([[-0.5], [0.5]]) - centre) * FWHM_PER_SIGMA / width)
        mean = area * (below[1] - below[0]) + left + (right - left) * below.mean(axis=0) + 1e-3
        return weight * np.sign(mean - seen) * np.sqrt(2 * np.maximum(special.kl_div(seen, mean), 0))

    left, right = seen[:3].mean() + 0.1, seen[-3:].mean() + 0.1
    start = np.array([max(seen.sum() - (left + right) / 2 * len(seen), 1.0), centroid, fwhm, left, right])
    bounds = (0, centroid - reach, 0.2 * fwhm, 0, 0), (np.inf, centroid + reach, 3 * fwhm, np.inf, np.inf)
    fit = optimize.least_squares(deviations, start, bounds=bounds, x_scale="jac")
    scale = np.linalg.norm(fit.jac, axis=0) + 1e-300
    sigmas = np.linalg.norm(np.linalg.pinv(fit.jac / scale), axis=1) / scale
    found = [Measured(float(value), float(sigma)) for value, sigma in zip(fit.x[:3], sigmas[:3], strict=True)]
    return Peak(*found) if all(0 < one.uncertainty < math.inf for one in found) else None
