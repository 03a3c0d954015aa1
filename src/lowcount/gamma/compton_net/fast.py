"""Running the default network, which corrects the peak fit by what the Compton region holds."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from lowcount.core.storage import Record
from lowcount.gamma.compton_net.cells import Continuum, cells_of
from lowcount.gamma.compton_net.traits import EFFICIENCIES
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.whole import DISAGREEING_SIGMAS, DISAGREES, established
from lowcount.learn.model_file import Model
from lowcount.stats import Estimate
from lowcount.stats.estimate import BLANK_COUNTING, BLANK_VARIATION, COUNTING, MISMATCH

CONTINUUM_FACTORS, WIDTH_FACTORS = (0.4, 2.5), (0.4, 3.0)
"""How far training varies the ratio of continuum to peaks, and the peaks' width, about the detector's own."""

_SAME_GEOMETRY = 0.03
_PROVEN = 0.97
_UNPROVEN = "The model was trained too briefly to do better than the peak fit, so only peaks were used."


class Details(Record):
    """The `settings` of its model file."""

    origin: str
    training: dict[str, int | float]
    measured: dict[str, Continuum]
    measured_with: dict[str, float]
    """The traits of the detector and sample that the measured continua hold for."""


@dataclass(frozen=True, eq=False)
class FastNetwork:
    """A model of the preset `fast`, and the measured continua that take the place of simulated ones."""

    KIND: ClassVar[str] = "gamma compton-net"

    model: Model
    measured: Mapping[str, Continuum]
    is_proven: bool
    """Whether it beat the peak fit on its test spectra."""

    @classmethod
    def of(cls, model: Model) -> FastNetwork:
        details = Details.model_validate(model.settings)
        return cls(model, details.measured, details.training.get("error_over_peaks", 1) < _PROVEN)

    def for_detector(self, traits: Mapping[str, float]) -> FastNetwork:
        """Without the measured continua, if the sample is another than the one that they were measured in."""
        then = Details.model_validate(self.model.settings).measured_with
        same = all(
            math.isclose(traits.get(name, 0), then.get(name, 1), rel_tol=_SAME_GEOMETRY) for name in EFFICIENCIES
        )
        return self if same else replace(self, measured={})

    def refine(
        self, fitted: Fitted, by_peaks: Mapping[str, Estimate], asked: Collection[str] | None = None, source: str = ""
    ) -> tuple[dict[str, Estimate], dict[str, str]]:
        """A continuum alone never speaks for a nuclide, so one that its peaks do not establish keeps their result."""
        if not self.is_proven:
            return dict(by_peaks), dict.fromkeys(by_peaks, _UNPROVEN)
        estimates, flags = dict(by_peaks), {}
        for name in by_peaks:
            if established(fitted, name):
                inputs = cells_of(fitted, name, self.measured.get(name)).stacked()
                correction, counting, total = self.model.run(inputs)[0][0].tolist()
                if abs(correction) < DISAGREEING_SIGMAS:
                    estimates[name] = _corrected(by_peaks[name], correction, counting, total)
                else:
                    flags[name] = DISAGREES
        return estimates, flags


def _corrected(by_peaks: Estimate, correction: float, counting: float, total: float) -> Estimate:
    """The decision threshold and the detection limit stay those of the peaks."""
    unit = by_peaks.counting_uncertainty
    value = by_peaks.value + correction * unit
    factors = {COUNTING: counting, BLANK_COUNTING: counting, BLANK_VARIATION: 1.0}
    budget = {cause: part * factors.get(cause, abs(value / by_peaks.value)) for cause, part in by_peaks.budget.items()}
    budget[MISMATCH] = math.hypot(budget.get(MISMATCH, 0.0), unit * math.sqrt(max(total**2 - counting**2, 0.0)))
    return Estimate(value, budget, by_peaks.variance)
