"""Which sources explain a list of peaks. The verdicts here are proposals: the joint fit confirms or drops each."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.gamma.fitting.catalogue import Catalogue
from lowcount.gamma.fitting.scoring import score_sources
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

    @cached_property
    def clear(self) -> Bools:
        """Which peaks are beyond doubt."""
        return significance(self.area, self.sigma) > 4

    def brightest(self, number: int) -> Ints:
        """The clear peaks above the X-rays that stand for the most photons, roughly, brightest first."""
        above = self.clear & (self.energy_kev > 0.025 * self.grid_kev[-1])
        clear = np.flatnonzero(above if above.any() else self.clear)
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
    rows = np.flatnonzero([name not in excluded for name in catalogue.names])
    needed, lines = _SCREENING * catalogue.chi_square, _Lines.of(evidence, catalogue)
    proposals: list[Proposal] = []
    scores, decays = lines.scores(evidence, rows)
    while len(rows) and (scores := scores - needed[rows]).max() > 0:
        best = int(np.argmax(scores))
        row, name = rows[best], catalogue.names[rows[best]]
        energy, area, peak = catalogue.energy_kev[row], catalogue.per_decay[row] * decays[best], lines.peak[row]
        matched = (peak >= 0) & (area > 0.5 * np.append(evidence.area, 0)[peak]) & (area > 0)
        found = name, float(decays[best]), float(scores[best])
        line_kev, spread = energy, area * catalogue.tolerance[row]
        if templates is not None:
            template = templates[name]
            other = (template.kind != Kind.GAMMA) | (np.abs(template.energy_kev[:, None] - energy).min(axis=1) > 0.6)
            more = template.per_decay[other] * decays[best]
            line_kev, area = np.append(energy, template.energy_kev[other]), np.append(area, more)
            spread = np.append(
                spread, more * np.maximum(template.model_uncertainty[other], 1.0 if templates.relative else 0.4)
            )
        evidence = evidence.less(line_kev, area, spread)

        scores[best] = -np.inf
        close, rows = scores > max(found[2] - _RIVAL_MARGIN, 0), rows[alive := scores > -_RIVAL_MARGIN]
        scores, decays = lines.scores(evidence, rows)
        rivals = tuple(catalogue.names[row] for row in rows[close[alive] & (scores < needed[rows])])
        proposals.append(Proposal(*found, rivals, peak[matched], energy[matched]))
    return proposals, evidence


def candidates(evidence: Evidence, catalogue: Catalogue, energies_kev: Floats) -> list[tuple[str, ...]]:
    """For each energy: the sources with a line there, and no stronger one that the spectrum lacks; likeliest first."""
    lines, found = _Lines.of(evidence, catalogue), []
    for energy_kev in energies_kev:
        apart = np.abs(catalogue.energy_kev - energy_kev)
        reach = max(float(np.interp(energy_kev, evidence.grid_kev, evidence.width_kev)), 0.4)
        rows = np.flatnonzero(((apart < reach) & (catalogue.per_decay > 0)).any(axis=1))
        scores, _ = lines.scores(evidence, rows, -apart[rows])
        order = np.argsort(catalogue.chi_square[rows] - scores)
        found.append(tuple(catalogue.names[row] for row in rows[order[scores[order] > -4]][:4]))
    return found


class _Lines(NamedTuple):
    """The catalogue's lines, and what the spectrum shows at each, as `score_sources` takes them."""

    table: Floats
    seen: Floats
    peak: Ints

    @classmethod
    def of(cls, evidence: Evidence, catalogue: Catalogue) -> _Lines:
        energy, grid = catalogue.energy_kev, evidence.grid_kev
        area, sigma, width = (np.interp(energy, grid, column) for column in (*evidence.between, evidence.width_kev))
        per_decay = catalogue.per_decay * ((energy > grid[0] + 3 * width) & (energy < grid[-1] - 3 * width))
        table = np.array([energy, catalogue.energy_uncertainty_kev, per_decay, catalogue.tolerance])
        return cls(table, np.array([area, sigma, 0.5 * width]), evidence.nearest(energy))

    def scores(self, evidence: Evidence, rows: Ints, anchors: Floats | None = None) -> Floats:
        peaks = np.array([evidence.energy_kev, evidence.area, evidence.sigma, evidence.position_kev])
        crowding = (np.sum(evidence.area > 4 * evidence.sigma + 2) ** 0.7 + 1) / (
            evidence.grid_kev[-1] - evidence.grid_kev[0]
        )
        chosen = self.table.take(rows, axis=1), self.seen.take(rows, axis=1), self.peak[rows]
        return score_sources(
            *chosen, peaks, crowding, evidence.largest_area, np.empty((0, 0)) if anchors is None else anchors
        )
