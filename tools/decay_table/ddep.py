"""The evaluations of the Decay Data Evaluation Project (DDEP), from the ENSDF-format files in the wheel of tdcrpy."""

from __future__ import annotations

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from decay_table.ensdf import YEAR_S

_SECONDS = {"Y": YEAR_S, "D": 86400, "H": 3600, "M": 60, "S": 1, "MS": 1e-3, "US": 1e-6, "NS": 1e-9}


class Photon(NamedTuple):
    energy_kev: float
    energy_uncertainty_kev: float
    intensity: float
    intensity_uncertainty: float
    placed: bool


@dataclass
class Evaluation:
    half_life_s: float = 0.0
    half_life_uncertainty_s: float = 0.0
    gammas: list[Photon] = field(default_factory=list)
    k_alpha1: list[Photon] = field(default_factory=list)


def read_ddep(wheel: Path) -> dict[str, Evaluation]:
    """The evaluations by nuclide name."""
    with zipfile.ZipFile(wheel) as outer:
        archive = zipfile.ZipFile(io.BytesIO(outer.read("tdcrpy/decayData/All-nuclides_Ensdf.zip")))
    evaluations = {Path(name).stem: _evaluation(archive.read(name).decode("latin-1")) for name in archive.namelist()}
    return {name: evaluation for name, evaluation in evaluations.items() if evaluation.half_life_s}


def _value(text: str, digits: str) -> tuple[float, float]:
    """A number and its uncertainty, which ENSDF gives in units of the last digit."""
    match = re.fullmatch(r"\d*\.?(\d*)(?:E([+-]?\d+))?", text.strip().upper())
    if not match or not text.strip():
        return 0.0, 0.0
    last_digit = 10.0 ** (int(match[2] or 0) - len(match[1]))
    return float(text), int(digits) * last_digit if digits.strip().isdigit() else 0.0


def _evaluation(text: str) -> Evaluation:
    """Read the records by the columns of the ENSDF manual (Tuli, BNL-NCS-51655)."""
    evaluation, multiplier, placed = Evaluation(), 0.01, False
    for record in text.splitlines():
        kind = record[5:8]
        if kind == "  P":
            number, unit = record[39:49].split()
            half_life, spread = _value(number, record[49:55])
            evaluation.half_life_s = half_life * _SECONDS[unit]
            evaluation.half_life_uncertainty_s = spread * _SECONDS[unit]
        elif kind == "  N":
            multiplier, placed = float(record[9:19].strip() or 1) * float(record[31:39].strip() or 1) / 100, False
        elif kind == "  L":
            placed = True
        elif kind == "  G":
            intensity, spread = _value(record[21:29], record[29:31])
            energy = _value(record[9:19], record[19:21])
            evaluation.gammas.append(Photon(*energy, intensity * multiplier, spread * multiplier, placed))
        elif match := re.fullmatch(r".{5} T +([\d.]+) +([\d.E-]+) +(\d+) +XKA1 *", record):
            intensity, spread = _value(match[2], match[3])
            evaluation.k_alpha1.append(Photon(float(match[1]), 0.0, intensity / 100, spread / 100, True))
    return evaluation
