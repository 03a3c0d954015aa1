"""How each preset is trained, tested and stored."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import torch

from lowcount import learn
from lowcount.core.errors import MismatchError, MissingValueError
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress, generator
from lowcount.gamma.compton_net import fast, paper
from lowcount.gamma.compton_net.cells import Continuum, cells_of
from lowcount.gamma.compton_net.database import (
    CONTAMINANTS,
    COUNT_GROUPS,
    LINES_KEV,
    TEST_SHARE,
    Database,
    Sample,
    clean_from_kev,
)
from lowcount.gamma.compton_net.responses import EDGES_KEV, measured_response, simulated_responses
from lowcount.gamma.compton_net.training.convolving import ConvolvingNetwork, arrays, paper_task
from lowcount.gamma.compton_net.training.pairs import LongCount, fast_pairs, paper_pair
from lowcount.gamma.compton_net.training.scenes import Examples, Scenes
from lowcount.gamma.compton_net.training.weighing import WeighingNetwork, weighing_task
from lowcount.gamma.compton_net.traits import CONTINUUM, WIDTH, traits
from lowcount.gamma.detectors import Detector
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.shape import Shape
from lowcount.learn import Model, Range, Schedule

Network = TypeVar("Network", bound=torch.nn.Module)

ROUND = 20_000
"""The examples between two validations."""
_HELD_OUT = 1000
_PRETRAINING_SHARE, _FINE_TUNING_RATE = 0.1, 0.5
_FAST_PAIRS, _FAST_PAIR_SHARE = 1500, 0.1


@dataclass(frozen=True, eq=False)
class Lesson:
    """What a network is to be trained on, and for how long."""

    detector: Detector
    shape: Shape
    origin: str
    responses: Mapping[str, tuple[Fitted, str]]
    """By nuclide: the fit of its long count, and that count's name."""
    pairs: Sequence[LongCount]
    start_from: Model | None
    samples: int
    passes: float
    seed: int
    checkpoint: PathLike | None
    workers: int | None
    progress: Progress | None

    @property
    def shown(self) -> int:
        """The number of examples in all."""
        return round(self.passes * (1 - TEST_SHARE) * self.samples)

    def fit(self, build: Callable[[], Network], task: learn.Task, batch_size: int, rate: float) -> tuple[Network, Any]:
        """Train a new network, or go on from `start_from`."""
        rounds = max(round(self.shown / ROUND), 1)
        rate *= _FINE_TUNING_RATE if self.start_from else 1.0
        schedule = Schedule(epochs=rounds, batch_size=batch_size, learning_rate=rate, one_cycle=True)
        task = replace(task, name=self.start_from.graph_sha256 if self.start_from else "")
        settings: dict[str, Any] = {"checkpoint": self.checkpoint, "workers": self.workers, "progress": self.progress}
        return learn.fit(lambda: self.begun(build()), task, schedule, seed=self.seed, **settings)

    def begun(self, network: Network) -> Network:
        return learn.with_weights(network, self.start_from.graph) if self.start_from else network

    def record(self, network: torch.nn.Module, **figures: Any) -> dict[str, Any]:
        """What the model file says of its training."""
        parameters = sum(weights.numel() for weights in network.parameters())
        return {"examples": self.shown, "pairs_from": len(self.pairs), "parameters": parameters, **figures}


