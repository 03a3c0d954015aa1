"""Decay schemes as flat, read-only arrays, which Numba functions accept as they are.

One decay of a nuclide is a set of independent events: `branches.per_decay[b]` of them, on average, from branch `b`.
Radiation from two events is never coincident. One event runs as follows.

1. Pick one of the branch's feedings by `feedings.probability`. It emits its particle, and a capture leaves a vacancy.
2. While the level has transitions, pick one by `transitions.probability`, and then what it emits by its five shares.
   What follows a level whose half-life outlasts the detector's resolving time is a separate pulse.
3. Each K or L vacancy relaxes in the branch's atom, as `Atoms` describes.

A table's `start` array gives each owner's rows: the feedings of branch `b` are `feedings.start[b]` up to
`feedings.start[b + 1]`. All indices count through the whole scheme, and not from the start of a branch.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from lowcount.core.arrays import Floats, Ints

ELECTRON_MASS_KEV = 510.99895


class Mode(IntEnum):
    """How a level is fed."""

    BETA_MINUS = 0
    BETA_PLUS = 1
    CAPTURE = 2
    ALPHA = 3
    ISOMERIC = 4
    """No particle: the event starts in an excited level."""
    UNPLACED = 5
    """No particle: a gamma ray with no known place in the scheme, as a cascade of one step."""


class Branches(NamedTuple):
    """One row for each independent decay. `per_decay` sums to more than 1 where daughters are included."""

    per_decay: Floats
    daughter_z: Ints
    daughter_a: Ints


class Levels(NamedTuple):
    """Rows by branch (`start`), in rising energy. A half-life is 0 where it is unknown, or no transition follows."""

    start: Ints
    energy_kev: Floats
    half_life_s: Floats


class Feedings(NamedTuple):
    """Rows by branch (`start`), whose probabilities sum to 1.

    `energy_kev` is the end point of a beta spectrum, the energy of an alpha particle, or the energy released by a
    capture. `k_capture` and `l_capture` are the chances that the feeding leaves a vacancy in that shell.
    """

    start: Ints
    level: Ints
    probability: Floats
    mode: Ints
    energy_kev: Floats
    k_capture: Floats
    l_capture: Floats


class Transitions(NamedTuple):
    """Rows by initial level (`start`), whose probabilities sum to 1. Always `final < initial`.

    The shares `gamma`, `k_conversion`, `l_conversion`, `outer_conversion` and `pair` sum to 1. A conversion electron
    has `energy_kev` less the shell's binding energy; a pair shares `energy_kev` less two electron masses. Where more is
    known to enter a level than to leave it, a transition of zero energy (outer conversion) ends the cascade.
    """

    start: Ints
    initial: Ints
    final: Ints
    energy_kev: Floats
    probability: Floats
    gamma: Floats
    k_conversion: Floats
    l_conversion: Floats
    outer_conversion: Floats
    pair: Floats


class Atoms(NamedTuple):
    """One row for each branch: how the daughter atom fills a vacancy.

    A K vacancy gives one of `k_xrays` with probability `k_yield`. Otherwise it gives an Auger electron, and leaves
    `l_per_k_auger` L vacancies on average (at most 2). An L vacancy gives one of `l_xrays` with probability `l_yield`.
    The L figures are averages over the three subshells, weighted as this branch ionises them.
    """

    k_binding_kev: Floats
    l_binding_kev: Floats
    k_yield: Floats
    l_yield: Floats
    l_per_k_auger: Floats


class XRays(NamedTuple):
    """Rows by branch (`start`), whose shares sum to 1. `l_vacancies` is 1 for a K-alpha line, and otherwise 0."""

    start: Ints
    energy_kev: Floats
    share: Floats
    l_vacancies: Floats


class DecayScheme(NamedTuple):
    """All that one decay of a nuclide emits, the daughters counted with it included."""

    branches: Branches
    levels: Levels
    feedings: Feedings
    transitions: Transitions
    atoms: Atoms
    k_xrays: XRays
    l_xrays: XRays
