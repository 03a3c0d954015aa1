"""Materials as users name them: an element, a formula, a common name or a table of mass fractions."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from lowcount.core.errors import BadValueError, MissingValueError, nearest
from lowcount.nuclear.elements import ELEMENTS

Composition: TypeAlias = str | Mapping[str, float]
"""A name or formula, or the mass fraction of each of several."""

AVOGADRO = 6.02214076e23
WATER_EXCITATION_EV = 78.0  # ICRU Report 90

_STEEL = {"Fe": 0.70, "Cr": 0.19, "Ni": 0.10, "Mn": 0.01}
_CONCRETE = {"H": 0.022, "C": 0.002, "O": 0.575, "Na": 0.015, "Mg": 0.001, "Al": 0.02, "Si": 0.305, "K": 0.01}
# Names, then the composition and the density in g/cm3. Loose materials have none: theirs depends on the packing.
_COMMON: list[tuple[str, Composition, float | None]] = [
    ("water, h2o", "H2O", 1.0),
    ("ice", "H2O", 0.92),
    ("air", {"N": 0.7553, "O": 0.2318, "Ar": 0.0128, "C": 0.0001}, 0.001205),
    ("polyethylene, pe, c2h4", "C2H4", 0.94),
    ("polypropylene, pp, c3h6", "C3H6", 0.9),
    ("polystyrene, ps, c8h8", "C8H8", 1.06),
    ("pmma, acrylic, perspex, plexiglas, c5h8o2", "C5H8O2", 1.19),
    ("pet, mylar, c10h8o4", "C10H8O4", 1.4),
    ("pvc, c2h3cl", "C2H3Cl", 1.3),
    ("ptfe, teflon, c2f4", "C2F4", 2.2),
    ("kapton", "C22H10N2O5", 1.42),
    ("epoxy", "C21H24O4", None),
    ("cellulose", "C6H10O5", None),
    ("sand, silica, sio2", "SiO2", None),
    ("quartz", "SiO2", 2.65),
    ("glass", {"SiO2": 0.73, "Na2O": 0.14, "CaO": 0.09, "MgO": 0.04}, 2.5),
    ("soil", {"SiO2": 0.58, "Al2O3": 0.135, "Fe2O3": 0.045, "CaCO3": 0.14, "H2O": 0.1}, None),
    ("concrete", {**_CONCRETE, "Ca": 0.043, "Fe": 0.007}, None),
    ("steel, stainless steel", _STEEL, 7.9),
    ("brass", {"Cu": 0.65, "Zn": 0.35}, 8.5),
    ("nai", "NaI", 3.667),
]
_BY_NAME = {name: (parts, density) for names, parts, density in _COMMON for name in names.split(", ")}
_BY_SYMBOL = {element.symbol: element for element in ELEMENTS.values()}
_ELEMENT_NAMES = {
    **{symbol.lower(): symbol for symbol in _BY_SYMBOL},
    "aluminium": "Al",
    "aluminum": "Al",
    "beryllium": "Be",
    "cadmium": "Cd",
    "carbon": "C",
    "copper": "Cu",
    "germanium": "Ge",
    "graphite": "C",
    "iron": "Fe",
    "lead": "Pb",
    "magnesium": "Mg",
    "silicon": "Si",
    "tin": "Sn",
    "tungsten": "W",
}
_TOKEN = re.compile(r"([A-Z][a-z]?|\(|\))(\d+(?:\.\d+)?)?")


@dataclass(frozen=True)
class Material:
    """A mixture of elements at a density."""

    mass_fractions: tuple[tuple[int, float], ...]
    """Atomic numbers in rising order, each with its share of the mass."""
    density_g_cm3: float

    @classmethod
    def of(cls, composition: Composition, density_g_cm3: float | None = None) -> Material:
        """The material with this composition, at its usual density unless one is given.

        >>> water = Material.of("water")
        >>> [(z, round(share, 3)) for z, share in water.mass_fractions], water.density_g_cm3
        ([(1, 0.112), (8, 0.888)], 1.0)
        """
        fractions = tuple(sorted(_mass_fractions(composition).items()))
        density = _usual_density(composition) if density_g_cm3 is None else density_g_cm3
        if density is None:
            raise MissingValueError(f"the material {composition!r} has no usual density", "Give density_g_cm3")
        if not 0 < density <= 25:
            raise BadValueError(f"no material has a density of {density:g} g/cm3", "Give it in g/cm3, not kg/m3")
        return cls(fractions, float(density))

    @property
    def atoms_per_g(self) -> dict[int, float]:
        """The number of atoms of each element in one gram."""
        return {z: share * AVOGADRO / ELEMENTS[z].atomic_weight for z, share in self.mass_fractions}

    @property
    def electrons_per_g(self) -> float:
        """The number of electrons in one gram."""
        return sum(z * atoms for z, atoms in self.atoms_per_g.items())

    @property
    def excitation_kev(self) -> float:
        """The mean excitation energy: measured for water, and otherwise by Bragg's rule (ICRU Report 37, Eq. 5.3)."""
        if self.mass_fractions == Material.of("H2O").mass_fractions:
            return WATER_EXCITATION_EV / 1000
        log_sum = sum(z * atoms * math.log(ELEMENTS[z].excitation_ev) for z, atoms in self.atoms_per_g.items())
        return math.exp(log_sum / self.electrons_per_g) / 1000


