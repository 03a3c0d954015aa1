"""Which sources come together."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache

from lowcount.gamma.response.surroundings import BACKGROUND_SOURCES
from lowcount.nuclear import nuclide, nuclide_names

RELATIVE_ALPHA = 0.005
"""What a relative of a nuclide that is present needs, to be fitted beside it."""

COMPANIONS = {"Ra-226": "U-235", "U-235": "Ra-226"}
"""Natural nuclides that come together and share their main line, so that neither is ever fitted alone."""


def is_natural(name: str) -> bool:
    """Whether a source is part of every laboratory's surroundings."""
    return name in BACKGROUND_SOURCES or name == "K-40" or nuclide(name).chain is not None


def relatives(names: Collection[str]) -> set[str]:
    """The parents and daughters of these nuclides, the rest of their natural chains, and the X-rays of their ores."""
    return {relative for name in names if name not in BACKGROUND_SOURCES for relative in _relatives_of(name)}


@cache
def _relatives_of(name: str) -> frozenset[str]:
    source, library = nuclide(name), list(map(nuclide, nuclide_names()))
    chains = {source.chain, "U-235" if source.chain == "U-238" else None} - {None}
    parents = [other.name for other in library if not other.chain and name in dict(other.daughters)]
    mates = [other.name for other in library if other.chain in chains]
    return frozenset([*dict(source.daughters), *parents, *mates, *(("U X-rays", "Th X-rays") if chains else ())])
