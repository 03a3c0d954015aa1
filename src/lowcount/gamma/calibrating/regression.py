"""The efficiency that the standards' lines imply: a smooth correction to a response, and changes to its dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

from lowcount.core.arrays import Floats
from lowcount.gamma.calibrating.standards import Measured, Measurement
from lowcount.gamma.calibration import Point
from lowcount.gamma.response.efficiencies import GRID_KEV
from lowcount.gamma.response.templates import PEAK, SENSITIVITIES, Templates, curve_covariance
from lowcount.nuclear import nuclide

_PLACEMENT = curve_covariance(level=0.012, slope=0.006, absorption=0.03, wiggle=0.002, total=0.0, x_rays=0.0)
"""How far one geometry may differ from the others: its stated dimensions, and simulation noise."""
_SHARED_BY_CERTIFICATE = 0.5
"""The part of a certificate's variance that its nuclides have in common, from one dilution and one laboratory."""
_LINE_SCATTERS = np.array([0.003, 0.006, 0.01, 0.015, 0.022, 0.033, 0.05, 0.08, 0.13, 0.2, 0.3])
_OUTLIER_SIGMAS = 2.5
_CREDIBLE_OFFSET = 0.1


@dataclass(frozen=True)
class Solution:
    """The posterior of a regression."""

    dimensions: Floats
    dimension_covariance: Floats
    corrections: Floats
    """Geometries by `SENSITIVITIES`."""
    covariances: Floats
    line_uncertainty: float
    points: tuple[Point, ...]
    certified_offsets: dict[str, float]
    """By nuclide: the log of the efficiency that its own certificate gives, over the curve's."""


class _Row(NamedTuple):
    """One line of one standard against the response of its geometry."""

    number: int
    """Of the standard."""
    standard: Measured
    line: Measurement
    log_ratio: float
    sensitivity: Floats
    variance: float
    """What it shares with no other line."""
    summing_factor: float
    efficiency: float


def regress(
    standards: Sequence[Measured],
    templates: Sequence[Templates],
    curve_prior: Floats,
    applied: Floats | None = None,
    slopes: Floats | None = None,
    moved: Floats | float = 0.0,
) -> Solution:
    """Generalised least squares with Gaussian priors, in which lines and certificates that disagree lose their weight.

    `templates` are by geometry, and already hold the corrections `applied`. `slopes` are geometries by grid by
    dimensions: the change in log efficiency per prior sigma of each dimension, which has been `moved` so many already.
    """
    geometries = len(templates)
    applied = np.zeros((geometries, SENSITIVITIES)) if applied is None else applied
    slopes = np.zeros((geometries, len(GRID_KEV), 0)) if slopes is None else slopes
    dimensions = slice(SENSITIVITIES, SENSITIVITIES + slopes.shape[2])
    prior = linalg.block_diag(curve_prior, np.eye(slopes.shape[2]), *[_PLACEMENT * (geometries > 1)] * geometries)
    mean = np.zeros(len(prior))
    mean[dimensions] = -moved

    # What the parameters do to the log efficiencies of each geometry.
    effects = np.zeros((geometries, SENSITIVITIES, len(prior)))
    effects[:, :, :SENSITIVITIES] = np.eye(SENSITIVITIES)
    effects[:, PEAK, dimensions] = slopes
    effects[:, :, dimensions.stop :] = np.eye(geometries * SENSITIVITIES).reshape(geometries, SENSITIVITIES, -1)

    rows = [
        _row(index, standard, line, templates[standard.geometry])
        for index, standard in enumerate(standards)
        for line in standard.lines
    ]
    design = np.array([row.sensitivity @ effects[row.standard.geometry] for row in rows]).reshape(-1, len(prior))
    observed = np.array([row.log_ratio + row.sensitivity @ applied[row.standard.geometry] for row in rows])
    noise = _shared_covariance(rows) + np.diag([row.variance for row in rows])
    residual, explained = observed - design @ mean, design @ prior @ design.T
    scatter, outliers = _robust(residual, explained + noise, _same([(row.number, row.line.nuclide) for row in rows]))
    noise += scatter**2 * np.eye(len(rows))
    gain = np.linalg.solve(explained + noise + outliers, design @ prior).T
    posterior, covariance = mean + gain @ residual, prior - gain @ design @ prior

    left = observed - design @ posterior
    points = tuple(
        Point(
            source=row.standard.analysis.survey.spectrum.source,
            nuclide=row.line.nuclide,
            energy_kev=row.line.energy_kev,
            efficiency=row.efficiency,
            relative_uncertainty=float(np.sqrt(variance)),
            residual=float(np.expm1(difference)),
            summing_factor=row.summing_factor,
        )
        for row, variance, difference in zip(rows, noise.diagonal(), left, strict=True)
    )
    covariances = effects @ covariance @ effects.transpose(0, 2, 1)
    return Solution(
        dimensions=posterior[dimensions],
        dimension_covariance=covariance[dimensions, dimensions],
        corrections=effects @ posterior,
        covariances=(covariances + covariances.transpose(0, 2, 1)) / 2,
        line_uncertainty=scatter,
        points=points,
        certified_offsets=_certified_offsets(rows, left, scatter),
    )


