"""Whole decays drawn from a level scheme: cascades, conversion electrons, X-rays, betas and positrons.

All the decays of a batch go down their cascades together, one transition at a time.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from lowcount.core.arrays import Floats, Ints
from lowcount.nuclear.atoms import HIGHEST_KEV, LOWEST_PHOTON_KEV
from lowcount.nuclear.beta import beta_quantiles_kev
from lowcount.nuclear.schemes import ELECTRON_MASS_KEV, DecayScheme, Mode, XRays
from lowcount.transport.engine.layout import ELECTRON, PHOTON, POSITRON

BETA_PARTS = 128
LEAST_ELECTRON_KEV = 10.0
"""A slower electron goes a few micrometres at most, and is left out."""


class _Choice:
    """Picks one of an owner's rows by their probabilities, for many owners at once."""

    def __init__(self, start: Ints, probability: Floats) -> None:
        self.start, self.cumulative = start, np.cumsum([0, *probability])

    def pick(self, owners: Ints, random: np.random.Generator) -> Ints:
        first, end = self.start[owners], self.start[owners + 1]
        low, high = self.cumulative[first], self.cumulative[end]
        rows = np.searchsorted(self.cumulative, low + random.random(len(owners)) * (high - low), side="right") - 1
        return np.minimum(rows, end - 1)


class DecaySource:
    """Draws what decays emit. Without `electrons`, it leaves them out and gives positrons no energy."""

    def __init__(self, scheme: DecayScheme, resolving_time_s: float, electrons: bool) -> None:
        self.scheme, self.resolving_time_s, self.electrons = scheme, resolving_time_s, electrons
        feedings = scheme.feedings
        daughter_z = np.repeat(scheme.branches.daughter_z, np.diff(feedings.start))
        self.beta_kev = np.zeros((len(feedings.mode), BETA_PARTS + 1))
        for row in np.flatnonzero((feedings.mode <= Mode.BETA_PLUS) & (feedings.energy_kev > 0) & electrons):
            charge = daughter_z[row] if feedings.mode[row] == Mode.BETA_MINUS else -daughter_z[row]
            self.beta_kev[row] = beta_quantiles_kev(feedings.energy_kev[row], charge, 8 * BETA_PARTS)[::8]

    def emit(self, n: int, random: np.random.Generator) -> tuple[Ints, Ints, Floats]:
        """The pulse, kind and energy of each particle of `n` decays. Particles of one pulse arrive together."""
        expected = n * self.scheme.branches.per_decay
        events = np.floor(expected + random.random(len(expected))).astype(np.int64)
        batch = _Batch(self, np.repeat(np.arange(len(events)), events), random)
        pulse, kind, kev = map(np.concatenate, zip(*batch.run(), strict=True))
        least_kev = np.array([LOWEST_PHOTON_KEV, LEAST_ELECTRON_KEV if self.electrons else np.inf, 0.0])
        kept = np.flatnonzero(kev >= least_kev[kind])
        return pulse[kept], kind[kept], np.minimum(kev[kept], HIGHEST_KEV)