def _usual_density(composition: Composition) -> float | None:
    if not isinstance(composition, str):
        return None
    name = composition.strip().lower()
    if name in _ELEMENT_NAMES:
        return _BY_SYMBOL[_ELEMENT_NAMES[name]].density_g_cm3
    return _BY_NAME[name][1] if name in _BY_NAME else None


def _mass_fractions(composition: Composition) -> dict[int, float]:
    if not isinstance(composition, str):
        return _mixture(composition)
    # Names come first, so that "PB" is lead and "SIO2" holds no iodine.
    name = composition.strip().lower()
    if name in _ELEMENT_NAMES:
        return {_BY_SYMBOL[_ELEMENT_NAMES[name]].z: 1.0}
    known = _BY_NAME[name][0] if name in _BY_NAME else composition.strip()
    if not isinstance(known, str):
        return _mixture(known)
    masses = {z: count * ELEMENTS[z].atomic_weight for z, count in _atoms(known).items() if count}
    return {z: mass / sum(masses.values()) for z, mass in masses.items()}


def _mixture(shares: Mapping[str, float]) -> dict[int, float]:
    total = sum(shares.values())
    if any(share < 0 for share in shares.values()) or not (0.98 <= total <= 1.02 or 98 <= total <= 102):
        raise BadValueError(f"the mass fractions add up to {total:g}", "Give positive fractions that add up to 1")
    mixed: dict[int, float] = {}
    for part, share in shares.items():
        for z, fraction in _mass_fractions(part).items():
            mixed[z] = mixed.get(z, 0.0) + fraction * share / total
    return {z: fraction for z, fraction in mixed.items() if fraction > 0}


def _atoms(formula: str) -> Mapping[int, float]:
    """The atoms in a formula such as Ca(OH)2, by atomic number."""
    mend = f"Give an element, a formula such as CaCO3, or a name. {nearest(formula, [*_BY_NAME, *_ELEMENT_NAMES])}"
    unknown = BadValueError(f"'{formula}' is not a known material", mend)
    groups: list[dict[int, float]] = [defaultdict(float)]
    for token, count in _TOKEN.findall(formula):
        if token == "(":
            groups.append(defaultdict(float))
            continue
        if token not in _BY_SYMBOL and (token != ")" or len(groups) == 1):
            raise unknown
        atoms = groups.pop() if token == ")" else {_BY_SYMBOL[token].z: 1.0}
        for z, number in atoms.items():
            groups[-1][z] += number * float(count or 1)
    if _TOKEN.sub("", formula) or len(groups) > 1 or not any(groups[0].values()):
        raise unknown
    return groups[0]
