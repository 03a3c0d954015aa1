"""Geant4's data sets, which are also made from ENSDF. They supply what paceENSDF leaves out.

That is isomeric decays, the transitions that emit no measured photon, L subshells and capture fractions.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from decay_table.datasets import Gamma, Level
from decay_table.library import ISOMER_KEV
from lowcount.nuclear.names import atomic_and_mass_number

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

    def twin_of(self, z: int, a: int, level: Level) -> Level | None:
        """The adopted level that matches one of a decay data set: an isomer for an isomer, and then the nearest."""

        def distance(twin: Level) -> tuple[bool, float]:
            return (twin.half_life_s > 1) != (level.half_life_s > 1), abs(twin.energy_kev - level.energy_kev)

        return min((twin for twin in self.levels(z, a) if distance(twin)[1] <= 0.5), key=distance, default=None)

    def state(self, name: str) -> Level:
        """The adopted level that is this nuclide."""
        levels = self.levels(*atomic_and_mass_number(name))
        near = [level for level in levels if abs(level.energy_kev - ISOMER_KEV.get(name, 0.0)) < 1]
        return max(near, key=lambda level: level.half_life_s, default=Level(0.0))

    def channels(self, name: str) -> Channels:
        z, a = atomic_and_mass_number(name)
        states = _read_states(self.radioactive_decay / f"z{z}.a{a}")
        near = [channels for kev, channels in states if abs(kev - ISOMER_KEV.get(name, 0.0)) < 1]
        return max(near, key=len)


@cache
def _read_levels(path: Path) -> list[Level]:
    rows = iter(
        line.split() for line in (path.read_text("utf-8").splitlines() if path.exists() else []) if line.strip()
    )
    levels = []
    for _, _, energy_kev, half_life_s, _, count in rows:
        gammas = [_gamma(next(rows)) for _ in range(int(count))]
        total = sum(gamma.total for gamma in gammas)
        for gamma in gammas:
            gamma.intensity, gamma.unseen = (gamma.intensity / total, 0.0) if total else (0.0, 1 / len(gammas))
        levels.append(Level(float(energy_kev), max(float(half_life_s), 0.0), gammas=gammas))
    return levels


def _gamma(row: list[str]) -> Gamma:
    gamma = Gamma(int(row[0]), float(row[1]), 0.0, float(row[2]), 0.0, float(row[5]))
    shares = [float(text) for text in row[6:16]]
    if sum(shares) > 0:
        gamma.shells = tuple(share / sum(shares) for share in (*shares[:4], sum(shares[4:]), 0.0))
    return gamma


@cache
def _read_states(path: Path) -> list[tuple[float, Channels]]:
    """The channels of each state, by its energy. The half-lives in these files are often another state's."""
    states: list[tuple[float, Channels]] = []
    for row in (line.split() for line in path.read_text("utf-8").splitlines() if line.strip() and line[0] != "#"):
        if row[0] == "P":
            states.append((float(row[1]), defaultdict(lambda: defaultdict(float))))
        elif row[0] == "IT":
            states[-1][1]["IT"][0.0] = float(row[2])
        elif len(row) >= 5:
            states[-1][1][row[0]][float(row[1])] += float(row[3]) / 100
    return states