class _Batch:
    """The cascades of one batch. `branch` and `pulse` hold each event's branch and its present pulse."""

    def __init__(self, source: DecaySource, branch: Ints, random: np.random.Generator) -> None:
        self.source, self.scheme, self.branch, self.random = source, source.scheme, branch, random
        self.pulse, self.pulses = np.arange(len(branch)), len(branch)
        self.emitted: list[tuple[Ints, Ints, Floats]] = []

    def run(self) -> list[tuple[Ints, Ints, Floats]]:
        transitions = self.scheme.transitions
        choice, has_exit = _Choice(transitions.start, transitions.probability), np.diff(transitions.start) > 0
        events, level = np.arange(len(self.branch)), self._feed()
        since_s = np.zeros(len(events))
        while (going := np.flatnonzero(has_exit[level])).size:
            events, level = events[going], level[going]
            since_s = self._wait(events, level, since_s[going])
            rows = choice.pick(level, self.random)
            self._transit(events, rows)
            level = transitions.final[rows]
        return self.emitted

    def _emit(self, events: Ints, kind: int, kev: Any) -> None:
        self.emitted.append((self.pulse[events], np.full(len(events), kind), kev))

    def _feed(self) -> Ints:
        """Start every event, and return the levels fed."""
        feedings = self.scheme.feedings
        rows = _Choice(feedings.start, feedings.probability).pick(self.branch, self.random)
        for mode, kind in ((Mode.BETA_MINUS, ELECTRON), (Mode.BETA_PLUS, POSITRON)):
            events = np.flatnonzero(feedings.mode[rows] == mode)
            place = self.random.random(len(events)) * BETA_PARTS
            part = place.astype(np.int64)
            low, high = self.source.beta_kev[rows[events], part], self.source.beta_kev[rows[events], part + 1]
            # The last part holds the end point, where the spectrum falls as a square.
            within = np.where(part == BETA_PARTS - 1, 1 - np.cbrt(place - part), place - part)
            self._emit(events, kind, low + within * (high - low))
        chance, k_capture = self.random.random(len(rows)), feedings.k_capture[rows]
        in_l = (chance >= k_capture) & (chance < k_capture + feedings.l_capture[rows])
        self._relax(np.flatnonzero(chance < k_capture), np.flatnonzero(in_l))
        return feedings.level[rows]

    def _wait(self, events: Ints, level: Ints, since_s: Floats) -> Floats:
        """Start a new pulse where a level outlives the resolving time. Returns the time since each pulse began."""
        mean_life_s = self.scheme.levels.half_life_s[level] / math.log(2)
        since_s = since_s + mean_life_s * self.random.standard_exponential(len(events))
        late = np.flatnonzero(since_s > self.source.resolving_time_s)
        self.pulse[events[late]] = self.pulses + np.arange(len(late))
        self.pulses += len(late)
        since_s[late] = 0
        return since_s

    def _transit(self, events: Ints, rows: Ints) -> None:
        transitions, atoms = self.scheme.transitions, self.scheme.atoms
        chance, kev = self.random.random(len(rows)), transitions.energy_kev[rows]
        gamma = chance < transitions.gamma[rows]
        self._emit(events[gamma], PHOTON, kev[gamma])
        events, rows, chance, kev = events[~gamma], rows[~gamma], chance[~gamma], kev[~gamma]
        shares = [transitions.gamma, transitions.k_conversion, transitions.l_conversion, transitions.outer_conversion]
        outcome = (chance >= np.cumsum(shares, axis=0)[1:, rows]).sum(axis=0)
        in_k, in_l, pair = outcome == 0, outcome == 1, (outcome == 3) & (kev > 2 * ELECTRON_MASS_KEV)
        branch = self.branch[events]
        kev = (
            kev - in_k * atoms.k_binding_kev[branch] - in_l * atoms.l_binding_kev[branch] - pair * 2 * ELECTRON_MASS_KEV
        )
        positron_kev = pair * kev * self.random.random(len(kev))
        self._emit(events, ELECTRON, kev - positron_kev)
        self._emit(events[pair], POSITRON, positron_kev[pair] * self.source.electrons)
        self._relax(events[in_k], events[in_l])

    def _relax(self, in_k: Ints, in_l: Ints) -> None:
        """Fill K and L vacancies."""
        atoms = self.scheme.atoms
        radiating = self.random.random(len(in_k)) < atoms.k_yield[self.branch[in_k]]
        rows = self._xrays(in_k[radiating], self.scheme.k_xrays)
        auger = in_k[~radiating]
        branch = self.branch[auger]
        self._emit(auger, ELECTRON, atoms.k_binding_kev[branch] - 2 * atoms.l_binding_kev[branch])
        vacancies = np.concatenate([self.scheme.k_xrays.l_vacancies[rows], atoms.l_per_k_auger[branch]])
        counts = np.floor(vacancies + self.random.random(len(vacancies))).astype(np.int64)
        in_l = np.concatenate([in_l, np.repeat(np.concatenate([in_k[radiating], auger]), counts)])
        self._xrays(in_l[self.random.random(len(in_l)) < atoms.l_yield[self.branch[in_l]]], self.scheme.l_xrays)

    def _xrays(self, events: Ints, xrays: XRays) -> Ints:
        rows = _Choice(xrays.start, xrays.share).pick(self.branch[events], self.random)
        self._emit(events, PHOTON, xrays.energy_kev[rows])
        return rows
