"""`plan`: how long to count for a precision, a detection limit or a waste verdict."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from lowcount.core.display import Displayed, Table, rounded
from lowcount.core.errors import BadValueError, MissingValueError
from lowcount.core.files import PathLike
from lowcount.core.provenance import Provenance
from lowcount.gamma.assaying import assay
from lowcount.gamma.calibration import Calibration, as_calibration
from lowcount.gamma.formats import read, read_blank
from lowcount.gamma.inputs import given_blank
from lowcount.gamma.planning_search import LONGEST_S, SHORTEST_S, Rehearsal
from lowcount.gamma.planning_spectra import Forecast
from lowcount.gamma.requests import counted_sample, request_of
from lowcount.gamma.results import GammaAssay, GammaResult
from lowcount.gamma.setups import by_library_name
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.transfer import templates_for
from lowcount.gamma.waste.judging import KEY_NUCLIDES, WasteRules, as_rules
from lowcount.gamma.waste.verdicts import WasteVerdict
from lowcount.nuclear import table_version
from lowcount.stats import Confidence
from lowcount.stats.goals import Goal
from lowcount.stats.projection import duration_text


@dataclass(frozen=True, repr=False)
class Plan(Displayed):
    """A live time, and what the assay of such a count gives on average."""

    live_s: float | None
    """None if no count of up to 100 days reaches the goal. The results are then the best that there are."""
    goal: str
    results: tuple[GammaResult, ...]
    waste: tuple[WasteVerdict, ...]
    flags: tuple[str, ...]
    provenance: Provenance

    def tables(self) -> Sequence[Table]:
        if self.live_s is None:
            title = f"No count of up to {duration_text(LONGEST_S)} gives {self.goal}."
        else:
            title = f"Count for {duration_text(self.live_s)} of live time" + (
                f" to get {self.goal}." if self.goal else "."
            )
        rows = [
            (
                *(result.nuclide or "", rounded(result.value, result.uncertainty), result.unit),
                *(_percent(part, result) for part in (result.counting_uncertainty, result.uncertainty)),
                *(rounded(result.decision_threshold), rounded(result.detection_limit)),
            )
            for result in self.results
        ]
        header = ("Nuclide", "Expected", "Unit", "Counting (1 sigma)", "Total", "Threshold", "Detection limit")
        verdicts = [replace(table, title=f"Expected: {table.title}") for one in self.waste for table in one.tables()]
        return [Table(title, header, rows, [f"! {flag}" for flag in self.flags]), *verdicts]


def _percent(uncertainty: float, result: GammaResult) -> str:
    return f"{100 * uncertainty / result.value:.1f} %" if result.value > result.counting_uncertainty else "-"


def plan(
    calibration: Calibration | PathLike,
    first: Spectrum | PathLike | None = None,
    *,
    precision_percent: float | None = None,
    detection_limit: float | None = None,
    waste: WasteRules | PathLike | None = None,
    live_s: float | None = None,
    activities: Mapping[str, float] | None = None,
    nuclides: str | Iterable[str] | None = None,
    background: Spectrum | PathLike | None = None,
    sample: PathLike | Mapping[str, Any] | None = None,
    mass: str | float | None = None,
    method: str | None = None,
    confidence: Confidence | None = None,
    executor: Executor | None = None,
) -> Plan:
    """The live time that reaches a goal, found by assaying the mean spectrum of the count that is planned.

    Args:
        calibration: From `calibrate`.
        first: A short count of the sample. It gives the activities, and the planned time includes it.
        precision_percent: The counting uncertainty to reach, at one sigma, for each nuclide that is expected.
        detection_limit: The limit to reach for each nuclide, in Bq, or in Bq/kg with `mass`.
        waste: Count until the verdict is settled, with a chance of 1 - beta.
        live_s: In place of a goal: what a count of this length gives.
        activities: What the sample is expected to hold, in Bq, or in Bq/kg with `mass`. They replace those of `first`.
        nuclides, background, sample, mass, method, confidence: As for `assay`.
    """
    goal, rules, confidence = Goal(precision_percent, detection_limit), as_rules(waste), confidence or Confidence()
    if (goal and live_s is not None) or not (goal or rules or live_s is not None):
        mend = "Give --precision-percent, --detection-limit or --waste; or else --time"
        raise MissingValueError("a plan needs either a goal or a time", mend)
    if live_s is not None and not SHORTEST_S <= live_s <= LONGEST_S:
        raise BadValueError(f"the time is {live_s:g} s", f"Give from 1 s to {duration_text(LONGEST_S)}")
    known = as_calibration(calibration)
    request = request_of(nuclides, mass, 0.0, None, None, confidence)
    blank = _blank(background, first, known)
    shared: dict[str, Any] = {"sample": sample, "mass": mass, "method": method, "confidence": confidence}
    measure: Callable[..., GammaAssay] = partial(
        assay, calibration=known, background=blank or False, executor=executor, **shared
    )

    stated = {name: float(value) for name, value in by_library_name(dict(activities or {})).items()}
    if not all(0 <= value < math.inf for value in stated.values()):
        raise BadValueError("an activity is negative or not a number", "Give zero or more")
    if blank is None and first is None:
        raise MissingValueError("a plan needs the detector's background", "Give --background or a first short count")
    forecast = Forecast.of(known, templates_for(known, counted_sample(known, sample), executor), blank)
    per_unit, found = request.mass_kg or 1.0, {}
    if first is not None:
        counted = first if isinstance(first, Spectrum) else read(first)
        seen = measure(counted)
        sought = request.nuclides or (KEY_NUCLIDES if rules else ())
        named = measure(counted, nuclides=sought).results if sought else ()
        found = {result.nuclide or "": result for result in (*seen, *named) if result.value > 0}
        forecast = forecast.holding({name: result.value * per_unit for name, result in found.items()})
        forecast = forecast.like(counted, seen.spectra[0])
    forecast = forecast.holding({name: value * per_unit for name, value in stated.items()})
    detected = {name: result for name, result in found.items() if result.detected and name not in stated}
    rows = list(request.nuclides or [*detected, *stated])
    present = [name for name in rows if name in detected or stated.get(name)]
    if precision_percent and not detection_limit and not present:
        raise MissingValueError("no nuclide is expected", "Give --activities, or a first count that shows some")
    if not rows and (goal or not rules):
        raise MissingValueError("there is no nuclide to plan for", "Give --nuclides")

    judged = rules and rules.expecting([name for name, value in stated.items() if value])
    rehearsal = Rehearsal(forecast, measure, rows, present, request.nuclides, judged, confidence)
    aims = goal.describe("Bq/kg" if request.mass_kg else "Bq")
    if live_s is None:
        aims += [f"a settled verdict {1 - confidence.beta:.0%} of the time"] if rules else []
        live_s, expected = rehearsal.reaching(goal)
    else:
        expected = rehearsal.on_average(live_s)
    settings = {**asdict(goal), "activities": stated, "waste": rules and rules.settings, **asdict(request)}
    files = [first, calibration, background, sample, *(rules.files if rules else ())]
    provenance = Provenance.of(files, settings | {"sample": sample, "method": method}, decay_data=table_version())
    relied_on = [
        one
        for name, one in found.items()
        if name not in stated and (name in present or (rules and name in (*rows, *KEY_NUCLIDES)))
    ]
    flags = _flags(live_s, expected, relied_on, blank)
    return Plan(live_s, " and ".join(aims), expected.results, expected.waste, flags, provenance)


def _blank(background: Spectrum | PathLike | None, first: object, calibration: Calibration) -> Spectrum | None:
    if background is not None:
        return given_blank(background, None)
    in_file = read_blank(first) if isinstance(first, str | os.PathLike) else None
    return in_file or (calibration.blank.spectrum if calibration.blank else None)


def _flags(
    live_s: float | None, expected: GammaAssay, from_first: Sequence[GammaResult], blank: Spectrum | None
) -> tuple[str, ...]:
    flags = []
    if live_s is None:
        flags.append("What limits it is the blank, the calibration or the decay, which no longer count improves.")
    elif blank and live_s > blank.require_live_s():
        flags.append(
            f"The blank was counted for only {duration_text(blank.require_live_s())}. A longer one would help."
        )
    for result in from_first:
        if (relative := result.counting_uncertainty / result.value) > 0.1:
            flags.append(
                f"The first count gives {result.nuclide} to {relative:.0%}, and the time is no surer than that."
            )
    return (*flags, *dict.fromkeys(r.flags[-1] for r in expected if not math.isfinite(r.value)))
