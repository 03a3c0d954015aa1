"""The standards' continua against the simulated ones: the scatter that no drawing holds, and what is left after it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.calibrating.standards import Measured
from lowcount.gamma.fitting import continua
from lowcount.gamma.fitting.fitted import settle
from lowcount.gamma.response.efficiencies import DEPOSIT_EDGES_KEV, SCATTER_LINES_KEV, SCATTER_NODES_KEV, scatter_basis
from lowcount.gamma.response.surroundings import BACKGROUND_SOURCES
from lowcount.gamma.response.templates import Kind, Templates

UNMEASURED = 0.2
LEAST = 0.05
"""How far a continuum can be trusted with no standard, and at best: other nuclides' are never measured exactly."""

_EDGES_KEV = np.geomspace(30, 3500, 70)


def learn_scatter(standards: Sequence[Measured], templates: Templates) -> tuple[Floats, float]:
    """The log factors for `Response.scatter`, and the uncertainty that the continua are left with."""
    blocks = [_Comparison(standard, templates) for standard in standards]
    by_line, by_deposit = np.log(SCATTER_LINES_KEV), np.log(SCATTER_NODES_KEV)
    size = 0.1 + 0.7 * np.exp(-((SCATTER_NODES_KEV / 280) ** 2))

    def alike(x: Floats, length: float) -> Floats:
        return np.exp(-0.5 * ((x[:, None] - x) / length) ** 2)

    prior = np.kron(
        0.6 + 0.4 * alike(by_line, 1.0), np.outer(size, size) * (0.9 * alike(by_deposit, 0.5) + 0.1 * np.eye(len(size)))
    )
    scatter = before = (
        np.zeros(len(prior)) if templates.response.scatter is None else templates.response.scatter.ravel()
    )
    measured, noise = (np.concatenate([getattr(block, part) for block in blocks]) for part in ("measured", "noise"))
    for _ in range(5):
        predicted, slopes = (
            np.concatenate(part) for part in zip(*(block.at(scatter - before) for block in blocks), strict=True)
        )
        variance = noise**2 + (LEAST * predicted) ** 2
        variance *= np.maximum((measured - predicted) ** 2 / variance / 4, 1)
        gain = np.linalg.solve(slopes @ prior @ slopes.T + np.diag(variance), slopes @ prior).T
        scatter = np.clip(gain @ (measured - predicted + slopes @ scatter), -2.5, 2.5)

    telling = np.concatenate([block.energy_kev > 150 for block in blocks]) & (noise < 0.1 * predicted)
    if telling.sum() < 8:
        return scatter.reshape(len(by_line), -1), UNMEASURED
    # What matters to an activity is the sum over a broad stretch, and not each wiggle.
    stretch = np.concatenate([len(_EDGES_KEV) * index + block.stretch for index, block in enumerate(blocks)])[telling]
    difference, variance, total = (
        np.bincount(stretch, part[telling]) for part in (measured - predicted, noise**2, predicted)
    )
    share = total / np.bincount(np.arange(len(total)) // len(_EDGES_KEV), total)[
        np.arange(len(total)) // len(_EDGES_KEV)
    ].clip(1)
    left = np.sqrt(max(np.average((difference**2 - variance) / total.clip(1) ** 2, weights=share), 0))
    return scatter.reshape(len(by_line), -1), float(min(np.hypot(left, LEAST), 0.5))


class _Comparison:
    """One standard's continuum in coarse bins, less the blank's, and the parts of its prediction."""

    def __init__(self, standard: Measured, templates: Templates) -> None:
        first = standard.analysis.fitted.updated
        decays = {
            name: value * first.templates[name].per_decay.max() / templates[name].per_decay.max()
            for name, value in first.decays.items()
        }
        fitted = settle(replace(first, templates=templates, decays=decays, efficiency=None, unsettled=0.05), passes=4)
        model = fitted.updated
        kept = np.unique(np.searchsorted(model.edges_kev, _EDGES_KEV[model.edges_kev[-1] > _EDGES_KEV]))
        edges = model.edges_kev[kept]

        def coarse(by_bin: Floats) -> Floats:
            return np.diff(np.append(0, np.cumsum(by_bin))[kept])

        self.energy_kev, per_bin = np.sqrt(edges[1:] * edges[:-1]), np.diff(model.edges_kev) * model.live_s
        self.stretch = np.searchsorted([300, 600, 1100], self.energy_kev)
        if model.blank:
            blank = coarse(model.blank.continuum(model.centres_kev) * per_bin)
            doubt = (0.1 * blank) ** 2 + blank * model.live_s / model.blank.live_s
        else:
            blank, doubt = 0.0 * self.energy_kev, coarse(continua.unshielded_rate(model.centres_kev) * per_bin / 3) ** 2
        others = coarse(continua.of_unexplained(model))
        pile_up = coarse(fitted.fit.added_by("pile-up")) if model.pile_up is not None else 0.0
        self.measured = coarse(model.continuum + fitted.residual) - blank - others - pile_up
        self.noise = np.sqrt(coarse(model.bins.counts) + 1 + doubt + (0.5 * others) ** 2)

        # Each nuclide's continuum, shared among its photons' energies as it would be without summing.
        self._parts = np.zeros((len(SCATTER_LINES_KEV), len(DEPOSIT_EDGES_KEV) - 1))
        levels = continua.efficiency_factors(model)
        for (name, number), level in zip(model.decays.items(), levels, strict=True):
            if name not in BACKGROUND_SOURCES:
                template = templates[name]
                photons = np.flatnonzero(
                    (template.kind < Kind.ESCAPE) & (template.per_decay > 0.003 * template.per_decay.max())
                )
                energy = template.energy_kev[photons]
                emitted = template.per_decay[photons] / templates.response.peak_at(energy)
                shares = (scatter_basis(energy)[0].T * emitted) @ templates.response.continuum_at(energy)
                shares[-1] += 1e-300
                self._parts += number * level * np.diff(templates.continuum(name)) * shares / shares.sum(axis=0)
        overlap = np.minimum(edges[1:, None], DEPOSIT_EDGES_KEV[1:]) - np.maximum(
            edges[:-1, None], DEPOSIT_EDGES_KEV[:-1]
        )
        self._to_coarse = np.maximum(overlap, 0) / DEPOSIT_EDGES_KEV[1]

    def at(self, scatter: Floats) -> tuple[Floats, Floats]:
        """The predicted counts in the coarse bins, and their derivatives by further log factors of scatter."""
        by_deposit = scatter_basis(SCATTER_LINES_KEV)[1]
        parts = self._parts * np.exp(scatter.reshape(len(SCATTER_LINES_KEV), -1) @ by_deposit.T)
        return self._to_coarse @ parts.sum(axis=0), np.hstack([(self._to_coarse * part) @ by_deposit for part in parts])
