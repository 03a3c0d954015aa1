"""`plan`: the counting time that a detection limit needs, or the limit that a counting time gives."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass

import numpy as np

from lowcount.core import defaults
from lowcount.core.arrays import Floats
from lowcount.core.choices import known_name, require_positive
from lowcount.core.display import Displayed, Table, rounded
from lowcount.core.errors import BadValueError, UnusableDataError
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress
from lowcount.core.provenance import Provenance
from lowcount.stats import Confidence, Result
from lowcount.tritium import classifiers, origins
from lowcount.tritium.air import AIR_UNIT, air_factor
from lowcount.tritium.calibration import Calibration, calibrated_setup
from lowcount.tritium.classifiers.interface import Builder, Conditions
from lowcount.tritium.counting import count_candidates
from lowcount.tritium.frames import Frames, list_frames
from lowcount.tritium.method import UNIT, Method
from lowcount.tritium.response import Response, WidthLaw
from lowcount.tritium.score_fit import Counts, fit_scores
from lowcount.tritium.setup import Setup
from lowcount.tritium.survey import Survey, provenance, survey_frames
from lowcount.tritium.tuning import Tuning

_SHOWN_HOURS = (1.0, 6.0, 12.0, 24.0, 72.0, 168.0)
_SHORTEST_H, _LONGEST_H = 1 / 3600, 10 * 8766.0
_DAY_WIDTH_UNCERTAINTY = 0.006
"""What a day's background tells of the surface width."""
_LEAST_MEASURED_EVENTS = 100


@dataclass(frozen=True)
class Outlook:
    """What an assay of a sample without tritium would report after a counting time, in mBq/ul."""

    hours: float
    blank_hours: float
    decision_threshold: float
    detection_limit: float
    detection_limit_pci_m3: float | None


@dataclass(frozen=True, repr=False)
class Plan(Displayed):
    """The counting time and its limit, by ISO 11929 as `assay` applies it."""

    hours: float
    blank_hours: float
    detection_limit: float
    unit: str
    outlooks: tuple[Outlook, ...]
    """For this time first, and then for some usual ones."""
    classifier: str
    live_area_cm2: float
    noise_e: float
    background: str
    provenance: Provenance

    def tables(self) -> Sequence[Table]:
        in_air = self.outlooks[0].detection_limit_pci_m3 is not None
        header = ["Count (h)", "Blank (h)", f"Threshold ({UNIT})", f"Detection limit ({UNIT})"]
        header += [f"Detection limit ({AIR_UNIT})"] * in_air
        rows = [[rounded(value) for value in asdict(outlook).values()][: len(header)] for outlook in self.outlooks]
        notes = [
            f"{rounded(self.live_area_cm2)} live cm2, {self.noise_e:.3g} e- noise, the {self.classifier} classifier.",
            f"Background: {self.background}.",
            "ISO 11929's limits, with the blank's counts and the uncertainty budget; not the paper's Eq. 2.",
        ]
        title = f"{rounded(self.hours)} h of counting give a detection limit of {rounded(self.detection_limit)} {UNIT}"
        return [Table(title, header, rows, notes)]


@dataclass(frozen=True, eq=False)
class _Prospect:
    """A method, and the background that it will meet."""

    method: Method
    background_per_cm2_h: Floats
    """As `Bins.counts` gives it."""
    live_area_cm2: float
    description: str

    def limits(self, hours: float, blank_hours: float, confidence: Confidence) -> tuple[float, float]:
        """The assay's own fit, of the counts that are expected without tritium."""
        per_h = self.background_per_cm2_h * self.live_area_cm2
        fit = fit_scores(Counts(per_h * hours, per_h * blank_hours, hours / blank_hours), self.method.templates)
        activity = self.method.activity(fit.events, self.live_area_cm2 * hours)
        result = Result.of(activity, confidence, source=None, nuclide=None, unit=UNIT)
        return result.decision_threshold or math.inf, result.detection_limit or math.inf


