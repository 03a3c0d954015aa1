"""From scored clusters to an activity:

activity = fitted tritium events / (live area x exposure x deposition factor)
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace

from lowcount.core.parallel import ordered_map
from lowcount.stats import Confidence, Estimate, Result
from lowcount.tritium import checks, origins
from lowcount.tritium.calibration import Calibration
from lowcount.tritium.classifiers.interface import Builder
from lowcount.tritium.counting import Count, candidates
from lowcount.tritium.live_area import LiveArea
from lowcount.tritium.score_fit import Counts, ScoreFit, fit_scores
from lowcount.tritium.selection import Selection, Tally
from lowcount.tritium.setup import Setup
from lowcount.tritium.templates import Templates
from lowcount.tritium.tuning import Tuning, tune

UNIT = "mBq/ul"
MODEL_UNCERTAINTY = 0.05
"""What the sensor model misses of real clusters' shapes; see docs/validation.md."""
LINEAR_CLEAR_SHARE = 0.5
"""The correction for pile-up is tested until tritium's clusters leave this share of the sensor clear."""
STATED_GAIN_UNCERTAINTY = 0.03
_NO_BLANK = "No blank was given, so this is only an upper limit: every counted cluster is taken for tritium."
_NOT_TRITIUM = "It is not reported as tritium, and only an upper limit is given."


@dataclass(frozen=True)
class Measurement:
    """The numbers that an activity was computed from."""

    classifier: str
    built_from: str
    sample_counts: int
    """The candidates in the bins of the score that carry the answer."""
    blank_counts: int | None
    sample_exposure_cm2_h: float
    blank_exposure_cm2_h: float | None
    background_ratio: float | None
    """The sample's background rate over the blank's, as the fit took it."""
    efficiency: float
    """The share of the events that deposit any energy which fall in those bins."""
    deposition_per_cm2_h: float
    """Events for 1 mBq/ul."""
    noise_e: float
    surface_width_px: float
    surface_width_uncertainty: float
    """Relative."""
    pile_up_loss: float
    """The share of the events that were lost under other clusters. The activity is corrected for it."""
    linear_range_end_mbq_ul: float
    """For frames as long as the sample's."""


@dataclass(frozen=True, eq=False)
class Observation:
    """The scored candidates of sample and blank, and the exposure behind them."""

    sample: Tally
    blank: Tally
    sample_cm2_h: float
    blank_cm2_h: float
    """Zero without a blank."""
    exposure_shares: Mapping[int, float]
    """Of the sample, by HDU."""
    live_px: float = math.inf
    """The sample's live pixels, summed over its frames."""
    clear_share: float = 1.0
    exposure_budget: Mapping[str, float] | None = None
    """The relative uncertainties of the sample's exposure."""
    ratio_uncertainty: float = 0.0
    """The same for its ratio to the blank's."""
    source: str | None = None
    flags: tuple[str, ...] = ()

    @property
    def ratio(self) -> float:
        """The sample's exposure over the blank's, or 1 without a blank."""
        return self.sample_cm2_h / (self.blank_cm2_h or self.sample_cm2_h)


