"""From balanced data sets to a nuclide's rows in the table: its scheme, and the lines that the scheme emits."""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np

from decay_table.atoms import Relaxation, binding_kev, relaxation
from decay_table.datasets import Dataset, Gamma, Level
from decay_table.geant4 import Channels
from lowcount.core.arrays import Floats
from lowcount.nuclear.schemes import ELECTRON_MASS_KEV, Mode

MIN_LINE = 1e-7
"""Photons per decay. Weaker lines stay in the scheme, but are not listed."""
K_XRAY_UNCERTAINTY, L_XRAY_UNCERTAINTY, ANNIHILATION_UNCERTAINTY = 0.04, 0.25, 0.01
"""Relative, assumed for these derived intensities. The normalisation's is added."""
XRAY_ENERGY_UNCERTAINTY_KEV = 0.005
UNSTATED_ENERGY_UNCERTAINTY_KEV = 0.5
MIN_UNCERTAINTY = 1e-5


class Rows:
    """The rows of one nuclide. `tables` holds those of `DecayScheme`, in its order of columns and without `start`.

    Each row of a table with a `start` begins with the index of its owner instead.
    """

    def __init__(self) -> None:
        self.tables: dict[str, list[tuple[float, ...]]] = defaultdict(list)
        self._photons: dict[tuple[float, str], list[tuple[float, float, float]]] = defaultdict(list)
        self._normalisations: list[tuple[float, float]] = []

    def normalisation_uncertainty(self) -> float:
        """That of the branch with the strongest gamma line."""
        return max(self._normalisations, default=(0.0, 0.0))[1]

    def lines(self) -> list[tuple[float, float, float, float, str]]:
        """Rows of `Line`. Photons of one energy are one line, and their uncertainties add linearly."""
        rows = []
        for (energy_kev, kind), parts in sorted(self._photons.items()):
            energy_spreads, intensities, spreads = zip(*parts, strict=True)
            if sum(intensities) >= MIN_LINE:
                rows.append((energy_kev, max(energy_spreads), sum(intensities), sum(spreads), kind))
        return rows

    def add(self, dataset: Dataset, weight: float, weight_uncertainty: float, channels: Channels) -> None:
        """Add a data set as a branch. Its parent decays `weight` times for each decay of the library nuclide."""
        total = sum(level.feeding for level in dataset.levels)
        if not total:
            return
        branch, z = len(self.tables["branches"]), dataset.daughter_z
        shared = math.hypot(dataset.normalisation_uncertainty, weight_uncertainty)
        self.tables["branches"].append((weight * total, z, dataset.daughter_a))
        vacancies, positrons, place = np.zeros(4), 0.0, {}
        for index, level in enumerate(dataset.levels):
            if index and not level.gammas and not level.feeding and not _is_reached(dataset, index):
                continue
            here = place[index] = len(self.tables["levels"])
            self.tables["levels"].append((branch, level.energy_kev, level.half_life_s if level.gammas else 0.0))
            for feeding, mode, energy_kev, k, l in _feedings(dataset, level, channels):  # noqa: E741
                self.tables["feedings"].append((branch, here, feeding / total, mode, energy_kev, k, l))
                vacancies[:2] += feeding * np.array([k, l])
                positrons += feeding * (mode is Mode.BETA_PLUS)
            leaving = sum(gamma.total for gamma in level.gammas)
            for gamma in level.gammas:
                shells = (gamma.total - gamma.intensity) * _possible_shells(gamma, z)
                shares = np.array([gamma.intensity, shells[0], shells[1:4].sum(), *shells[4:]]) / gamma.total
                row = (here, here, place[gamma.final], gamma.energy_kev, gamma.total / leaving, *shares)
                self.tables["transitions"].append(row)
                vacancies += shells[:4]
                positrons += shells[5]
                spread_kev = gamma.energy_uncertainty_kev or UNSTATED_ENERGY_UNCERTAINTY_KEV
                relative = math.hypot(gamma.relative_uncertainty, shared)
                self._emit("gamma", gamma.energy_kev, spread_kev, weight * gamma.intensity, relative)
                if gamma.intensity:
                    self._normalisations.append((weight * gamma.intensity, shared))
        relative = math.hypot(ANNIHILATION_UNCERTAINTY, shared)
        self._emit("annihilation", ELECTRON_MASS_KEV, 0.0, 2 * weight * positrons, relative)
        self._add_atom(branch, relaxation(z, vacancies), weight * vacancies, shared)

    def _add_atom(self, branch: int, atom: Relaxation, vacancies: Floats, shared: float) -> None:
        self.tables["atoms"].append(atom[:5])
        l_per_k_xray = sum(share * left for _, share, left in atom.k_xrays)
        l_per_k = atom.k_yield * l_per_k_xray + (1 - atom.k_yield) * atom.l_per_k_auger
        l_vacancies = vacancies[1:].sum() + vacancies[0] * l_per_k
        for table, xrays, photons, relative in (
            ("k_xrays", atom.k_xrays, vacancies[0] * atom.k_yield, K_XRAY_UNCERTAINTY),
            ("l_xrays", atom.l_xrays, l_vacancies * atom.l_yield, L_XRAY_UNCERTAINTY),
        ):
            for energy_kev, share, left in xrays:
                self.tables[table].append((branch, energy_kev, share, left))
                self._emit(
                    "xray", energy_kev, XRAY_ENERGY_UNCERTAINTY_KEV, photons * share, math.hypot(relative, shared)
                )

    def _emit(self, kind: str, energy_kev: float, spread_kev: float, intensity: float, relative: float) -> None:
        if intensity > 0:
            self._photons[energy_kev, kind].append((spread_kev, intensity, intensity * max(relative, MIN_UNCERTAINTY)))


