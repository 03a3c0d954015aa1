"""Nuclide names as people write them."""

from __future__ import annotations

import re
import unicodedata

_ELEMENTS = """
    Hydrogen H Helium He Lithium Li Beryllium Be Boron B Carbon C Nitrogen N Oxygen O Fluorine F Neon Ne Sodium Na
    Magnesium Mg Aluminium Al Silicon Si Phosphorus P Sulfur S Chlorine Cl Argon Ar Potassium K Calcium Ca Scandium Sc
    Titanium Ti Vanadium V Chromium Cr Manganese Mn Iron Fe Cobalt Co Nickel Ni Copper Cu Zinc Zn Gallium Ga
    Germanium Ge Arsenic As Selenium Se Bromine Br Krypton Kr Rubidium Rb Strontium Sr Yttrium Y Zirconium Zr
    Niobium Nb Molybdenum Mo Technetium Tc Ruthenium Ru Rhodium Rh Palladium Pd Silver Ag Cadmium Cd Indium In Tin Sn
    Antimony Sb Tellurium Te Iodine I Xenon Xe Caesium Cs Barium Ba Lanthanum La Cerium Ce Praseodymium Pr
    Neodymium Nd Promethium Pm Samarium Sm Europium Eu Gadolinium Gd Terbium Tb Dysprosium Dy Holmium Ho Erbium Er
    Thulium Tm Ytterbium Yb Lutetium Lu Hafnium Hf Tantalum Ta Tungsten W Rhenium Re Osmium Os Iridium Ir Platinum Pt
    Gold Au Mercury Hg Thallium Tl Lead Pb Bismuth Bi Polonium Po Astatine At Radon Rn Francium Fr Radium Ra
    Actinium Ac Thorium Th Protactinium Pa Uranium U Neptunium Np Plutonium Pu Americium Am Curium Cm Berkelium Bk
    Californium Cf
"""
_WORDS = _ELEMENTS.split()
SYMBOLS = tuple(_WORDS[1::2])
"""The symbol of element Z is `SYMBOLS[Z - 1]`."""

_SYMBOL_OF = {word.lower(): SYMBOLS[place // 2] for place, word in enumerate(_WORDS)}
_SYMBOL_OF |= {"aluminum": "Al", "sulphur": "S", "cesium": "Cs"}
_ELEMENT_FIRST = re.compile(r"(?P<element>[a-z]+)(?P<mass>\d{1,3})(?P<state>m?)")
_MASS_FIRST = re.compile(r"(?P<mass>\d{1,3})(?P<state>)(?P<element>[a-z]+)")
_MASS_FIRST_ISOMER = re.compile(r"(?P<mass>\d{1,3})(?P<state>m)(?P<element>[a-z]+)")


def standard_name(text: str) -> str | None:
    """The standard spelling of a nuclide's name, or None if the text names no element and mass number.

    >>> [standard_name(text) for text in ("cs137", "110mAg", "99MO", "Cobalt 60", "tritium", "Xx-1")]
    ['Cs-137', 'Ag-110m', 'Mo-99', 'Co-60', 'H-3', None]
    """
    bare = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).lower())
    if bare == "tritium":
        return "H-3"
    for pattern in (_ELEMENT_FIRST, _MASS_FIRST, _MASS_FIRST_ISOMER):
        match = pattern.fullmatch(bare)
        if match and match["element"] in _SYMBOL_OF:
            return f"{_SYMBOL_OF[match['element']]}-{int(match['mass'])}{match['state']}"
    return None


def atomic_and_mass_number(name: str) -> tuple[int, int]:
    """Z and A of a name in the standard spelling.

    >>> atomic_and_mass_number("Ag-110m")
    (47, 110)
    """
    symbol, mass = name.split("-")
    return SYMBOLS.index(symbol) + 1, int(mass.rstrip("m"))
