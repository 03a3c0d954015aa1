"""`train`: a network for the method `compton-net`, for one detector."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from lowcount import learn
from lowcount.core.display import Displayed, Table
from lowcount.core.errors import BadValueError, MismatchError, MissingValueError, nearest
from lowcount.core.files import PathLike, expand, refuse_overwrite
from lowcount.core.jsonable import plain
from lowcount.core.parallel import Progress, one_blas_thread
from lowcount.core.provenance import Provenance
from lowcount.gamma.calibration import Calibration, as_calibration
from lowcount.gamma.compton_net.database import SAMPLES
from lowcount.gamma.compton_net.fast import FastNetwork
from lowcount.gamma.compton_net.long_counts import single_nuclide
from lowcount.gamma.compton_net.method import loaded
from lowcount.gamma.compton_net.paper import PaperNetwork
from lowcount.gamma.demo_detector import demo_calibration, demo_shape
from lowcount.gamma.detectors import Detector
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.formats import is_spectrum_file, read
from lowcount.gamma.spectrum import Spectrum
from lowcount.learn import Model

FEWEST_SAMPLES, MOST_SAMPLES, MOST_PASSES = 1000, 10**9, 100.0


class _Preset(NamedTuple):
    kind: str
    passes: float
    figure_name: str


PRESETS = {
    "fast": _Preset(FastNetwork.KIND, 1.0, "error over the peak fit's"),
    "paper": _Preset(PaperNetwork.KIND, 3.0, "mean relative error"),
}
_FINE_TUNING_PASSES = 0.1
_DEMO = "the demo detector"


@dataclass(frozen=True, eq=False, repr=False)
class Training(Displayed):
    """A trained model, and what it achieves on simulated spectra that it has not seen."""

    preset: str
    model: Model
    seconds: float
    cpu_seconds: float
    provenance: Provenance

    @property
    def figure_name(self) -> str:
        """What the validation figure of `model.history` is."""
        return PRESETS[self.preset].figure_name

    def to_dict(self) -> dict[str, Any]:
        return plain(replace(self, model=self.model.model_dump(exclude={"graph_base64"})))  # type: ignore[arg-type]

    def tables(self) -> Sequence[Table]:
        settings = self.model.settings
        test = (
            "accuracy {accuracy:.1%}, and {accuracy_50_100:.1%} at 50 to 100 peak counts"
            if self.preset == "paper"
            else "{error_over_peaks:.2f} times the peak fit's error; {coverage:.0%} are within their uncertainty"
        )
        size = f"{settings['training']['parameters']:,} parameters"
        rows = [
            ("Trained on", f"{settings['training']['examples']:,} spectra of {settings['origin']}"),
            ("Size and time", f"{size}; {self.seconds:.0f} s, {self.cpu_seconds:.0f} s of CPU"),
            ("For use with", ", ".join(f"{name} {allowed}" for name, allowed in self.model.conditions.items())),
            ("Test spectra", test.format(**settings["training"])),
        ]
        note = "The test spectra are made like those of the training. Try the model on a sample that you know."
        return [Table(f"compton-net, preset {self.preset}", ("", ""), rows, [note])]


def train(
    calibration: Calibration | PathLike | None = None,
    output: PathLike | None = None,
    *,
    preset: str = "fast",
    responses: Sequence[PathLike | Spectrum] = (),
    pairs: Sequence[PathLike | Spectrum] = (),
    background: PathLike | Spectrum | None = None,
    start_from: Model | PathLike | None = None,
    samples: int | None = None,
    passes: float | None = None,
    checkpoint: PathLike | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Training:
    """Train a network for `assay(method="compton-net")`. It needs the extra `train`.

    Args:
        calibration: The detector. Without one it is the demo detector or, for the preset `paper`, that of `responses`.
        output: The model file to write.
        preset: `fast`, for any nuclide and mixture, or `paper`, for the paper's network and its six nuclides.
        responses: Long counts of one nuclide each, in the calibration's geometry. They replace its simulated spectra.
        pairs: Long counts of any samples in that geometry, which are thinned into short counts whose truth is known.
        background: The blank, in place of the calibration's.
        start_from: A model of the same preset to fine-tune.
        samples: The size of the database, of which a fifth is kept for testing; by default 875,000.
        passes: Through the rest: by default 1 for `fast`, 3 for `paper`, and 0.1 to fine-tune.
        checkpoint: A file that is written after every 20,000 examples, and resumed if it exists.
    """
    started, preset = (time.perf_counter(), time.process_time()), preset.lower()
    samples = SAMPLES if samples is None else samples
    if preset not in PRESETS:
        raise BadValueError(f"there is no preset '{preset}'", nearest(preset, PRESETS))
    passes = passes if passes is not None else _FINE_TUNING_PASSES if start_from else PRESETS[preset].passes
    if not (FEWEST_SAMPLES <= samples <= MOST_SAMPLES and 200 / samples <= passes <= MOST_PASSES):
        mend = f"Give {FEWEST_SAMPLES:,} to {MOST_SAMPLES:,} samples, and up to {MOST_PASSES:g} passes that show 200"
        raise BadValueError(f"{passes:g} passes through {samples:,} samples cannot be trained", mend)
    if calibration is None and (pairs or background or responses) and not (preset == "paper" and responses):
        raise MissingValueError("your spectra are not the demo detector's", "Give their --calibration")
    learn.require_training()
    from lowcount.gamma.compton_net.training import presets
    from lowcount.gamma.compton_net.training.pairs import LongCount

    responses, pairs = _listed(responses), _listed(pairs)
    files = [calibration, background, start_from, *responses, *pairs]
    inputs = [path for path in files if isinstance(path, str | os.PathLike)]
    refuse_overwrite(output, [*inputs, checkpoint])
    refuse_overwrite(checkpoint, inputs)
    begun = None if start_from is None else loaded(start_from).model
    if begun and begun.kind != PRESETS[preset].kind:
        raise MismatchError(f"the model to start from is not of the preset {preset}", "Give its --preset")
    if begun and calibration is None and not responses and begun.settings["origin"] != _DEMO:
        raise MissingValueError("the model to start from is not the demo detector's", "Give its --calibration")
    stored = as_calibration(calibration)
    origin = "the calibrated detector" if stored else "an uncalibrated detector" if responses else _DEMO
    stored = stored or (None if responses else demo_calibration(executor))
    detector = Detector.of(stored, None if background is None else _spectrum(background))

    with one_blas_thread():
        measured = _by_nuclide(detector, [_spectrum(given) for given in responses])
        long_counts = [LongCount.of(detector, _spectrum(given)) for given in pairs]
        shape = detector.shape or next((fitted.shape for fitted, _ in measured.values()), demo_shape())
        origin += f", with measured responses of {', '.join(measured)}" if measured else ""
        lesson = presets.Lesson(
            detector, shape, origin, measured, long_counts, begun, samples, passes, seed, checkpoint, workers, progress
        )
        model = presets.train_paper(lesson) if preset == "paper" else presets.train_fast(lesson)
    if output is not None:
        model.save(output)
    provenance = Provenance.of(files, {"preset": preset, "samples": samples, "passes": passes, "seed": seed})
    return Training(preset, model, time.perf_counter() - started[0], time.process_time() - started[1], provenance)


def _listed(given: Sequence[PathLike | Spectrum] | PathLike | Spectrum) -> list[PathLike | Spectrum]:
    """A folder stands for its spectrum files."""
    members = [given] if isinstance(given, str | os.PathLike | Spectrum) else given
    spectra = [member for member in members if isinstance(member, Spectrum)]
    return [*spectra, *expand([member for member in members if not isinstance(member, Spectrum)], is_spectrum_file)]


def _spectrum(given: PathLike | Spectrum) -> Spectrum:
    return given if isinstance(given, Spectrum) else read(given)


def _by_nuclide(detector: Detector, spectra: Sequence[Spectrum]) -> dict[str, tuple[Fitted, str]]:
    found: dict[str, tuple[Fitted, str]] = {}
    for spectrum in spectra:
        name, fitted = single_nuclide(detector, spectrum)
        if name in found:
            cause = f"it is a second response of {name}, after {found[name][1]}"
            raise MismatchError(cause, "Give one for each nuclide, in the calibration's geometry", spectrum.source)
        found[name] = fitted, spectrum.source
    return found
