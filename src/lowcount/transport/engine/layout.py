"""The records that the compiled engine works on.

Everything it reads is one `WORLD` record, and everything it changes is one `STATE` record. Compiled functions then pass
two pointers and count no references, which keeps both the calls and the compilation short.
"""

from __future__ import annotations

from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numba import njit

Record: TypeAlias = Any
"""One element of a structured array."""
Vector: TypeAlias = tuple[float, float, float]

compiled = partial(njit, _nrt=False, fastmath=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""Compiles a function that only other compiled functions call, and that allocates nothing."""
inlined = compiled(forceinline=True)

PHOTON, ELECTRON, POSITRON = 0, 1, 2
SUMS, DEPOSITS, STEPS = 0, 1, 2
"""What is scored: each primary's total, its deposits as well, or every electron step."""
VACUUM = OUTSIDE = -1
FAR_MM = 1e9

# Energy bins are read from the bits of a float: each power of two is cut into equal parts.
PHOTON_BITS, PHOTON_OCTAVES = 5, (0, 14)
ELECTRON_BITS, ELECTRON_OCTAVES = 4, (-5, 14)
PHOTON_BINS = (PHOTON_OCTAVES[1] - PHOTON_OCTAVES[0]) << PHOTON_BITS
ELECTRON_BINS = (ELECTRON_OCTAVES[1] - ELECTRON_OCTAVES[0]) << ELECTRON_BITS

MAX_ELEMENTS = 32
MAX_PHOTON_NODES = PHOTON_BINS + 1 + 12 * MAX_ELEMENTS
SHELLS, LINES = 4, 6
ORBITAL_PICKS = 1024
MOMENTA = 192
SHAPE_BINS = 32
RADII, PLANES = 16, 24
MAX_CELLS, MAX_MEDIA = 96, 8
STACK_SIZE, EVENT_ROWS = 4096, 1 << 16


def _record(floats: str, *others: tuple[Any, ...]) -> np.dtype[Any]:
    return np.dtype([*((name, np.float64) for name in floats.split()), *others], align=True)


ATOM = _record(
    "",
    ("binding_kev", np.float64, SHELLS),
    ("photo_share", np.float64, SHELLS),
    ("auger_kev", np.float64, SHELLS),
    ("reach_mm", np.float64, SHELLS),
    ("lines", _record("kev cumulative", ("next_shell", np.int64)), (SHELLS, LINES)),
)

ORBITAL = _record("binding_kev momentum_scale", ("atom", np.int32), ("shell", np.int32))

# Attenuation per mm, summed in the order of the fields. `rayleigh_area` integrates the form factor to backscatter.
# Fewer than one in a million photons of this or any lower energy get further than `reach_mm`.
PHOTON_NODE = _record("kev inverse_width photo compton pair total rayleigh_area reach_mm")

# A flight's mean length, and its end: a uniform `pick` below the first share is a deflection, below the second a
# knock-on electron, and otherwise a photon. To deflect, sin^2(theta / 2) = 1 / (widest + pick * spread) - screening.
FLIGHT = _record("mean_mm elastic_share knock_on_share screening widest spread soft_cosine")

# What an electron meets in one energy bin, per mm. `range_mm` counts the continuous loss alone, so no path is longer.
# The last three count along the mean slowing down, from the lowest energy up to the bin's lower edge, `kev`.
ELECTRON_BIN = _record(
    "range_mm longest_step_mm stopping stopping_growth least_knock_on_kev annihilation_rate photon_cosine "
    "kev photons annihilations scattering",
    ("deep", FLIGHT),
    ("shallow", FLIGHT),
)

MEDIUM = _record(
    "least_photon_kev",
    ("atom_count", np.int64),
    ("first_node", np.int16, PHOTON_BINS),
    ("nodes", PHOTON_NODE, MAX_PHOTON_NODES),
    ("atom_shares", np.float32, (MAX_PHOTON_NODES, MAX_ELEMENTS)),
    ("atoms", ATOM, MAX_ELEMENTS),
    ("orbitals", ORBITAL, ORBITAL_PICKS),
    ("transfer_kev2", np.float64, MOMENTA),
    ("rayleigh_areas", np.float64, MOMENTA),
    ("electron_bins", ELECTRON_BIN, ELECTRON_BINS + 1),
    ("photon_shapes", np.float32, (ELECTRON_BINS // 4 + 1, SHAPE_BINS)),
)

# A ring of one material. A deposit has the weight `gain + gain_per_mm * (z - z0)`. An electron that cannot leave
# the ring is not followed if its range is under `grain_mm`; for that test the front face lies at `guard_z0`.
CELL = _record("r0 r1 z0 z1 guard_z0 gain gain_per_mm grain_mm longest_step_mm", ("medium", np.int64))

WORLD = _record(
    "electron_cut_kev max_kev",
    ("scoring", np.int64),
    ("radii2", np.float64, RADII),
    ("planes", np.float64, PLANES),
    ("cell_at", np.int8, (RADII + 1, PLANES + 1)),
    ("cells", CELL, MAX_CELLS),
    ("media", MEDIUM, MAX_MEDIA),
)

# `depth` is the number of mean free paths to a photon's first interaction.
PARTICLE = _record("kev x y z u v w depth", ("kind", np.int32), ("cell", np.int32))

ROW = _record("x y z edep_kev left_kev", ("primary", np.int32), ("track", np.int32))

STATE = _record(
    "edep_kev",
    ("random", np.uint64),
    ("waiting", np.int64),
    ("row_count", np.int64),
    ("track", np.int64),
    ("stack", PARTICLE, STACK_SIZE),
    ("rows", ROW, EVENT_ROWS),
)


def bin_edges_kev(octaves: tuple[int, int], bits: int) -> Any:
    """The edges of the bins that `energy_bin` numbers."""
    within = 1 + np.arange(1 << bits) / (1 << bits)
    return np.append(np.outer(2.0 ** np.arange(*octaves), within), 2.0 ** octaves[1])


@inlined
def energy_bin(kev: float, lowest_octave: int, bits: int) -> int:
    """The bin of an energy, from its exponent and the first bits of its mantissa."""
    return (np.float64(kev).view(np.int64) >> (52 - bits)) - ((1023 + lowest_octave) << bits)  # type: ignore[return-value]
