"""The engines for slabs, by the names that users give them."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor

from lowcount.core.choices import known_name
from lowcount.core.errors import BadValueError
from lowcount.transport.batches import run_batches
from lowcount.transport.geant4.engine import Geant4
from lowcount.transport.silicon import SlabEngine, slab_jobs
from lowcount.transport.slabs import Electrons, Slab, Tritium
from lowcount.transport.tracks import Tracks, track_batches

BUILT_IN, GEANT4 = "builtin", "geant4"
_GEANT4_TRACKS_PER_BATCH = 4000


def as_engine(engine: str | SlabEngine | None) -> SlabEngine | None:
    """The engine of this name, or this engine itself. None stands for the built-in one.

    >>> as_engine("Built-in") is None
    True
    """
    if not isinstance(engine, str):
        return engine
    return Geant4() if known_name(engine, (BUILT_IN, GEANT4), "engine") == GEANT4 else None


def engine_name(engine: SlabEngine | None) -> str:
    """What a result records as its engine."""
    if isinstance(engine, Geant4):
        return GEANT4
    return BUILT_IN if engine is None else getattr(engine, "__name__", type(engine).__name__)


def engine_versions(engine: SlabEngine | None) -> dict[str, str]:
    """The versions that a result of this engine depends on, beyond lowcount's own."""
    return engine.versions if isinstance(engine, Geant4) else {}


def engine_tracks(
    engine: SlabEngine | None,
    slab: Slab,
    source: Tritium | Electrons,
    n: int,
    seed: int = 0,
    executor: Executor | None = None,
) -> Iterator[Tracks]:
    """Like `track_batches`, by either engine."""
    if engine is None:
        return track_batches(slab, source, n, seed, executor)
    if not isinstance(engine, Geant4):
        raise BadValueError(f"the engine '{engine_name(engine)}' gives no tracks", f"Use {BUILT_IN} or {GEANT4}")
    return run_batches(
        engine.tracks, slab_jobs(slab, source, n, None, seed, _GEANT4_TRACKS_PER_BATCH), n, executor, None
    )
