"""`train`: a BDT, CNN, PFN or VAE for one sensor, from simulated clusters or from measured frames."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

from lowcount import learn
from lowcount.core import defaults
from lowcount.core.choices import known_name
from lowcount.core.display import Displayed, Table, rounded
from lowcount.core.errors import BadValueError, MissingValueError, UnusableDataError
from lowcount.core.files import PathLike
from lowcount.core.jsonable import plain
from lowcount.core.parallel import Progress, is_elsewhere
from lowcount.core.provenance import Provenance
from lowcount.learn import Model, Sweep
from lowcount.tritium import origins
from lowcount.tritium.calibration import Calibration, calibrated_setup
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.classifiers.trained import TITLES, Details, Trained
from lowcount.tritium.frames import Frames
from lowcount.tritium.reduction import PLAUSIBLE_NOISE_E
from lowcount.tritium.response import Response, WidthLaw
from lowcount.tritium.sensitivity import Sensitivity, best_cut
from lowcount.tritium.setup import Setup
from lowcount.tritium.training.examples import MIN_CLUSTERS, PAPER_CLUSTERS, Split
from lowcount.tritium.training.measured import measured_examples
from lowcount.tritium.training.recipes import PRESETS, SPACES, recipe

ADVISED_CLUSTERS = 10_000  # of each class: arXiv:2508.00532, section V
MIN_SOURCE_RATIO = 5.0
"""Of the source's rate to the blank's. Below it, over a fifth of the clusters labelled tritium are background."""
_FEW_PASSING = 25


@dataclass(frozen=True, eq=False, repr=False)
class Training(Displayed):
    """A trained model, and what it achieves on clusters that it has not seen. Keep it with `model.save`."""

    name: str
    model: Model
    sensitivity: Sensitivity
    """In mBq/ul for 24 h, with the paper's rates."""
    seconds: float
    cpu_seconds: float
    notes: Sequence[str]
    sweep: Sweep | None
    provenance: Provenance

    def to_dict(self) -> dict[str, Any]:
        content = plain(replace(self, model=self.model.model_dump(exclude={"graph_base64"})))  # type: ignore[arg-type]
        return {**content, "sweep": plain(self.sweep.trials) if self.sweep else None}

    def tables(self) -> Sequence[Table]:
        details, found = Details.model_validate(self.model.settings), self.sensitivity
        background = "" if self.name == "vae" else f" and {details.training['background']:,} background"
        rows = [
            ("Trained on", f"{details.training['tritium']:,} tritium{background}, of {details.origin}"),
            ("Settings", ", ".join(f"{key}={_short(value)}" for key, value in details.recipe.items())),
            (
                "Size and time",
                f"{details.parameters:,} parameters; {self.seconds:.0f} s, {self.cpu_seconds:.0f} s of CPU",
            ),
            ("For use with", ", ".join(f"{name} {allowed}" for name, allowed in self.model.conditions.items())),
            ("Test clusters", f"AUC {found.auc:.4f}; TPR {found.tpr:.1%} and FPR {found.fpr:.2%} at the best cut"),
            ("MDA", f"{rounded(found.mda)} mBq/ul in 24 h, by the paper's Eq. 2 and with its rates"),
        ]
        return [*(self.sweep.tables() if self.sweep else ()), Table(TITLES[self.name], ("", ""), rows, self.notes)]


