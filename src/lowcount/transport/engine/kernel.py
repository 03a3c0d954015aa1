"""The engine's entry point: follow a batch of primaries through a world."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.compiling import kernel
from lowcount.transport.engine import layout
from lowcount.transport.engine.electrons import follow_electron
from lowcount.transport.engine.geometry import locate
from lowcount.transport.engine.photons import follow_photon
from lowcount.transport.engine.sampling import turned
from lowcount.transport.engine.tally import release

_CHUNK_ROWS = 8 * layout.EVENT_ROWS


class Primaries(NamedTuple):
    """Particles that start at (r, 0, z) with a random azimuth. Each field is one number, or one for each particle."""

    kev: Floats
    kind: Any
    r_mm: Any
    z_mm: Any
    cosine: Any
    """The direction's component along the axis."""
    depth: Any = -1.0
    """The mean free paths to a photon's first interaction; drawn at random where it is negative."""


def follow(worlds: Any, primaries: Primaries, random: np.random.Generator) -> tuple[Floats, Any]:
    """The energy that each primary deposits, and the `ROW` records that the world's scoring asks for."""
    starts = np.empty((len(primaries), len(primaries.kev)))
    for row, values in zip(starts, primaries, strict=True):
        row[:] = values
    states = np.empty(1, layout.STATE)
    states["random"] = random.integers(2**64, dtype=np.uint64)
    edep_kev, chunks, done = np.empty(starts.shape[1]), [np.empty(0, layout.ROW)], 0
    while done < len(edep_kev):
        rows = np.empty(_CHUNK_ROWS, layout.ROW)
        done, count = _follow_all(worlds, states, starts, done, edep_kev, rows)
        chunks.append(rows[:count])
    return edep_kev, np.concatenate(chunks)


@kernel(_nrt=False, fastmath=True, error_model="numpy")
def _follow_all(worlds: Any, states: Any, starts: Floats, first: int, edep_kev: Floats, rows: Any) -> tuple[int, int]:
    """Follow primaries from `first` on, while `rows` has room. Returns the next primary and the rows written."""
    world, state, count = worlds[0], states[0], 0
    for primary in range(first, len(edep_kev)):
        if count + layout.EVENT_ROWS > len(rows):
            return primary, count
        state.edep_kev, state.waiting, state.row_count, state.track = 0.0, 0, 0, 0
        position = (starts[2, primary], 0.0, starts[3, primary])
        direction = turned(state, (0.0, 0.0, 1.0), starts[4, primary])
        release(state, int(starts[1, primary]), starts[0, primary], locate(world, position), position, direction)
        state.stack[0].depth = starts[5, primary]
        while state.waiting > 0 and state.edep_kev < world.max_kev:
            state.waiting -= 1
            particle = state.stack[state.waiting]
            if particle.kind == layout.PHOTON:
                follow_photon(world, state, particle)
            else:
                follow_electron(world, state, particle)
            state.track += 1
        edep_kev[primary] = state.edep_kev
        if state.edep_kev < world.max_kev:
            for index in range(state.row_count):
                state.rows[index].primary = primary
                rows[count + index] = state.rows[index]
            count += state.row_count
    return len(edep_kev), count
