"""Which sources explain a list of peaks. The verdicts here are proposals: the joint fit confirms or drops each."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lowcount.core.arrays import Floats, Ints
from lowcount.gamma.fitting.catalogue import Catalogue
from lowcount.gamma.fitting.search import Areas, significance
from lowcount.gamma.response.templates import Kind, Templates

_SCREENING = 0.75
"""The filter is a little less sensitive than the joint fit, so it proposes at this share of the needed chi-square."""
_RIVAL_MARGIN = 5.0
_REACH_SIGMAS = 1.5


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a model leaves unexplained: its peaks, and between them what a further peak would measure."""

    grid_kev: Floats
    width_kev: Floats
    """The sigma of a peak, along the grid."""
    between: Areas
    energy_kev: Floats
    """The peaks, in rising order."""
    area: Floats
    sigma: Floats
    """The scatter of each area if nothing new were there."""
    position_kev: Floats
    """The uncertainty of each position."""
    largest_area: float

    def nearest(self, energy_kev: Floats) -> Ints:
        """The peak that each of these lines would be part of, or -1."""
        if not len(self.energy_kev):
            return np.full(energy_kev.shape, -1)
        index = np.searchsorted((self.energy_kev[1:] + self.energy_kev[:-1]) / 2, energy_kev)
        reach = _REACH_SIGMAS * np.interp(energy_kev, self.grid_kev, self.width_kev) + self.position_kev[index]
        return np.where(np.abs(self.energy_kev[index] - energy_kev) < reach, index, -1)

    def brightest(self, number: int) -> Ints:
        """The clear peaks above the X-rays that stand for the most photons, roughly, brightest first."""
        clear = np.flatnonzero((self.area > 4 * self.sigma) & (self.energy_kev > 0.025 * self.grid_kev[-1]))
        return clear[np.argsort(-self.area[clear] * np.abs(self.energy_kev[clear]) ** 0.85)][:number]

    def less(self, energy_kev: Floats, area: Floats, sigma: Floats) -> Evidence:
        """What is left once lines with these areas and uncertainties are explained."""
        peak = self.nearest(energy_kev) + 1
        taken, variance = (np.bincount(peak, part, len(self.area) + 1)[1:] for part in (area, sigma**2 + np.abs(area)))
        # A peak that was only partly explained may have had its centre pulled by the rest.
        position = np.hypot(self.position_kev, 0.6 * np.interp(self.energy_kev, self.grid_kev, self.width_kev))
        position = np.where(taken > 0.3 * np.abs(self.area), np.maximum(position, self.position_kev), self.position_kev)
        return replace(self, area=self.area - taken, sigma=np.sqrt(self.sigma**2 + variance), position_kev=position)


class Proposal(NamedTuple):
    """A source that explains some peaks."""

    name: str
    decays: float
    score: float
    """Twice the log-likelihood that it gains, less what it needed."""
    rivals: tuple[str, ...]
    """Other sources that would explain the same peaks nearly as well."""
    peaks: Ints
    lines_kev: Floats
    """The peaks that it accounts for nearly in full, and the energies that it gives them."""


def propose(
    evidence: Evidence, catalogue: Catalogue, excluded: Collection[str] = (), templates: Templates | None = None
) -> tuple[list[Proposal], Evidence]:
    """Take the source with the best score, remove its peaks, and repeat. Also return what is left.

    With `templates`, the weak lines and the sum and escape peaks of each source are removed too.
    """
    rows = np.flatnonzero(~np.isin(catalogue.names, list(excluded)))
    needed = _SCREENING * catalogue.chi_square
    proposals: list[Proposal] = []
    scores, decays = _scores(evidence, catalogue, rows)
    while len(rows) and (scores := scores - needed[rows]).max() > 0:
        best = int(np.argmax(scores))
        row, name = rows[best], catalogue.names[rows[best]]
        energy, area = catalogue.energy_kev[row], catalogue.per_decay[row] * decays[best]
        peak = evidence.nearest(energy)
        matched = (peak >= 0) & (area > 0.5 * np.append(evidence.area, 0)[peak]) & (area > 0)
        proposal = Proposal(name, float(decays[best]), float(scores[best]), (), peak[matched], energy[matched])
        evidence = evidence.less(energy, area, area * catalogue.tolerance[row])
        if templates is not None:
            template = templates[name]
            other = (template.kind != Kind.GAMMA) | (np.abs(template.energy_kev[:, None] - energy).min(axis=1) > 0.6)
            area = template.per_decay[other] * decays[best]
            evidence = evidence.less(template.energy_kev[other], area, area * (1.0 if templates.relative else 0.4))

        close = np.delete(rows, best)[np.delete(scores, best) > max(scores[best] - _RIVAL_MARGIN, 0)]
        rows = np.delete(rows, best)[np.delete(scores, best) > -_RIVAL_MARGIN]
        scores, decays = _scores(evidence, catalogue, rows)
        beaten = np.intersect1d(close, rows[scores < needed[rows]])
        proposals.append(proposal._replace(rivals=tuple(catalogue.names[row] for row in beaten)))
    return proposals, evidence


