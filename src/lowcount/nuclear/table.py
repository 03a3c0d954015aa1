"""The layout of the packaged decay table, which `tools/build_decay_table.py` writes.

It is a NumPy archive. `index` is JSON with one entry for each nuclide, which gives its `rows` in the other members:
`lines`, and the tables of `DecayScheme`. Each of those is stored column by column. In place of a `start` column, a row
holds the index of its owner.
"""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.nuclear import schemes

FORMAT_VERSION = 1
KINDS = ("gamma", "xray", "annihilation")

_PATH = Path(__file__).parent / "data" / "decay.npz"
_INTEGER_COLUMNS = {"start", "daughter_z", "daughter_a", "level", "mode", "initial", "final"}


@cache
def _member(name: str) -> Floats:
    with np.load(_PATH, allow_pickle=False) as archive:
        return archive[name]


@cache
def index() -> dict[str, Any]:
    """The table's version and sources, and its entries by nuclide name."""
    content = json.loads(_member("index").tobytes())
    return content | {"nuclides": {entry["name"]: entry for entry in content["nuclides"]}}


def columns(name: str, table: str) -> Floats:
    """One nuclide's part of a table, with shape (columns, rows)."""
    first, end = index()["nuclides"][name]["rows"].get(table, (0, 0))
    return _member(table)[:, first:end]


@cache
def read_scheme(name: str) -> schemes.DecayScheme:
    def read(kind: Any, table: str, owners: str = "") -> Any:
        stored = dict(zip(kind._fields, columns(name, table), strict=True))
        if owners:
            stored["start"] = np.searchsorted(stored["start"], np.arange(columns(name, owners).shape[1] + 1))
        arrays = [np.array(stored[key], np.int64 if key in _INTEGER_COLUMNS else np.float64) for key in kind._fields]
        for array in arrays:
            array.flags.writeable = False
        return kind(*arrays)

    return schemes.DecayScheme(
        branches=read(schemes.Branches, "branches"),
        levels=read(schemes.Levels, "levels", owners="branches"),
        feedings=read(schemes.Feedings, "feedings", owners="branches"),
        transitions=read(schemes.Transitions, "transitions", owners="levels"),
        atoms=read(schemes.Atoms, "atoms"),
        k_xrays=read(schemes.XRays, "k_xrays", owners="branches"),
        l_xrays=read(schemes.XRays, "l_xrays", owners="branches"),
    )