def _row(index: int, standard: Measured, line: Measurement, templates: Templates) -> _Row:
    template = templates[line.nuclide]
    at = int(np.argmax(template.per_decay * (np.abs(template.energy_kev - line.energy_kev) < 0.15)))
    ratio = line.per_decay / template.per_decay[at]
    nuclear = 0.0 if line.has_own_rate else template.nuclear_uncertainty[at]
    variance = line.counting_uncertainty**2 + nuclear**2 + template.model_uncertainty[at] ** 2
    efficiency = float(templates.response.peak_at(template.energy_kev[[at]])[0] * ratio)
    summing = float(template.summing_factor[at])
    return _Row(index, standard, line, float(np.log(ratio)), template.sensitivity[at], variance, summing, efficiency)


def _same(keys: Sequence[object]) -> Floats:
    labels = np.array([repr(key) for key in keys], dtype=str)
    return (labels[:, None] == labels).astype(float)


def _shared_covariance(rows: Sequence[_Row]) -> Floats:
    """The errors that lines have in common. One source that is counted in several geometries has the same in all."""

    def shared(values: Sequence[float], keys: Sequence[object]) -> Floats:
        return np.outer(values, values) * _same(keys)

    entries = [row.line.certified for row in rows]
    stated, names = [entry.uncertainty for entry in entries], [row.line.nuclide for row in rows]
    normalisation = [nuclide(row.line.nuclide).normalisation_uncertainty * (not row.line.has_own_rate) for row in rows]
    certificates = [sorted({entry.entry for entry in row.standard.certified.values()}) for row in rows]
    sources = [(certificate, entry.entry) for certificate, entry in zip(certificates, entries, strict=True)]
    return (
        _SHARED_BY_CERTIFICATE * shared(stated, certificates)
        + (1 - _SHARED_BY_CERTIFICATE) * shared(stated, sources)
        + shared([entry.decay_uncertainty for entry in entries], sources)
        + shared(normalisation, names)
    )


def _robust(residual: Floats, covariance: Floats, groups: Floats) -> tuple[float, Floats]:
    """How far single lines stray, and the further covariance that makes room for outliers.

    Each nuclide of each standard, and each line, is compared with what all the others predict for it.
    """
    outliers, alone = np.zeros_like(covariance), np.eye(len(residual))
    members = np.vstack([np.unique(groups, axis=0), alone]) if len(residual) else alone
    scatter = float(_LINE_SCATTERS[1])
    for _ in range(len(residual)):
        scatter = float(min(_LINE_SCATTERS, key=lambda trial: _surprise(residual, covariance + outliers, trial)))
        inverse = np.linalg.inv(covariance + outliers + scatter**2 * alone)
        information = np.sum(members @ inverse * members, axis=1)
        chi_square = (members @ inverse @ residual) ** 2 / information
        worst = np.argmax(chi_square)
        if chi_square[worst] < _OUTLIER_SIGMAS**2:
            break
        outliers = outliers + chi_square[worst] / information[worst] * np.outer(members[worst], members[worst])
    return scatter, outliers


def _surprise(residual: Floats, covariance: Floats, scatter: float) -> float:
    """Minus twice the log marginal likelihood, if lines stray by `scatter`; about 1 % is expected."""
    total = covariance + scatter**2 * np.eye(len(residual))
    return float(
        residual @ np.linalg.solve(total, residual) + np.linalg.slogdet(total)[1] + np.log(scatter / 0.008) ** 2
    )


def _certified_offsets(rows: Sequence[_Row], left: Floats, scatter: float) -> dict[str, float]:
    """A certified nuclide is traced to its own certificate, as far as that is credible and its lines are precise."""
    offsets = {}
    for name in {row.line.nuclide for row in rows}:
        own = [index for index, row in enumerate(rows) if row.line.nuclide == name]
        weights = 1 / (np.array([rows[index].variance for index in own]) + scatter**2)
        offset, stated = float(np.average(left[own], weights=weights)), rows[own[0]].line.certified.uncertainty
        if abs(offset) < max(_CREDIBLE_OFFSET, 3 * stated):
            size = max(stated, abs(offset)) ** 2
            offsets[name] = float(offset * size / (size + 1 / weights.sum()))
    return dict(sorted(offsets.items()))
