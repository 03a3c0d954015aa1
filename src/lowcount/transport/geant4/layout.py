"""What the engine and its Geant4 process share: the layers, and the rows that pass between them."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lowcount.transport.slabs import Slab

FINE_DEPTH_UM, FINE_STEP_UM = 20.0, 0.02
"""Charged steps are at most 20 nm long in the first 20 um of silicon: arXiv:2508.00532, section III."""
_DECIMALS = 5  # of a micrometre: Geant4 cannot navigate thinner layers

REQUEST_FILE, STEPS_FILE = "request.npz", "steps.bin"
PRIMARY = np.dtype([("kev", "f8"), ("start_um", "f8", 3), ("direction", "f8", 3)])
DEPOSIT = np.dtype([("primary", "f8"), ("edep_kev", "f8"), ("place_um", "f8", 3)])
POINT = np.dtype([*DEPOSIT.descr, ("track", "f8"), ("kinetic_kev", "f8"), ("step_um", "f8")])
"""The start of an electron's track in matter, or the end of one of its steps."""


class Layer(NamedTuple):
    """One volume. z is depth, and the ice lies at negative z."""

    front_um: float
    back_um: float
    active: bool

    @property
    def is_ice(self) -> bool:
        return self.front_um < 0

    @property
    def step_limit_um(self) -> float | None:
        return FINE_STEP_UM if 0 <= self.front_um < FINE_DEPTH_UM else None


def layers(slab: Slab) -> list[Layer]:
    """The volumes, from front to back. Each depth where a rule changes is a boundary, so that no step straddles one."""
    ice_um, dead_um = slab.ice_um if slab.ice_density_g_cm3 else 0.0, slab.dead_layer_nm / 1000
    fine_um = min(FINE_DEPTH_UM, slab.thickness_um)
    depths_um = (-ice_um, 0.0, dead_um, dead_um + slab.partial_layer_nm / 1000, fine_um, slab.thickness_um)
    edges_um = sorted({round(depth, _DECIMALS) for depth in depths_um})
    return [Layer(front, back, front >= round(dead_um, _DECIMALS)) for front, back in pairwise(edges_um)]


def collected_share(slab: Slab, z_um: float) -> float:
    """The share of charge that is collected from a depth in active silicon.

    >>> collected_share(Slab(dead_layer_nm=10, partial_layer_nm=80), 0.03)
    0.25
    """
    if not slab.partial_layer_nm:
        return 1.0
    return min(max((1000 * z_um - slab.dead_layer_nm) / slab.partial_layer_nm, 0.0), 1.0)
