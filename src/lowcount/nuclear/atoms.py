"""Atomic data and photon cross-sections, read from the packaged tables that the scripts in `tools/` make."""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lowcount.core.arrays import Floats
from lowcount.core.errors import BadValueError
from lowcount.nuclear.materials import Material

LOWEST_PHOTON_KEV = 1.0
HIGHEST_KEV = 10_000.0
BARN_CM2 = 1e-24


class Atom(NamedTuple):
    """One element. The four inner shells are K, L1, L2 and L3."""

    section_kev: Floats
    """Rising energies, with one on each side of each absorption edge."""
    section_barns: Floats
    """Columns: photoelectric, Compton, Rayleigh and pair production."""
    binding_kev: Floats
    photo_share: Floats
    """The chance that absorption is in each inner shell, given that it is in no deeper one."""
    lines: Floats
    """For each inner shell, rows of X-ray energy, chance per vacancy and the shell of the next vacancy (or -1)."""
    orbitals: Floats
    """Rows of occupancy, binding energy in keV and Compton profile at zero momentum in atomic units."""
    momenta_per_angstrom: Floats
    """sin(theta / 2) / wavelength."""
    form_factor: Floats
    radiative_kev: Floats
    radiative_mev_cm2_g: Floats
    elastic_kev: Floats
    elastic_cm2: Floats
    transport_cm2: Floats
    """The elastic cross-section for electrons, weighted by 1 - cos(theta)."""

    @property
    def edges_kev(self) -> Floats:
        """The energies on both sides of each absorption edge."""
        below = np.flatnonzero(np.diff(self.section_kev) < 2e-4)
        return self.section_kev[np.concatenate([below, below + 1])]

    def barns(self, kev: Floats) -> Floats:
        """The four cross-sections at these energies, one row for each process."""
        log_kev, log_nodes = np.log(kev), np.log(self.section_kev)
        rows = [np.exp(np.interp(log_kev, log_nodes, np.log(column))) for column in self.section_barns.T[:3]]
        return np.array([*rows, np.interp(kev, self.section_kev, self.section_barns[:, 3])])


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = {}
    for name in ("atoms.npz", "elastic.npz"):
        with (files("lowcount.nuclear") / "data" / name).open("rb") as file, np.load(file) as arrays:
            table |= {key: arrays[key].astype(np.float64) for key in arrays.files}
    return table


@cache
def atom(z: int) -> Atom:
    """The data of the element with atomic number `z`, from 1 to 92."""
    table = _table()
    rows = slice(*table["section_start"][z - 1 : z + 1].astype(int))
    shared = dict.fromkeys(["momenta_per_angstrom", "radiative_kev", "elastic_kev"], slice(None))
    parts = {"section_kev": rows, "section_barns": rows, **shared}
    return Atom(**{name: table[name][parts.get(name, z - 1)] for name in Atom._fields})


def check_energies(kev: ArrayLike, lowest_kev: float = LOWEST_PHOTON_KEV) -> Floats:
    """The energies as an array, if the tables cover them all."""
    energies = np.asarray(kev, dtype=np.float64)
    outside = ~((energies >= lowest_kev) & (energies <= HIGHEST_KEV))
    if outside.any():
        mend = f"Give energies from {lowest_kev:g} to {HIGHEST_KEV:,.0f} keV"
        raise BadValueError(f"the energy {energies[outside][0]:g} keV is outside the tables", mend)
    return energies


def attenuation_cm2_g(material: Material, kev: ArrayLike) -> Floats:
    """The mass attenuation coefficient, Rayleigh scattering included.

    >>> round(float(attenuation_cm2_g(Material.of("Pb"), 1000)), 4)
    0.071
    """
    energies = check_energies(kev)
    return BARN_CM2 * np.sum([n * atom(z).barns(energies).sum(axis=0) for z, n in material.atoms_per_g.items()], axis=0)
