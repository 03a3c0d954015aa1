"""A `Response` from the transport engine, smoothed so that Monte Carlo noise does not limit a fit."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from lowcount.core.arrays import Bools, Floats
from lowcount.core.errors import SetupError
from lowcount.core.parallel import generator
from lowcount.gamma.response.efficiencies import ESCAPES_KEV, GRID_KEV, SEGMENT_BINS, Response, segment_edges_kev
from lowcount.gamma.response.geometry import Geometry
from lowcount.transport.coaxial import emission_points
from lowcount.transport.germanium import Pulses, photon_pulses

PEAK_COUNTS = 40_000
"""The full-energy pulses that each energy aims at; smoothing over energies then leaves about 0.3 %."""

_SLICES, _RINGS = 4, 3
_PILOT_PHOTONS = 20_000
_MOST_PHOTONS_PER_PEAK_COUNT = 25
_SAME_KEV = 1e-3


@dataclass(frozen=True)
class _Tally:
    """Weighted pulses per emitted photon, by energy."""

    peak: Floats
    total: Floats
    escapes: Floats
    continuum: Floats
    peak_counts: Floats
    total_counts: Floats


def simulate_response(geometry: Geometry, seed: int = 0, executor: Executor | None = None) -> Response:
    """The response of a geometry at every energy of the grid."""
    tally = _tally(geometry, GRID_KEV, PEAK_COUNTS, seed, executor)
    peak = np.exp(_smoothed(GRID_KEV, tally.peak.mean(axis=0), tally.peak_counts))
    total = np.maximum(np.exp(_smoothed(GRID_KEV, tally.total.mean(axis=0), tally.total_counts)), peak)

    def spread(by_region: Floats, counts: Floats) -> Floats:
        """Each region's efficiency over the whole sample's, pooled with neighbouring energies."""
        ratio = by_region / np.maximum(by_region.mean(axis=0), 1e-300)
        pooled = ndimage.gaussian_filter1d(ratio * counts, 0.8, axis=1) + 1
        return pooled / pooled.mean(axis=0)

    with np.errstate(invalid="ignore", divide="ignore"):
        escapes = np.nan_to_num(tally.escapes / tally.peak.mean(axis=0), posinf=0) * (tally.peak_counts > 30)
        partial = tally.total.mean(axis=0) - tally.peak.mean(axis=0) - tally.escapes.sum(axis=0)
        shares = np.nan_to_num(tally.continuum / partial[:, None], posinf=0)
    peak_by_region = peak * spread(tally.peak, tally.peak_counts)
    return Response(
        peak=peak_by_region,
        total=np.maximum(total * spread(tally.total, tally.total_counts), peak_by_region),
        escapes=escapes,
        continuum=_smoothed_continua(shares, tally.total_counts - tally.peak_counts),
    )


def log_peak_efficiency(geometry: Geometry, energy_kev: Floats, seed: int, executor: Executor | None) -> Floats:
    """A quicker look at the peak efficiency alone, good to about 0.7 %. The shield has no part in it."""
    tally = _tally(Geometry(geometry.detector, geometry.sample), energy_kev, PEAK_COUNTS // 3, seed, executor, True)
    return _smoothed(energy_kev, tally.peak.mean(axis=0), tally.peak_counts)


def _tally(
    geometry: Geometry, energy_kev: Floats, aim: int, seed: int, executor: Executor | None, peaks_only: bool = False
) -> _Tally:
    """Photons that head for the crystal are followed in numbers, and the others, which only scatter, more sparingly."""
    detector, sample = geometry.detector, geometry.sample
    z_edges, r_edges = _regions(geometry)
    regions, size = (len(z_edges) + 1) * (r_edges.shape[1] + 1), len(energy_kev)
    peak, total, escapes = np.zeros((regions, size)), np.zeros((regions, size)), np.zeros((len(ESCAPES_KEV), size))
    continuum, peak_counts, total_counts = np.zeros((size, 3 * SEGMENT_BINS)), np.zeros(size), np.zeros(size)
    edges = segment_edges_kev(energy_kev)

    def pulses(photons: Floats, cosines: tuple[float, float], stream: int) -> list[Pulses]:
        counts = np.broadcast_to(photons, size).astype(np.int64)
        settings = {"seed": 4 * seed + stream, "executor": executor, "cosines": cosines}
        return list(photon_pulses(detector, sample, energy_kev, counts, geometry.shield, **settings))  # type: ignore[arg-type]

    cone = _cone(geometry)
    absorbed = np.ones(size)
    for batch in pulses(np.array(_PILOT_PHOTONS), (cone, 1.0), 0):
        absorbed[batch.batch_line] += np.sum(batch.edep_kev > batch.emitted_kev - _SAME_KEV)
    if absorbed.max() < 5:
        raise SetupError("next to no photon gets from the sample to the crystal", "Check the distances and materials")
    # Where the efficiency has collapsed, no affordable number of photons would measure it.
    hopeless = np.where(absorbed < 0.01 * absorbed.max(), 0.2, 1.0)
    photons = np.ceil(aim * hopeless * np.minimum(_PILOT_PHOTONS / absorbed, _MOST_PHOTONS_PER_PEAK_COUNT))
    strata = [(photons, (cone, 1.0))]
    if cone > -1 and not peaks_only:
        strata.append((np.ceil(photons * (0.7 if geometry.shield else 1.5)), (-1.0, cone)))
    for stream, (emitted, cosines) in enumerate(strata, 1):
        for batch in pulses(emitted, cosines, stream):
            line, lost = batch.batch_line, batch.emitted_kev - batch.edep_kev
            weight = (cosines[1] - cosines[0]) / 2 / emitted[line]
            z_slice = np.searchsorted(z_edges, batch.z_mm)
            region = z_slice * (r_edges.shape[1] + 1) + (batch.r_mm[:, None] > r_edges[z_slice]).sum(axis=1)
            full = lost < _SAME_KEV
            peak[:, line] += weight * regions * np.bincount(region[full], minlength=regions)
            total[:, line] += weight * regions * np.bincount(region, minlength=regions)
            peak_counts[line] += full.sum()
            total_counts[line] += len(full) * (stream == 1)
            if not peaks_only:
                discrete = ~full & _repeated(batch.edep_kev)
                escaped = np.abs(lost[:, None] - ESCAPES_KEV) < np.array([0.01, 0.01, 0.2, 0.2])
                escaped[:, 2:] &= discrete[:, None]
                escaped[:, :2] &= energy_kev[line] > ESCAPES_KEV[1]
                escapes[:, line] += weight * escaped.sum(axis=0)
                rest = batch.edep_kev[~full & ~discrete & ~escaped.any(axis=1)]
                continuum[line] += weight * np.bincount(
                    np.searchsorted(edges[line, 1:-1], rest), minlength=3 * SEGMENT_BINS
                )
    return _Tally(peak, total, escapes, continuum, peak_counts, total_counts)


def _repeated(edep_kev: Floats) -> Bools:
    """Which pulses share their energy with another, and so belong to a line, such as the shield's X-rays."""
    _, inverse, counts = np.unique(np.round(edep_kev, 7), return_inverse=True, return_counts=True)
    return counts[inverse] > 1


