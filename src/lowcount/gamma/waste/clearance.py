"""Clearance by a sum of fractions, as in IAEA GSR Part 3, Schedule I."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

from lowcount.gamma.waste.cases import Finding, Limit
from lowcount.gamma.waste.inventory import UNEXPLAINED, Inventory
from lowcount.gamma.waste.sums import Proof, Sum
from lowcount.gamma.waste.unexplained import STAND_IN
from lowcount.gamma.waste.verdicts import CLEAR, NOT_CLEAR, UNDECIDED
from lowcount.nuclear import nuclide, nuclide_names


@cache
def _table() -> dict[str, Any]:
    return json.loads(files("lowcount.gamma.waste").joinpath("iaea_levels.json").read_text(encoding="utf-8"))


def iaea_levels() -> dict[str, float]:
    """Table I.2: the levels of artificial nuclides, in Bq/g."""
    return {name: float(level) for level, names in _table()["bq_per_g"].items() for name in names.split()}


@cache
def natural_level(name: str) -> float | None:
    """Table I.3: the level of a natural nuclide, which is judged by itself."""
    return 10.0 if name == "K-40" else 1.0 if name in nuclide_names() and nuclide(name).chain else None


@dataclass(frozen=True)
class Clearance:
    """The nuclides that have `levels` are summed. Other natural ones are judged one by one."""

    title: str
    levels: Mapping[str, float]
    includes_progeny: bool
    """Whether parents' levels allow for their short-lived progeny, as the IAEA's do."""

    def find(self, inventory: Inventory, proof: Proof) -> Finding:
        inventory, notes = _without_progeny(inventory) if self.includes_progeny else (inventory, [])
        total = Sum(inventory, self._summed_level, proof)
        others = [name for name in (*inventory.counted_at, *inventory.screened) if name not in self.levels]
        alone = {name: _alone(inventory, name, level, proof) for name in others if (level := natural_level(name))}
        unlisted = [name for name in others if name not in alone and inventory.counted_at.get(name) != 0]
        present = [name for name in unlisted if inventory.is_present(name)]

        flags = [
            f"{name} is {'present' if name in present else 'not detected'}, and has no level in the table. "
            f"{'The waste cannot be cleared until it has one' if name in present else 'Give one'}: see --waste-limits."
            for name in unlisted
            if name not in inventory.screened
        ]
        above = [name for name, own in alone.items() if own.exceeds]
        doubtful = [name for name, own in alone.items() if name not in above and not own.is_within]
        flags += [f"{name}, which is judged by itself, is above its level." for name in above]
        flags += [f"{name}, which is judged by itself, is not shown to be below its level." for name in doubtful]
        if above or total.exceeds:
            verdict = NOT_CLEAR
        elif not total.is_within:
            verdict, flags = UNDECIDED, [_why_undecided(total), *flags]
        else:
            verdict = UNDECIDED if doubtful or present or inventory.missing else CLEAR
        return Finding(verdict, verdict != UNDECIDED, total, self._limit, unlisted, notes, flags)

    def _summed_level(self, name: str) -> float:
        if name == UNEXPLAINED:
            return self.levels.get(STAND_IN) or min(self.levels.values())
        return self.levels.get(name, math.inf)

    def _limit(self, name: str) -> Limit:
        return Limit(self.levels.get(name) or natural_level(name))


def _alone(inventory: Inventory, name: str, level: float, proof: Proof) -> Sum:
    return Sum(inventory, lambda other: level if other == name else math.inf, proof)


def _without_progeny(inventory: Inventory) -> tuple[Inventory, list[str]]:
    """Take from each daughter as much as its parent has. What it has beyond that still counts."""
    left, notes = inventory, []
    for parent, daughters in _table()["progeny"].items():
        for daughter in daughters.split() if inventory.is_present(parent) else ():
            fewer = left if natural_level(daughter) else left.less(daughter, inventory.counted_at[parent])
            if fewer is not left:
                notes.append(f"The level of {parent} includes as much {daughter}, so only the excess is counted.")
            left = fewer
    return left, notes


def _why_undecided(total: Sum) -> str:
    explained = replace(total.inventory, unexplained=None)
    if total.of_unexplained and replace(total, inventory=explained).is_within:
        return "Counts that no nuclide explains could pass the level. Check the gain and the blank, or count on."
    if explained.screened and replace(total, inventory=replace(explained, screened={})).is_within:
        return (
            "Common nuclides that were not found could still be enough to pass the level. "
            "Count for longer, or name all that this waste can hold with --nuclides."
        )
    return "The sum could lie on either side of 1. 'lowcount gamma plan' tells whether a longer count would decide."