def _is_reached(dataset: Dataset, index: int) -> bool:
    return any(gamma.final == index for level in dataset.levels for gamma in level.gammas)


def _possible_shells(gamma: Gamma, z: int) -> Floats:
    """The transition's split over shells, with any shell that it has too little energy for counted as outer."""
    shells = np.array(gamma.shells)
    # The scheme has one L binding energy, so the deepest subshell's is the threshold for all three.
    for index, shell in enumerate(("K", "L1", "L1", "L1")):
        if gamma.energy_kev <= binding_kev(z, shell):
            shells[4] += shells[index]
            shells[index] = 0.0
    return shells


def _feedings(dataset: Dataset, level: Level, channels: Channels) -> list[tuple[float, Mode, float, float, float]]:
    """Rows of (feeding per decay, mode, energy, K capture, L capture)."""
    released_kev = max(dataset.q_kev - level.energy_kev, 0.0)
    if dataset.mode is Mode.CAPTURE:
        end_point_kev = released_kev - 2 * ELECTRON_MASS_KEV
        positrons = level.feeding * level.positron_share if end_point_kev > 0 else 0.0
        rows = [
            (positrons, Mode.BETA_PLUS, end_point_kev, 0.0, 0.0),
            (level.feeding - positrons, Mode.CAPTURE, released_kev, *_capture_fractions(channels, level.energy_kev)),
        ]
    else:
        recoil_factor = dataset.daughter_a / (dataset.daughter_a + 4) if dataset.mode is Mode.ALPHA else 1.0
        rows = [(level.feeding, dataset.mode, released_kev * recoil_factor, 0.0, 0.0)]
    return [row for row in rows if row[0] > 0]


def _capture_fractions(channels: Channels, level_kev: float) -> tuple[float, float]:
    """The K and L shares of the captures to this level, or to the nearest level that has any."""
    shells = [channels.get(f"{shell}shellEC", {}) for shell in "KLMN"]
    fed = sorted({energy_kev for shell in shells for energy_kev, share in shell.items() if share > 1e-20})
    nearest_kev = min(fed, key=lambda energy_kev: abs(energy_kev - level_kev))
    shares = [shell.get(nearest_kev, 0.0) for shell in shells]
    return shares[0] / sum(shares), shares[1] / sum(shares)
