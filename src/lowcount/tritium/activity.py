"""`assay`: the tritium activity of a sample, from its frames and those of a blank."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from lowcount.core.display import Table, rounded, with_uncertainty
from lowcount.core.files import PathLike
from lowcount.core.jsonable import NOT_IN_JSON
from lowcount.core.parallel import Progress
from lowcount.stats import Assay, Confidence, Result
from lowcount.stats.result import results_table
from lowcount.tritium import classifiers
from lowcount.tritium.air import AIR_UNIT, air_factor
from lowcount.tritium.calibration import Calibration, as_calibration
from lowcount.tritium.counting import count_candidates
from lowcount.tritium.frames import Frame, Frames, list_frames
from lowcount.tritium.method import UNIT, Measurement, Method
from lowcount.tritium.setup import Setup, as_setup
from lowcount.tritium.survey import Amplifier, Survey, amplifier_table, provenance, survey_frames
from lowcount.tritium.views import TritiumView, view_of


@dataclass(frozen=True, repr=False)
class TritiumAssay(Assay):
    """One result for all of the sample's frames, with what it was computed from."""

    conversions: tuple[Result, ...]
    """The same result in Bq/L, and in pCi per cubic metre of air if that was asked for."""
    measurement: Measurement
    amplifiers: tuple[Amplifier, ...]
    view: TritiumView | None = field(default=None, compare=False, metadata=NOT_IN_JSON)
    """What a report draws."""

    def tables(self) -> Sequence[Table]:
        answer = results_table([*self.results, *self.conversions])
        answer = replace(answer, rows=[[cell.replace("- +/- -", "-") for cell in row] for row in answer.rows])
        budget = ", ".join(f"{cause} {rounded(part, part)}" for cause, part in self.results[0].budget.items())
        facts = Table("Measurement", ("", ""), [*self.facts(), (f"Uncertainty ({UNIT})", budget or "-")])
        return [answer, facts, amplifier_table(self.amplifiers), *self.failure_tables()]

    def _result_rows(self) -> list[dict[str, object]]:
        """The result in mBq/ul, and a second row for air if that was asked for, each with the measurement."""
        in_air = [result for result in self.conversions if result.unit == AIR_UNIT]
        return [{**result.columns(), **asdict(self.measurement)} for result in (*self.results, *in_air)]

    def facts(self) -> list[tuple[str, str]]:
        """The measurement in words."""
        m = self.measurement
        setup: Setup = self.provenance.settings["setup"]
        blank = f"{m.blank_counts} counts in {rounded(m.blank_exposure_cm2_h)} live cm2 h"
        width = with_uncertainty(m.surface_width_px, m.surface_width_px * m.surface_width_uncertainty)
        layers = f"{setup.sample.ice_um:g} um of ice, {setup.sensor.dead_layer_nm:g} nm dead layer"
        return [
            ("Sample", f"{m.sample_counts} counts in {rounded(m.sample_exposure_cm2_h)} live cm2 h"),
            ("Blank", f"{blank}; its rate taken {m.background_ratio:.2f} times" if m.blank_exposure_cm2_h else "none"),
            ("Sensor", f"{setup.sensor.pixel_um:g} um pixels, {m.noise_e:.3g} e- noise, {width} px width"),
            ("Classifier", f"{m.classifier}, from {m.built_from}"),
            ("Efficiency", f"{m.efficiency:.3f} (simulated)"),
            ("Deposition", f"{rounded(m.deposition_per_cm2_h)} per cm2 h for 1 {UNIT} (simulated: {layers})"),
            (
                "Pile-up",
                f"{m.pile_up_loss:.1%} corrected for; linear up to {rounded(m.linear_range_end_mbq_ul)} {UNIT}",
            ),
        ]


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
    the water was made from.
    """
    known, build = as_calibration(calibration), classifiers.builder(classifier, model)
    settings = as_setup(setup, known.sensor if known else None)
    confidence = confidence or Confidence()
    to_air = air_factor(air, hydrogen_ug_m3)
    units = {"Bq/L": 1000.0} | ({AIR_UNIT: to_air} if to_air else {})

    sides = list_frames(frames, "sample"), [] if blank is None else list_frames(blank, "blank")
    surveys = _survey_both(sides, settings, known, executor, progress)
    count = count_candidates(surveys[0].readings, surveys[1].readings, settings)
    method = Method.build(count, settings, known, build, executor)
    seen = method.observe(count, executor)
    result, measurement = method.apply(seen, confidence)
    used = {"classifier": measurement.classifier, "setup": settings, "pci_m3_per_mbq_ul": to_air}
    return TritiumAssay(
        results=(result,),
        provenance=provenance(surveys, [setup, calibration, model], {**used, **asdict(confidence)}),
        conversions=tuple(_converted(result, unit, factor) for unit, factor in units.items()),
        measurement=measurement,
        amplifiers=tuple(map(Amplifier.of, count.readings)),
        view=view_of(sides[0], count, method, seen, result),
    )


def _converted(result: Result, unit: str, factor: float) -> Result:
    numbers: dict[str, Any] = {name: value * factor for name, value in vars(result).items() if isinstance(value, float)}
    budget = {cause: part * factor for cause, part in result.budget.items()}
    return replace(result, unit=unit, budget=budget, variance=None, **numbers)


def _survey_both(
    sides: Sequence[Sequence[Path | Frame]],
    setup: Setup,
    calibration: Calibration | None,
    executor: Executor | None,
    progress: Progress | None,
) -> tuple[Survey, Survey]:
    def survey(side: int) -> Survey:
        def report(done: int, _: int) -> None:
            if progress:
                progress(done + side * len(sides[0]), len(sides[0]) + len(sides[1]))

        return survey_frames(sides[side], setup.readout, calibration, executor, report)

    return survey(0), survey(1)
