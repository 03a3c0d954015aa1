"""The efficiency that the standards' lines imply: a smooth correction to a response, and changes to its dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from lowcount.core.arrays import Floats
from lowcount.gamma.calibrating.standards import Measured
from lowcount.gamma.calibration import Point
from lowcount.gamma.response.efficiencies import GRID_KEV
from lowcount.gamma.response.templates import SENSITIVITIES, Templates
from lowcount.nuclear import nuclide

_PLACEMENT = 0.012
"""How far the level of one geometry may differ from another's: its stated dimensions, and simulation noise."""
_SHARED_BY_CERTIFICATE = 0.5
"""The part of a certificate's variance that its nuclides have in common, from one dilution and one laboratory."""
_LINE_SCATTERS = np.array([0.003, 0.006, 0.01, 0.015, 0.022, 0.033, 0.05, 0.08, 0.13, 0.2, 0.3])
_OUTLIER_SIGMAS = 2.5


@dataclass(frozen=True)
class Solution:
    """The posterior of a regression, with `correction` and `covariance` for the first geometry."""

    dimensions: Floats
    dimension_covariance: Floats
    correction: Floats
    """In the order of `SENSITIVITIES`."""
    covariance: Floats
    line_uncertainty: float
    points: tuple[Point, ...]


def regress(
    standards: Sequence[Measured],
    templates: Sequence[Templates],
    curve_prior: Floats,
    slopes: Floats | None = None,
    dimension_mean: Floats | float = 0.0,
    curve_mean: Floats | float = 0.0,
) -> Solution:
    """Generalised least squares with Gaussian priors, in which lines and certificates that disagree lose their weight.

    `templates` are by geometry. `slopes` are geometries by grid by dimensions: the change in log efficiency per prior
    sigma of each dimension, and the prior means are counted from the present values.
    """
    grid, geometries = len(GRID_KEV), len(templates)
    slopes = np.zeros((geometries, grid, 0)) if slopes is None else slopes
    size = slopes.shape[2]
    placement = (_PLACEMENT if geometries > 1 else 1e-6) ** 2 * np.eye(geometries)
    prior = linalg.block_diag(curve_prior, np.eye(size), placement)
    dimensions = slice(SENSITIVITIES, SENSITIVITIES + size)
    mean = np.zeros(len(prior))
    mean[:SENSITIVITIES], mean[dimensions] = curve_mean, dimension_mean

    # What the parameters do to the log efficiencies of each geometry.
    effects = np.zeros((geometries, SENSITIVITIES, len(prior)))
    effects[:, :, :SENSITIVITIES] = np.eye(SENSITIVITIES)
    effects[:, :grid, dimensions] = slopes
    effects[:, :grid, dimensions.stop :] = np.eye(geometries)[:, None, :]

    lines = [(index, standard, line) for index, standard in enumerate(standards) for line in standard.lines]
    design, observed, own, summing = np.zeros((len(lines), len(prior))), *np.zeros((3, len(lines)))
    for row, (_, standard, line) in enumerate(lines):
        template = templates[standard.geometry][line.nuclide]
        observed[row], at = line.against(templates[standard.geometry])
        design[row], summing[row] = template.sensitivity[at] @ effects[standard.geometry], template.summing_factor[at]
        nuclear = 0.0 if line.has_own_rate else template.nuclear_uncertainty[at]
        own[row] = line.counting_uncertainty**2 + nuclear**2 + template.model_uncertainty[at] ** 2

    def same(keys: Sequence[object]) -> Floats:
        labels = np.array([repr(key) for key in keys])
        return (labels[:, None] == labels).astype(float)

    def shared(values: Sequence[float], keys: Sequence[object]) -> Floats:
        return np.outer(values, values) * same(keys)

    # One source that is counted in several geometries has the same error in all of them.
    entries = [line.certified for _, _, line in lines]
    stated = [entry.uncertainty for entry in entries]
    normalisation = [
        0.0 if line.has_own_rate else nuclide(line.nuclide).normalisation_uncertainty for *_, line in lines
    ]
    certificates = [sorted({entry.entry for entry in standard.certified.values()}) for _, standard, _ in lines]
    sources = [(certificate, entry.entry) for certificate, entry in zip(certificates, entries, strict=True)]
    common = (
        _SHARED_BY_CERTIFICATE * shared(stated, certificates)
        + (1 - _SHARED_BY_CERTIFICATE) * shared(stated, sources)
        + shared([entry.decay_uncertainty for entry in entries], sources)
        + shared(normalisation, [line.nuclide for *_, line in lines])
    )
    groups = same([(index, line.nuclide) for index, _, line in lines])

    residual, explained = observed - design @ mean, design @ prior @ design.T
    extra, scatter = np.zeros_like(common), _LINE_SCATTERS[0]
    for _ in range(6 if lines else 0):
        base = explained + common + np.diag(own) + extra
        scatter = min(_LINE_SCATTERS, key=lambda trial: _surprise(residual, base, trial))
        inverse = np.linalg.inv(base + scatter**2 * np.eye(len(lines)))
        # Each nuclide of each standard, and then each line, against what all the others predict for it.
        for members in groups, np.eye(len(lines)):
            pull, information = members @ inverse @ residual, np.einsum("ij,jk,ik->i", members, inverse, members)
            excess = np.maximum(pull**2 / information - _OUTLIER_SIGMAS**2, 0) / information
            if excess.any():
                worst = np.argmax(excess * information)
                extra = extra + 3 * excess[worst] * np.outer(members[worst], members[worst])
                inverse = np.linalg.inv(explained + common + np.diag(own + scatter**2) + extra)
    noise = common + np.diag(own + scatter**2)
    gain = np.linalg.solve(explained + noise + extra, design @ prior).T
    posterior, covariance = mean + gain @ residual, prior - gain @ design @ prior

    left = observed - design @ posterior
    points = tuple(
        Point(
            source=standard.analysis.survey.spectrum.source,
            nuclide=line.nuclide,
            energy_kev=line.energy_kev,
            efficiency=float(
                templates[standard.geometry].response.peak_at(np.array([line.energy_kev]))[0] * np.exp(value)
            ),
            relative_uncertainty=float(np.sqrt(variance)),
            residual=float(np.expm1(difference)),
            summing_factor=float(factor),
        )
        for (_, standard, line), value, variance, difference, factor in zip(
            lines, observed, noise.diagonal(), left, summing, strict=True
        )
    )
    return Solution(
        dimensions=posterior[dimensions],
        dimension_covariance=covariance[dimensions, dimensions],
        correction=effects[0] @ posterior,
        covariance=effects[0] @ covariance @ effects[0].T,
        line_uncertainty=float(scatter),
        points=points,
    )


def _surprise(residual: Floats, covariance: Floats, scatter: float) -> float:
    """Minus twice the log marginal likelihood, if lines stray by `scatter`; about 1 % is expected."""
    total = covariance + scatter**2 * np.eye(len(residual))
    return float(
        residual @ np.linalg.solve(total, residual) + np.linalg.slogdet(total)[1] + np.log(scatter / 0.008) ** 2
    )
