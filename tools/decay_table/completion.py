"""Completing a data set from the adopted levels: conversion shells, unmeasured transitions and isomeric decays."""

from __future__ import annotations

import math
from dataclasses import replace

from decay_table.datasets import Dataset, Gamma, Level
from decay_table.ensdf import Ensdf
from decay_table.geant4 import Geant4Data
from lowcount.nuclear.names import atomic_and_mass_number
from lowcount.nuclear.schemes import Mode

MONOPOLE_CONVERSION = 1e12
"""Geant4 marks a monopole transition by a conversion coefficient above this."""
ADOPTED_CONVERSION_UNCERTAINTY = 0.03
"""Relative, assumed for a conversion coefficient whose mixing ratio comes without its uncertainty."""
ADOPTED_BRANCHING_UNCERTAINTY = 0.05
"""Relative, assumed for the lesser side of a branching that is taken without its uncertainty."""


def complete(dataset: Dataset, geant4: Geant4Data) -> None:
    """Give each transition its shells, and each level without transitions the adopted ones, at no intensity yet."""
    for index, level in reversed(list(enumerate(dataset.levels))):
        level.gammas = [gamma for gamma in level.gammas if gamma.final is not None and gamma.final < index]
        adopted = geant4.twin_of(dataset.daughter_z, dataset.daughter_a, level)
        if adopted is None or index == 0:
            continue
        level.half_life_s = level.half_life_s or adopted.half_life_s
        if not level.gammas:
            level.gammas = _adopted_exits(adopted, dataset.levels[:index])
        above = dataset.levels[index + 1 :]
        population = level.feeding + sum(gamma.total for each in above for gamma in each.gammas if gamma.final == index)
        for gamma in level.gammas:
            twin = min(adopted.gammas, key=lambda twin: abs(twin.energy_kev - gamma.energy_kev), default=None)
            if twin and abs(twin.energy_kev - gamma.energy_kev) < 0.7:
                _borrow(gamma, twin, population)


def _adopted_exits(adopted: Level, below: list[Level]) -> list[Gamma]:
    exits = []
    for gamma in adopted.gammas:
        gaps = [abs(adopted.energy_kev - gamma.energy_kev - level.energy_kev) for level in below]
        if min(gaps) < 0.5:
            exits.append(replace(gamma, final=gaps.index(min(gaps)), intensity=0.0, unseen=0.0))
    return exits


def _borrow(gamma: Gamma, twin: Gamma, population: float) -> None:
    gamma.adopted_share = twin.total
    if not gamma.conversion:
        gamma.conversion = twin.conversion
        # Where ENSDF gives only a transition's total intensity, paceENSDF puts it in the place of the photons'.
        if twin.conversion > MONOPOLE_CONVERSION or (twin.conversion > 1 and gamma.total > 2 * population):
            gamma.unseen, gamma.intensity = gamma.unseen + gamma.intensity, 0.0
    k, l_total, _, _, outer, pair = gamma.shells
    twin_l = twin.shells[1:4]
    if outer == 1:
        gamma.shells = twin.shells
    elif sum(twin_l) > 0 and not sum(gamma.shells[2:4]):
        gamma.shells = (k, *(l_total * part / sum(twin_l) for part in twin_l), outer, pair)


def isomeric_decay(name: str, others: list[Dataset], ensdf: Ensdf, geant4: Geant4Data) -> Dataset | None:
    """The isomeric transition of a nuclide, from the adopted branching ratios, beside its `others` modes."""
    z, a = atomic_and_mass_number(name)
    state, channels = geant4.state(name), geant4.channels(name)
    if "IT" not in channels:
        return None
    branching = 1 - sum(each.branching for each in others) if others else channels["IT"][0.0]
    adopted = geant4.levels(z, a)
    top, half_life_s = adopted.index(state), state.half_life_s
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
            gamma.relative_uncertainty = math.hypot(ADOPTED_CONVERSION_UNCERTAINTY * converted, branching)
            gamma.intensity *= population[index]
            gamma.unseen *= population[index]
            population[gamma.final] += gamma.total
            twins = [twin for twin in measured if abs(twin.energy_kev - gamma.energy_kev) < 0.3]
            if twins:
                best = min(twins, key=lambda twin: twin.energy_uncertainty_kev)
                gamma.energy_kev, gamma.energy_uncertainty_kev = best.energy_kev, best.energy_uncertainty_kev


def best_half_life_s(dataset: Dataset, geant4: Geant4Data) -> tuple[float, float]:
    """The data set's half-life with its uncertainty, unless the adopted levels have since moved well away from it."""
    adopted_s = geant4.state(dataset.parent).half_life_s
    moved_s = abs(adopted_s - dataset.half_life_s)
    if adopted_s and moved_s > max(3 * dataset.half_life_uncertainty_s, 2e-3 * adopted_s):
        print(f"{dataset.parent}: half-life from {dataset.half_life_s:.4g} s to the adopted {adopted_s:.4g} s")
        return adopted_s, moved_s / 2
    return dataset.half_life_s, dataset.half_life_uncertainty_s
