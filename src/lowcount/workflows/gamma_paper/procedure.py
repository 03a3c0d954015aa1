"""`compare`: every method on the paper's protocol, and on measured responses."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import islice

from lowcount.core.errors import BadValueError, InputError, MismatchError, UnusableDataError
from lowcount.core.files import PathLike, expand
from lowcount.core.parallel import Parcel, Progress, interpreters, one_blas_thread, ordered_map
from lowcount.core.provenance import Provenance
from lowcount.gamma.calibration import Calibration, as_calibration
from lowcount.gamma.compton_net.fast import FastNetwork
from lowcount.gamma.compton_net.method import loaded
from lowcount.gamma.compton_net.paper import PaperNetwork
from lowcount.gamma.compton_net.training.procedure import train
from lowcount.gamma.compton_net.traits import traits
from lowcount.gamma.demo_detector import demo_calibration
from lowcount.gamma.detectors import Detector
from lowcount.gamma.formats import is_spectrum_file, read
from lowcount.learn.model_file import Model
from lowcount.workflows.gamma_paper.answer import Comparison
from lowcount.workflows.gamma_paper.measured import MeasuredResponse
from lowcount.workflows.gamma_paper.methods import Methods
from lowcount.workflows.gamma_paper.protocol import Protocol
from lowcount.workflows.gamma_paper.trials import Trial, Trials

SAMPLES, FEWEST_SAMPLES, MOST_SAMPLES = 500, 20, 100_000
_DAMAGED_SHARE = 0.12
_TRIALS_PER_PROCESS, _FEWEST_PER_FILE = 100, 200


def compare(
    *,
    samples: int | None = None,
    models: Sequence[Model | PathLike] = (),
    full: bool = False,
    passes: float | None = None,
    checkpoint: PathLike | None = None,
    data: Sequence[PathLike] | PathLike = (),
    calibration: Calibration | PathLike | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Compare a single-peak fit, `peak`, `spectrum`, the networks and the Cramer-Rao bound on the same spectra.

    Args:
        samples: Test spectra; by default 500. The files of `data` share as many, but get 200 each.
        models: A default network in place of the shipped one, or a paper's network for the demo detector, or both.
        full: Train the paper's network, unless it is among `models`. `passes` and `checkpoint` are as for `train`.
        data: Long counts of one nuclide each, or folders of them.
        calibration: For the geometry of all `data`. With it, they are also put through `spectrum`.
    """
    samples = SAMPLES if samples is None else samples
    if not FEWEST_SAMPLES <= samples <= MOST_SAMPLES:
        raise BadValueError(f"{samples} samples cannot be compared", f"Give {FEWEST_SAMPLES} to {MOST_SAMPLES:,}")
    if calibration is not None and not data:
        raise BadValueError("a calibration is only for measured spectra", "Give them with --data")
    if not full and (passes is not None or checkpoint):
        raise BadValueError("passes and a checkpoint are only for training", "Add --full")
    files = expand([data] if isinstance(data, str | os.PathLike) else data, is_spectrum_file)
    networks = [loaded(None), *map(loaded, models)]
    fast = [network for network in networks if isinstance(network, FastNetwork)][-1].for_detector({})
    paper = next((network for network in networks if isinstance(network, PaperNetwork)), None)
    stored = as_calibration(calibration)
    responses, left_out = _measured(files, Methods(Detector.of(stored), fast), seed)
    demo = demo_calibration(executor)
    for model in fast.model, *([paper.model] if paper else []):
        model.check(traits(Detector.of(demo).templates, demo.shape), "Give a model of the demo detector")
    if full and paper is None:
        trained = train(demo, preset="paper", passes=passes, checkpoint=checkpoint, workers=workers, progress=progress)
        paper = PaperNetwork.of(trained.model)
    protocol = Protocol.of(demo, fast, paper, seed)

    responses = [response.with_paper(paper) for response in responses]
    each = max(samples // max(len(responses), 1), min(samples, _FEWEST_PER_FILE))
    plan = [(0, samples, False), (0, round(_DAMAGED_SHARE * samples), True)]
    plan += [(which, each, False) for which in range(1, 1 + len(responses))]
    clean, damaged, *measured = _run([protocol, *responses], plan, executor, progress)
    if not clean.done:
        raise MismatchError("no method could analyse the test spectra", "Give other models")
    settings = {"samples": samples, "seed": seed, "full": full}
    provenance = Provenance.of([*models, *files, calibration], settings)
    return Comparison(protocol, clean, damaged, list(zip(responses, measured, strict=True)), left_out, provenance)


def _measured(files: Sequence[PathLike], methods: Methods, seed: int) -> tuple[list[MeasuredResponse], list[str]]:
    """The files that can serve as responses, and why each of the others cannot."""
    responses, left_out = [], []
    for path in files:
        try:
            with one_blas_thread():
                responses.append(MeasuredResponse.of(read(path), methods, seed))
        except InputError as error:
            left_out.append(str(error))
    if left_out and not responses:
        raise UnusableDataError(f"no measured spectrum can be used ({left_out[0]})", "Check --data")
    return responses, left_out


def _run(
    tests: Sequence[Protocol | MeasuredResponse],
    plan: Sequence[tuple[int, int, bool]],
    executor: Executor | None,
    progress: Progress | None,
) -> list[Trials]:
    """For each entry of the plan: so many trials of that test, with or without damage."""
    jobs = [(which, index, damaged) for which, number, damaged in plan for index in range(number)]
    work, trials = partial(_trial, Parcel(tests)), []
    with interpreters(executor, len(jobs) // _TRIALS_PER_PROCESS) as pool:
        for trial in ordered_map(work, jobs, pool) if pool else map(work, jobs):
            trials.append(trial)
            if progress:
                progress(len(trials), len(jobs))
    queue = iter(trials)
    return [Trials(list(islice(queue, number))) for _, number, _ in plan]


def _trial(tests: Parcel[Sequence[Protocol | MeasuredResponse]], job: tuple[int, int, bool]) -> Trial:
    which, index, damaged = job
    test = tests.content[which]
    return test.trial(index, damaged) if isinstance(test, Protocol) else test.trial(index)
