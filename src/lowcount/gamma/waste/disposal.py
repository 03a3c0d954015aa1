"""The classes for near-surface disposal of 10 CFR 61.55."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

from lowcount.gamma.waste.cases import Finding, Limit
from lowcount.gamma.waste.concentrations import in_bq_per_g
from lowcount.gamma.waste.inventory import UNEXPLAINED, Inventory
from lowcount.gamma.waste.sums import Proof, Sum
from lowcount.gamma.waste.unexplained import STAND_IN
from lowcount.gamma.waste.verdicts import UNDECIDED, figure
from lowcount.nuclear import nuclide

# Table 1, in Ci/m3 and in nCi/g. The long list is of the transuranic alpha emitters that live more than five years.
_LONG_LIVED = {"C-14": 8.0, "Tc-99": 3.0, "I-129": 0.08}
_LONG_LIVED_IN_METAL = _LONG_LIVED | {"C-14": 80.0, "Ni-59": 220.0, "Nb-94": 0.2}
_TRANSURANIC = {"Pu-241": 3500.0, "Cm-242": 20000.0} | dict.fromkeys(
    (
        *("Np-237", "Pu-238", "Pu-239", "Pu-240", "Pu-242", "Pu-244", "Am-241", "Am-243", "Cm-243", "Cm-244"),
        *("Cm-245", "Cm-246", "Cm-247", "Cm-248", "Bk-247", "Cf-249", "Cf-250", "Cf-251"),
    ),
    100.0,
)
# Table 2, in Ci/m3: the columns for classes A, B and C.
_SHORT_LIVED: dict[str, tuple[float | None, ...]] = {
    "H-3": (40.0, None, None),
    "Co-60": (700.0, None, None),
    "Ni-63": (3.5, 70.0, 700.0),
    "Sr-90": (0.04, 150.0, 7000.0),
    "Cs-137": (1.0, 44.0, 4600.0),
}
_SHORT_LIVED_IN_METAL = _SHORT_LIVED | {"Ni-63": (35.0, 700.0, 7000.0)}
_UNDER_FIVE_YEARS = (700.0, None, None)
_SHORT_LIVED_STAND_IN = "Mn-54"
_FIVE_YEARS_S = 5 * 365.25 * 86400

_CLASSES = ("class A", "class B", "class C", "above class C")
_SHARE_OF_TABLE_1 = (0.1, 0.1, 1.0)


@dataclass(frozen=True)
class Disposal:
    """The class is the lowest one whose limits the waste is shown to keep, in both tables."""

    density_g_cm3: float
    activated_metal: bool = False
    title: str = "10 CFR 61.55"

    def find(self, inventory: Inventory, proof: Proof) -> Finding:
        # Once a known nuclide has confirmed the energy scale, unexplained peaks are not those of Cs-137.
        stand_in = _SHORT_LIVED_STAND_IN if any(map(inventory.is_present, inventory.measured)) else STAND_IN
        long = [
            Sum(inventory, partial(self._bq_per_g, stand_in, None, share), proof, strict=True)
            for share in _SHARE_OF_TABLE_1
        ]
        short = [
            Sum(inventory, partial(self._bq_per_g, stand_in, column, 1.0), proof, strict=True) for column in range(3)
        ]
        shown = next((n for n in range(3) if long[n].is_within and short[n].is_within), 3)
        least = next((n for n in range(shown) if not (long[n].exceeds or short[n].exceeds)), shown)

        column = min(shown, 2)
        # Paragraph (a)(5): Table 2 decides while Table 1 is within a tenth.
        by_table_1 = long[2].upper > short[column].upper and not (long[0].is_within and short[0].value)
        sums = ", ".join(f"{figure(total.value)} in column {n + 1}" for n, total in enumerate(short))
        notes = [
            f"The sum is that of {'Table 1' if by_table_1 else f'Table 2, column {column + 1}'}. "
            f"Table 1 gives {figure(long[2].value)}, and Table 2 {sums}.",
            f"Density {self.density_g_cm3:.3g} g/cm3, {'' if self.activated_metal else 'not '}activated metal.",
        ]
        listed = [name for name in inventory.counted_at if self._limit(None, name).value or self._limit(0, name).value]
        neither = [name for name in inventory.counted_at if name not in listed and inventory.is_present(name)]
        flags = [f"In neither table, and so without effect on the class: {', '.join(neither)}."] if neither else []
        if least < shown:
            flags.insert(0, f"This is the highest class that the uncertainty allows. It could be {_CLASSES[least]}.")
        verdict = UNDECIDED if inventory.missing else _CLASSES[shown]

        def limit_of(name: str) -> Limit:
            first, second = self._limit(None, name), self._limit(column, name)
            return first if first.value and (by_table_1 or not second.value) else second

        deciding = long[2] if by_table_1 else short[column]
        return Finding(verdict, least == shown and not inventory.missing, deciding, limit_of, (), notes, flags)

    def _limit(self, column: int | None, name: str) -> Limit:
        """In a column of Table 2, or in Table 1."""
        if column is None and name in _TRANSURANIC:
            return Limit(_TRANSURANIC[name], "nCi/g", in_bq_per_g("nCi/g", None))
        if column is None:
            value = (_LONG_LIVED_IN_METAL if self.activated_metal else _LONG_LIVED).get(name)
        elif row := (_SHORT_LIVED_IN_METAL if self.activated_metal else _SHORT_LIVED).get(name):
            value = row[column]
        else:
            is_short = _TRANSURANIC.get(name) != 100 and nuclide(name).half_life_s < _FIVE_YEARS_S
            value = _UNDER_FIVE_YEARS[column] if is_short else None
        return Limit(value, "Ci/m3", in_bq_per_g("Ci/m3", self.density_g_cm3))

    def _bq_per_g(self, stand_in: str, column: int | None, share: float, name: str) -> float:
        limit = self._limit(column, stand_in if name == UNEXPLAINED else name)
        return share * (limit.value or math.inf) * limit.in_bq_per_g
