"""The nuclide library, read from the packaged table that `tools/build_decay_table.py` makes from ENSDF."""

from __future__ import annotations

import difflib
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from lowcount.core.errors import BadValueError, nearest
from lowcount.nuclear import table
from lowcount.nuclear.names import atomic_and_mass_number, standard_name
from lowcount.nuclear.schemes import DecayScheme


class Line(NamedTuple):
    """A photon line. `intensity` is in photons per decay; uncertainties are absolute, at one sigma."""

    energy_kev: float
    energy_uncertainty_kev: float
    intensity: float
    intensity_uncertainty: float
    kind: Literal["gamma", "xray", "annihilation"]


@dataclass(frozen=True)
class Nuclide:
    """A nuclide, together with the short-lived daughters that are always in equilibrium with it (`includes`).

    `lines` are sorted by energy. `normalisation_uncertainty` is the relative uncertainty that the gamma lines of the
    main branch share; it is already part of each line's own.
    `daughters` are the next library nuclides, each with its share of decays.
    `groups` are some of waste, activation, fission, calibration, medical and natural.
    """

    name: str
    half_life_s: float
    half_life_uncertainty_s: float
    lines: tuple[Line, ...] = field(repr=False, compare=False)
    normalisation_uncertainty: float
    daughters: tuple[tuple[str, float], ...]
    includes: tuple[str, ...]
    groups: tuple[str, ...]
    chain: Literal["U-238", "U-235", "Th-232"] | None

    @property
    def scheme(self) -> DecayScheme:
        """The level scheme. Sampling it gives `lines`, at the very same energies."""
        return table.read_scheme(self.name)


def nuclide(name: str) -> Nuclide:
    """The library nuclide of this name, in any usual spelling.

    >>> caesium = nuclide("137Cs")
    >>> caesium.name, caesium.includes, max(caesium.lines, key=lambda line: line.intensity).energy_kev
    ('Cs-137', ('Ba-137m',), 661.657)
    """
    standard = standard_name(name)
    if standard is None or standard not in table.index()["nuclides"]:
        raise _unknown(name, standard)
    return _read(standard)


def nuclide_names() -> tuple[str, ...]:
    """The names of all library nuclides, by atomic and mass number."""
    return tuple(table.index()["nuclides"])


def table_version() -> str:
    """The version of the packaged table, for a result's provenance. It changes whenever any value does."""
    return table.index()["version"]


@cache
def _read(name: str) -> Nuclide:
    entry = table.index()["nuclides"][name]
    *values, kinds = table.columns(name, "lines").tolist()
    return Nuclide(
        name=name,
        half_life_s=entry["half_life_s"],
        half_life_uncertainty_s=entry["half_life_uncertainty_s"],
        lines=tuple(map(Line, *values, [table.KINDS[int(kind)] for kind in kinds])),
        normalisation_uncertainty=entry["normalisation_uncertainty"],
        daughters=tuple(map(tuple, entry["daughters"])),
        includes=tuple(entry["includes"]),
        groups=tuple(entry["groups"]),
        chain=entry["chain"],
    )


def _unknown(text: str, standard: str | None) -> BadValueError:
    entries = table.index()["nuclides"]
    if standard is None:
        close = difflib.get_close_matches(text[:20].capitalize(), entries, n=1)
        mend = f"Did you mean '{close[0]}'?" if close else "Write the element and mass number, such as Cs-137"
        return BadValueError(f"'{text}' is not the name of a nuclide", mend)
    parents = " or ".join(name for name, entry in entries.items() if standard in entry["includes"])
    if parents:
        return BadValueError(f"{standard} is counted with its parent {parents}", f"Ask for {parents} instead")
    z, a = atomic_and_mass_number(standard)
    isotopes = [name for name in entries if atomic_and_mass_number(name)[0] == z]
    isotopes.sort(key=lambda name: abs(atomic_and_mass_number(name)[1] - a))
    mend = f"Did you mean '{isotopes[0]}'?" if isotopes else nearest(standard, entries)
    return BadValueError(f"{standard} is not in the nuclide library", mend)
