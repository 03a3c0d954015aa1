"""`compare`: every classifier on the same simulated clusters, with the paper's sensor and constants."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

from lowcount import learn
from lowcount.core import defaults
from lowcount.core.choices import known_name
from lowcount.core.errors import BadValueError, MissingValueError
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress, generator, ordered_map
from lowcount.core.provenance import Provenance
from lowcount.transport.deposits import Deposits
from lowcount.tritium import classifiers, event_lists, origins
from lowcount.tritium.calibration import Calibration, calibrated_setup
from lowcount.tritium.classifiers import trained
from lowcount.tritium.classifiers.interface import Builder, Classifier, Conditions
from lowcount.tritium.response import Response
from lowcount.tritium.sensitivity import Cut, Sensitivity
from lowcount.tritium.setup import Setup
from lowcount.tritium.training import studies
from lowcount.tritium.training.examples import Examples, Labelled, Split, check_size, simulate_parts
from lowcount.tritium.training.measured import Measured, measured_examples
from lowcount.workflows.tritium_paper import frames
from lowcount.workflows.tritium_paper.answer import Comparison, Method, OnFrames

PAPER_PAIR_ENERGY_EV, PAPER_FANO_FACTOR = 3.6, 0.16  # arXiv:2508.00532, section III-B
NAMES = ("classical", "bdt", "cnn", "pfn", "vae", "likelihood")
_DRIFT_SHARE = 0.2


def compare(
    field: str = defaults.FIELD,
    *,
    clusters: int = defaults.COMPARED_CLUSTERS,
    models: Sequence[PathLike] = (),
    full: bool = False,
    training_clusters: int = defaults.COMPARED_CLUSTERS,
    repeats: int = defaults.REPEATS,
    data: PathLike | None = None,
    setup: Setup | PathLike | None = None,
    calibration: Calibration | PathLike | None = None,
    deposits: Deposits | PathLike | None = None,
    background_deposits: Deposits | PathLike | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Score `clusters` test clusters of each class, with cuts that are chosen on half as many others.

    `models` take the place of the shipped ones. `full` also trains each classifier `repeats` times on up to
    `training_clusters`, and the BDT with other features. `data` is a folder of measured frames, which `setup` and
    `calibration` describe. The two deposit lists add a test on another transport program's events.
    """
    paper = Setup()
    response = replace(Response.of(paper.sensor), pair_energy_ev=PAPER_PAIR_ENERGY_EV, fano_factor=PAPER_FANO_FACTOR)
    conditions = Conditions(paper, response, field=known_name(field, origins.FIELDS, "field"))
    _check(clusters, full, training_clusters, repeats)
    builders = _builders(models, response)
    lists = _lists(deposits, background_deposits, conditions)
    measured = _measured(data, setup, calibration, executor)

    trainings = 5 * repeats * len(studies.training_sizes(training_clusters)) + len(studies.ABLATIONS) if full else 0
    step = _stepper(progress, len(NAMES) + 2 + trainings)
    counts = {**({"training": training_clusters} if full else {}), "validation": clusters // 2, "test": clusters}
    parts = simulate_parts(conditions, counts, seed, executor)
    step()
    methods = {}
    judge = partial(_judge, parts["validation"], parts["test"])
    for method in ordered_map(judge, (build(conditions) for build in builders.values()), executor):
        methods[method.name] = method
        step()
    cuts = {method.classifier: method.sensitivity.threshold for method in (methods["cnn"], methods["pfn"])}
    drift = studies.noise_drift(cuts, conditions, math.ceil(_DRIFT_SHARE * clusters), seed, executor)
    step()

    split = Split(parts["training"], parts["validation"], parts["test"], conditions, "") if full else None
    settings = {"field": conditions.field, "clusters": clusters, "seed": seed}
    settings |= {"training_clusters": training_clusters, "repeats": repeats} if full else {}
    record = Provenance.of([*models, setup, calibration, deposits, background_deposits], settings)
    return Comparison(
        field=conditions.field,
        methods=list(methods.values()),
        test=parts["test"],
        noise_drift=drift,
        provenance=replace(record, inputs={**record.inputs, **(measured.hashes if measured else {})}),
        on_lists=_on_lists(lists, list(methods.values()), response, clusters, seed, executor) if lists else {},
        training_size=studies.mda_against_size(split, repeats, seed, workers, step) if split else (),
        ablation=studies.feature_ablation(split, seed, workers, step) if split else (),
        on_frames=_on_frames(measured, builders, seed, executor) if measured else None,
    )


def _check(clusters: int, full: bool, training_clusters: int, repeats: int) -> None:
    check_size(clusters)
    if full:
        check_size(training_clusters)
        if not 1 <= repeats <= 100:
            raise BadValueError(f"each training is to be repeated {repeats} times", "Give from 1 to 100")
        learn.require_training()


def _stepper(progress: Progress | None, total: int) -> Callable[[], None]:
    done = itertools.count(1)
    return lambda: progress(next(done), total) if progress else None


def _builders(models: Sequence[PathLike], response: Response) -> dict[str, Builder]:
    given: dict[str, Builder] = {}
    for path in models:
        name = trained.Trained.of(learn.Model.load(path), response, path).name
        if name in given:
            raise BadValueError(f"two {name} models were given", "Give at most one of each kind", path)
        given[name] = classifiers.builder(name, path)
    return {name: given.get(name) or classifiers.builder(name) for name in NAMES}


def _judge(validation: Labelled, test: Labelled, classifier: Classifier) -> Method:
    scores = validation.scores(classifier), test.scores(classifier)
    parameters = classifier.details.parameters if isinstance(classifier, trained.Trained) else None
    return Method(classifier, parameters, *scores, Sensitivity.of(*scores))


def _lists(
    tritium: Deposits | PathLike | None, background: Deposits | PathLike | None, conditions: Conditions
) -> list[Deposits]:
    if tritium is None and background is None:
        return []
    if tritium is None or background is None:
        raise MissingValueError("a test on deposit lists needs both", "Give --deposits and --background-deposits")
    given = ((tritium, "ice"), (background, conditions.field))
    return [event_lists.imported(listed, origin, conditions.setup).deposits for listed, origin in given]


def _on_lists(
    lists: Sequence[Deposits],
    methods: Sequence[Method],
    response: Response,
    clusters: int,
    seed: int,
    executor: Executor | None,
) -> dict[str, Cut]:
    """Each listed event is diffused afresh as often as it takes to make `clusters`."""
    rng, sides = generator(seed), []
    for listed in lists:
        seeds = rng.integers(2**62, size=math.ceil(clusters / listed.n_events)).tolist()
        sides.append(Examples.join(list(ordered_map(partial(Examples.of, listed, response), seeds, executor))))
    scores = ordered_map(Labelled(*sides).scores, (method.classifier for method in methods), executor)
    return {m.name: studies.at_threshold(s, m.sensitivity.threshold) for m, s in zip(methods, scores, strict=True)}


def _measured(
    data: PathLike | None,
    setup: Setup | PathLike | None,
    calibration: Calibration | PathLike | None,
    executor: Executor | None,
) -> Measured | None:
    if data is None:
        if setup or calibration:
            cause = "the simulated comparison is always for the paper's sensor"
            raise BadValueError(cause, "Give --setup and --calibration only with --data, whose frames they describe")
        return None
    return measured_examples(*frames.sort_frames(data), *calibrated_setup(setup, calibration), executor)


def _on_frames(measured: Measured, builders: Mapping[str, Builder], seed: int, executor: Executor | None) -> OnFrames:
    fitting, notes = frames.fitting_classifiers(measured, builders)
    accepted = frames.accepted_shares(measured, fitting, seed, executor)
    return OnFrames(measured.examples, measured.conditions.response.noise_e, fitting, accepted, notes)
