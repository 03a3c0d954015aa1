"""From counted clusters to an activity:

activity = (sample counts - blank counts x ratio of exposures) / (exposure x efficiency x deposition factor)
"""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.stats import Confidence, Estimate, Result, net_counts
from lowcount.tritium import checks, origins
from lowcount.tritium.calibration import Calibration
from lowcount.tritium.classifiers.interface import Classifier, Conditions
from lowcount.tritium.counting import Count
from lowcount.tritium.selection import Efficiency, Selection, choose_selection, find_efficiency
from lowcount.tritium.setup import Setup
from lowcount.tritium.tuning import tune

UNIT = "mBq/ul"
_STATED_GAIN_UNCERTAINTY = 0.03
_PILE_UP_UNCERTAINTY = 0.15
"""Times the square of the covered share: what the live area leaves uncorrected in simulated frames."""
_NO_BLANK = "No blank was given, so this is only an upper limit: every counted cluster is taken for tritium."


@dataclass(frozen=True)
class Measurement:
    """The numbers that an activity was computed from."""

    classifier: str
    built_from: str
    score_cut: float
    sample_counts: int
    blank_counts: int | None
    sample_exposure_cm2_h: float
    blank_exposure_cm2_h: float | None
    efficiency: float
    deposition_per_cm2_h: float
    """Events for 1 mBq/ul."""
    noise_e: float
    surface_width_px: float


@dataclass(frozen=True, eq=False)
class Method:
    """The classifier, its cut and its efficiency. It takes a second to build, and serves any count of like frames."""

    conditions: Conditions
    width_factor: float
    selection: Selection
    efficiency: Efficiency

    @classmethod
    def build(
        cls,
        count: Count,
        setup: Setup,
        calibration: Calibration | None,
        build_classifier: Callable[[Conditions], Classifier],
        executor: Executor | None = None,
    ) -> Method:
        """Tune the sensor model to the frames, and simulate what follows from it."""
        conditions, width_factor = tune(count.used, count.noise_e, setup, calibration)
        typical_background = count.exposure.best(count.exposure.sample)[0] * origins.BACKGROUND_PER_CM2_H
        selection = choose_selection(build_classifier(conditions), conditions, typical_background)
        efficiency = find_efficiency(selection, conditions, _gain_uncertainty(count, calibration), executor)
        return cls(conditions, width_factor, selection, efficiency)

    def apply(self, count: Count, confidence: Confidence) -> tuple[Result, Measurement]:
        """The activity with its limits and flags."""
        cm2_h, time_uncertainty = count.exposure.best(count.exposure.sample)
        blank_cm2_h, _ = count.exposure.best(count.exposure.blank)
        deposition = origins.deposition_per_cm2(self.conditions.setup)
        sample_e, blank_e = (
            c.charge[self.selection.accepts(c)].astype(np.float64) for c in (count.sample, count.blank)
        )
        if blank_cm2_h:
            net, flags = self._less_blank(sample_e, blank_e, count)
        else:
            net, flags = net_counts(len(sample_e), 0, ratio=1e-6), [_NO_BLANK]
        budget = {
            **self.efficiency.budget,
            "deposition factor": origins.DEPOSITION_UNCERTAINTY,
            "exposure time": time_uncertainty,
            "live area": count.area_uncertainty,
            "pile-up": _PILE_UP_UNCERTAINTY * (1 - count.clear_share) ** 2,
        }
        activity = net.times(1 / (cm2_h * self.efficiency.value * deposition), budget)
        flags += checks.frame_flags(count, self.conditions, self.width_factor)
        result = Result.of(activity, confidence, source=count.source, nuclide="H-3", unit=UNIT, flags=flags)
        return result if blank_cm2_h else _upper_limit_only(result), Measurement(
            classifier=self.selection.classifier.name,
            built_from=self.selection.classifier.built_from,
            score_cut=self.selection.cut,
            sample_counts=len(sample_e),
            blank_counts=len(blank_e) if blank_cm2_h else None,
            sample_exposure_cm2_h=cm2_h,
            blank_exposure_cm2_h=blank_cm2_h or None,
            efficiency=self.efficiency.value,
            deposition_per_cm2_h=deposition,
            noise_e=count.noise_e,
            surface_width_px=self.conditions.response.widths.y_px,
        )

    def _less_blank(self, sample_e: Floats, blank_e: Floats, count: Count) -> tuple[Estimate, list[str]]:
        ratio, ratio_uncertainty = count.exposure.best(count.exposure.sample / count.exposure.blank)
        background = ratio * len(blank_e)
        net = net_counts(len(sample_e), len(blank_e), ratio).minus(0.0, ratio_uncertainty * background, "exposure time")
        flags = []
        if change := checks.background_change(count, ratio, self.conditions):
            net = net.minus(0.0, abs(change) * background, "change of background")
            flags.append(
                f"The sample's background is {1 + change:.2f} times the blank's. The uncertainty allows for it."
            )
        if checks.unlike_tritium(sample_e, blank_e, ratio, self.efficiency.accepted_e):
            flags.append("The net spectrum is not that of tritium. Check the gain, and look for another source.")
        return net, flags


def _gain_uncertainty(count: Count, calibration: Calibration | None) -> float:
    entries = [calibration.amplifier(hdu) for hdu in {reading.hdu for reading in count.used}] if calibration else []
    known = [e.gain_uncertainty / e.gain_adu_per_e for e in entries if e and e.gain_uncertainty and e.gain_adu_per_e]
    return max(known, default=_STATED_GAIN_UNCERTAINTY)


def _upper_limit_only(result: Result) -> Result:
    result = replace(result, value=math.nan, uncertainty=math.nan, counting_uncertainty=math.nan, budget={})
    result = replace(result, best_estimate=math.nan, best_estimate_uncertainty=math.nan)
    return replace(result, lower=0.0, detected=False, decision_threshold=None, detection_limit=None)