def _short(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else f"{value:.3g}" if isinstance(value, float) else str(value)


def train(
    classifier: str = defaults.TRAINED_CLASSIFIER,
    *,
    source: Frames | None = None,
    blank: Frames | None = None,
    setup: Setup | PathLike | None = None,
    calibration: Calibration | PathLike | None = None,
    noise_e: float | None = None,
    field: str | None = None,
    clusters: int | None = None,
    preset: str = defaults.PRESET,
    settings: Mapping[str, Any] | None = None,
    trials: int = 0,
    checkpoint: PathLike | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Training:
    """Train a classifier on frames of a `source` and a `blank`, or else on simulated `clusters` of each class.

    The simulation takes its widths and noise from the calibration where there is one. `settings` change the preset's
    hyperparameters, and a sweep of so many `trials` searches the others. The `executor` makes the clusters and, if it
    is a cluster's, runs the trials; `workers` threads train. A network's `checkpoint` is written after each epoch, and
    resumed if it exists.
    """
    name, preset = known_name(classifier, TITLES, "trainable classifier"), known_name(preset, PRESETS, "preset")
    recipe(name, preset, PAPER_CLUSTERS, settings)
    learn.require_training()
    chosen, calibrated = calibrated_setup(setup, calibration)
    hashes: Mapping[str, str] = {}
    if source is None and blank is None:
        response = _response(chosen, calibrated, noise_e)
        conditions = Conditions(chosen, response, field=known_name(field or defaults.FIELD, origins.FIELDS, "field"))
        split = Split.simulate(conditions, PAPER_CLUSTERS if clusters is None else clusters, seed, executor, progress)
    elif source is None or blank is None:
        raise MissingValueError("training on measured frames needs both classes", "Give both --source and --blank")
    elif (noise_e, field, clusters) != (None, None, None):
        cause = "measured frames have their own noise, field and number of clusters"
        raise BadValueError(cause, "Leave out --noise-e, --field and --clusters")
    else:
        split, hashes = _measured_split(source, blank, chosen, calibrated, seed, executor, progress)
    training = train_on(split, name, preset, settings, trials, checkpoint, seed, workers, progress, executor)
    inputs = {**hashes, **Provenance.of([setup, calibration], {}).inputs}
    return replace(training, provenance=replace(training.provenance, inputs=inputs))


def train_on(
    split: Split,
    name: str,
    preset: str = defaults.PRESET,
    settings: Mapping[str, Any] | None = None,
    trials: int = 0,
    checkpoint: PathLike | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
    executor: Executor | None = None,
) -> Training:
    """Train on clusters that are at hand. The figures are those of the exported model, as an assay will run it."""
    from lowcount.tritium.training.fitting import fit_classifier

    given = {key.strip().lower(): value for key, value in (settings or {}).items()}
    per_class = (len(split.training.tritium) + len(split.training.background)) // 2
    threads = 1 if is_elsewhere(executor) else workers  # a cluster runs a trial on each core

    def validation_mda(tried: Mapping[str, Any]) -> float:
        fitted = fit_classifier(name, recipe(name, preset, per_class, {**tried, **given}), split, seed, None, threads)
        return best_cut(split.validation.scores(fitted.scorer)).mda

    sweep = None
    if trials:
        space = {key: values for key, values in SPACES[name].items() if key not in given}
        sweep = learn.sweep(
            validation_mda, space, trials, figure_name="MDA", seed=seed, executor=executor, progress=progress
        )
    final = recipe(name, preset, per_class, {**(sweep.ranked[0].settings if sweep else {}), **given})
    started = time.perf_counter(), time.process_time()
    fitted = fit_classifier(name, final, split, seed, checkpoint, workers, progress)
    seconds, cpu_seconds = time.perf_counter() - started[0], time.process_time() - started[1]

    model = fitted.model(split, preset=preset, seed=seed)
    exported = Trained.of(model, split.conditions.response)
    sensitivity = Sensitivity.of(split.validation.scores(exported), split.test.scores(exported))
    record = Provenance.of([], {"preset": preset, "seed": seed, "setup": split.conditions.setup})
    return Training(name, model, sensitivity, seconds, cpu_seconds, _notes(split, sensitivity), sweep, record)


def _response(setup: Setup, calibration: Calibration | None, noise_e: float | None) -> Response:
    """The sensor as the calibration found it, with the noise of its noisiest good amplifier, as an assay has."""
    amplifiers = [a for a in calibration.amplifiers if a.usable] if calibration else []
    amplifiers = [a for a in amplifiers if a.hdu in (setup.readout.hdus or [a.hdu])]
    amplifiers = [a for a in amplifiers if not a.smeared] or amplifiers
    widths = calibration.widths([a.hdu for a in amplifiers]) if calibration else None
    if noise_e is None:
        noise_e = max((a.noise_e for a in amplifiers if a.noise_e), default=Response.noise_e)
    if not PLAUSIBLE_NOISE_E[0] < noise_e < PLAUSIBLE_NOISE_E[1]:
        mend = f"Give from {PLAUSIBLE_NOISE_E[0]:g} to {PLAUSIBLE_NOISE_E[1]:g} e-"
        raise BadValueError(f"a noise of {noise_e:g} e- is not that of a CCD", mend)
    return Response(setup.sensor, widths or WidthLaw.of(setup.sensor), noise_e)


def _measured_split(
    source: Frames,
    blank: Frames,
    setup: Setup,
    calibration: Calibration | None,
    seed: int,
    executor: Executor | None,
    progress: Progress | None,
) -> tuple[Split, Mapping[str, str]]:
    found = measured_examples(source, blank, setup, calibration, executor, progress)
    for label, side in (("source", found.examples.tritium), ("blank", found.examples.background)):
        if len(side) < MIN_CLUSTERS:
            cause = f"the {label}'s frames have {len(side):,} candidates, and {MIN_CLUSTERS:,} are needed"
            raise UnusableDataError(cause, "Give more frames, or train on simulated clusters with --calibration")
    if found.rate_ratio < MIN_SOURCE_RATIO:
        cause = f"the source's frames have {found.rate_ratio:.2g} times the blank's rate of clusters"
        raise UnusableDataError(
            cause, f"Check that they are not swapped; at least {MIN_SOURCE_RATIO:g} times is needed"
        )
    return Split.divide(found.examples, found.conditions, "measured clusters", seed), found.hashes


def _notes(split: Split, sensitivity: Sensitivity) -> list[str]:
    notes = []
    if (fewest := min(len(split.training.tritium), len(split.training.background))) < ADVISED_CLUSTERS:
        notes.append(
            f"! A class has only {fewest:,} training clusters; the paper advises {ADVISED_CLUSTERS:,} or more."
        )
    if (passing := round(sensitivity.fpr * len(split.test.background))) < _FEW_PASSING:
        notes.append(f"! The MDA is a rough guide: it rests on {passing} background clusters that pass the cut.")
    return notes
