"""The fit of a pixel-integrated Gaussian to each cluster's stamp."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.compiling import kernel
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.frames import Pixels
from lowcount.tritium.labelling import STAMP_CENTRE, STAMP_PX

MIN_SIGMA_PX, MAX_SIGMA_PX = 0.15, 5.0
_MAX_STEPS = 25


@dataclass(frozen=True, eq=False)
class Shapes:
    """Fitted Gaussians. The widths are those of the charge cloud, before it was binned into pixels."""

    charge: Floats
    sigma_x_px: Floats
    sigma_y_px: Floats
    chi_square: Floats
    """Over the stamp's 100 pixels, with 5 parameters fitted."""


def fit_shapes(clusters: Clusters, gain_adu_per_e: float | None = 1.0) -> Shapes:
    """Fit every stamp. A pixel's variance is the noise plus, where the gain is known, the shot noise of its charge."""
    noise = clusters.noise.astype(np.float64)
    shot = (gain_adu_per_e or 0.0) / noise
    widths = np.clip(np.column_stack([clusters.rms_x, clusters.rms_y]), 0.5, 2.5).astype(np.float64)
    fitted = _fit_all(clusters.stamps_in_sigmas.astype(np.float32), shot, widths)
    return Shapes(fitted[:, 0] * noise, fitted[:, 3], fitted[:, 4], fitted[:, 5])


def width_resolution(electrons: Floats, noise_e: Floats | float, sigma_px: Floats | float) -> Floats:
    """The relative uncertainty of one fitted width, from shot noise and read noise."""
    # The factor 1.09 is what the fit shows on simulated surface events, over the sum of the two.
    binning = 1 + 1 / (12 * sigma_px**2)
    return 1.09 * binning * np.sqrt(0.5 / electrons + 12 * np.pi * binning * (noise_e * sigma_px / electrons) ** 2)


@kernel(error_model="numpy")
def _profile(centre: float, sigma: float, out: Floats) -> None:
    """Each pixel's share of a 1-D Gaussian (row 0), and its derivatives by centre (1) and sigma (2)."""
    last_area = last_height = last_moment = 0.0
    for edge in range(STAMP_PX + 1):
        z = (edge - 0.5 - centre) / sigma
        area = 0.5 * math.erf(z / math.sqrt(2.0))
        height = math.exp(-0.5 * min(z * z, 100.0)) / (sigma * math.sqrt(2 * math.pi))
        if edge:
            out[0, edge - 1] = area - last_area
            out[1, edge - 1] = last_height - height
            out[2, edge - 1] = last_moment - z * height
        last_area, last_height, last_moment = area, height, z * height


@kernel(error_model="numpy", fastmath=True)
def _normal_equations(
    stamp: Pixels, shot: float, charge: float, along_x: Floats, along_y: Floats, system: Floats
) -> float:
    """Fill the 5 x 6 system [J'WJ | J'Wr] for (charge, x, y, sigma x, sigma y), and return chi-square."""
    system[:] = 0.0
    chi_square = 0.0
    for j in range(STAMP_PX):
        py, dy, sy = along_y[0, j], charge * along_y[1, j], charge * along_y[2, j]
        for i in range(STAMP_PX):
            px = along_x[0, i]
            model = charge * px * py
            weight, residual = 1.0 / (1.0 + shot * model), stamp[j, i] - model
            terms = (px * py, charge * along_x[1, i] * py, px * dy, charge * along_x[2, i] * py, px * sy, residual)
            chi_square += weight * residual * residual
            if px * py > 1e-5:
                for a in range(5):
                    for b in range(6):
                        system[a, b] += weight * terms[a] * terms[b]
    return chi_square


@kernel(error_model="numpy")
def _solve(system: Floats) -> None:
    """Gauss-Jordan elimination, which leaves the solution in the last column."""
    for a in range(1, 5):
        system[a, a] += 4.0  # damping: a cluster within one pixel fixes neither its centre nor its width
    for a in range(5):
        pivot = system[a, a] + 1e-30
        for b in range(6):
            system[a, b] /= pivot
        for other in range(5):
            factor = system[other, a] if other != a else 0.0
            for b in range(6):
                system[other, b] -= factor * system[a, b]


@kernel(error_model="numpy")
def _fit_all(stamps: Pixels, shot: Floats, widths: Floats) -> Floats:
    """Fisher scoring with bounded steps. Rows: charge, x, y, sigma x, sigma y, chi-square."""
    fitted = np.zeros((len(stamps), 6))
    along_x, along_y, system = np.empty((3, STAMP_PX)), np.empty((3, STAMP_PX)), np.empty((5, 6))
    for n in range(len(stamps)):
        fit, stamp = fitted[n], stamps[n]
        for j in range(STAMP_CENTRE - 1, STAMP_CENTRE + 2):
            for i in range(STAMP_CENTRE - 1, STAMP_CENTRE + 2):
                value = max(stamp[j, i], 1e-3)
                fit[0], fit[1], fit[2] = fit[0] + value, fit[1] + value * i, fit[2] + value * j
        fit[1], fit[2], fit[3], fit[4] = fit[1] / fit[0], fit[2] / fit[0], widths[n, 0], widths[n, 1]
        for step in range(_MAX_STEPS):
            _profile(fit[1], fit[3], along_x)
            _profile(fit[2], fit[4], along_y)
            fit[5] = _normal_equations(stamp, shot[n], fit[0], along_x, along_y, system)
            _solve(system)
            reach = 0.25 if step < 8 else 0.25 * 0.7 ** (step - 7.0)
            growth = min(max(system[0, 5] / fit[0], -0.5), 1.0)
            fit[0] *= 1 + growth
            moved = abs(growth)
            for a in range(1, 5):
                new = fit[a] + min(max(system[a, 5], -reach), reach)
                new = min(max(new, MIN_SIGMA_PX), MAX_SIGMA_PX) if a >= 3 else new
                moved, fit[a] = max(moved, abs(new - fit[a])), new
            if moved < 2e-3:
                break
    return fitted
