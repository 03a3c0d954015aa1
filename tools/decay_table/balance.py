"""Balancing a data set, so that sampling its cascades gives its evaluated gamma-ray intensities.

Evaluated feedings and intensities never add up exactly. The intensities are what a spectrum measures, so they are
kept, and each level's feeding becomes what leaves it less what arrives.
"""

from __future__ import annotations

from decay_table.datasets import Dataset, Gamma, Level
from decay_table.ensdf import UNSTATED_UNCERTAINTY
from decay_table.library import ISOMER_KEV
from lowcount.nuclear.names import SYMBOLS
from lowcount.nuclear.schemes import Mode

MIN_PER_DECAY = 1e-8
"""Weaker transitions and feedings are left out."""
ISOMER_HALF_LIFE_S = 10.0


def balance(dataset: Dataset) -> dict[str, float]:
    """Balance the data set in place, and return the share of all decays that ends in each state of the daughter."""
    ground = f"{SYMBOLS[dataset.daughter_z - 1]}-{dataset.daughter_a}"
    levels, isomer = dataset.levels, _isomer_index(dataset, f"{ground}m")
    below_isomer = _reached_from(levels, isomer)
    arriving = [0.0] * len(levels)
    for index in range(len(levels) - 1, 0, -1):
        level = levels[index]
        if index == isomer:
            level.gammas = []
            continue
        if index in below_isomer:
            _scale_exits(level, arriving[index] + level.feeding)
        _balance_level(level, arriving[index])
        for gamma in level.gammas:  # What is stranded in a level says nothing of where it ends.
            arriving[gamma.final] += gamma.total if gamma.energy_kev or gamma.final else 0.0
    if levels[0].feeding or len(levels) == 1:
        levels[0].feeding = max(dataset.branching - sum(level.feeding for level in levels[1:]), 0.0)
    ending = 0.0 if isomer is None else arriving[isomer] + levels[isomer].feeding
    to_isomer = dataset.branching * ending / (ending + arriving[0] + levels[0].feeding) if ending else 0.0
    return {ground: dataset.branching - to_isomer, f"{ground}m": to_isomer}


def _isomer_index(dataset: Dataset, name: str) -> int | None:
    """The level that is a nuclide of its own, if there is one."""
    if name not in ISOMER_KEV or dataset.mode is Mode.ISOMERIC:
        return None
    for index, level in enumerate(dataset.levels):
        if index and abs(level.energy_kev - ISOMER_KEV[name]) < 1.5 and level.half_life_s > ISOMER_HALF_LIFE_S:
            return index
    return None


def _reached_from(levels: list[Level], isomer: int | None) -> set[int]:
    """The levels whose evaluated intensities hold a share from the isomer's decay, which is not the parent's."""
    if isomer is None:
        return set()
    reached = {isomer}
    for index in range(isomer, 0, -1):
        if index in reached:
            reached |= {gamma.final for gamma in levels[index].gammas}
    return reached


def _scale_exits(level: Level, population: float) -> None:
    leaving = sum(gamma.total for gamma in level.gammas)
    for gamma in level.gammas if leaving else ():
        gamma.intensity *= population / leaving
        gamma.unseen *= population / leaving
        gamma.relative_uncertainty = max(gamma.relative_uncertainty, 0.05)


def _balance_level(level: Level, arriving: float) -> None:
    unmeasured = [gamma for gamma in level.gammas if not gamma.total]
    missing = arriving + level.feeding - sum(gamma.total for gamma in level.gammas)
    if unmeasured and missing > 0:
        _share_out(missing, unmeasured, whole_level=len(unmeasured) == len(level.gammas))
    level.gammas = [gamma for gamma in level.gammas if gamma.total >= MIN_PER_DECAY]
    leaving = sum(gamma.total for gamma in level.gammas)
    if leaving:
        level.feeding = max(leaving - arriving, 0.0)
    if level.feeding < MIN_PER_DECAY:
        level.feeding = 0.0
    stranded = arriving + level.feeding - leaving
    if stranded > 1e-12 * leaving:
        level.gammas.append(Gamma(0, 0.0, 0.0, 0.0, 0.0, 0.0, unseen=stranded))


def _share_out(missing: float, unmeasured: list[Gamma], whole_level: bool) -> None:
    """Send what is missing from a level through its transitions that have no measured photon intensity.

    They give photons only where the level has no other way out and their conversion is known. Elsewhere the missing
    amount is too uncertain, and the transitions are mostly monopoles or very soft.
    """
    weights = [gamma.adopted_share for gamma in unmeasured]
    if not any(weights):
        weights = [1 + gamma.conversion for gamma in unmeasured]
    for gamma, weight in zip(unmeasured, weights, strict=True):
        total = missing * weight / sum(weights)
        if whole_level and gamma.conversion:
            gamma.intensity, gamma.relative_uncertainty = total / (1 + gamma.conversion), UNSTATED_UNCERTAINTY
        else:
            gamma.unseen = total
