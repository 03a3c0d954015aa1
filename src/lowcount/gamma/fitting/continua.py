"""The Compton continuum as a measure of activity: the sources' own continua, and how far the truth may stray."""

from __future__ import annotations

import numpy as np

from lowcount.core.arrays import Bools, Floats
from lowcount.gamma.fitting.blank import RADON_PROGENY
from lowcount.gamma.fitting.model import Model
from lowcount.gamma.forward import continuum_in, photon_continuum
from lowcount.gamma.response.efficiencies import DEPOSIT_EDGES_KEV, GRID_KEV
from lowcount.gamma.response.surroundings import BACKGROUND_SOURCES
from lowcount.gamma.response.templates import SUMMING_MODES
from lowcount.stats import Term
from lowcount.stats.estimate import BLANK_COUNTING, BLANK_VARIATION, MISMATCH

BLANK_CONTINUUM_VARIATION = 0.07
UNCERTIFIED = 2.5
"""How many times less a continuum is trusted if no standard held its nuclide."""
UNKNOWN_PEAK_VARIATION = 0.5
"""An unexplained peak may come from outside the sample, where more of its photons scatter on the way."""


def per_decay(model: Model, needed: Bools | bool = True) -> Floats:
    """Bins by sources: the continuum of one decay, at the efficiency that the source's peaks have in the model."""
    columns = np.zeros((len(model.decays), len(model.centres_kev)))
    for row, name, wanted in zip(columns, model.decays, np.broadcast_to(needed, len(columns)), strict=True):
        if wanted and name not in BACKGROUND_SOURCES:
            row[:] = continuum_in(model.edges_kev, model.templates.continuum(name))
    return columns.T * efficiency_factors(model)


def efficiency_factors(model: Model) -> Floats:
    """By source: the efficiency in the model over that of the templates."""
    return np.ones(len(model.decays)) if model.efficiency is None else np.exp(_source_modes(model) @ model.efficiency)


def unshielded_rate(energy_kev: Floats) -> Floats:
    """A generous figure for the counts per second and keV that a large detector sees with no shield."""
    return 2 * (120 / np.hypot(energy_kev, 90)) ** 1.7


def efficiency_columns(model: Model, by_source: Floats) -> Floats:
    """Bins by the efficiency's deviations: a continuum rises and falls with its peaks."""
    return (by_source * _linked_decays(model)) @ _source_modes(model)


def _linked_decays(model: Model) -> Floats:
    return np.array([0.0 if name in model.faint else value for name, value in model.decays.items()])


def constrained(model: Model) -> tuple[Floats, Floats, list[Term]]:
    """The sources' continua per decay, the blank's continuum, and the terms that let the sum stray from them."""
    trust, spline = model.continuum_uncertainty, model.spline
    assert trust is not None
    decays, by_source = np.fromiter(model.decays.values(), float), per_decay(model)
    unknown = of_unexplained(model)
    blank = model.blank_continuum

    energy = np.maximum(model.shape.energy_kev(spline.anchors), 5.0)
    counts_per_rate = model.live_s * np.interp(energy, model.centres_kev, np.diff(model.edges_kev) / model.bins.widths)
    own, unexplained = (_level(model, part) for part in (by_source @ np.abs(_linked_decays(model)), unknown))
    # Scattering in what surrounds the sample, which no drawing holds in full, lands below about 250 keV.
    own_spread = own * trust * (1 + (130 / energy) ** 2 + (60 / energy) ** 6)
    mismatch = _straying(energy, own_spread, rough=0.3 + 2 * np.exp(-(((energy - 200) / 80) ** 2))) + _straying(
        energy, unexplained * UNKNOWN_PEAK_VARIATION
    )
    mismatch += np.diag((0.02 * trust * np.sqrt(_level(model, model.bins.rough_continuum))) ** 2)
    causes = {MISMATCH: mismatch}
    if model.blank:
        level = np.abs(model.blank.continuum(energy)) * counts_per_rate
        scatter = BLANK_CONTINUUM_VARIATION * trust / (model.templates.continuum_uncertainty or trust)
        causes[BLANK_VARIATION] = _straying(energy, level * scatter * (1 + (100 / energy) ** 2))
        causes[BLANK_VARIATION] += _straying(energy, _radon_rate(model, energy) * counts_per_rate, rough=0.1)
        causes[BLANK_COUNTING] = model.blank.continuum_covariance(energy) * np.outer(counts_per_rate, counts_per_rate)
    else:
        causes[BLANK_VARIATION] = _straying(energy, unshielded_rate(energy) * counts_per_rate, rough=0.5)
    linked = np.array([name not in model.faint for name in model.decays])
    value, sigma = np.array([model.faint.get(name, (0.0, 1.0)) for name in model.decays]).reshape(-1, 2).T
    stranger = np.array([1.0 if name in model.templates.certified else UNCERTIFIED for name in model.decays])
    hinted = value > 2 * sigma
    terms = [
        Term("continuum", spline.columns, causes),
        Term("continua", (by_source * decays)[:, linked], trust * stranger[linked], cause=MISMATCH, proportional=True),
        Term("faint continua", by_source[:, hinted], sigma[hinted], value[hinted], MISMATCH),
    ]
    return by_source * linked, blank + unknown, terms


