"""Each nuclide's spectrum per decay, as the fit uses it, with what is uncertain about it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, cached_property

import numpy as np
from scipy import linalg

from lowcount.core.arrays import Floats, Ints
from lowcount.gamma.response import cascades
from lowcount.gamma.response.efficiencies import ESCAPES_KEV, GRID_KEV, Response, hats
from lowcount.gamma.response.surroundings import BACKGROUND_SOURCES
from lowcount.nuclear import nuclide

RESOLVING_TIME_S = 1e-6
"""Photons further apart than this are separate pulses. Few levels live near it, so its exact value hardly matters."""

DOPPLER_SIGMA_KEV = 1.1
"""The motion of the electron widens an annihilation line, and a single escape peak, by this much."""

PEAK, TOTAL, X_RAYS = slice(0, len(GRID_KEV)), len(GRID_KEV), len(GRID_KEV) + 1
SENSITIVITIES = len(GRID_KEV) + 2
"""What a line's area depends on: the log peak efficiency at each energy of the grid, the log total efficiency, and
the total efficiency for X-rays in units of its own uncertainty."""
SUMMING_MODES = slice(-2, None)
"""The columns of `Templates.modes` that concern only coincidence summing."""

LEAST_MERIT = 1e-14
"""A line with less cannot measure its source."""

_MERGED_KEV = 0.12


class Kind(IntEnum):
    """What makes a peak."""

    GAMMA = cascades.GAMMA
    XRAY = cascades.XRAY
    ANNIHILATION = cascades.ANNIHILATION
    ESCAPE = 3
    SUM = 4


_MODEL_UNCERTAINTY = np.array([0.005, 0.15, 0.1, 0.25, 0.15])
"""By kind. X-rays are also excited in the sample, positrons travel before they annihilate, escapes depend on the
crystal's inside, and sums on the angles between photons."""


@dataclass(frozen=True, eq=False)
class Template:
    """The peaks of one source. Uncertainties are relative, and independent from line to line."""

    name: str
    energy_kev: Floats
    per_decay: Floats
    kind: Ints
    energy_uncertainty_kev: Floats
    broadening_kev: Floats
    nuclear_uncertainty: Floats
    model_uncertainty: Floats
    summing_factor: Floats
    """The area over what it would be without coincidence summing."""
    sensitivity: Floats
    """Lines by `SENSITIVITIES`: the change in log area per unit of each."""

    @cached_property
    def merit(self) -> Floats:
        """How good each line is as the measure of an activity."""
        trust = np.array([1.0, 1e-3, 1e-3, 0.0, 0.0])[self.kind]
        return self.per_decay * trust * np.minimum(self.energy_kev / 100, 1) ** 2 * self.energy_kev**0.3

    @cached_property
    def best_line(self) -> int | None:
        """The row of the line with most merit."""
        return int(np.argmax(self.merit)) if self.merit.max(initial=0) > LEAST_MERIT else None


