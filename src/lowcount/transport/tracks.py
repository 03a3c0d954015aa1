"""Electron tracks step by step, for drawing them and for ranges, backscatter and depth-dose curves."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.core.parallel import Progress
from lowcount.transport.batches import run_batches
from lowcount.transport.engine import layout
from lowcount.transport.silicon import slab_jobs
from lowcount.transport.slab_engine import run_job
from lowcount.transport.slabs import Electrons, Slab, SlabJob, Tritium

BATCH_SIZE = 1000


class PrimaryRanges(NamedTuple):
    """One entry for each primary electron. After a collision, the faster electron is the primary."""

    path_um: Floats
    chord_um: Floats
    """From where it starts to where it stops or leaves."""
    max_depth_um: Floats
    backscattered: Bools
    """Whether it left through the front."""


@dataclass(frozen=True, eq=False)
class Tracks:
    """The points of electron tracks, in order along each track. A track runs straight from one point to the next."""

    event_id: Ints
    track_id: Ints
    """0 for the primary of each event."""
    x_um: Floats
    y_um: Floats
    z_um: Floats
    kinetic_kev: Floats
    """The energy at the point. At the last point of a track it is 0, unless the electron leaves."""
    edep_kev: Floats
    """The energy deposited since the point before, in any layer. Photons' own deposits are not listed."""
    n_primaries: int

    @property
    def first(self) -> Bools:
        """Which points start a track."""
        return (np.diff(self.event_id, prepend=-1) != 0) | (np.diff(self.track_id, prepend=-1) != 0)

    @property
    def leaving_front(self) -> Bools:
        """Which points are those of an electron, primary or not, as it leaves through the front."""
        return np.roll(self.first, -1) & (self.kinetic_kev > 0) & (self.z_um <= 0)

    def primary_ranges(self) -> PrimaryRanges:
        """How far each primary goes."""
        rows = self.track_id == 0
        points, first = np.column_stack([self.x_um, self.y_um, self.z_um])[rows], self.first[rows]
        starts, ends = np.flatnonzero(first), np.flatnonzero(np.roll(first, -1))
        steps_um = np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1) * ~first
        return PrimaryRanges(
            np.add.reduceat(steps_um, starts),
            np.linalg.norm(points[ends] - points[starts], axis=1),
            np.maximum.reduceat(points[:, 2], starts),
            self.leaving_front[rows][ends],
        )

    def depth_dose_kev(self, edges_um: Floats) -> Floats:
        """The energy deposited between these depths by the whole batch, with each step's at its middle."""
        return np.histogram((self.z_um + np.roll(self.z_um, 1)) / 2, edges_um, weights=self.edep_kev)[0]


def track_batches(
    slab: Slab,
    source: Tritium | Electrons,
    n: int,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Iterator[Tracks]:
    """Follow `n` electrons and all they set free to the end, and yield every step in batches.

    >>> tracks = next(track_batches(Slab(ice_um=0), Electrons(10), 500))
    >>> round(float(tracks.primary_ranges().max_depth_um.mean()), 1)
    0.6
    """
    return run_batches(_trace, slab_jobs(slab, source, n, None, seed, BATCH_SIZE), int(n), executor, progress)


def _trace(job: SlabJob) -> Tracks:
    rows = run_job(job, layout.STEPS)[2]
    event_id, track_id = (rows[name].astype(np.int64) for name in ("primary", "track"))
    x_um, y_um, z_um = (1000 * rows[axis] for axis in "xyz")
    return Tracks(event_id, track_id, x_um, y_um, z_um, rows["left_kev"].copy(), rows["edep_kev"].copy(), job.n)
