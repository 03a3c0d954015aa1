"""What tritium, electrons and photons deposit in a silicon sensor."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import BadValueError
from lowcount.core.parallel import Progress, seed_sequence
from lowcount.transport.batches import batch_sizes, checked_count, run_batches
from lowcount.transport.deposits import Deposits
from lowcount.transport.engine import layout
from lowcount.transport.slab_engine import interaction_bounds, list_deposits, run_job
from lowcount.transport.slabs import (
    Electrons,
    Photons,
    Slab,
    SlabJob,
    Source,
    Tritium,
)

SlabEngine: TypeAlias = Callable[[SlabJob], Deposits]
"""A transport program for slabs. It must be picklable, and give the same list for the same job."""

BATCH_SIZE = 50_000
"""The particles followed in one batch, where they are of 20 keV or less."""


@dataclass(frozen=True, eq=False)
class Events:
    """The primaries that left energy in active silicon, with one entry for each."""

    edep_kev: Floats
    emitted_kev: Floats
    n_primaries: int
    """The primaries simulated, those that left nothing included."""

    @classmethod
    def concatenate(cls, batches: Iterable[Events]) -> Events:
        """All the events of one or more batches."""
        edep_kev, emitted_kev, counts = zip(*((b.edep_kev, b.emitted_kev, b.n_primaries) for b in batches), strict=True)
        return cls(np.concatenate(edep_kev), np.concatenate(emitted_kev), sum(counts))


def deposit_batches(
    slab: Slab,
    source: Source,
    n: int,
    max_kev: float | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
    engine: SlabEngine | None = None,
) -> Iterator[Deposits]:
    """Simulate `n` primaries, and yield the deposits of their events in batches.

    With `max_kev`, only events whose whole deposit is below it are listed, and the others cost little. Batches are made
    as they are asked for, so a caller that wants a number of events can give a large `n` and stop early.
    """
    jobs = slab_jobs(slab, source, n, max_kev, seed)
    return run_batches(engine or list_deposits, jobs, int(n), executor, progress)


def event_batches(
    slab: Slab,
    source: Source,
    n: int,
    max_kev: float | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
    engine: SlabEngine | None = None,
) -> Iterator[Events]:
    """Like `deposit_batches`, but yield only each event's total, which is faster.

    >>> events = Events.concatenate(event_batches(Slab(ice_um=3), Tritium(), 100_000))
    >>> round(len(events.edep_kev) / events.n_primaries, 2)
    0.08
    """
    jobs = slab_jobs(slab, source, n, max_kev, seed)
    return run_batches(partial(_sum_deposits, engine) if engine else _sums, jobs, int(n), executor, progress)


def slab_jobs(
    slab: Slab, source: Source, n: int, max_kev: float | None, seed: int, size: int = BATCH_SIZE
) -> Iterator[SlabJob]:
    """Check a run, and cut it into jobs of about the same work and memory."""
    if source == Tritium("ice") and slab.ice_um == 0:
        raise BadValueError("the tritium is in the ice, but ice_um is 0", "Give the ice a thickness")
    if max_kev is not None and not max_kev > 0:
        raise BadValueError(f"the upper limit of the deposit is {max_kev} keV", "Give a positive energy")
    followed, kev = 1.0, source.energy_kev if isinstance(source, Electrons) else 0.0
    if isinstance(source, Photons):
        followed, kev = interaction_bounds(slab, source)[1].sum(), max(source.spectrum.high_kev)
    track_kev = min(kev, max_kev or kev, 1000)
    size = max(1, int(size / followed / max(1, track_kev / 20)))
    sizes = batch_sizes(checked_count(n), size)
    return (SlabJob(slab, source, count, max_kev, seed_sequence(seed, index)) for index, count in sizes)


def _sums(job: SlabJob) -> Events:
    emitted_kev, edep_kev, _ = run_job(job, layout.SUMS)
    seen = np.flatnonzero((edep_kev > 0) & (edep_kev < (job.max_kev or np.inf)))
    return Events(edep_kev[seen], emitted_kev[seen], job.n)


def _sum_deposits(engine: SlabEngine, job: SlabJob) -> Events:
    deposits = engine(job)
    return Events(deposits.event_edep_kev, deposits.event_primary_kev, deposits.n_primaries)
