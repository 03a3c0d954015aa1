"""A model as the terms of a Poisson fit, linear about its current values."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lowcount.core.arrays import Floats, Ints
from lowcount.gamma.fitting import continua
from lowcount.gamma.fitting.bins import BINS_PER_FWHM
from lowcount.gamma.fitting.blank import RADON_PROGENY
from lowcount.gamma.fitting.model import Model
from lowcount.gamma.fitting.search import significance
from lowcount.gamma.fitting.shape import Profiles, scale_basis
from lowcount.gamma.response.efficiencies import hats
from lowcount.gamma.response.templates import SUMMING_MODES
from lowcount.stats import Runs, Term
from lowcount.stats.estimate import BLANK_COUNTING, BLANK_VARIATION, MISMATCH

SHAPING_SIGMAS = 5.0
"""Weaker lines may be noise, and must not pull the energy scale or the width towards themselves."""
OWN_SHAPE_SIGMAS = 25.0
"""Stronger lines show that no formula fits every peak, and get a position, width and tails of their own."""

WIDTH_SCATTER, ODD_WIDTH_SCATTER = 0.025, 0.5
PAIR_RESOLUTION_S = 4e-7
"""Pulses closer than about this add up unnoticed. The fit finds the true figure where the rate is high enough."""

_TAIL_SCATTER = (0.05, 0.01, 0.02)
_STEP_NODES_KEV = np.array([60.0, 250.0, 1500.0])
_STEP_PER_KEV = np.array([6e-3, 1.2e-3, 2e-4])
_USUAL_STEP = 0.7
_STEP_KERNEL = np.cos(np.linspace(0, np.pi / 2, round(30 * BINS_PER_FWHM))) ** 2


@dataclass(frozen=True, eq=False)
class Linearised:
    """The peaks of a model in one list: the sources' lines, then the free peaks, then the blank's."""

    model: Model

    @cached_property
    def blank_rows(self) -> Ints:
        """The blank's peaks that matter to this spectrum."""
        model, blank = self.model, self.model.blank
        if blank is None:
            return np.empty(0, dtype=np.int64)
        size = (np.abs(blank.rate) + np.sqrt(blank.rate_covariance.diagonal())) * model.live_s
        return np.flatnonzero(model.covers(blank.energy_kev, -2) & (size > 0.05 * model.noise(blank.energy_kev)))

    @cached_property
    def spans(self) -> tuple[slice, slice, slice]:
        first = len(self.model.lines.source)
        second = first + len(self.model.peaks.area)
        return slice(0, first), slice(first, second), slice(second, second + len(self.blank_rows))

    def _joined(self, of_sources: Floats, of_peaks: Floats | float, blank_field: str) -> Floats:
        of_blank = getattr(self.model.blank, blank_field)[self.blank_rows] if self.model.blank else []
        return np.concatenate([of_sources, np.broadcast_to(of_peaks, self.model.peaks.area.shape), of_blank])

    @cached_property
    def energy_kev(self) -> Floats:
        return self._joined(self.model.lines.energy_kev, self.model.peaks.energy_kev, "energy_kev")

    @cached_property
    def area(self) -> Floats:
        model = self.model
        decays = np.fromiter(model.decays.values(), float)
        area = self._joined(model.lines.per_decay * decays[model.lines.source], model.peaks.area, "rate")
        area[self.spans[2]] *= model.live_s
        return area

    @cached_property
    def sigma_kev(self) -> Floats:
        broadening = self._joined(self.model.lines.broadening_kev, 0.0, "broadening_kev")
        sigma = np.hypot(self.model.shape.sigma_kev(self.energy_kev), broadening)
        sigma[self.spans[1]] *= np.exp(self.model.peaks.log_width)
        return sigma

    @cached_property
    def profiles(self) -> Profiles:
        return self.model.shape.profiles(self.model.edges_kev, self.energy_kev, self.sigma_kev)

    @cached_property
    def noise(self) -> Floats:
        return self.model.noise(self.energy_kev)

    @cached_property
    def loose_lines(self) -> Ints:
        """The sources' lines whose area is measured well enough for its own uncertainty to matter."""
        lines, span = self.model.lines, self.spans[0]
        spread = np.hypot(lines.nuclear_uncertainty, lines.model_uncertainty) * np.abs(self.area[span])
        return np.flatnonzero(spread > 0.15 * np.sqrt(self.noise[span] ** 2 + np.abs(self.area[span])))

    @cached_property
    def yields(self) -> Floats:
        """The sources' lines by sources: counts per decay."""
        lines = self.model.lines
        return (lines.source[:, None] == np.arange(len(self.model.decays))) * lines.per_decay[:, None]

    @cached_property
    def source_peaks(self) -> Floats:
        """Bins by sources: the peaks of one decay."""
        return self.profiles.counts.take(self.spans[0]) @ self.yields

    @cached_property
    def peak_terms(self) -> list[Term]:
        """All terms but those of the sources' amounts and of the continuum."""
        return [*self._area_terms(), *self._shape_terms(), *self._free_peak_terms(), *self._blank_terms()]

    @cached_property
    def guide(self) -> Floats | float:
        """The edges and steps that the sources' continua are known to have. The free spline is fitted on top."""
        if not self.model.is_guided:
            return 0.0
        decays = np.fromiter(self.model.decays.values(), float)
        return continua.per_decay(self.model, decays > 0) @ decays + continua.of_unexplained(self.model)

    def terms(self) -> tuple[list[Term], Floats | float]:
        """The terms, and the counts that no parameter scales."""
        model = self.model
        terms = {term.name: term for term in self.peak_terms}
        per_decay: Floats | float
        offset: Floats | float
        if model.continuum_uncertainty is not None:
            per_decay, offset, continuum_terms = continua.constrained(model)
            whole = np.asarray(terms["efficiency"].columns) + continua.efficiency_columns(model, per_decay)
            terms["efficiency"] = replace(terms["efficiency"], columns=whole)
        else:
            per_decay, offset, continuum_terms = 0.0, self.guide, [Term("continuum", model.spline.columns)]
            terms["steps"] = replace(terms["steps"], mean=_USUAL_STEP * (not model.is_guided))
        if model.pile_up is not None:
            share = model.bins.counts.sum() / model.live_s * PAIR_RESOLUTION_S
            # The recorded spectrum holds sums itself, which its sums of three take out again.
            sigma, mean = np.array([2 * share, 20 * share**2]), np.array([share, 0.0])
            terms["pile-up"] = Term("pile-up", model.pile_up, sigma, mean, MISMATCH, proportional=True)
        return [Term("sources", self.source_peaks + per_decay), *terms.values(), *continuum_terms], offset

    def _area_terms(self) -> list[Term]:
        model, lines, span = self.model, self.model.lines, self.spans[0]
        counts, area, loose = self.profiles.counts.take(span), self.area[span], self.loose_lines
        causes = {"nuclear data": lines.nuclear_uncertainty[loose], MISMATCH: lines.model_uncertainty[loose]}
        efficiency = counts @ (lines.modes * area[:, None])
        of_summing = np.zeros(efficiency.shape[1])
        of_summing[SUMMING_MODES] = 1
        modes = {"efficiency": 1 - of_summing, "coincidence summing": of_summing}
        mean = 0.0 if model.efficiency is None else -model.efficiency
        return [
            Term("lines", counts.take(loose, area), causes, proportional=True),
            Term("efficiency", efficiency, modes, mean, proportional=True, calibrating=True),
        ]

    def _shape_terms(self) -> list[Term]:
        model, shape, profiles = self.model, self.model.shape, self.profiles
        energy, sigma, area, free = self.energy_kev, self.sigma_kev, self.area, self.spans[1]
        z = significance(np.abs(area), self.noise)
        shaping = area * (z > SHAPING_SIGMAS)
        shaping[free] *= ~model.peaks.odd
        placing = shaping.copy()
        placing[free] = 0
        scale = scale_basis((shape.channel(energy) + 0.5) / shape.channels)
        by_energy = np.column_stack([shaping, shaping * np.clip(energy / 1000, 0, 3)])
        overall = np.hstack(
            [
                profiles.shift @ (scale * (-placing / sigma)[:, None]),
                profiles.widening @ (shape.variance_terms(energy) * (shaping / (2 * sigma**2))[:, None]),
                *(tail @ by_energy for tail in profiles.tails),
            ]
        )
        prior = model.expected_shape

        # Photons scattered through a small angle leave a step below each peak; the spline takes over further down.
        below = profiles.counts @ (hats(np.log(np.maximum(energy, 1)), np.log(_STEP_NODES_KEV)) * shaping[:, None])
        steps = np.array([np.correlate(row, _STEP_KERNEL, "full")[len(_STEP_KERNEL) - 1 :] for row in below.T]).T
        steps = (steps - below / 2) * np.diff(model.edges_kev)[:, None] * _STEP_PER_KEV

        strong = np.flatnonzero(z > OWN_SHAPE_SIGMAS)
        pinned = strong[(strong < free.start) | (strong >= free.stop)]
        known_to_kev = np.append(model.lines.energy_uncertainty_kev, np.full(len(energy) - free.start, 0.03))
        broad = sigma > 1.02 * shape.sigma_kev(energy)
        very_strong = strong[(z[strong] > 4 * OWN_SHAPE_SIGMAS) | broad[strong]]
        own = [
            profiles.shift.take(pinned, area * np.hypot(0.05 + 0.1 * broad, known_to_kev / sigma)),
            profiles.widening.take(pinned, area * np.where(broad, 0.15, WIDTH_SCATTER)),
            *(
                tail.take(very_strong, area * np.where(broad, 0.3, scatter))
                for tail, scatter in zip(profiles.tails, _TAIL_SCATTER, strict=True)
            ),
        ]
        return [
            Term("shape", overall, prior.covariance, prior.parameters - shape.parameters, MISMATCH, proportional=True),
            Term("steps", steps, 1.0, cause=MISMATCH, proportional=True),
            Term("line shapes", Runs.joined(len(steps), own), 1.0, cause=MISMATCH, proportional=True),
        ]

    def _free_peak_terms(self) -> list[Term]:
        peaks, profiles, span = self.model.peaks, self.profiles, self.spans[1]
        free = np.arange(span.start, span.stop)
        scatter = np.where(peaks.odd, ODD_WIDTH_SCATTER, WIDTH_SCATTER)
        return [
            Term("peaks", profiles.counts.take(span)),
            Term("peak shifts", profiles.shift.take(free, self.area), 1.0, cause=MISMATCH),
            Term("peak widths", profiles.widening.take(free, self.area), scatter, -peaks.log_width, MISMATCH),
        ]

    def _blank_terms(self) -> list[Term]:
        blank = self.model.blank
        if blank is None:
            return []
        rows, span = self.blank_rows, self.spans[2]
        counting, change = (part[rows].take(rows, axis=1) for part in (blank.rate_covariance, blank.change_covariance))
        counting *= self.model.live_s**2
        counting.flat[:: len(rows) + 1] += (0.01 * self.noise[span]) ** 2
        change *= self.model.live_s**2
        # Radon progeny that are sources of the model take up any change themselves, and their results allow for it.
        others = [name for name in RADON_PROGENY if name not in self.model.decays]
        radon = blank.radon_variation * self.area[span] * [blank.source[row] in others for row in rows]
        change += np.outer(radon, radon)
        causes = {BLANK_COUNTING: counting, BLANK_VARIATION: change}
        return [Term("blank peaks", self.profiles.counts.take(span), causes, self.area[span])]
