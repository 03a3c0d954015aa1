"""`physics_studies`: the runs of all four studies."""

from __future__ import annotations

from concurrent.futures import Executor
from functools import partial
from operator import call
from typing import Any

from lowcount.core.errors import BadValueError, TooLargeError
from lowcount.core.parallel import Progress, ordered_map
from lowcount.core.provenance import Provenance
from lowcount.transport.engines import as_engine, engine_name, engine_versions
from lowcount.transport.silicon import SlabEngine
from lowcount.tritium import studies
from lowcount.tritium.studies import DeadLayerLoss, IceYield, Range
from lowcount.workflows.physics.answer import PhysicsStudies

ENERGIES_KEV = (1.0, 2.0, 3.0, 5.0, 7.5, 10.0, 15.0, 18.6, 30.0, 50.0)
DEAD_LAYERS_NM = (0.0, 10.0, 25.0, 50.0, 100.0, 250.0)
ICE_UM = (0.1, 0.2, 0.5, 1.0, 3.0, 100.0)

DEFAULT_EVENTS, DEFAULT_GEANT4_EVENTS = 200_000, 10_000
MIN_EVENTS, MAX_EVENTS = 2000, 100_000_000
EVENTS_PER_ELECTRON = 40


def physics_studies(
    *,
    events: int | None = None,
    engine: str | SlabEngine | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> PhysicsStudies:
    """Simulate the range of electrons, their trajectories, the loss in the dead layer and the yield of the ice.

    Each dead layer and thickness of ice gets `events` betas (200,000, or 10,000 in Geant4), and each energy and
    incidence a fortieth as many electrons.
    """
    program = as_engine(engine)
    if events is None:
        events = DEFAULT_GEANT4_EVENTS if program else DEFAULT_EVENTS
    if not events >= MIN_EVENTS:
        raise BadValueError(f"{events:,} events are too few for the studies", f"Give at least {MIN_EVENTS:,}")
    if events > MAX_EVENTS:
        raise TooLargeError(f"{events:,} events for each layer would take hours", f"Give at most {MAX_EVENTS:,}")
    runs: list[partial[Any]] = [
        *(partial(studies.ice_yield, um, events, seed, program) for um in ICE_UM),
        *(partial(studies.dead_layer_loss, nm, events, seed, program) for nm in DEAD_LAYERS_NM),
        *(partial(studies.electron_range, kev, events // EVENTS_PER_ELECTRON, seed, program) for kev in ENERGIES_KEV),
    ]
    points = []
    for point in ordered_map(call, runs, executor):
        points.append(point)
        if progress:
            progress(len(points), len(runs))
    settings = {"engine": engine_name(program), "events": events, "seed": seed}
    return PhysicsStudies(
        ranges=[point for point in points if isinstance(point, Range)],
        dead_layers=[point for point in points if isinstance(point, DeadLayerLoss)],
        ice_layers=[point for point in points if isinstance(point, IceYield)],
        provenance=Provenance.of([], settings, **engine_versions(program)),
    )
