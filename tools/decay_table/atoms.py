"""Atomic relaxation from xraylib (Schoonjans et al., Spectrochim. Acta B 66 (2011) 776)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xraylib

from lowcount.core.arrays import Floats

MIN_XRAY_KEV = 1.0
MIN_SHARE = 1e-3
"""Softer or rarer X-rays are left out, and their energy stays in the atom."""

_L_SHELLS = ("L1", "L2", "L3")
_OUTER = [f"{shell}{n}" for shell, count in (("M", 5), ("N", 7), ("O", 7), ("P", 5)) for n in range(1, count + 1)]


class Relaxation(NamedTuple):
    """A row of `Atoms`, with X-rays as (energy in keV, share, L vacancies left)."""

    k_binding_kev: float
    l_binding_kev: float
    k_yield: float
    l_yield: float
    l_per_k_auger: float
    k_xrays: list[tuple[float, float, float]]
    l_xrays: list[tuple[float, float, float]]


def _look_up(function: Callable[[int, int], float], z: int, constant: str) -> float:
    """xraylib's value, or 0 where the atom has no such shell or line."""
    try:
        return function(z, getattr(xraylib, constant))
    except (ValueError, AttributeError):
        return 0.0


def binding_kev(z: int, shell: str) -> float:
    return _look_up(xraylib.EdgeEnergy, z, f"{shell}_SHELL")


def _lines(z: int, shell: str) -> dict[str, tuple[float, float]]:
    """The energy of each line that fills a shell, and its photons per vacancy, by the shell it comes from."""
    fluorescence = _look_up(xraylib.FluorYield, z, f"{shell}_SHELL")
    found = {}
    for source in (*_L_SHELLS, *_OUTER, "O", "P"):
        energy_kev = _look_up(xraylib.LineEnergy, z, f"{shell}{source}_LINE")
        rate = _look_up(xraylib.RadRate, z, f"{shell}{source}_LINE")
        if energy_kev >= MIN_XRAY_KEV and rate > 0:
            found[source] = (round(energy_kev, 4), rate * fluorescence)
    return found


def _l_vacancies_per_k_auger(z: int) -> Floats:
    vacancies = np.zeros(3)
    for first, shell in enumerate(_L_SHELLS):
        for second, other in enumerate((*_L_SHELLS, *_OUTER)):
            rate = _look_up(xraylib.AugerRate, z, f"K_{shell}{other}_AUGER")
            vacancies[first] += rate
            if second < 3:
                vacancies[second] += rate
            else:
                vacancies[first] += _look_up(xraylib.AugerRate, z, f"K_{other}{shell}_AUGER")
    return vacancies


def _shares(lines: list[tuple[float, float, float]]) -> tuple[float, list[tuple[float, float, float]]]:
    """The total rate of some lines, and the lines that matter with their shares of it."""
    merged: dict[tuple[float, float], float] = defaultdict(float)
    for energy_kev, rate, vacancies in lines:
        merged[energy_kev, vacancies] += rate
    total = sum(merged.values())
    kept = {key: rate for key, rate in sorted(merged.items()) if rate > MIN_SHARE * total}
    total = sum(kept.values())
    return total, [(energy_kev, rate / total, vacancies) for (energy_kev, vacancies), rate in kept.items()]


def relaxation(z: int, vacancies: Floats) -> Relaxation:
    """How element `z` relaxes, given the primary vacancies in its K, L1, L2 and L3 shells."""
    k_lines = _lines(z, "K")
    k_yield, k_xrays = _shares([(*line, float(source in _L_SHELLS)) for source, line in k_lines.items()])
    by_auger = _l_vacancies_per_k_auger(z)
    by_xray = np.array([k_lines.get(shell, (0.0, 0.0))[1] for shell in _L_SHELLS])
    created = vacancies[1:] + vacancies[0] * (by_xray + (1 - k_yield) * by_auger)
    l1, l2, l3 = created / created.sum() if created.any() else (1.0, 0.0, 0.0)

    # Coster-Kronig transitions move vacancies outwards within the L shell before they are filled.
    f12, f13, f23 = (_look_up(xraylib.CosKronTransProb, z, f"FL{pair}_TRANS") for pair in (12, 13, 23))
    moved = (l1, l2 + f12 * l1, l3 + f13 * l1 + f23 * (l2 + f12 * l1))
    l_yield, l_xrays = _shares(
        [
            (energy_kev, share * rate, 0.0)
            for shell, share in zip(_L_SHELLS, moved, strict=True)
            for energy_kev, rate in _lines(z, shell).values()
        ]
    )
    primary = vacancies[1:] if vacancies[1:].any() else np.array([1.0, 0.0, 0.0])
    l_binding_kev = float(np.average([binding_kev(z, shell) for shell in _L_SHELLS], weights=primary))
    l_per_k_auger = min(float(by_auger.sum()), 2.0)
    return Relaxation(binding_kev(z, "K"), l_binding_kev, k_yield, l_yield, l_per_k_auger, k_xrays, l_xrays)
