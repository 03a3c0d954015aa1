"""`assay`: the tritium activity of a sample, from its frames and those of a blank."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace

from lowcount.core.display import Table, rounded
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress
from lowcount.stats import Assay, Confidence
from lowcount.tritium import classifiers
from lowcount.tritium.calibration import Calibration, as_calibration
from lowcount.tritium.counting import count_candidates
from lowcount.tritium.frames import Frames, list_frames
from lowcount.tritium.method import UNIT, Measurement, Method
from lowcount.tritium.setup import Setup, as_setup
from lowcount.tritium.survey import Amplifier, Survey, amplifier_table, provenance, survey_frames


@dataclass(frozen=True, repr=False)
class TritiumAssay(Assay):
    """One result for all of the sample's frames, with what it was computed from."""

    measurement: Measurement
    amplifiers: tuple[Amplifier, ...]

    def tables(self) -> Sequence[Table]:
        m, result = self.measurement, self.results[0]
        setup: Setup = self.provenance.settings["setup"]
        blank = f"{m.blank_counts} counts in {rounded(m.blank_exposure_cm2_h)} live cm2 h"
        layers = f"{setup.sample.ice_um:g} um of ice, {setup.sensor.dead_layer_nm:g} nm dead layer"
        rows = [
            ("Sample", f"{m.sample_counts} counts in {rounded(m.sample_exposure_cm2_h)} live cm2 h"),
            ("Blank", blank if m.blank_exposure_cm2_h else "none"),
            (
                "Sensor",
                f"{setup.sensor.pixel_um:g} um pixels, {m.noise_e:.3g} e- noise, {m.surface_width_px:.3f} px width",
            ),
            ("Classifier", f"{m.classifier}, from {m.built_from}; score at least {m.score_cut:.2f}"),
            ("Efficiency", f"{m.efficiency:.3f} (simulated)"),
            ("Deposition", f"{rounded(m.deposition_per_cm2_h)} per cm2 h for 1 {UNIT} (simulated: {layers})"),
            (
                "Uncertainty",
                ", ".join(f"{cause} {rounded(part, part)}" for cause, part in result.budget.items()) or "-",
            ),
        ]
        (answer,) = super().tables()
        answer = replace(answer, rows=[[cell.replace("- +/- -", "-") for cell in row] for row in answer.rows])
        return [answer, Table("Measurement", ("", ""), rows), amplifier_table(self.amplifiers)]


def assay(
    frames: Frames,
    *,
    blank: Frames | None = None,
    setup: Setup | PathLike | None = None,
    calibration: Calibration | PathLike | None = None,
    classifier: str | None = None,
    confidence: Confidence | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> TritiumAssay:
    """The activity in mBq per ul of liquid water, with its uncertainty, decision threshold and detection limit.

    `frames` and `blank` are files, folders, Frames or arrays; all frames belong to one sample. The blank may differ in
    exposure, noise and amplifiers. Without one, the result is an upper limit and nothing is detected.
    """
    known, build = as_calibration(calibration), classifiers.builder(classifier)
    settings = as_setup(setup, known.sensor if known else None)
    confidence = confidence or Confidence()
    surveys = _survey_both(frames, blank, settings, known, executor, progress)
    count = count_candidates(surveys[0].readings, surveys[1].readings, settings)
    result, measurement = Method.build(count, settings, known, build, executor).apply(count, confidence)
    used = {"classifier": measurement.classifier, "setup": settings, **asdict(confidence)}
    record = provenance(surveys, [setup, calibration], used)
    return TritiumAssay((result,), record, measurement, tuple(map(Amplifier.of, count.readings)))


def _survey_both(
    frames: Frames,
    blank: Frames | None,
    setup: Setup,
    calibration: Calibration | None,
    executor: Executor | None,
    progress: Progress | None,
) -> tuple[Survey, Survey]:
    sides = list_frames(frames, "sample"), [] if blank is None else list_frames(blank, "blank")

    def survey(side: int) -> Survey:
        def report(done: int, _: int) -> None:
            if progress:
                progress(done + side * len(sides[0]), len(sides[0]) + len(sides[1]))

        return survey_frames(sides[side], setup.readout, calibration, executor, report)

    return survey(0), survey(1)
