"""Where energy goes: into the score, or onto the stack as a new particle."""

from __future__ import annotations

from lowcount.transport.engine import layout
from lowcount.transport.engine.layout import Record, Vector, compiled, inlined


@inlined
def deposit(world: Record, state: Record, cell: Record, position: Vector, kev: float) -> None:
    """Leave energy at a point."""
    collected_kev = kev * (cell.gain + cell.gain_per_mm * (position[2] - cell.z0))
    state.edep_kev += collected_kev
    if world.scoring == layout.DEPOSITS and collected_kev > 0:
        _list_deposit(state, position, collected_kev, cell.grain_mm)


@compiled
def _list_deposit(state: Record, position: Vector, kev: float, grain_mm: float) -> None:
    """Add a row, or move the last one to the common centroid if it is within the grain."""
    x, y, z = position
    last = state.rows[max(state.row_count - 1, 0)]
    near = abs(x - last.x) + abs(y - last.y) + abs(z - last.z) < grain_mm
    if state.row_count == 0 or (not near and state.row_count < layout.EVENT_ROWS):
        add_row(state, position, kev, 0.0)
        return
    last.edep_kev += kev
    share = kev / last.edep_kev
    last.x += share * (x - last.x)
    last.y += share * (y - last.y)
    last.z += share * (z - last.z)


@compiled
def add_row(state: Record, position: Vector, edep_kev: float, left_kev: float) -> None:
    """Add a row to the list of this primary."""
    if state.row_count < layout.EVENT_ROWS:
        row = state.rows[state.row_count]
        row.x, row.y, row.z = position
        row.edep_kev, row.left_kev, row.track = edep_kev, left_kev, state.track
        state.row_count += 1


@inlined
def release(state: Record, kind: int, kev: float, cell: int, position: Vector, direction: Vector) -> None:
    """Put a new particle on the stack, which has room for far more than one primary can make."""
    particle = state.stack[state.waiting]
    particle.kind, particle.kev, particle.cell, particle.depth = kind, kev, cell, -1.0
    particle.x, particle.y, particle.z = position
    particle.u, particle.v, particle.w = direction
    state.waiting = min(state.waiting + 1, layout.STACK_SIZE - 1)
