"""Completing a data set from the adopted levels: conversion shells, unmeasured transitions and isomeric decays."""

from __future__ import annotations

import math
from dataclasses import replace

from decay_table.datasets import Dataset, Gamma, Level
from decay_table.ensdf import Ensdf
from decay_table.geant4 import Geant4Data
from decay_table.library import ISOMER_KEV
from lowcount.nuclear.names import atomic_and_mass_number
from lowcount.nuclear.schemes import Mode

CONVERSION_UNCERTAINTY = 0.014
"""Relative, of a calculated conversion coefficient (Kibedi et al., Nucl. Instrum. Meth. A 589 (2008) 202)."""
ADOPTED_BRANCHING_UNCERTAINTY = 0.05
"""Relative, assumed for the lesser side of a branching that is taken without its uncertainty."""


def complete(dataset: Dataset, geant4: Geant4Data) -> None:
    """Give each transition its shells, and each level without transitions the adopted ones, at no intensity yet."""
    for index, level in enumerate(dataset.levels):
        level.gammas = [gamma for gamma in level.gammas if gamma.final is not None and gamma.final < index]
        adopted = geant4.level_near(dataset.daughter_z, dataset.daughter_a, level.energy_kev)
        if adopted is None or index == 0:
            continue
        level.half_life_s = level.half_life_s or adopted.half_life_s
        if not level.gammas:
            level.gammas = _adopted_exits(adopted, dataset.levels[:index])
        for gamma in level.gammas:
            twin = min(adopted.gammas, key=lambda twin: abs(twin.energy_kev - gamma.energy_kev), default=None)
            if twin and abs(twin.energy_kev - gamma.energy_kev) < 0.7:
                _borrow(gamma, twin)


def _adopted_exits(adopted: Level, below: list[Level]) -> list[Gamma]:
    exits = []
    for gamma in adopted.gammas:
        gaps = [abs(adopted.energy_kev - gamma.energy_kev - level.energy_kev) for level in below]
        if min(gaps) < 0.5:
            exits.append(replace(gamma, final=gaps.index(min(gaps)), intensity=0.0))
    return exits


def _borrow(gamma: Gamma, twin: Gamma) -> None:
    gamma.adopted_share = twin.total
    gamma.conversion = gamma.conversion or twin.conversion
    k, l_total, _, _, outer, pair = gamma.shells
    twin_l = twin.shells[1:4]
    if outer == 1:
        gamma.shells = twin.shells
    elif sum(twin_l) > 0 and not sum(gamma.shells[2:4]):
        gamma.shells = (k, *(l_total * part / sum(twin_l) for part in twin_l), outer, pair)


def isomeric_decay(name: str, others: list[Dataset], ensdf: Ensdf, geant4: Geant4Data) -> Dataset | None:
    """The isomeric transition of a nuclide, from the adopted branching ratios, beside its `others` modes."""
    z, a = atomic_and_mass_number(name)
    half_life_s, channels = geant4.decay(z, a, ISOMER_KEV[name])
    if "IT" not in channels:
        return None
    branching = 1 - sum(each.branching for each in others) if others else channels["IT"][0.0]
    adopted = geant4.levels(z, a)
    near = [index for index, level in enumerate(adopted) if abs(level.energy_kev - ISOMER_KEV[name]) < 1]
    top = max(near, key=lambda index: adopted[index].half_life_s)
    levels = [replace(level, gammas=[replace(gamma) for gamma in level.gammas]) for level in adopted[: top + 1]]
    levels[top].feeding = branching
    measured = list(ensdf.levels_of(name))
    _cascade(levels, [gamma for level in measured for gamma in level.gammas if gamma.energy_uncertainty_kev])

    # The half-life's uncertainty is that of the evaluation nearest to the adopted value.
    stated = [level for level in measured if level.half_life_uncertainty_s]
    twin = min(stated, key=lambda level: abs(math.log(level.half_life_s / half_life_s)), default=Level(0))
    spread_s = math.hypot(twin.half_life_uncertainty_s, twin.half_life_s - half_life_s)
    spread_s = spread_s if spread_s < 0.2 * half_life_s else 0.01 * half_life_s
    spread = math.hypot(*(each.branching_uncertainty for each in others)) / branching
    return Dataset(name, Mode.ISOMERIC, z, a, branching, 0.0, 0.0, half_life_s, spread_s, spread, levels)


def _cascade(levels: list[Level], measured: list[Gamma]) -> None:
    """Turn branching ratios into intensities, and give each line its uncertainties."""
    population = [level.feeding for level in levels]
    for index in reversed(range(len(levels))):
        for gamma in levels[index].gammas:
            share, converted = gamma.total, gamma.conversion / (1 + gamma.conversion)
            branching = ADOPTED_BRANCHING_UNCERTAINTY * (1 - share)
            gamma.relative_uncertainty = math.hypot(CONVERSION_UNCERTAINTY * converted, branching)
            gamma.intensity *= population[index]
            population[gamma.final] += gamma.total
            twins = [twin for twin in measured if abs(twin.energy_kev - gamma.energy_kev) < 0.3]
            if twins:
                best = min(twins, key=lambda twin: twin.energy_uncertainty_kev)
                gamma.energy_kev, gamma.energy_uncertainty_kev = best.energy_kev, best.energy_uncertainty_kev
