"""Labelled clusters for training and testing, simulated or measured (arXiv:2508.00532, section III-D)."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lowcount.core import defaults
from lowcount.core.arrays import Floats, Ints
from lowcount.core.errors import BadValueError, TooLargeError, UnusableDataError
from lowcount.core.parallel import Progress, generator, ordered_map, seed_sequence
from lowcount.transport.deposits import Deposits
from lowcount.transport.slab_engine import list_deposits
from lowcount.transport.slabs import SlabJob
from lowcount.tritium import origins
from lowcount.tritium.classifiers.interface import Classifier, Conditions
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.response import Response
from lowcount.tritium.sensitivity import Scores
from lowcount.tritium.silicon import MAX_CANDIDATE_KEV

SHARES = {"training": 0.7, "validation": 0.2, "test": 0.1}
PAPER_CLUSTERS = defaults.TRAINING_CLUSTERS
MIN_CLUSTERS, MAX_CLUSTERS = 1000, 10_000_000
"""Of each class. With fewer, the test part has under 100; with more, the stamps take over 5 GB."""
_EVENTS_PER_JOB = 10_000
_MIN_CLUSTERS_PER_EVENT = 0.05
_STREAM = 5  # keeps these random numbers apart from those of simulated frames and efficiencies


@dataclass(frozen=True, eq=False)
class Examples:
    """Clusters of one class in electrons: all that have a pixel above 4 sigma and less than 20 keV."""

    clusters: Clusters
    depth_um: Floats
    """Of each cluster's event; NaN for a measured one."""

    def __len__(self) -> int:
        return len(self.clusters)

    def __getitem__(self, which: Ints | slice) -> Examples:
        return Examples(self.clusters[which], self.depth_um[which])

    @classmethod
    def join(cls, parts: list[Examples]) -> Examples:
        """Several sets as one."""
        return cls(Clusters.join([part.clusters for part in parts]), np.concatenate([part.depth_um for part in parts]))

    @classmethod
    def of(cls, deposits: Deposits, response: Response, seed: int) -> Examples:
        """What the sensor makes of these events."""
        clusters, event = response.clusters(deposits, seed)
        selected = clusters.charge * response.pair_energy_ev < 1000 * MAX_CANDIDATE_KEV
        return cls(clusters[selected], deposits.event_depth_um[event[selected]])

    @property
    def asked(self) -> Ints:
        """The clusters that a classifier is asked about. The others are tracks, or have neighbours."""
        return np.flatnonzero(self.clusters.compact & self.clusters.isolated)

    def scores(self, classifier: Classifier) -> Floats:
        """The classifier's scores, and zero for the clusters that it is not asked about."""
        scores = np.zeros(len(self))
        scores[self.asked] = classifier.score(self.clusters[self.asked])
        return scores


@dataclass(frozen=True, eq=False)
class Labelled:
    """Examples of both classes."""

    tritium: Examples
    background: Examples

    def scores(self, classifier: Classifier) -> Scores:
        """The scores of both classes."""
        return Scores(self.tritium.scores(classifier), self.background.scores(classifier))

    def drawn(self, count: int, rng: np.random.Generator) -> Labelled:
        """At most `count` of each class, picked at random."""
        return Labelled(*(side[rng.permutation(len(side))[:count]] for side in (self.tritium, self.background)))


@dataclass(frozen=True, eq=False)
class Split:
    """Three parts that share no event, and the sensor that they are of."""

    training: Labelled
    validation: Labelled
    test: Labelled
    conditions: Conditions
    origin: str
    """For the analyst: simulated or measured, and in which field."""

    @classmethod
    def simulate(
        cls,
        conditions: Conditions,
        clusters: int = PAPER_CLUSTERS,
        seed: int = 0,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Split:
        """`clusters` of each class, divided 70/20/10."""
        check_size(clusters)
        counts = {part: round(share * clusters) for part, share in SHARES.items()}
        training, validation, test = simulate_parts(conditions, counts, seed, executor, progress).values()
        return cls(training, validation, test, conditions, f"simulated clusters ({conditions.field} field)")

    @classmethod
    def divide(cls, whole: Labelled, conditions: Conditions, origin: str, seed: int = 0) -> Split:
        """Share out clusters at random. Isolated clusters are each an event of their own."""
        rng, ends = generator(seed, _STREAM), np.cumsum(list(SHARES.values()))[:-1]
        tritium, background = (
            [side[rows] for rows in np.split(rng.permutation(len(side)), np.round(ends * len(side)).astype(np.int64))]
            for side in (whole.tritium, whole.background)
        )
        training, validation, test = map(Labelled, tritium, background)
        return cls(training, validation, test, conditions, origin)

    def with_training(self, count: int, rng: np.random.Generator) -> Split:
        """The same with a random part of the training clusters."""
        return replace(self, training=self.training.drawn(count, rng))


def check_size(clusters: int) -> None:
    """Refuse a number of clusters for each class that is too small to test on, or too large to hold."""
    if not clusters >= MIN_CLUSTERS:
        raise BadValueError(f"{clusters:,} clusters of each class are too few", f"Give at least {MIN_CLUSTERS:,}")
    if clusters > MAX_CLUSTERS:
        raise TooLargeError(f"{clusters:,} clusters of each class are too many", f"Give at most {MAX_CLUSTERS:,}")


def simulate_parts(
    conditions: Conditions,
    counts: dict[str, int],
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> dict[str, Labelled]:
    """So many clusters of each class for each of these parts of SHARES.

    Each part has events of its own, whatever the counts and seeds, so no test cluster was ever trained on.
    """
    done, total = 0, 2 * sum(counts.values())

    def simulate(origin: str, part: str) -> Examples:
        nonlocal done
        sources = list(origins.ALL)
        work = partial(_simulate_job, origin, conditions, seed, (sources.index(origin), list(SHARES).index(part)))
        found: list[Examples] = []
        while (missing := counts[part] - sum(map(len, found))) > 0:
            events = min(_EVENTS_PER_JOB, max(counts[part], MIN_CLUSTERS))
            jobs = [(len(found) + number, events) for number in range(math.ceil(missing / events))]
            for examples in ordered_map(work, jobs, executor):
                found.append(examples)
                if progress:
                    progress(done + min(sum(map(len, found)), counts[part]), total)
        done += counts[part]
        return Examples.join(found)[: counts[part]]

    return {part: Labelled(simulate("ice", part), simulate(conditions.field, part)) for part in counts}


def _simulate_job(
    origin: str, conditions: Conditions, seed: int, stream: tuple[int, int], job: tuple[int, int]
) -> Examples:
    number, events = job
    layers = origins.thinned_slab(origin, conditions.setup)
    primaries = origins.primaries_for(origin, conditions.setup, events)
    transport, sensor = seed_sequence(seed, _STREAM, *stream, number).spawn(2)
    deposits = list_deposits(SlabJob(layers, origins.ALL[origin], primaries, MAX_CANDIDATE_KEV, transport))
    examples = Examples.of(deposits, conditions.response, int(sensor.generate_state(1, np.uint64)[0]))
    if len(examples.asked) < _MIN_CLUSTERS_PER_EVENT * events:
        cause = f"only {len(examples.asked) / events:.1%} of the events make a cluster that fits 10 x 10 pixels"
        raise UnusableDataError(cause, "Check the noise and the sensor's set-up")
    return examples
