"""Compare the packaged decay table with DDEP and with Geant4's data, and list the disagreements."""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from decay_table.ddep import Evaluation, Photon, read_ddep
from decay_table.geant4 import Geant4Data
from decay_table.library import ISOMER_KEV
from decay_table.review import same_line

from lowcount.nuclear import Nuclide, nuclide, nuclide_names, table_version
from lowcount.nuclear.names import SYMBOLS, atomic_and_mass_number

STRONG, MIN_KEV = 0.01, 20.0
"""A strong line has this many photons per decay, and at least this energy."""
WEAK = 1e-5
OTHER_CONVENTION = {"Zr-93", "Mo-93", "Mo-99", "Sb-125"}
"""Below 150 keV, DDEP counts with these the lines of an isomer that is a nuclide of its own in the table."""

_DAUGHTER_STEP = {"BetaMinus": (1, 0), "Alpha": (-2, -4), "BetaPlus": (-1, 0), "IT": (0, 0)}


class Pair(NamedTuple):
    label: str
    ours: float
    theirs: float
    uncertainty: float

    @property
    def difference(self) -> float:
        return self.ours / self.theirs - 1

    @property
    def sigmas(self) -> float:
        return abs(self.ours - self.theirs) / self.uncertainty


def line_pairs(ours: Nuclide, kind: str, photons: list[Photon]) -> Iterator[Pair]:
    """Each strong reference line beside ours, both summed with neighbours that cannot be told from it."""
    for photon in photons:
        other_convention = ours.name in OTHER_CONVENTION and photon.energy_kev < 150
        if photon.intensity < STRONG or photon.energy_kev < MIN_KEV or other_convention:
            continue
        lines = [Photon(*line[:4], placed=True) for line in ours.lines if line.kind == kind]
        if kind == "xray":
            sides = [[min(lines, key=lambda line: abs(line.energy_kev - photon.energy_kev))], [photon]]
        else:
            sides = [[line for line in side if same_line(photon, line)] for side in (lines, photons)]
        spread = math.hypot(*(sum(line.intensity_uncertainty for line in side) for side in sides))
        our_total, their_total = (sum(line.intensity for line in side) for side in sides)
        yield Pair(f"{ours.name} {photon.energy_kev:.1f} keV", our_total, their_total, spread or math.inf)


def report_energies(both: list[tuple[Nuclide, Evaluation]]) -> None:
    """How far each reference line lies from our nearest, and how many weaker ones we lack."""
    strong_kev, weak, lacking = [], 0, 0
    for ours, theirs in both:
        lines = [Photon(*line[:4], placed=True) for line in ours.lines if line.kind == "gamma"]
        for photon in (photon for photon in theirs.gammas if photon.energy_kev >= MIN_KEV):
            gaps_kev = [abs(line.energy_kev - photon.energy_kev) for line in lines if same_line(line, photon)]
            if photon.intensity >= STRONG and gaps_kev:
                strong_kev.append(min(gaps_kev))
            weak += photon.intensity >= WEAK
            lacking += photon.intensity >= WEAK and not gaps_kev
    print(f"\nDDEP energies of strong lines: median difference {np.median(strong_kev):.4f} keV,", end=" ")
    print(f"{np.mean(np.array(strong_kev) <= 0.1):.1%} within 0.1 keV")
    print(f"DDEP lines above {WEAK:g} per decay: {weak}, of which the table lacks {lacking}")


def half_life_pair(ours: Nuclide, theirs: Evaluation) -> Pair:
    spread = math.hypot(ours.half_life_uncertainty_s, theirs.half_life_uncertainty_s)
    return Pair(ours.name, ours.half_life_s, theirs.half_life_s, spread)


def geant4_evaluation(name: str, geant4: Geant4Data) -> Evaluation:
    """The gamma rays that follow from Geant4's feedings and adopted branching ratios, with no uncertainties."""
    (z, a), excitation_kev = atomic_and_mass_number(name), ISOMER_KEV.get(name, 0.0)
    half_life_s, channels = geant4.state(name).half_life_s, geant4.channels(name)
    photons: dict[float, float] = {}
    for channel, feedings in channels.items():
        step = (-1, 0) if channel.endswith("EC") else _DAUGHTER_STEP.get(channel)
        levels = geant4.levels(z + step[0], a + step[1]) if step else []
        if not step or not levels:
            continue
        energies_kev, population = np.array([level.energy_kev for level in levels]), np.zeros(len(levels))
        for level_kev, share in feedings.items():
            population[np.abs(energies_kev - (excitation_kev if channel == "IT" else level_kev)).argmin()] += share
        isomer_kev = ISOMER_KEV.get(f"{SYMBOLS[z + step[0] - 1]}-{a + step[1]}m", -1.0) if channel != "IT" else -1.0
        for index in reversed(range(len(levels))):
            if abs(energies_kev[index] - isomer_kev) < 1 and levels[index].half_life_s > 1:
                continue
            for gamma in levels[index].gammas:
                photons[gamma.energy_kev] = photons.get(gamma.energy_kev, 0.0) + population[index] * gamma.intensity
                population[gamma.final] += population[index] * gamma.total
    return Evaluation(half_life_s, 0.0, [Photon(kev, 0.0, rate, 0.0, True) for kev, rate in photons.items() if rate])


def report(title: str, pairs: list[Pair], tolerance: float) -> None:
    differences = np.abs([pair.difference for pair in pairs])
    within = np.mean([pair.sigmas <= 2 for pair in pairs])
    print(f"\n{title}: {len(pairs)} of {len({pair.label.split()[0] for pair in pairs})} nuclides;", end=" ")
    print(f"median difference {np.median(differences):.2%}, {within:.1%} within 2 sigma")
    for pair in pairs:
        if pair.sigmas > 3 and abs(pair.difference) > tolerance:
            print(f"  {pair.label}: {pair.ours:.4g} against {pair.theirs:.4g}", end=" ")
            print(f"({pair.difference:+.2%}, {pair.sigmas:.1f} sigma)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tdcrpy_wheel", type=Path)
    parser.add_argument("geant4_data", type=Path)
    arguments = parser.parse_args()
    ddep, geant4 = read_ddep(arguments.tdcrpy_wheel), Geant4Data.find(arguments.geant4_data)
    library = [nuclide(name) for name in nuclide_names()]
    print(table_version())

    both = [(ours, ddep[ours.name]) for ours in library if ours.name in ddep]
    report("DDEP half-lives", [half_life_pair(*each) for each in both], 0)
    report("DDEP gamma lines", [pair for ours, its in both for pair in line_pairs(ours, "gamma", its.gammas)], 0)
    report("DDEP K-alpha-1", [pair for ours, its in both for pair in line_pairs(ours, "xray", its.k_alpha1)], 0)
    report_energies(both)

    both = [(ours, geant4_evaluation(ours.name, geant4)) for ours in library]
    report("Geant4 half-lives", [half_life_pair(ours, its) for ours, its in both if its.half_life_s], 0.002)
    report("Geant4 gamma lines", [pair for ours, its in both for pair in line_pairs(ours, "gamma", its.gammas)], 0.1)


if __name__ == "__main__":
    main()
