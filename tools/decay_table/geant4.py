"""Geant4's data sets, which are also made from ENSDF. They supply what paceENSDF leaves out.

That is isomeric decays, the transitions that emit no measured photon, L subshells and capture fractions.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from decay_table.datasets import Gamma, Level

Channels = dict[str, dict[float, float]]
"""For each kind of decay, such as `KshellEC`: its share of all decays by the daughter level's energy."""


@dataclass(frozen=True)
class Geant4Data:
    photon_evaporation: Path
    radioactive_decay: Path

    @classmethod
    def find(cls, folder: Path) -> Geant4Data:
        return cls(max(folder.glob("PhotonEvaporation*")), max(folder.glob("RadioactiveDecay*")))

    def levels(self, z: int, a: int) -> list[Level]:
        """The adopted levels. The `total` of a level's transitions sum to 1. Do not modify them: they are cached."""
        return _read_levels(self.photon_evaporation / f"z{z}.a{a}")

    def level_near(self, z: int, a: int, energy_kev: float, tolerance_kev: float = 0.5) -> Level | None:
        near = [level for level in self.levels(z, a) if abs(level.energy_kev - energy_kev) <= tolerance_kev]
        return min(near, key=lambda level: abs(level.energy_kev - energy_kev), default=None)

    def decay(self, z: int, a: int, excitation_kev: float) -> tuple[float, Channels]:
        """The half-life and decay channels of the longest-lived state near this excitation energy."""
        states = _read_states(self.radioactive_decay / f"z{z}.a{a}")
        near = [(half_life_s, channels) for kev, half_life_s, channels in states if abs(kev - excitation_kev) < 1]
        return max(near, key=lambda state: state[0])


@cache
def _read_levels(path: Path) -> list[Level]:
    rows = iter(line.split() for line in (path.read_text().splitlines() if path.exists() else []) if line.strip())
    levels = []
    for _, _, energy_kev, half_life_s, _, count in rows:
        gammas = [_gamma(next(rows)) for _ in range(int(count))]
        total = sum(gamma.total for gamma in gammas) or 1.0
        for gamma in gammas:
            gamma.intensity /= total
        levels.append(Level(float(energy_kev), max(float(half_life_s), 0.0), gammas=gammas))
    return levels


def _gamma(row: list[str]) -> Gamma:
    gamma = Gamma(int(row[0]), float(row[1]), 0.0, float(row[2]), 0.0, float(row[5]))
    shares = [float(text) for text in row[6:16]]
    if sum(shares) > 0:
        gamma.shells = tuple(share / sum(shares) for share in (*shares[:4], sum(shares[4:]), 0.0))
    return gamma


@cache
def _read_states(path: Path) -> list[tuple[float, float, Channels]]:
    states: list[tuple[float, float, Channels]] = []
    for row in (line.split() for line in path.read_text().splitlines() if line.strip() and line[0] != "#"):
        if row[0] == "P":
            states.append((float(row[1]), float(row[3]), defaultdict(lambda: defaultdict(float))))
        elif row[0] == "IT":
            states[-1][2]["IT"][0.0] = float(row[2])
        elif len(row) >= 5:
            states[-1][2][row[0]][float(row[1])] += float(row[3]) / 100
    return states
