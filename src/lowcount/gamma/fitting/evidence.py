"""From a fit to the list of what it leaves unexplained."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from lowcount.core.arrays import Floats
from lowcount.gamma.fitting.blank import OTHER_VARIATION
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.identification import Evidence
from lowcount.gamma.fitting.model import FreePeaks
from lowcount.gamma.fitting.search import PEAK_SIGMAS, Areas, significance
from lowcount.gamma.response.surroundings import ANNIHILATION, BACKGROUND_SOURCES


def new_peaks(fitted: Fitted, sigmas: float = PEAK_SIGMAS) -> FreePeaks:
    """The peaks in a fit's residuals, apart from those at free peaks that it already has."""
    model, leftover = fitted.model, fitted.leftover
    at, offset = leftover.maxima(sigmas)
    energy = model.centres_kev[at] + offset * np.diff(model.edges_kev)[at]
    apart = _distance(energy, model.peaks.energy_kev) > 1.7 * model.shape.sigma_kev(energy)
    return FreePeaks.at(energy, leftover.area[at]).only(apart & model.covers(energy, 4))


def evidence_of(fitted: Fitted) -> Evidence:
    """The free peaks, the peaks in the residuals, and whatever the known lines hold beyond their prediction."""
    model, linear, peaks = fitted.model, fitted.linear, fitted.updated.peaks
    sources, free, blank = linear.spans
    lines, sigma_of = model.lines, model.shape.sigma_kev

    # The known lines, each with its excess over the prediction and the uncertainty of that prediction.
    known_kev = np.append(linear.energy_kev[sources], linear.energy_kev[blank])
    predicted = np.append(fitted.predicted_areas, linear.area[blank])
    excess = np.append(fitted.areas[sources], fitted.areas[blank]) - predicted
    spread = np.hypot(np.hypot(lines.nuclear_uncertainty, lines.model_uncertainty), 0.02) * fitted.predicted_areas
    if model.blank:
        counting = model.blank.rate_covariance.diagonal()[linear.blank_rows] * model.live_s**2
        spread = np.append(spread, np.sqrt(counting + (OTHER_VARIATION * linear.area[blank]) ** 2))
    stretched = np.flatnonzero(np.abs(excess) > 0.5 * fitted.leftover_at(known_kev).sigma)

    # A broad or narrow peak is no line of a nuclide, unless it is the annihilation line.
    photon = (np.abs(peaks.log_width) < 0.5) | (np.abs(peaks.energy_kev - BACKGROUND_SOURCES[ANNIHILATION][0][0]) < 3)
    free_kev = model.shape.energy_kev(fitted.shape.channel(peaks.energy_kev))[photon]
    energy = np.append(free_kev, new_peaks(fitted, 3.0).energy_kev)
    strongest_first = known_kev[stretched[np.argsort(-np.abs(excess[stretched]))]]
    for line_kev in strongest_first[_distance(strongest_first, energy) > 1.5 * sigma_of(strongest_first)]:
        if np.abs(energy - line_kev).min(initial=np.inf) > 1.5 * sigma_of(line_kev):
            energy = np.append(energy, line_kev)
    area, sigma = fitted.leftover_at(energy)
    count = len(free_kev)
    area[:count] += peaks.area[photon]
    own_counts = np.pad(np.abs(peaks.area[photon]), (0, len(energy) - count))
    sigma[:count] = np.maximum(sigma[:count], fitted.peak_sigmas[photon])
    sigma = np.sqrt(np.maximum(sigma**2 - own_counts, model.noise(energy) ** 2))

    width = sigma_of(energy)
    z = np.maximum(np.abs(area) / np.sqrt(sigma**2 + np.abs(area)), 1.0)
    position = np.sqrt(width**2 * (2 / z**2 + 0.08**2) + 0.04**2)
    position[:count] = np.hypot(position[:count], width[:count] * np.abs(peaks.log_width[photon]))

    # Beside a peak, a weak line can hide in its flank.
    grid, hidden = model.centres_kev, np.zeros(len(model.centres_kev))
    hiding_kev, hiding = np.append(known_kev, linear.energy_kev[free]), np.append(spread, 0.05 * peaks.area)
    np.add.at(hidden, np.minimum(np.searchsorted(grid, hiding_kev), len(grid) - 1), hiding**2)
    hidden = ndimage.convolve1d(hidden, [0.15, 0.6, 1, 1, 1, 0.6, 0.15], mode="constant")
    between = Areas(fitted.leftover.area, np.sqrt(fitted.leftover.sigma**2 + hidden))

    order = np.argsort(energy)
    largest = float(max(fitted.areas.max(initial=1.0), 1.0))
    evidence = Evidence(
        grid, sigma_of(grid), between, energy[order], area[order], sigma[order], position[order], largest
    )
    return evidence.less(known_kev, -excess, spread)


def unexplained(fitted: Fitted, left: Evidence) -> FreePeaks:
    """The free peaks that a model needs, given what is left of the evidence."""
    old = fitted.updated.peaks
    old_kev = fitted.model.shape.energy_kev(fitted.shape.channel(old.energy_kev))
    z, peak = significance(left.area, left.sigma), left.nearest(old_kev)
    listed = (peak >= 0) & (np.abs(np.append(left.energy_kev, 0)[peak] - old_kev) < 1e-6)
    own_z = significance(
        old.area, np.sqrt(np.maximum(fitted.peak_sigmas**2 - old.area, fitted.model.noise(old_kev) ** 2))
    )
    kept = np.minimum(own_z, np.where(listed, np.append(z, 0)[peak], np.inf)) > PEAK_SIGMAS - 0.5
    fresh = (z > PEAK_SIGMAS) & ~np.isin(np.arange(len(z)), peak[listed])
    fresh &= _distance(left.energy_kev, old_kev[kept]) > 1.7 * fitted.model.shape.sigma_kev(left.energy_kev)
    fresh_kev = fitted.shape.energy_kev(fitted.model.shape.channel(left.energy_kev[fresh]))
    return old.only(kept).joined(FreePeaks.at(fresh_kev, left.area[fresh]))


def _distance(energy_kev: Floats, others_kev: Floats) -> Floats:
    return np.abs(energy_kev[:, None] - others_kev).min(axis=1, initial=np.inf)
