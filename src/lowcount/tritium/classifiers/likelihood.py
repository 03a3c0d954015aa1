"""The likelihood classifier: the ratio of tritium to background over a Gaussian fit's energy, width and quality.

Widths are measured against the surface width of the amplifier that read them, in units of their own resolution. So one
ratio serves all amplifiers, and it is smooth enough to be found from a second's worth of simulation.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from lowcount.core.arrays import Floats
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.clustering import MIN_EVENT_E, Clusters
from lowcount.tritium.response import Response, WidthLaw
from lowcount.tritium.shapes import Shapes, fit_shapes, width_resolution

_KEV_KNOTS = np.array([0, 0.5, 1, 2, 3.5, 5.5, 8, 11, 14, 17, 20])
_COARSE_KEV_KNOTS = np.array([0.0, 2, 6, 12, 20])
_WIDTH_KNOTS = np.array([-12.0, -6, -4, -3, -2, -1, 0, 1, 2, 3, 5, 10])
_DEGREES_OF_FREEDOM = 95
_RIDGE, _NEWTON_STEPS = 0.1, 12
_SHARES = np.linspace(0, 1, 1001)
_BATCH = 50_000


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Scores a cluster by the share of tritium events whose likelihood ratio is lower."""

    response: Response
    coefficients: Floats
    tritium_quantiles: Floats
    """Of the ratio's logarithm."""
    built_from: str = "simulated clusters"
    name: str = "likelihood"

    def with_widths(self, widths: WidthLaw) -> Likelihood:
        """The same classifier for an amplifier with these surface widths."""
        return replace(self, response=replace(self.response, widths=widths))

    def score(self, clusters: Clusters) -> Floats:
        """From 0 to 1, and uniform for tritium."""
        batches = (clusters[first : first + _BATCH] for first in range(0, len(clusters), _BATCH))
        return np.concatenate([np.empty(0), *(self.score_shapes(fit_shapes(batch)) for batch in batches)])

    def score_shapes(self, shapes: Shapes) -> Floats:
        """The same for clusters that are already fitted."""
        return np.interp(_terms(shapes, self.response) @ self.coefficients, self.tritium_quantiles, _SHARES)


def build(conditions: Conditions) -> Likelihood:
    """From clusters that are simulated for the sensor as the frames showed it."""
    response = conditions.blurred_response
    tritium, background = (_terms(fit_shapes(c), response) for c in (conditions.tritium, conditions.background))
    coefficients = _log_ratio(tritium, background)
    return Likelihood(response, coefficients, np.quantile(tritium @ coefficients, _SHARES))


def _terms(shapes: Shapes, response: Response) -> Floats:
    """The functions of which the ratio's logarithm is a sum, for each cluster."""
    electrons = np.maximum(shapes.charge, MIN_EVENT_E)
    kev = electrons * response.pair_energy_ev / 1000
    surface_x, surface_y = response.widths.at(kev)
    x, y = np.log(shapes.sigma_x_px / surface_x), np.log(shapes.sigma_y_px / surface_y)
    x_variance, y_variance = (width_resolution(electrons, response.noise_e, px) ** 2 for px in (surface_x, surface_y))
    both = x_variance + y_variance

    # All three are near unit normals for tritium.
    width = (
        (x * y_variance + y * x_variance) / both / np.sqrt(x_variance * y_variance / both + response.width_scatter**2)
    )
    elongation = np.abs(x - y) / np.sqrt(both)
    misfit = (shapes.chi_square - _DEGREES_OF_FREEDOM) / np.sqrt(2 * _DEGREES_OF_FREEDOM)

    by_energy = _hats(kev, _COARSE_KEV_KNOTS)
    terms = [
        *(_hats(kev, _KEV_KNOTS), _hats(width, _WIDTH_KNOTS)),
        *(by_energy * np.clip(width, -5, 0), by_energy * np.clip(width, 0, 4)),
        np.clip(misfit - 2, 0, 10),  # only clear misfits count, as real clouds are not perfect Gaussians
        np.clip(elongation - 2, 0, 10),
        np.minimum(elongation, 3) ** 2 * kev / 30,  # tracks lengthen with energy
    ]
    return np.vstack(terms).T


def _hats(values: Floats, knots: Floats) -> Floats:
    """The basis of functions that are straight between the knots and level beyond them."""
    return np.array([np.interp(values, knots, unit) for unit in np.eye(len(knots))])


def _log_ratio(tritium: Floats, background: Floats) -> Floats:
    """Logistic regression, whose log-odds are the log-likelihood ratio plus a constant (Qin 1998, Biometrika 85)."""
    terms, is_tritium = np.vstack([tritium, background]), np.arange(len(tritium) + len(background)) < len(tritium)
    coefficients = np.zeros(terms.shape[1])
    for _ in range(_NEWTON_STEPS):
        probability = special.expit(terms @ coefficients)
        scaled = terms * np.sqrt(probability * (1 - probability))[:, None]
        curvature = scaled.T @ scaled + _RIDGE * np.eye(len(coefficients))
        coefficients += np.linalg.solve(curvature, (is_tritium - probability) @ terms - _RIDGE * coefficients)
    return coefficients