@dataclass(frozen=True, eq=False)
class Templates:
    """The templates of a response, made on demand. `covariance` is that of the log efficiencies in `sensitivity`."""

    response: Response
    covariance: Floats
    continuum_uncertainty: float | None = None
    """How far the continua can be trusted, as a fraction; None if the response has none."""
    line_uncertainty: float = 0.0
    """How far single lines stray from the efficiency curve."""
    certified: Collection[str] = ()
    """The nuclides of the standards, whose continua were measured."""
    relative: bool = False
    """Whether the efficiency is only a guess, which can tie a nuclide's lines together but give no activity."""
    _peaks: dict[str, Template] = field(default_factory=dict)
    _continua: dict[str, Floats] = field(default_factory=dict)
    _line_modes: dict[str, Floats] = field(default_factory=dict)

    @cached_property
    def modes(self) -> Floats:
        """The covariance as independent unit deviations, in columns."""
        scale = np.sqrt(self.covariance.diagonal()[PEAK])
        variances, vectors = np.linalg.eigh(self.covariance[PEAK, PEAK] / np.outer(scale, scale))
        kept = np.flatnonzero(variances > 2e-3)
        of_peaks = scale[:, None] * vectors[:, kept] * np.sqrt(variances[kept])
        return linalg.block_diag(of_peaks, *np.sqrt(self.covariance.diagonal()[[TOTAL, X_RAYS]]))

    def relative_uncertainty(self, energy_kev: Floats) -> Floats:
        """That of the peak efficiency."""
        return np.linalg.norm(hats(np.log(energy_kev), np.log(GRID_KEV)) @ self.modes[PEAK], axis=1)

    def __getitem__(self, name: str) -> Template:
        if name not in self._peaks:
            self._peaks[name] = _of_surroundings(name) if name in BACKGROUND_SOURCES else self._of_nuclide(name)
        return self._peaks[name]

    def line_modes(self, name: str) -> Floats:
        """A source's lines by `modes`: the change in log area."""
        if name not in self._line_modes:
            self._line_modes[name] = self[name].sensitivity @ self.modes
        return self._line_modes[name]

    def continuum(self, name: str) -> Floats:
        """A nuclide's pulses per decay outside its peaks, summed up to each of `DEPOSIT_EDGES_KEV`."""
        if name not in self._continua:
            pulses = cascades.Cascades.of(name, self.response, RESOLVING_TIME_S).continuum()
            self._continua[name] = np.append(0, np.cumsum(pulses))
        return self._continua[name]

    def _of_nuclide(self, name: str) -> Template:
        pulses = cascades.Cascades.of(name, self.response, RESOLVING_TIME_S).peaks()
        summed = pulses.photons_kev[:, 1] > 0
        kind = np.where(pulses.escaped_kev > 0, Kind.ESCAPE, np.where(summed, Kind.SUM, pulses.kind))
        sensitivity, model_uncertainty = np.zeros((len(kind), SENSITIVITIES)), _MODEL_UNCERTAINTY[kind]
        probes_kev, gammas = pulses.photons_kev, pulses.per_decay * (kind == Kind.GAMMA)
        if gammas.max(initial=0) > 1e-3 * pulses.per_decay.max(initial=0):
            # X-rays and the annihilation line are fitted, but kept from measuring the nuclide or bending the curve.
            x_ray = np.isin(probes_kev, [line.energy_kev for line in nuclide(name).lines if line.kind == "xray"])
            model_uncertainty = np.where(
                x_ray.any(axis=1), 1.5, np.where(kind == Kind.ANNIHILATION, 0.5, model_uncertainty)
            )
            probes_kev = probes_kev * ~x_ray
            probes_kev[~probes_kev.any(axis=1), 0] = pulses.energy_kev[np.argmax(gammas)]
        for photon in probes_kev.T:
            sensitivity[photon > 0, PEAK] += hats(np.log(photon[photon > 0]), np.log(GRID_KEV))
        if not self.relative:  # sum peaks are too uncertain to tell the efficiency's level, which standards have set
            sensitivity /= np.maximum((probes_kev > 0).sum(axis=1, keepdims=True), 1)
        sensitivity[:, TOTAL], sensitivity[:, X_RAYS] = np.log(pulses.per_decay / pulses.alone), pulses.x_ray_loss

        # Peaks that no detector can separate become one, which takes its character from its strongest part.
        order = np.argsort(pulses.energy_kev, kind="stable")
        cell = np.cumsum(np.diff(pulses.energy_kev[order], prepend=0) > _MERGED_KEV)
        first = pulses.energy_kev[order][np.searchsorted(cell, cell)]
        _, member = np.unique(cell * 1e4 + (pulses.energy_kev[order] - first) // (3 * _MERGED_KEV), return_inverse=True)
        group = np.empty_like(order)
        group[order] = member
        area = np.bincount(group, pulses.per_decay).astype(float)
        share = pulses.per_decay / area[group]
        by_strength = np.lexsort((-share, group))
        lead = by_strength[np.searchsorted(group[by_strength], np.arange(len(area)))]
        merged = np.zeros((len(area), sensitivity.shape[1]))
        np.add.at(merged, group, sensitivity * share[:, None])
        direct = np.bincount(group, pulses.alone * (kind < Kind.ESCAPE))

        intensity, energy = _line_uncertainties(name, pulses.photons_kev[lead])
        doppler = (pulses.photons_kev[lead] == ESCAPES_KEV[0]).any(axis=1) | (
            pulses.escaped_kev[lead] == ESCAPES_KEV[0]
        )
        natural_width = np.where(kind[lead] == Kind.XRAY, (pulses.energy_kev[lead] / 250) ** 2, 0)
        return Template(
            name=name,
            energy_kev=np.bincount(group, pulses.energy_kev * share).astype(float),
            per_decay=area,
            kind=kind[lead],
            energy_uncertainty_kev=energy,
            broadening_kev=np.where(doppler, DOPPLER_SIGMA_KEV, natural_width),
            nuclear_uncertainty=intensity,
            model_uncertainty=np.bincount(group, model_uncertainty * share).astype(float),
            summing_factor=np.divide(area, direct, out=np.ones_like(area), where=direct > 0),
            sensitivity=merged,
        )


def curve_covariance(
    level: float, slope: float, absorption: float, wiggle: float, total: float, x_rays: float = 1.0
) -> Floats:
    """A covariance for `Templates`, from how far the log efficiency may be off in each of the ways that it can be.

    `slope` is per unit of log energy, `absorption` is at 60 keV, and `total` is for pulses outside the peak.
    """
    x = np.log(GRID_KEV / 500)
    absorbers = [absorption * np.minimum((60 / GRID_KEV) ** power, 12) for power in (2.8, 1.3)]
    basis = np.array([level + 0 * x, slope * x, 0.15 * slope * x**2, absorbers[0], 0.5 * absorbers[1]])
    size = wiggle * (1 + (70 / GRID_KEV) ** 1.5)
    smooth = np.outer(size, size) * (np.exp(-0.5 * ((x[:, None] - x) / 0.8) ** 2) + 1e-4 * np.eye(len(x)))
    return linalg.block_diag(basis.T @ basis + smooth, total**2, x_rays**2)


@cache
def uncalibrated() -> Templates:
    """What can be said of any germanium detector and any sample."""
    covariance = curve_covariance(level=1.2, slope=0.3, absorption=0.8, wiggle=0.1, total=0.3)
    return Templates(Response.typical(), covariance, line_uncertainty=0.25, relative=True)


def _line_uncertainties(name: str, photons_kev: Floats) -> tuple[Floats, Floats]:
    """For peaks made of these photons: the relative uncertainty that no other line shares, and that of the energy."""
    source = nuclide(name)
    table = np.array([(0.0, 0.0, 1.0, 0.0), *(line[:4] for line in source.lines), (np.inf, 0.0, 1.0, 0.0)])
    row = np.searchsorted(table[:, 0], photons_kev - 1e-6)
    listed = np.abs(table[row, 0] - photons_kev) < 1e-3
    own = np.maximum((table[row, 3] / table[row, 2]) ** 2 - source.normalisation_uncertainty**2, 0)
    relative, energy = np.where(listed, own, 0.3**2), np.where(listed, table[row, 1], 0.2) ** 2
    return np.sqrt(relative.sum(axis=1)), np.sqrt(energy.sum(axis=1))


def _of_surroundings(name: str) -> Template:
    energy, strength = np.array(BACKGROUND_SOURCES[name]).T
    ones, annihilation = np.ones(len(energy)), np.abs(energy - ESCAPES_KEV[0]) < 0.1
    return Template(
        name=name,
        energy_kev=energy,
        per_decay=strength / strength.max(),
        kind=np.full(len(energy), Kind.GAMMA),
        energy_uncertainty_kev=0.08 * ones,
        broadening_kev=np.where(annihilation, DOPPLER_SIGMA_KEV, np.minimum(energy / 250, 0.45) ** 2),
        nuclear_uncertainty=0 * ones,
        model_uncertainty=0.3 * ones * (len(energy) > 1),
        summing_factor=ones,
        sensitivity=np.zeros((len(energy), SENSITIVITIES)),
    )