def train_fast(lesson: Lesson) -> Model:
    """The default network, on scenes of the detector's simulated response, and any pairs."""
    detector, found = lesson.detector, traits(lesson.detector.templates, lesson.shape)
    if CONTINUUM not in found:
        mend = "Give a calibration whose set-up file has a [detector]; relative_efficiency_percent is enough"
        raise MissingValueError("the default network needs the detector's simulated response", mend)
    measured = {name: _checked_continuum(name, *response) for name, response in lesson.responses.items()}
    if lesson.start_from:
        measured = {**fast.FastNetwork.of(lesson.start_from).for_detector(found).measured, **measured}
    scenes, random = Scenes.of(detector.templates, lesson.shape, detector.fitted_blank()), generator(lesson.seed, 3)
    held_out, test = (scenes.draw(min(4 * _HELD_OUT, lesson.samples // 10), random) for _ in range(2))
    number = min(_FAST_PAIRS, lesson.samples // 100)
    pairs = fast_pairs(lesson.pairs, number, detector, measured, random) if lesson.pairs else None

    def draw(number: int, random: np.random.Generator) -> Examples:
        drawn = scenes.draw(number, random)
        if pairs:
            chosen = random.integers(len(pairs.truth), size=round(_FAST_PAIR_SHARE * number))
            drawn.inputs[: len(chosen)], drawn.truth[: len(chosen)] = pairs.inputs[chosen], pairs.truth[chosen]
        return drawn

    network, history = lesson.fit(WeighingNetwork, weighing_task(draw, min(ROUND, lesson.shown), held_out), 128, 4e-3)
    correction, _, sigma = learn.predict(network, test.inputs)[0].T
    error = correction - test.truth
    figures = {
        "error_over_peaks": float(error.std() / test.truth.std()),
        "coverage": float(np.mean(abs(error) < sigma)),
    }
    details = fast.Details(
        origin=lesson.origin, training=lesson.record(network, **figures), measured=measured, measured_with=found
    )
    conditions = {
        WIDTH: Range.around(found[WIDTH], *fast.WIDTH_FACTORS, "keV"),
        CONTINUUM: Range.around(found[CONTINUUM], *fast.CONTINUUM_FACTORS),
    }
    graph, settings = learn.network_graph(network, test.inputs[:2]), details.model_dump(mode="json")
    return Model.of(graph, kind=fast.FastNetwork.KIND, conditions=conditions, settings=settings, history=history)


def _checked_continuum(name: str, fitted: Fitted, source: str) -> Continuum:
    """A measured continuum, unless the calibration expects quite another."""
    measured, simulated = Continuum.of(fitted, name), cells_of(fitted, name)
    ratio = (
        measured.per_peak_count.sum()
        * fitted.predicted_areas[fitted.main_row(name)]
        / (simulated.own @ measured.covered)
    )
    if abs(np.log(max(ratio, 1e-9))) > 3 * simulated.trust:
        cause = f"its continuum is {ratio:.2f} times what the calibration expects of {name}"
        raise MismatchError(cause, "Count the response in the calibration's geometry, and give its blank", source)
    return measured


def paper_database(lesson: Lesson) -> tuple[Database, tuple[float, float]]:
    """The database, and the range of energies that its spectra cover."""
    templates, names = lesson.detector.templates, [*LINES_KEV, *CONTAMINANTS]
    responses = simulated_responses(templates, lesson.shape, names) if templates.response.continuum is not None else {}
    responses |= {name: measured_response(fitted, name) for name, (fitted, _) in lesson.responses.items()}
    is_measured = lesson.responses or lesson.detector.templates.certified
    range_kev = (
        lesson.detector.lowest_kev if is_measured else 0.0,
        min(EDGES_KEV[-1], round(lesson.shape.edges_kev[-1])),
    )
    inside = (EDGES_KEV[:-1] >= range_kev[0]) & (EDGES_KEV[1:] <= range_kev[1])
    responses = {
        name: replace(response, counts=response.counts * inside)
        for name, response in responses.items()
        if max(LINES_KEV.get(name, (0,))) < 0.98 * range_kev[1]
    }
    database = Database(responses, lesson.samples, lesson.seed)
    if not database.targets:
        raise MissingValueError("there is no response of the paper's nuclides", f"Give one of {', '.join(LINES_KEV)}")
    return database, range_kev


def train_paper(lesson: Lesson) -> Model:
    """The paper's network. Pairs come first, as in the paper, or make half of the examples when it is fine-tuned."""
    database, range_kev = paper_database(lesson)
    held = min(_HELD_OUT, len(database.training) // 10)
    held_out, fine_tuning = database.samples(database.training[-held:]), lesson.start_from is not None

    def pair(random: np.random.Generator) -> Sample:
        return paper_pair(lesson.pairs, range_kev, random)

    def draw(random: np.random.Generator) -> Sample:
        if lesson.pairs and fine_tuning and random.random() < 0.5:
            return pair(random)
        return database[int(random.integers(len(database.training) - held))]

    build: Callable[[], ConvolvingNetwork] = ConvolvingNetwork
    if lesson.pairs and not fine_tuning:
        first = replace(lesson, passes=_PRETRAINING_SHARE * lesson.passes, checkpoint=None)
        pretrained = first.fit(build, paper_task(pair, max(min(ROUND, first.shown), 1), held_out), 32, 3e-4)[0]
        build = lambda: pretrained  # noqa: E731
    network, history = lesson.fit(build, paper_task(draw, min(ROUND, lesson.shown), held_out), 32, 3e-4)
    return paper_model(lesson, network, history, database, range_kev)


def paper_model(
    lesson: Lesson, network: ConvolvingNetwork, history: Any, database: Database, range_kev: tuple[float, float]
) -> Model:
    """Test the paper's network, and keep its errors, which are all that it knows of its uncertainty."""
    inputs, areas = arrays(database.samples(database.test[: 4 * _HELD_OUT]))
    errors, group = learn.predict(network, inputs)[0] / areas - 1, np.digitize(areas, COUNT_GROUPS)
    scatter = [(np.median(areas[group == one]), np.mean(errors[group == one] ** 2) ** 0.5) for one in np.unique(group)]
    accuracies = {
        "accuracy": 1 - float(np.abs(errors).mean()),
        "accuracy_50_100": 1 - float(np.abs(errors[group == 1]).mean()),
    }
    clean = {
        name: response.counts[EDGES_KEV[:-1] >= clean_from_kev(name)].sum() / response.area_at(LINES_KEV[name][0])
        for name, response in database.responses.items()
        if name in LINES_KEV
    }
    training = lesson.record(network, **accuracies)
    details = paper.Details(
        origin=lesson.origin, training=training, clean_counts=clean, range_kev=range_kev, scatter=scatter
    )
    # It has seen one response of each nuclide, so a continuum that is a few percent off is an error of as much.
    found, allowed = (
        traits(lesson.detector.templates, lesson.shape),
        {WIDTH: (0.85, 1.15, "keV"), CONTINUUM: (0.97, 1.03, "")},
    )
    conditions = {name: Range.around(found[name], *allowed[name]) for name in allowed if name in found}
    graph, settings = learn.network_graph(network, inputs[:2]), details.model_dump(mode="json")
    return Model.of(graph, kind=paper.PaperNetwork.KIND, conditions=conditions, settings=settings, history=history)
