"""Coincidence summing, computed from a decay scheme (after Semkow et al. 1990, NIM A 290, 437).

A decay is a walk through a graph whose nodes are levels, and whose steps each emit at most one photon. A pulse begins
at the decay or at an isomer, and ends at the ground state or the next isomer. Directions are taken as independent.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import fft, linalg, ndimage

from lowcount.core.arrays import Floats, Ints
from lowcount.gamma.response.efficiencies import DEPOSIT_EDGES_KEV, ESCAPES_KEV, GRID_KEV, Response
from lowcount.nuclear import nuclide
from lowcount.nuclear.schemes import ELECTRON_MASS_KEV, Mode

GAMMA, XRAY, ANNIHILATION = range(3)
MAX_PHOTONS = 3
"""The most photons whose full energies are followed into one sum peak."""


class Graph(NamedTuple):
    """The steps of a decay. `photons` is 0, 1, or 2 for the pair from an annihilation, of which one can hit."""

    per_decay: Floats
    """By node: how many events start there."""
    half_life_s: Floats
    """By node: infinite where no step leaves it."""
    initial: Ints
    final: Ints
    probability: Floats
    energy_kev: Floats
    photons: Floats
    kind: Ints


@cache
def graph(name: str) -> Graph:
    """The decay of a library nuclide, with a node of its own for the start of each branch. Steps lead down."""
    scheme = nuclide(name).scheme
    levels, feedings, moves, atoms = scheme.levels, scheme.feedings, scheme.transitions, scheme.atoms
    roots = len(levels.energy_kev) + np.arange(len(scheme.branches.per_decay))
    feeding_branch = np.repeat(np.arange(len(roots)), np.diff(feedings.start))
    branch = np.append(feeding_branch, np.repeat(np.arange(len(roots)), np.diff(levels.start))[moves.initial])
    initial, final = np.append(roots[feeding_branch], moves.initial), np.append(feedings.level, moves.final)
    probability = np.append(feedings.probability, moves.probability)
    none = np.zeros(len(feeding_branch))
    energy = np.append(none, moves.energy_kev)
    outcomes: list[tuple[Any, Any, int, int]] = [
        (np.append(none, moves.gamma), energy, 1, GAMMA),
        (np.append(feedings.mode == Mode.BETA_PLUS, moves.pair), 0 * energy + ELECTRON_MASS_KEV, 2, ANNIHILATION),
    ]
    shells = (
        (scheme.k_xrays, np.append(feedings.k_capture, moves.k_conversion) * atoms.k_yield[branch]),
        (scheme.l_xrays, np.append(feedings.l_capture, moves.l_conversion) * atoms.l_yield[branch]),
    )
    for xrays, emitted in shells:
        for offset in range(np.diff(xrays.start).max()):
            row = np.minimum(xrays.start[branch] + offset, len(xrays.share) - 1)
            matters = (offset < np.diff(xrays.start)[branch]) & (xrays.energy_kev[row] > GRID_KEV[0])
            outcomes.append(
                (emitted * xrays.share[row] * matters * (xrays.share[row] > 0.005), xrays.energy_kev[row], 1, XRAY)
            )
    outcomes.append((1 - sum(outcome[0] for outcome in outcomes), 0 * energy, 0, GAMMA))
    steps = [
        (initial, final, probability * share, kev, np.full(len(kev), float(photons)), np.full(len(kev), kind))
        for share, kev, photons, kind in outcomes
    ]
    columns = [np.concatenate(column) for column in zip(*steps, strict=True)]
    half_life_s = np.append(np.where(np.diff(moves.start) > 0, levels.half_life_s, np.inf), 0 * roots)
    per_decay = np.append(0 * levels.energy_kev, scheme.branches.per_decay)
    return Graph(per_decay, half_life_s.astype(float), *(column[columns[2] > 0] for column in columns))


class Pulses(NamedTuple):
    """Peaks in the spectrum of one decay."""

    energy_kev: Floats
    per_decay: Floats
    alone: Floats
    """The same if no other photon of the decay could spoil it."""
    x_ray_loss: Floats
    """The change in log area when the total efficiency for X-rays rises by its uncertainty."""
    photons_kev: Floats
    """Peaks by `MAX_PHOTONS`: the photons that were detected, then zeros."""
    kind: Ints
    """That of the first photon."""
    escaped_kev: Floats


@dataclass(frozen=True)
class Cascades:
    """One nuclide in front of one detector."""

    steps: Graph
    response: Response
    delayed: Floats
    """By node: the chance that what follows it is a separate pulse."""
    population: Floats

    @classmethod
    def of(cls, name: str, response: Response, resolving_time_s: float) -> Cascades:
        steps = graph(name)
        delayed = np.exp2(-resolving_time_s / np.maximum(steps.half_life_s, 1e-30))
        return cls(steps, response, delayed, _walk_down(steps, steps.probability[None], steps.per_decay)[0])

    @property
    def _starts(self) -> Floats:
        return self.steps.per_decay + self.delayed * self.population

    def peaks(self, faintest: float = 2e-7) -> Pulses:
        """Full-energy, escape and sum peaks, down to `faintest` of the strongest."""
        steps, prompt = self.steps, 1 - self.delayed
        peak, total = self.response.by_region(steps.energy_kev)
        unseen = steps.probability * (1 - np.minimum(steps.photons * total, 0.99))
        before = _walk_down(steps, unseen * prompt[steps.final], self._starts)
        after = _walk_up(steps, unseen, self.delayed)
        # X-rays are seen or not by a surface layer of partial charge collection, which no drawing gives.
        x_rays = (steps.energy_kev > 25) & (steps.energy_kev < 50)
        at_100_kev = self.response.by_region(np.array([100.0]))[1].mean()
        doubt = steps.photons * x_rays * (0.5 * total.mean(axis=0) + 0.15 * at_100_kev)
        both = steps.probability * np.array([1 + 0 * doubt, 1 - doubt])
        down, up = _walk_down(steps, both * prompt[steps.final], self._starts), _walk_up(steps, both, self.delayed)
        lost_before, lost_after = (
            np.log(np.maximum(walk[1], 1e-300) / np.maximum(walk[0], 1e-300)) for walk in (down, up)
        )
        between = _transfer(steps, unseen.mean(axis=0) * prompt[steps.final]) * prompt[:, None]
        certain = _transfer(steps, steps.probability * prompt[steps.final]) * prompt[:, None]

        # Each way in which one step gives a peak: its full energy, or that less an escape.
        ratio = np.vstack([np.ones(len(steps.kind)), self.response.escapes_at(steps.energy_kev)])
        strength = ratio * steps.probability * steps.photons * peak.mean(axis=0) * self.population[steps.initial]
        least = faintest * strength.max(initial=0)
        escape, step = np.nonzero(strength > least)
        seen = peak[:, step] * (ratio[escape, step] * (steps.probability * steps.photons)[step])
        lost, begin, end = np.append(0, ESCAPES_KEV)[escape], steps.initial[step], steps.final[step]

        chains, weight, alone = np.arange(len(step))[:, None], before[:, begin] * seen, strength[escape, step]
        found = []
        for photons in range(1, MAX_PHOTONS + 1):
            last = end[chains[:, -1]]
            energies = np.pad(steps.energy_kev[step[chains]], ((0, 0), (0, MAX_PHOTONS - photons)))
            escaped = lost[chains].sum(axis=1)
            per_decay = (weight * after[:, last]).mean(axis=0)
            x_ray_loss, kind = lost_before[begin[chains[:, 0]]] + lost_after[last], steps.kind[step[chains[:, 0]]]
            found.append((energies.sum(axis=1) - escaped, per_decay, alone, x_ray_loss, energies, kind, escaped))
            if photons < MAX_PHOTONS:
                able = np.flatnonzero(weight.mean(axis=0) * seen.mean(axis=0).max(initial=0) > 10 * least)
                link = between[last[able]][:, begin]
                row, following = np.nonzero(weight.mean(axis=0)[able, None] * link * seen.mean(axis=0) > 10 * least)
                chain = able[row]
                longer = weight[:, chain] * link[row, following] * seen[:, following]
                spoilt = weight[:, chain].mean(axis=0) * link[row, following] / certain[last[chain], begin[following]]
                alone = longer.mean(axis=0) * alone[chain] / spoilt
                chains, weight = np.column_stack([chains[chain], following]), longer
        return Pulses(*(np.concatenate(column) for column in zip(*found, strict=True)))

    def continuum(self) -> Floats:
        """Pulses per decay outside all peaks, in the bins of `DEPOSIT_EDGES_KEV`.

        Deposits add along a cascade, so their Fourier transforms multiply along it.
        """
        steps, size = self.steps, len(DEPOSIT_EDGES_KEV) - 1
        emitted = steps.probability * steps.photons * self.population[steps.initial]
        lines, line = np.unique(steps.energy_kev, return_inverse=True)
        peak, total = self.response.by_region(lines)
        strength = np.bincount(line, emitted) * total.mean(axis=0)
        bright = np.flatnonzero(strength > 3e-4 * strength.max())
        if not len(bright):
            return np.zeros(size)
        # A sample acts as if one part of it had all the efficiency: exact for sums of two photons.
        overall = total @ np.bincount(line, emitted)
        gain = min(np.mean(overall**2) / overall.mean() ** 2, 0.49 / total.mean(axis=0).max())
        partial = self.response.continuum_at(lines[bright])
        discrete = np.zeros_like(partial)
        areas = peak.mean(axis=0)[bright] * np.vstack([1 + 0 * bright, self.response.escapes_at(lines[bright])])
        for lost, area in zip([0, *ESCAPES_KEV], areas, strict=True):
            at = np.clip(np.rint((lines[bright] - lost) / DEPOSIT_EDGES_KEV[1]).astype(int), 0, size - 1)
            discrete[np.arange(len(bright)), at] += area
        discrete[:, 0] -= discrete.sum(axis=1) + partial.sum(axis=1)
        change = gain * fft.rfft(np.array([discrete + partial, discrete], dtype=np.float32)).transpose(1, 0, 2)
        changes = dict(zip(bright, change, strict=True))

        onward = np.zeros((len(self.delayed), *change.shape[1:]), dtype=np.complex64)  # the transform, less one
        pulses = np.zeros(change.shape[1:], dtype=np.complex64)
        starts = self._starts
        for node in np.flatnonzero(
            (self.population > 1e-6 * self.population.max()) & (self.delayed < 1) | (starts > 0)
        ):
            leaving = np.flatnonzero(steps.initial == node)
            for final in np.unique(steps.final[leaving]):
                into = leaving[steps.final[leaving] == final]
                onward[node] += np.float32(steps.probability[into].sum()) * onward[final]
                for step in into[steps.photons[into] > 0]:
                    if line[step] in changes and emitted[step] > 1e-5 * emitted.max():
                        weight = np.float32(steps.probability[step] * steps.photons[step])
                        onward[node] += weight * changes[line[step]] * (1 + onward[final])
            pulses += np.float32(starts[node]) * onward[node]
            onward[node] *= np.float32(1 - self.delayed[node])
        spectrum = np.maximum(fft.irfft(pulses[0] - pulses[1]), 0).astype(float) / gain
        spectrum = ndimage.gaussian_filter1d(spectrum, 0.5)  # no edge is sharper than the resolution
        return spectrum * (spectrum > 1e-6 * spectrum.max())


def _matrix(steps: Graph, weights: Floats) -> Floats:
    nodes = len(steps.per_decay)
    return np.bincount(steps.initial * nodes + steps.final, weights, nodes * nodes).reshape(nodes, nodes).astype(float)


def _transfer(steps: Graph, weights: Floats) -> Floats:
    """Nodes by nodes: the summed weight of all paths from one to the other."""
    return np.linalg.inv(np.eye(len(steps.per_decay)) - _matrix(steps, weights)).astype(float)


def _walk_down(steps: Graph, weights: Floats, starts: Floats) -> Floats:
    """Regions by nodes: the summed weight of all paths from `starts` to each node."""
    return np.array([linalg.solve_triangular(-_matrix(steps, row), starts, "T", True, True) for row in weights])


def _walk_up(steps: Graph, weights: Floats, delayed: Floats) -> Floats:
    """Regions by nodes: the summed weight of all paths from each node to the end of its pulse."""
    onward = (1 - delayed)[:, None]
    return np.array([linalg.solve_triangular(-onward * _matrix(steps, row), delayed, 0, True, True) for row in weights])