def _straying(energy_kev: Floats, spread: Floats, rough: Floats | float = 0.3) -> Floats:
    """The covariance of a curve that may be off by `spread`: mostly as a whole or smoothly, and a little roughly."""
    distance = np.log(energy_kev)[:, None] - np.log(energy_kev)
    correlation = 0.3 + 0.7 * np.exp(-0.5 * (distance / 0.5) ** 2) + rough**2 * np.eye(len(spread))
    return correlation * np.outer(spread, spread)


def _level(model: Model, by_bin: Floats) -> Floats:
    """The mean counts per channel under each of the spline's coefficients."""
    columns = model.spline.columns
    return columns.project(by_bin / model.bins.widths) / np.maximum(columns.project(np.ones(len(by_bin))), 1e-9)


def _source_modes(model: Model) -> Floats:
    lines = model.lines
    weights = (lines.source == np.arange(len(model.decays))[:, None]) * lines.per_decay * lines.energy_kev**1.5
    modes = weights @ lines.modes / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    modes[:, SUMMING_MODES] = 0  # summing takes counts from peaks, and not from the continuum
    return modes


def of_unexplained(model: Model) -> Floats:
    """The continuum that goes with the free peaks, and with those of the surroundings, if they are photons."""
    lines, names = model.lines, list(model.decays)
    outside = np.isin(lines.source, [index for index, name in enumerate(names) if name in BACKGROUND_SOURCES])
    area = lines.per_decay * np.fromiter(model.decays.values(), float)[lines.source]
    energy = np.append(model.peaks.energy_kev, lines.energy_kev[outside])
    area = np.append(model.peaks.area, area[outside])
    kept = (energy > 50) & (energy < GRID_KEV[-1]) & (area > 1e-3 * area.max(initial=0))
    if not kept.any():
        return np.zeros(len(model.centres_kev))
    return continuum_in(model.edges_kev, photon_continuum(model.templates.response, energy[kept], area[kept]))


def _radon_rate(model: Model, energy_kev: Floats) -> Floats:
    """The rate per keV of the continuum that comes and goes with the radon in the blank."""
    assert model.blank is not None
    rate = np.zeros(len(energy_kev))
    for name in RADON_PROGENY:
        per_kev = np.diff(model.templates.continuum(name)) / np.diff(DEPOSIT_EDGES_KEV)
        rate += model.blank.rate_of(model.templates[name]) * np.interp(energy_kev, DEPOSIT_EDGES_KEV[1:], per_kev)
    return rate * model.blank.radon_variation