def candidates(evidence: Evidence, catalogue: Catalogue, energy_kev: float) -> tuple[str, ...]:
    """The sources with a line at this energy, of which the spectrum does not lack a stronger one; likeliest first."""
    reach = max(float(np.interp(energy_kev, evidence.grid_kev, evidence.width_kev)), 0.4)
    rows = np.flatnonzero(((np.abs(catalogue.energy_kev - energy_kev) < reach) & (catalogue.per_decay > 0)).any(axis=1))
    scores, _ = _scores(evidence, catalogue, rows, anchor_kev=energy_kev)
    order = np.argsort(catalogue.chi_square[rows] - scores)
    return tuple(catalogue.names[row] for row in rows[order[scores[order] > -4]][:4])


def _scores(
    evidence: Evidence, catalogue: Catalogue, rows: Ints, anchor_kev: float | None = None
) -> tuple[Floats, Floats]:
    """For some sources: twice the log-likelihood that each gains over leaving its peaks unexplained, and its decays."""
    energy, tolerance = catalogue.energy_kev[rows], catalogue.tolerance[rows]
    grid, peak = evidence.grid_kev, evidence.nearest(energy)
    on_peak, width = peak >= 0, np.interp(energy, grid, evidence.width_kev)
    per_decay = catalogue.per_decay[rows] * ((energy > grid[0] + 3 * width) & (energy < grid[-1] - 3 * width))

    def of_peak(column: Floats, otherwise: Floats | float) -> Floats:
        return np.where(on_peak, np.append(column, 1.0)[peak], otherwise)

    area = of_peak(evidence.area, np.interp(energy, grid, evidence.between.area))
    sigma = of_peak(evidence.sigma, np.interp(energy, grid, evidence.between.sigma))
    position = np.hypot(of_peak(evidence.position_kev, 0.5 * width), catalogue.energy_uncertainty_kev[rows])
    misplaced = 5 * np.log1p(((of_peak(evidence.energy_kev, energy) - energy) / position) ** 2 / 4)  # Student's t

    # A peak is evidence only up to the odds against an unknown line at that very place and of about that size.
    # Weak peaks have many causes outside any library; one of the spectrum's strongest hardly ever has.
    unexplained_per_kev = (np.sum(evidence.area > 4 * evidence.sigma) ** 0.7 + 1) / (grid[-1] - grid[0])
    prominence = np.log1p(np.clip(area / (0.003 * evidence.largest_area), 0, 20)) * (energy > 45)
    odds = -2 * np.log(2.5 * position * unexplained_per_kev * tolerance / 0.15) + 2 * prominence
    without = np.minimum(significance(area, sigma) ** 2, np.maximum(odds, 2.0))

    # Each of the best lines in turn sets the activity, and so do all together.
    weights = per_decay / sigma**2
    merit = per_decay / sigma if anchor_kev is None else -np.abs(energy - anchor_kev)
    best = np.argsort(-merit, axis=1)[:, : 4 if anchor_kev is None else 1]
    trials = np.take_along_axis(area / np.maximum(per_decay, 1e-30), best, axis=1)
    if anchor_kev is None:
        together = (weights * area).sum(axis=1) / np.maximum((weights * per_decay).sum(axis=1), 1e-300)
        trials = np.column_stack([trials * np.take_along_axis(per_decay > 0, best, axis=1), together])
    trials = np.maximum(trials, 0).T
    predicted = trials[:, :, None] * per_decay
    with_source = (area - predicted) ** 2 / (sigma**2 + predicted + (tolerance * predicted) ** 2)
    gains = without - with_source - misplaced * (predicted > sigma)
    gains = np.where(area >= predicted, np.maximum(gains, 0), np.where(area > 0, gains, np.minimum(gains, 0)))
    repeated = on_peak & np.triu(peak[:, :, None] == peak[:, None, :], 1).any(axis=1)
    totals = (np.where(repeated, np.minimum(gains, 0), gains) * (per_decay > 0)).sum(axis=2)  # a peak counts once
    chosen = (np.argmax(totals, axis=0), np.arange(len(rows)))
    return totals[chosen], trials[chosen]