def _cone(geometry: Geometry) -> float:
    """The least cosine, against the axis, of a direction that leads from the sample to the detector's housing."""
    detector, sample = geometry.detector, geometry.sample
    gap_mm = detector.front_z_mm - sample.z_range_mm(detector)[1]
    if sample.well:
        return -1.0
    return math.cos(math.atan2((sample.diameter_mm or 0.0) / 2 + detector.outer_radius_mm, max(gap_mm, 0.0)))


def _regions(geometry: Geometry) -> tuple[Floats, Floats]:
    """The inner boundaries of slices, and of rings in each slice, that hold equal parts of the sample."""
    if geometry.sample.shape == "point":
        return np.empty(0), np.empty((1, 0))
    r_mm, z_mm = emission_points(geometry.detector, geometry.sample, 240_000, generator(0))
    order = np.argsort(z_mm)
    z_edges = np.quantile(z_mm, np.arange(1, _SLICES) / _SLICES)
    return z_edges, np.quantile(r_mm[order].reshape(_SLICES, -1), np.arange(1, _RINGS) / _RINGS, axis=1).T


def _smoothed(energy_kev: Floats, efficiency: Floats, counts: Floats) -> Floats:
    """The log efficiency, with its third derivative held to what absorption can cause (Whittaker 1923)."""
    x, size = np.log(energy_kev), len(energy_kev)
    third = np.eye(size)
    for order in (1, 2, 3):
        third = order * np.diff(third, axis=0) / (x[order:] - x[:-order])[:, None]
    third /= 0.5 * (1 + (150 / np.exp((x[3:] + x[:-3]) / 2)) ** 3)[:, None]
    measured = counts > 2
    lowest = np.log(efficiency[measured].min()) - 12 * np.maximum(x[measured][0] - x, 0) - 2
    values, weights = (
        np.where(measured, np.log(np.maximum(efficiency, 1e-300)), lowest),
        np.where(measured, counts, 0.3),
    )
    return np.linalg.solve(np.diag(weights) + third.T @ third, weights * values)


def _smoothed_continua(shares: Floats, counts: Floats) -> Floats:
    """Smooth each continuum along its bins and across energies, keeping its sum."""
    widths = np.maximum(np.diff(segment_edges_kev(GRID_KEV), axis=1) / GRID_KEV[:, None], 1e-12)
    weights = widths * (counts[:, None] + 1e-3)
    density = shares / widths
    for sigmas in (0.5, 1.3), (0.0, 0.8):
        density = ndimage.gaussian_filter(density * weights, sigmas, mode="nearest")
        density /= ndimage.gaussian_filter(weights, sigmas, mode="nearest")
    smoothed = density * widths
    return smoothed * (np.minimum(shares.sum(axis=1), 1) / np.maximum(smoothed.sum(axis=1), 1e-300))[:, None]
