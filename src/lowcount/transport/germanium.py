"""The pulses that photons and whole decays in a sample make in a germanium detector."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lowcount.core.arrays import Floats, Ints
from lowcount.core.errors import BadValueError
from lowcount.core.parallel import Progress, seed_sequence
from lowcount.nuclear.atoms import check_energies
from lowcount.nuclear.schemes import DecayScheme
from lowcount.transport.batches import batch_sizes, checked_count, run_batches
from lowcount.transport.coaxial import DETAIL, coaxial_volumes, emission_points
from lowcount.transport.decays import DecaySource
from lowcount.transport.engine.geometry import Volume, build_world
from lowcount.transport.engine.kernel import Primaries, follow
from lowcount.transport.engine.layout import PHOTON
from lowcount.transport.setups import Detector, Sample, Shield

BATCH_SIZE = 30_000


@dataclass(frozen=True, eq=False)
class Pulses:
    """The events that left energy in the active crystal, before any broadening. Arrays have one entry for each."""

    edep_kev: Floats
    """A full absorption equals the emitted energy to within rounding, about 1e-12 of it."""
    line: Ints
    """The index of the photon's energy among those asked for, or -1 for a decay."""
    emitted_kev: Floats
    """The energy of the photon, or of all photons that the decay emitted within the resolving time."""
    r_mm: Floats
    z_mm: Floats
    """The emission point. z runs from the crystal's front face into the crystal."""
    n_primaries: int
    """The photons or decays simulated, those that left no pulse included."""
    batch_line: int = -1
    """The one line that a batch of photons holds, even where it has no pulse."""

    @classmethod
    def concatenate(cls, batches: Iterable[Pulses]) -> Pulses:
        """All the pulses of one or more batches."""
        parts = list(batches)
        names = ("edep_kev", "line", "emitted_kev", "r_mm", "z_mm")
        arrays: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return cls(**arrays, n_primaries=sum(part.n_primaries for part in parts))


class _Job(NamedTuple):
    volumes: tuple[Volume, ...]
    detector: Detector
    sample: Sample
    source: Any
    line: int
    n: int
    seed: np.random.SeedSequence
    cosines: tuple[float, float] = (-1.0, 1.0)


def photon_pulses(
    detector: Detector,
    sample: Sample,
    energies_kev: ArrayLike,
    n: ArrayLike,
    shield: Shield | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
    cosines: tuple[float, float] = (-1.0, 1.0),
) -> Iterator[Pulses]:
    """Emit single photons into 4 pi, evenly through the sample, and yield their pulses in batches of one line each.

    `n` is the number of photons at each energy: one number for all, or one for each. `cosines` narrows the range of
    their directions against the axis, for a caller that weights each range by its solid angle.

    >>> bare, point = Detector(diameter_mm=70, length_mm=30), Sample(shape="point", distance_mm=50)
    >>> pulses = Pulses.concatenate(photon_pulses(bare, point, [122], 200_000))
    >>> round(len(pulses.edep_kev) / pulses.n_primaries, 2)
    0.08
    """
    energies = check_energies(energies_kev).ravel()
    if np.size(n) not in (1, len(energies)):
        raise BadValueError(
            f"there are {np.size(n)} numbers of photons for {len(energies)} energies", "Give one for each"
        )
    if not -1 <= cosines[0] <= cosines[1] <= 1:
        raise BadValueError(f"the cosines run from {cosines[0]:g} to {cosines[1]:g}", "Give a range within -1 to 1")
    counts = [checked_count(count) for count in np.broadcast_to(n, energies.shape)]
    volumes = coaxial_volumes(detector, sample, shield)
    jobs = (
        _Job(volumes, detector, sample, float(energies[line]), line, size, seed_sequence(seed, line, index), cosines)
        for line, count in enumerate(counts)
        for index, size in batch_sizes(count, BATCH_SIZE)
    )
    return run_batches(_photon_batch, jobs, sum(counts), executor, progress)


def decay_pulses(
    detector: Detector,
    sample: Sample,
    scheme: DecayScheme,
    n: int,
    shield: Shield | None = None,
    resolving_time_s: float = 1e-6,
    electrons: bool | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Iterator[Pulses]:
    """Let `n` nuclei decay evenly through the sample, and yield their pulses in batches.

    What a decay emits within `resolving_time_s` adds up to one pulse. Without `electrons`, the source stops the decay's
    own electrons unseen and its positrons annihilate on the spot. That is the default for a point, which is taken to be
    a sealed source; in any other sample they are followed.
    """
    if not resolving_time_s >= 0:
        raise BadValueError(f"the resolving time is {resolving_time_s} s", "Give a time from 0")
    source = DecaySource(scheme, resolving_time_s, sample.shape != "point" if electrons is None else electrons)
    volumes, total = coaxial_volumes(detector, sample, shield), checked_count(n)
    jobs = (
        _Job(volumes, detector, sample, source, -1, size, seed_sequence(seed, index))
        for index, size in batch_sizes(total, BATCH_SIZE // 2)
    )
    return run_batches(_decay_batch, jobs, total, executor, progress)


def _photon_batch(job: _Job) -> Pulses:
    random = np.random.default_rng(job.seed)
    r_mm, z_mm = emission_points(job.detector, job.sample, job.n, random)
    kev = np.full(job.n, job.source)
    primaries = Primaries(kev, PHOTON, r_mm, z_mm, random.uniform(*job.cosines, job.n))
    edep_kev, _ = follow(build_world(job.volumes, DETAIL), primaries, random)
    seen = np.flatnonzero(edep_kev > 0)
    return Pulses(edep_kev[seen], np.full(len(seen), job.line), kev[seen], r_mm[seen], z_mm[seen], job.n, job.line)


def _decay_batch(job: _Job) -> Pulses:
    random = np.random.default_rng(job.seed)
    pulse, kind, kev = job.source.emit(job.n, random)
    pulses = int(pulse.max(initial=0)) + 1
    r_mm, z_mm = emission_points(job.detector, job.sample, pulses, random)
    primaries = Primaries(kev, kind, r_mm[pulse], z_mm[pulse], random.uniform(-1, 1, len(kev)))
    each_kev, _ = follow(build_world(job.volumes, DETAIL), primaries, random)
    edep_kev = np.bincount(pulse, each_kev, pulses).astype(np.float64)
    seen = np.flatnonzero(edep_kev > 0)
    emitted_kev = np.bincount(pulse, kev * (kind == PHOTON), pulses).astype(np.float64)
    return Pulses(edep_kev[seen], np.full(len(seen), -1), emitted_kev[seen], r_mm[seen], z_mm[seen], job.n)
