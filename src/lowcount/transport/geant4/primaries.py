"""The particles that Geant4 starts with. Every one is followed: none of the built-in engine's short cuts is taken."""

from __future__ import annotations

from typing import Any

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.nuclear.beta import TRITIUM_END_POINT_KEV, beta_quantiles_kev
from lowcount.transport.geant4.layout import PRIMARY
from lowcount.transport.slabs import Electrons, Photons, Slab, Source, Tritium

_RUN_UP_UM = 0.01
"""A particle from outside starts this far before the surface, in vacuum, as Geant4 cannot start on a boundary."""
_TRITIUM_PARTS = 20_000


def draw_primaries(slab: Slab, source: Source, n: int, random: np.random.Generator) -> Any:
    """`n` rows of PRIMARY."""
    rows = np.zeros(n, PRIMARY)
    rows["kev"] = _energies_kev(source, n, random)
    cosine, azimuth = _cosines(source, n, random), random.uniform(0, 2 * np.pi, n)
    sine = np.sqrt(1 - cosine**2)
    rows["direction"] = np.column_stack([sine * np.cos(azimuth), sine * np.sin(azimuth), cosine])
    if source == Tritium("ice"):
        rows["start_um"][:, 2] = -slab.ice_um * random.random(n)
        return rows
    front_um = 0.0 if source == Tritium("surface") else -slab.ice_um
    rows["start_um"][:, 2] = np.where(cosine > 0, front_um, slab.thickness_um)
    under_ice = source == Tritium("surface") and slab.ice_um > 0
    rows["start_um"] += rows["direction"] * (1e-5 if under_ice else -_RUN_UP_UM)
    return rows


def _energies_kev(source: Source, n: int, random: np.random.Generator) -> Floats:
    match source:
        case Electrons():
            return np.full(n, float(source.energy_kev))
        case Photons(spectrum):
            bins = random.choice(len(spectrum.weights), n, p=spectrum.shares)
            return random.uniform(np.take(spectrum.low_kev, bins), np.take(spectrum.high_kev, bins))
        case Tritium():
            quantiles_kev = beta_quantiles_kev(TRITIUM_END_POINT_KEV, 2, _TRITIUM_PARTS)
            return np.interp(random.random(n), np.linspace(0, 1, len(quantiles_kev)), quantiles_kev)


def _cosines(source: Source, n: int, random: np.random.Generator) -> Floats:
    match source:
        case Tritium("ice"):
            return random.uniform(-1, 1, n)
        case Tritium("surface") | Electrons(incidence="isotropic"):
            return 1 - random.random(n)
        case Photons(field="isotropic"):
            return np.sqrt(1 - random.random(n)) * random.choice([-1, 1], n)
        case _:
            return np.ones(n)
