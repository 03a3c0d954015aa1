"""The library as the search sees it: each source's best lines, and how likely the source is to be present."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
from scipy import special

from lowcount.core.arrays import Floats
from lowcount.gamma.response.efficiencies import GRID_KEV, Response, hats
from lowcount.gamma.response.surroundings import BACKGROUND_SOURCES
from lowcount.gamma.response.templates import PEAK, Templates
from lowcount.nuclear import nuclide, nuclide_names

SEARCH_ALPHA = 0.05
"""The chance that the search as a whole reports a nuclide that is not there."""

LINES = 12
_WEIGHT_BY_GROUP = {"calibration": 1.0, "natural": 1.0, "waste": 0.5, "medical": 0.3, "fission": 0.3, "activation": 0.3}
_SHORT_LIVED_S = 5 * 3600.0


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Sources by `LINES`, strongest first. Missing lines have no counts."""

    names: tuple[str, ...]
    energy_kev: Floats
    energy_uncertainty_kev: Floats
    per_decay: Floats
    tolerance: Floats
    """How far a line's area may stray from its ratio to the strongest, as a fraction."""
    alpha: Floats
    """Each source's share of `SEARCH_ALPHA` (a weighted Bonferroni split)."""

    @property
    def chi_square(self) -> Floats:
        """The evidence that each source needs."""
        return special.ndtri(self.alpha) ** 2

    def alpha_of(self, name: str) -> float:
        return float(self.alpha[self.names.index(name)]) if name in self.names else float(np.median(self.alpha))

    def for_count(self, real_s: float) -> Catalogue:
        """Ask more of nuclides that would have decayed away early in a count of this length."""
        fleeting = _library()[2] < real_s / 8
        return replace(self, alpha=self.alpha * np.where(fleeting, 1e-3, 1.0))

    def expecting(self, names: Collection[str], alpha: float = SEARCH_ALPHA) -> Catalogue:
        """Ask less of sources that there is reason to expect."""
        expected = [name in names for name in self.names]
        return replace(self, alpha=np.where(expected, np.maximum(alpha, self.alpha), self.alpha))


@lru_cache(maxsize=8)
def catalogue(templates: Templates) -> Catalogue:
    """The library for one response."""
    names, table, _, weights = _library()
    energy, energy_uncertainty, intensity, spread = table
    is_nuclide = ~np.isin(names, list(BACKGROUND_SOURCES))[:, None]
    per_decay = intensity * np.where(is_nuclide, templates.response.peak_at(energy.ravel()).reshape(energy.shape), 1)
    modes = (hats(np.log(energy.ravel()), np.log(GRID_KEV)) @ templates.modes[PEAK]).reshape(*energy.shape, -1)
    of_efficiency = np.linalg.norm(modes - modes[:, :1], axis=2) * is_nuclide
    # The catalogue leaves out coincidence summing, which moves lines against each other by about 15 %.
    tolerance = np.minimum(np.sqrt(0.15**2 + spread**2 + np.minimum(of_efficiency, 0.6) ** 2), 0.7)
    return Catalogue(names, energy, energy_uncertainty, per_decay, tolerance, SEARCH_ALPHA * weights / weights.sum())


@cache
def _library() -> tuple[tuple[str, ...], Floats, Floats, Floats]:
    """Names; their lines' energies, uncertainties, intensities and spreads; half-lives; and weights."""
    typical = Response.typical()
    names, tables, half_lives, weights = [], [], [], []
    for source in map(nuclide, nuclide_names()):
        lines = np.array([line[:4] for line in source.lines if line.kind == "gamma" and line.energy_kev > 25])
        if not len(lines):
            continue
        # Lines too close to separate are one peak.
        group = np.cumsum(np.diff(lines[:, 0], prepend=0) > 0.5) - 1
        intensity = np.bincount(group, lines[:, 2])
        energy, energy_uncertainty = (np.bincount(group, lines[:, 2] * lines[:, i]) / intensity for i in (0, 1))
        spread = np.bincount(group, lines[:, 3]) / intensity
        merit = intensity * np.interp(energy, GRID_KEV, typical.peak[0]) * energy**0.6
        best = np.argsort(-merit)[:LINES]
        best = best[merit[best] > 0.002 * merit.max()]
        supported = source.chain is not None
        weight = max(_WEIGHT_BY_GROUP[group] for group in source.groups)
        weight *= 1.0 if supported or source.half_life_s > _SHORT_LIVED_S else 0.1
        # Few photons per decay need a large activity to be seen, which is rarer.
        weight *= min(1.0, intensity.max() / 0.005)
        # A chain's faint members never show without its bright ones, as whose relatives they are then expected.
        weight *= 1e-3 if supported and intensity.max() < 0.02 else 1.0
        # Below 45 keV the X-rays of many elements crowd together, and up to 116 keV those of the heaviest.
        weight *= 1e-3 if energy[best[0]] < 45 else 0.03 if energy[best[0]] < 116 and weight < 1 else 1.0
        names.append(source.name)
        tables.append(np.array([energy, energy_uncertainty, intensity, spread])[:, best])
        half_lives.append(np.inf if supported else source.half_life_s)
        weights.append(weight)
    for name, peaks in BACKGROUND_SOURCES.items():
        energy, strength = np.array(sorted(peaks, key=lambda peak: -peak[1])).T
        names.append(name)
        tables.append(np.array([energy, 0.15 + 0 * energy, strength, 0.3 + 0 * energy]))
        half_lives.append(np.inf)
        weights.append(2.0)
    table = np.zeros((4, len(names), LINES))
    table[0] = 1.0
    for index, lines in enumerate(tables):
        table[:, index, : lines.shape[1]] = lines
    return tuple(names), table, np.array(half_lives), np.array(weights)
