"""Coaxial geometry: volumes painted on a grid of radii and planes, and the way of a particle through them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lowcount.nuclear.materials import Material
from lowcount.transport.engine import layout
from lowcount.transport.engine.layout import FAR_MM, OUTSIDE, VACUUM, Record, Vector, inlined
from lowcount.transport.engine.media import Detail, medium_tables

NUDGE_MM = 1e-9
"""A particle is carried this far past a surface, so that rounding never leaves it on the near side."""


class Volume(NamedTuple):
    """A solid cylinder or a tube around the axis. A later volume replaces an earlier one where they overlap."""

    material: Material | None
    radius_mm: float
    z0_mm: float
    z1_mm: float
    bore_radius_mm: float = 0.0
    gain: tuple[float, float] = (0.0, 0.0)
    """The share of a deposit that is collected, at `z0_mm` and at `z1_mm`."""
    grain_mm: float = FAR_MM
    """The spatial resolution of deposits."""
    longest_step_mm: float = FAR_MM
    guard_front: bool = True
    """False where nothing lies in front, and it does not matter whether an electron stops or leaves that way."""


@lru_cache(maxsize=8)
def build_world(parts: tuple[Volume, ...], detail: Detail, scoring: int = layout.SUMS, max_kev: float = 1e300) -> Any:
    """The `WORLD` record, in an array of one. A primary is given up once its deposit reaches `max_kev`."""
    volumes = [part for part in parts if part.z1_mm > part.z0_mm and part.radius_mm > part.bore_radius_mm]
    worlds = np.zeros(1, layout.WORLD)
    world = worlds[0]
    world["electron_cut_kev"], world["max_kev"], world["scoring"] = detail.electron_cut_kev, max_kev, scoring
    materials = list(dict.fromkeys(part.material for part in volumes if part.material))
    for index, material in enumerate(materials):
        world["media"][index] = medium_tables(material, detail)

    radii, planes, owner = _paint(volumes)
    # A point on the axis has a squared radius of 0, and must count as outside the first radius.
    world["radii2"], world["radii2"][: len(radii)] = 1e300, [-1, *radii[1:] ** 2]
    world["planes"], world["planes"][: len(planes)] = 1e300, planes
    world["cell_at"] = OUTSIDE
    cell_at = world["cell_at"][1 : len(radii), 1 : len(planes)]
    for index, (r0, r1, z0, z1) in enumerate(_rectangles(owner)):
        part = volumes[owner[r0, z0]] if owner[r0, z0] != VACUUM else Volume(None, FAR_MM, -FAR_MM, FAR_MM)
        gain_per_mm = (part.gain[1] - part.gain[0]) / (part.z1_mm - part.z0_mm)
        world["cells"][index] = (
            *(radii[r0] or -FAR_MM, radii[r1], planes[z0], planes[z1], planes[z0] if part.guard_front else -FAR_MM),
            *(part.gain[0] + gain_per_mm * (planes[z0] - part.z0_mm), gain_per_mm, part.grain_mm, part.longest_step_mm),
            materials.index(part.material) if part.material else VACUUM,
        )
        covered = cell_at[r0:r1, z0:z1]
        covered[covered == OUTSIDE] = index
    return worlds


def _paint(volumes: Sequence[Volume]) -> tuple[Any, Any, Any]:
    """The radii and planes of all surfaces, and the volume that owns each ring between them."""
    radii = np.unique(np.round([0.0, *(r for part in volumes for r in (part.bore_radius_mm, part.radius_mm))], 10))
    planes = np.unique(np.round([z for part in volumes for z in (part.z0_mm, part.z1_mm)], 10))
    r, z = (radii[1:, None] + radii[:-1, None]) / 2, (planes[1:] + planes[:-1]) / 2
    owner = np.full((len(r), len(z)), VACUUM)
    for index, part in enumerate(volumes):
        inside = (r > part.bore_radius_mm) & (r < part.radius_mm) & (z > part.z0_mm) & (z < part.z1_mm)
        owner[inside] = index if part.material else VACUUM
    return radii, planes, owner


def _rectangles(owner: Any) -> list[tuple[int, int, int, int]]:
    """Cover the grid with large rectangles of one owner each. They may overlap: a particle then crosses fewer faces."""
    rows, uncovered, found = owner.tolist(), np.ones(owner.shape, bool), []
    while uncovered.any():
        r, z = map(int, np.argwhere(uncovered)[0])
        mine = rows[r][z]
        z0, z1 = _run([other == mine for other in rows[r]], z)
        r0, r1 = _run([set(row[z0:z1]) == {mine} for row in rows], r)
        uncovered[r0:r1, z0:z1] = False
        found.append((r0, r1, z0, z1))
    return found


def _run(alike: list[bool], index: int) -> tuple[int, int]:
    """The ends of the run of true values around an index."""
    return index - [*alike[:index][::-1], False].index(False), index + [*alike[index:], False].index(False)


@inlined
def locate(world: Record, position: Vector) -> int:
    """The cell that holds a point, or OUTSIDE."""
    radius2 = position[0] * position[0] + position[1] * position[1]
    return int(world.cell_at[_count_below(world.radii2, radius2), _count_below(world.planes, position[2])])


@inlined
def _count_below(edges: Any, value: float) -> int:
    """The number of rising edges up to a value. Counting by fours and then by ones needs no branch."""
    fours = ones = 0
    for index in range(3, len(edges) - 1, 4):
        fours += value >= edges[index]
    for index in range(4):
        ones += value >= edges[4 * fours + index]
    return 4 * fours + ones


@inlined
def safety_mm(cell: Record, position: Vector) -> float:
    """The distance to the cell's nearest face that matters."""
    x, y, z = position
    radius = math.sqrt(x * x + y * y)
    return min(min(radius - cell.r0, cell.r1 - radius), min(z - cell.guard_z0, cell.z1 - z))


@inlined
def free_radius_mm(cell: Record, position: Vector) -> float:
    """The distance within which it does not matter where energy is deposited."""
    return min(safety_mm(cell, position), cell.grain_mm)


@inlined
def way_out_mm(cell: Record, position: Vector, direction: Vector) -> float:
    """The distance along a straight line to just outside the cell."""
    x, y, z = position
    u, v, w = direction
    along = ((cell.z1 - z if w > 0 else z - cell.z0) + NUDGE_MM) / (abs(w) + 1e-100)
    a, b, radius2 = u * u + v * v, x * u + y * v, x * x + y * y
    inner = b * b - a * (radius2 - (cell.r0 - NUDGE_MM) ** 2)
    if cell.r0 > 0 and b < 0 and inner > 0:
        across = (-b - math.sqrt(inner)) / a
    elif a > 1e-24:
        across = (math.sqrt(max(b * b - a * (radius2 - (cell.r1 + NUDGE_MM) ** 2), 0.0)) - b) / a
    else:
        across = along
    return max(min(along, across), NUDGE_MM)


@inlined
def moved(position: Vector, direction: Vector, distance: float) -> Vector:
    """The end of a straight flight."""
    x, y, z = position
    return x + distance * direction[0], y + distance * direction[1], z + distance * direction[2]
