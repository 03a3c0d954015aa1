"""Slab jobs handed to Geant4.

Geant4 can be set up once in a process, prints freely and aborts on errors. So each job gets a new process, which also
makes its result depend on its seed alone, and lets the threads of an ordinary executor run several jobs at once.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import MissingExtraError
from lowcount.transport.batches import batch_sizes
from lowcount.transport.deposits import Deposits
from lowcount.transport.geant4.installation import DATA_MEND, find_installation
from lowcount.transport.geant4.layout import DEPOSIT, POINT, REQUEST_FILE, STEPS_FILE
from lowcount.transport.geant4.primaries import draw_primaries
from lowcount.transport.slabs import Photons, SlabJob
from lowcount.transport.tracks import PrimaryRanges, Tracks

_MOST_PRIMARIES = 500_000
"""In one process. Jobs of photons can hold many millions."""


@dataclass(frozen=True, eq=False)
class Geant4Tracks(Tracks):
    """Tracks whose steps hide many deflections, so that the path is longer than the line through its points."""

    step_um: Floats
    """The true length of the path since the point before."""

    def primary_ranges(self) -> PrimaryRanges:
        primary = self.track_id == 0
        path_um = np.add.reduceat(self.step_um[primary], np.flatnonzero(self.first[primary]))
        return super().primary_ranges()._replace(path_um=path_um)


class Geant4:
    """An engine for `deposit_batches` and `event_batches`. Making one checks that Geant4 is installed."""

    def __init__(self) -> None:
        installed = find_installation()
        self.versions = {"geant4-pybind": installed.bindings_version, "G4LEDATA": installed.data["G4LEDATA"].name}

    def __call__(self, job: SlabJob) -> Deposits:
        """The job's deposits in active silicon."""
        random, parts = np.random.default_rng(job.seed), []
        for _, n in batch_sizes(job.n, _MOST_PRIMARIES):
            emitted_kev, rows = _follow(job._replace(n=n), random, DEPOSIT)
            primaries, event_id = np.unique(rows["primary"].astype(np.int64), return_inverse=True)
            x_um, y_um, z_um = rows["place_um"].T
            parts.append(Deposits(event_id, x_um, y_um, z_um, rows["edep_kev"], n, emitted_kev[primaries]))
        return Deposits.concatenate(parts)

    def tracks(self, job: SlabJob) -> Tracks:
        """Every step of the job's electrons."""
        _, rows = _follow(job, np.random.default_rng(job.seed), POINT)
        event_id, track_id = rows["primary"].astype(np.int64), rows["track"].astype(np.int64)
        x_um, y_um, z_um = rows["place_um"].T.round(9)  # a point on the surface is then at 0 exactly
        energies_kev = rows["kinetic_kev"], rows["edep_kev"]
        return Geant4Tracks(event_id, track_id, x_um, y_um, z_um, *energies_kev, job.n, rows["step_um"])


def _follow(job: SlabJob, random: np.random.Generator, row: np.dtype[Any]) -> tuple[Floats, Any]:
    """The energy of each primary, and the rows of DEPOSIT or POINT that Geant4 records."""
    primaries = draw_primaries(job.slab, job.source, job.n, random)
    with tempfile.TemporaryDirectory(prefix="lowcount-geant4-") as folder:
        np.savez(
            Path(folder, REQUEST_FILE),
            slab=astuple(job.slab),
            particle="gamma" if isinstance(job.source, Photons) else "e-",
            primaries=primaries,
            max_kev=job.max_kev or 0.0,
            tracks=row == POINT,
            seed=random.integers(1, 2**31),
        )
        _run_application(folder)
        return primaries["kev"], np.fromfile(Path(folder, STEPS_FILE), row)


def _run_application(folder: str) -> None:
    finished = subprocess.run(
        [sys.executable, "-m", "lowcount.transport.geant4"],
        cwd=folder,
        env=os.environ | find_installation().variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if finished.returncode:
        said = " ".join(finished.stderr.split())[-600:]
        mend = f"Its data may be incomplete or of another release. {DATA_MEND}"
        raise MissingExtraError(f"Geant4 stopped with status {finished.returncode}: {said}", mend)
