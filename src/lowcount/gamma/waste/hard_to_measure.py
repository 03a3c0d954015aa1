"""Nuclides that a gamma spectrum does not show, from the user's own values or scaling factors."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from lowcount.core.errors import BadValueError
from lowcount.gamma.waste.concentrations import known_unit
from lowcount.nuclear import nuclide
from lowcount.nuclear.names import standard_name

USUAL = ("H-3", "C-14", "Fe-55", "Ni-63", "Sr-90")
"""A verdict names those of these that it does not cover."""


@dataclass(frozen=True)
class Inferred:
    """A nuclide's concentration as a `value`, or as a `factor` times that of a `key` nuclide that is measured.

    Without an uncertainty, the number is taken to be an upper bound.

    >>> Inferred("sr90", factor=0.5, key="Cs137").nuclide, Inferred("tritium", 20, "Bq/g").nuclide
    ('Sr-90', 'H-3')
    """

    nuclide: str
    value: float | None = None
    unit: str = "Bq/g"
    factor: float | None = None
    key: str | None = None
    uncertainty_percent: float = 0.0

    def __post_init__(self) -> None:
        name = any_nuclide(self.nuclide)
        numbers = [number for number in (self.value, self.factor) if number is not None]
        if len(numbers) != 1 or (self.factor is None) != (self.key is None):
            raise BadValueError(f"{name} needs either a value, or a factor and a key nuclide", "Give one or the other")
        if not all(0 <= number < math.inf for number in (*numbers, self.uncertainty_percent)):
            raise BadValueError(f"{name} has a negative number", "Give zero or more")
        known_unit(self.unit)
        object.__setattr__(self, "nuclide", name)
        object.__setattr__(self, "key", self.key and nuclide(self.key).name)


def any_nuclide(text: str) -> str:
    """The standard name of a nuclide, which a table of limits may hold although the library does not."""
    return standard_name(text) or nuclide(text).name


def checked(inferred: Iterable[Inferred]) -> tuple[Inferred, ...]:
    """Refuse a nuclide that is given twice, and a key that is not measured."""
    entries = tuple(inferred)
    names = [entry.nuclide for entry in entries]
    for entry in entries:
        if names.count(entry.nuclide) > 1:
            raise BadValueError(f"{entry.nuclide} is given twice", "Keep one")
        if entry.key and (entry.key in names or not any(line.kind == "gamma" for line in nuclide(entry.key).lines)):
            cause = f"{entry.nuclide} is scaled from {entry.key}, which is not measured"
            raise BadValueError(cause, "Scale from a gamma emitter, such as Co-60 or Cs-137")
    return entries
