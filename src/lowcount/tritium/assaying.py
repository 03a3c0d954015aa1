"""`assay`: the tritium activity of a sample, from its frames and those of a blank."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress, one_blas_thread
from lowcount.stats import Confidence, Result
from lowcount.tritium import classifiers
from lowcount.tritium.activity import TritiumAssay
from lowcount.tritium.air import AIR_UNIT, air_factor
from lowcount.tritium.calibration import Calibration, calibrated_setup
from lowcount.tritium.classifiers.interface import Builder
from lowcount.tritium.counting import count_candidates
from lowcount.tritium.frames import Frame, Frames, list_frames
from lowcount.tritium.method import Method
from lowcount.tritium.setup import Setup
from lowcount.tritium.survey import Amplifier, Survey, provenance, survey_frames
from lowcount.tritium.views import view_of


def assay(
    frames: Frames,
    *,
    blank: Frames | None = None,
    setup: Setup | PathLike | None = None,
    calibration: Calibration | PathLike | None = None,
    classifier: str | None = None,
    model: PathLike | None = None,
    air: bool = False,
    hydrogen_ug_m3: float | None = None,
    confidence: Confidence | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> TritiumAssay:
    """The activity in mBq per ul of liquid water, with its uncertainty, decision threshold and detection limit.

    `frames` and `blank` are files, folders, Frames or arrays; all frames belong to one sample. The blank may differ in
    exposure, noise and amplifiers. Without one, the result is an upper limit and nothing is detected.
    `model` is a file from `train`. With `air` or `hydrogen_ug_m3`, the result is also given for the air whose hydrogen
    the water was made from. Among several files, one that cannot be read is flagged and listed in `failed`.
    """
    assayer = Assayer.of(setup, calibration, classifier, model, air, hydrogen_ug_m3, confidence, executor)
    sides = list_frames(frames, "sample"), [] if blank is None else list_frames(blank, "blank")

    def survey(side: int) -> Survey:
        def report(done: int, _: int) -> None:
            if progress:
                progress(done + side * len(sides[0]), len(sides[0]) + len(sides[1]))

        return assayer.survey(sides[side], report)

    return assayer.assay(sides[0], survey(0), survey(1))


@dataclass(frozen=True)
class Assayer:
    """The options of an assay, read and checked. They serve any number of samples."""

    setup: Setup
    calibration: Calibration | None
    builder: Builder
    pci_m3_per_mbq_ul: float | None
    confidence: Confidence
    files: Sequence[object]
    executor: Executor | None

    @classmethod
    def of(
        cls,
        setup: Setup | PathLike | None = None,
        calibration: Calibration | PathLike | None = None,
        classifier: str | None = None,
        model: PathLike | None = None,
        air: bool = False,
        hydrogen_ug_m3: float | None = None,
        confidence: Confidence | None = None,
        executor: Executor | None = None,
    ) -> Assayer:
        settings, known = calibrated_setup(setup, calibration)
        builder, to_air = classifiers.builder(classifier, model), air_factor(air, hydrogen_ug_m3)
        return cls(settings, known, builder, to_air, confidence or Confidence(), [setup, calibration, model], executor)

    def survey(self, frames: Sequence[Path | Frame], progress: Progress | None = None) -> Survey:
        return survey_frames(frames, self.setup.readout, self.calibration, self.executor, progress, keep_going=True)

    def assay(
        self, frames: Sequence[Path | Frame], sample: Survey, blank: Survey, name: str | None = None, draws: bool = True
    ) -> TritiumAssay:
        """The answer for a sample's `frames`, once they and the blank are surveyed."""
        count = count_candidates(sample.readings, blank.readings, self.setup)
        with one_blas_thread():
            method = Method.build(count, self.setup, self.calibration, self.builder, self.executor)
            seen = method.observe(count, self.executor)
        left_out = [
            f"{len(survey.failed)} of the {side}'s files could not be read, and count for neither events nor exposure."
            for side, survey in (("sample", sample), ("blank", blank))
            if survey.failed
        ]
        seen = replace(seen, source=name or seen.source, flags=(*left_out, *seen.flags))
        result, measurement = method.apply(seen, self.confidence)
        units = {"Bq/L": 1000.0} | ({AIR_UNIT: self.pci_m3_per_mbq_ul} if self.pci_m3_per_mbq_ul else {})
        used = {"classifier": measurement.classifier, "setup": self.setup, "pci_m3_per_mbq_ul": self.pci_m3_per_mbq_ul}
        return TritiumAssay(
            results=(result,),
            provenance=provenance([sample, blank], self.files, {**used, **asdict(self.confidence)}),
            conversions=tuple(_converted(result, unit, factor) for unit, factor in units.items()),
            measurement=measurement,
            amplifiers=tuple(map(Amplifier.of, count.readings)),
            view=view_of(frames, count, method, seen, result) if draws else None,
            failed=(*sample.failed, *blank.failed),
        )


def _converted(result: Result, unit: str, factor: float) -> Result:
    numbers: dict[str, Any] = {name: value * factor for name, value in vars(result).items() if isinstance(value, float)}
    budget = {cause: part * factor for cause, part in result.budget.items()}
    return replace(result, unit=unit, budget=budget, variance=None, **numbers)
