"""The nuclide library, read from the packaged table that `tools/build_decay_table.py` makes from ENSDF."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple, get_type_hints

import numpy as np

from lowcount.core.errors import BadValueError, nearest
from lowcount.nuclear.names import standard_name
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

    `lines` are sorted by energy. `normalisation_uncertainty` is the relative uncertainty that all gamma lines share;
    it is already part of each line's own. `daughters` are the next library nuclides, each with its share of decays.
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
        raise NotImplementedError


def nuclide(name: str) -> Nuclide:
    """The library nuclide of this name, in any usual spelling."""
    raise NotImplementedError


def nuclide_names() -> tuple[str, ...]:
    """The names of all library nuclides, by atomic and mass number."""
    raise NotImplementedError


def table_version() -> str:
    """The version of the packaged table, for a result's provenance."""
    raise NotImplementedError