def plan(
    target_mbq_ul: float | None = None,
    *,
    hours: float | None = None,
    blank_hours: float | None = None,
    blank_ratio: float | None = None,
    blank: Frames | None = None,
    setup: Setup | PathLike | None = None,
    calibration: Calibration | PathLike | None = None,
    classifier: str | None = None,
    model: PathLike | None = None,
    area_cm2: float | None = None,
    noise_e: float | None = None,
    field: str | None = None,
    background_per_cm2_h: float | None = None,
    air: bool = False,
    hydrogen_ug_m3: float | None = None,
    confidence: Confidence | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Plan:
    """The time that reaches a target detection limit, or else the limit after `hours` (by default 24).

    The blank lasts `blank_hours`, or `blank_ratio` times the count, or else as long as the count. Frames of a `blank`
    give the area, noise, widths and background. Without them these are the arguments', or else the paper's sensor's.
    """
    assumed = {"area": area_cm2, "noise": noise_e, "background": background_per_cm2_h}
    timing = {"target": target_mbq_ul, "time": hours, "blank's time": blank_hours, "blank's ratio": blank_ratio}
    require_positive({**timing, **assumed})
    _refuse_both(target_mbq_ul, hours, "a target and a time")
    _refuse_both(blank_hours, blank_ratio, "the blank's time and its ratio")
    for name, value in {**assumed, "field": field}.items():
        _refuse_both(blank, value, f"frames of a blank, which show the {name}, and a value for it")
    settings, known = calibrated_setup(setup, calibration)
    build, confidence = classifiers.builder(classifier, model), confidence or Confidence()
    to_air = air_factor(air, hydrogen_ug_m3)

    surveys = [] if blank is None else [survey_frames(list_frames(blank), settings.readout, known, executor, progress)]
    if surveys:
        prospect = _measured(surveys[0], settings, known, build, executor)
    else:
        method = Method.of(_assumed_tuning(settings, known, noise_e, field), build, executor)
        prospect = _simulated(method, background_per_cm2_h or defaults.BACKGROUND_PER_CM2_H, area_cm2)

    def outlook(count_h: float) -> Outlook:
        blank_h = blank_hours or count_h * (blank_ratio or 1.0)
        threshold, limit = prospect.limits(count_h, blank_h, confidence)
        return Outlook(count_h, blank_h, threshold, limit, limit * to_air if to_air else None)

    chosen = _reaching(target_mbq_ul, outlook) if target_mbq_ul else outlook(hours or defaults.HOURS)
    selection = prospect.method.selection
    used = {"target_mbq_ul": target_mbq_ul, "setup": settings, **asdict(confidence)}
    return Plan(
        *(chosen.hours, chosen.blank_hours, chosen.detection_limit, UNIT),
        outlooks=(chosen, *(outlook(usual) for usual in _SHOWN_HOURS if usual != chosen.hours)),
        classifier=selection.classifier.name,
        live_area_cm2=prospect.live_area_cm2,
        noise_e=selection.tuning.conditions.response.noise_e,
        background=prospect.description,
        provenance=provenance(surveys, [setup, calibration, model], used),
    )


def _refuse_both(one: object, other: object, what: str) -> None:
    if one is not None and other is not None:
        raise BadValueError(f"both {what} are given", "Give one of them")


def _reaching(target_mbq_ul: float, outlook: Callable[[float], Outlook]) -> Outlook:
    """By bisection, as the limit has small steps where the fit changes its rules."""
    short_h, enough = _SHORTEST_H, outlook(_LONGEST_H)
    if enough.detection_limit > target_mbq_ul:
        cause = f"even ten years of counting give a limit of {rounded(enough.detection_limit)} {UNIT}"
        raise BadValueError(cause, "Give a higher target, a longer blank or a lower background")
    while enough.hours > 1.001 * short_h:
        middle = outlook(math.sqrt(short_h * enough.hours))
        short_h, enough = (short_h, middle) if middle.detection_limit <= target_mbq_ul else (middle.hours, enough)
    return enough


def _assumed_tuning(setup: Setup, calibration: Calibration | None, noise_e: float | None, field: str | None) -> Tuning:
    sharp = [a for a in calibration.amplifiers if a.usable and not a.smeared] if calibration else []
    widths = (calibration and calibration.widths()) or WidthLaw.of(setup.sensor)
    noise_e = noise_e or max((a.noise_e for a in sharp if a.noise_e), default=Response.noise_e)
    field = known_name(field or Conditions.field, origins.FIELDS, "field")
    conditions = Conditions(setup, Response(setup.sensor, widths, noise_e), _DAY_WIDTH_UNCERTAINTY, calibration, field)
    return Tuning(conditions, {0: widths})


def _simulated(method: Method, per_cm2_h: float, area_cm2: float | None) -> _Prospect:
    described = (
        f"{per_cm2_h:g} events below 20 keV per cm2 and hour, simulated ({method.selection.tuning.conditions.field})"
    )
    return _Prospect(method, per_cm2_h * method.templates.background, area_cm2 or defaults.AREA_CM2, described)


def _measured(
    survey: Survey, setup: Setup, calibration: Calibration | None, build: Builder, executor: Executor | None
) -> _Prospect:
    count = count_candidates(survey.readings, [], setup)
    method = Method.build(count, setup, calibration, build, executor)
    seen = method.observe(count, executor)
    counts, simulated = method.templates.bins.counts(seen.sample), method.templates.background
    if not counts.any():
        raise UnusableDataError("the blank has no events to plan with", "Give more frames", count.source)
    # A short blank leaves most bins empty, so it is filled up with events of the simulated shape.
    filled = counts + max(_LEAST_MEASURED_EVENTS - counts.sum(), 0) * simulated / simulated.sum()
    frames = len({area.reading.source for area in count.sample})
    area_cm2 = seen.live_px * (setup.sensor.pixel_um * 1e-4) ** 2 / frames
    described = f"measured, {counts.sum():.0f} events in {rounded(seen.sample_cm2_h / area_cm2)} h"
    return _Prospect(method, filled * counts.sum() / np.sum(filled) / seen.sample_cm2_h, area_cm2, described)