@dataclass(frozen=True, eq=False)
class Method:
    """The classifier and its simulated templates. They take seconds to build, and serve any count of like frames."""

    selection: Selection
    templates: Templates

    @classmethod
    def build(
        cls,
        count: Count,
        setup: Setup,
        calibration: Calibration | None,
        builder: Builder,
        executor: Executor | None = None,
    ) -> Method:
        """Tune the sensor model to the frames, and simulate what follows from it."""
        return cls.of(tune(count.used, count.noise_e, setup, calibration), builder, executor)

    @classmethod
    def of(cls, tuning: Tuning, builder: Builder, executor: Executor | None = None) -> Method:
        """The same for a sensor that is already tuned."""
        selection = Selection.build(builder, tuning)
        return cls(selection, Templates.simulate(selection, _gain_uncertainty(tuning), executor))

    @property
    def deposition_per_cm2_h(self) -> float:
        """The events that deposit any energy, for 1 mBq/ul."""
        return origins.deposition_per_cm2(self.selection.tuning.conditions.setup)

    def observe(self, count: Count, executor: Executor | None = None) -> Observation:
        """Score every candidate in the live areas."""
        scoring, exposure = _Scoring(self.selection, count.noise_e), count.exposure
        sample, blank = (Tally.join([*ordered_map(scoring, side, executor)]) for side in (count.sample, count.blank))
        live_px = sum(area.pixels for area in count.sample)
        shares = dict.fromkeys((area.reading.hdu for area in count.sample), 0.0)
        for area in count.sample:
            shares[area.reading.hdu] += area.pixels / live_px
        cm2_h, time_uncertainty = exposure.best(exposure.sample)
        return Observation(
            *(sample, blank, cm2_h, exposure.best(exposure.blank)[0], shares, live_px, count.clear_share),
            exposure_budget={"exposure time": time_uncertainty, "live area": count.area_uncertainty},
            ratio_uncertainty=exposure.best(exposure.sample / exposure.blank)[1] if count.blank else 0.0,
            source=count.source,
            flags=tuple(checks.frame_flags(count, self.selection.tuning)),
        )

    def activity(self, events: Estimate, cm2_h: float, budget: Mapping[str, float] | None = None) -> Estimate:
        """Fitted events as an activity, with the uncertainties of that step."""
        budget = {
            "deposition factor": origins.DEPOSITION_UNCERTAINTY,
            "sensor model": MODEL_UNCERTAINTY,
            **(budget or {}),
        }
        return events.times(1 / (cm2_h * self.deposition_per_cm2_h), budget)

    def linear_range_end(self, px_per_cm2_h: float) -> float:
        """The activity in mBq/ul at which tritium's clusters leave only LINEAR_CLEAR_SHARE of each frame clear."""
        events_per_px = -math.log(LINEAR_CLEAR_SHARE) / self.templates.blocked_px
        return events_per_px * px_per_cm2_h / self.deposition_per_cm2_h

    def fit(self, seen: Observation) -> ScoreFit:
        """The fit of the scores of sample and blank."""
        bins = self.templates.bins
        blank = bins.counts(seen.blank) if seen.blank_cm2_h else None
        return fit_scores(Counts(bins.counts(seen.sample), blank, seen.ratio, seen.live_px), self.templates)

    def apply(self, seen: Observation, confidence: Confidence) -> tuple[Result, Measurement]:
        """The activity with its limits and flags."""
        fit, ratio = self.fit(seen), seen.ratio
        counted = checks.Counted.of(seen.sample, seen.blank, fit, self.templates)
        measurement = self._measurement(seen, counted, fit.ratio / ratio if seen.blank_cm2_h else None)

        def result(events: Estimate, flags: list[str]) -> Result:
            activity = self.activity(events, seen.sample_cm2_h, seen.exposure_budget)
            if activity.value > (end := measurement.linear_range_end_mbq_ul):
                flags = [*flags, f"The linear range ends at {end:.0f} {UNIT} for these frames. Take shorter ones."]
            elif seen.clear_share < LINEAR_CLEAR_SHARE:
                flags = [
                    *flags,
                    f"Clusters cover {1 - seen.clear_share:.0%} of the sensor. The live area allows for it.",
                ]
            flags = [*flags, *seen.flags]
            return Result.of(activity, confidence, source=seen.source, nuclide="H-3", unit=UNIT, flags=flags)

        if not seen.blank_cm2_h:
            return _upper_limit_only(result(fit.events, [_NO_BLANK])), measurement
        events, flags = _with_background_change(fit, ratio, seen.ratio_uncertainty)
        answer = result(events, flags)
        if not answer.detected:
            return answer, measurement
        line = counted.line()
        if objection := _objection(counted, line, events.value, seen.exposure_shares):
            return _upper_limit_only(result(events, [f"{objection} {_NOT_TRITIUM}", *flags])), measurement
        if line:
            flag = (
                f"A line at {line.kev:.1f} keV made {line.events / events.value:.0%} of the excess, and was taken off."
            )
            answer = result(events.minus(line.events, line.uncertainty, "other line"), [flag, *flags])
        return answer, measurement

    def _measurement(self, seen: Observation, counted: checks.Counted, background_ratio: float | None) -> Measurement:
        classifier, conditions = self.selection.classifier, self.selection.tuning.conditions
        return Measurement(
            classifier=classifier.name,
            built_from=classifier.built_from,
            sample_counts=len(counted.sample),
            blank_counts=len(counted.blank) if seen.blank_cm2_h else None,
            sample_exposure_cm2_h=seen.sample_cm2_h,
            blank_exposure_cm2_h=seen.blank_cm2_h or None,
            background_ratio=background_ratio,
            efficiency=len(counted.tritium) / origins.reference_events("ice", conditions.setup).n_events,
            deposition_per_cm2_h=self.deposition_per_cm2_h,
            noise_e=conditions.response.noise_e,
            surface_width_px=conditions.response.widths.y_px,
            surface_width_uncertainty=conditions.width_uncertainty,
            pile_up_loss=1 - seen.clear_share,
            linear_range_end_mbq_ul=self.linear_range_end(seen.live_px / seen.sample_cm2_h),
        )


@dataclass(frozen=True)
class _Scoring:
    selection: Selection
    noise_e: float

    def __call__(self, area: LiveArea) -> Tally:
        return self.selection.tally(candidates(area, self.noise_e), area.reading.hdu)


def _with_background_change(fit: ScoreFit, ratio: float, ratio_uncertainty: float) -> tuple[Estimate, list[str]]:
    if fit.ratio_uncertainty is None:
        return fit.events.minus(0.0, ratio_uncertainty * fit.background_events, "exposure time"), []
    if abs(fit.ratio - ratio) < 3.3 * math.hypot(fit.ratio_uncertainty, ratio_uncertainty * ratio):
        return fit.events, []
    return fit.events, [
        f"The sample's background is {fit.ratio / ratio:.2f} times the blank's, which was scaled to it."
    ]


def _objection(
    counted: checks.Counted, line: checks.Line | None, events: float, exposure_shares: Mapping[int, float]
) -> str | None:
    """Why an excess cannot be taken for tritium."""
    if line and line.events > events / 2:
        return f"The excess is mostly a line at {line.kev:.1f} keV (Fe-55 has one at 5.9 keV)."
    if (hdu := counted.lone_amplifier(exposure_shares)) is not None:
        return f"The excess is mostly in HDU {hdu}; if that amplifier is faulty, leave it out of the set-up's hdus."
    if counted.without(line).unlike_tritium():
        return "The spectrum of the excess is not that of tritium: check the gain, and look for another source."
    return None


def _gain_uncertainty(tuning: Tuning) -> float:
    calibration = tuning.conditions.calibration
    entries = [calibration.amplifier(hdu) for hdu in tuning.widths] if calibration else []
    known = [e.gain_uncertainty / e.gain_adu_per_e for e in entries if e and e.gain_uncertainty and e.gain_adu_per_e]
    return max(known, default=STATED_GAIN_UNCERTAINTY)


def _upper_limit_only(result: Result) -> Result:
    result = replace(result, value=math.nan, uncertainty=math.nan, counting_uncertainty=math.nan, budget={})
    result = replace(result, best_estimate=math.nan, best_estimate_uncertainty=math.nan)
    return replace(result, lower=0.0, detected=False, decision_threshold=None, detection_limit=None)
