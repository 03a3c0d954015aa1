"""The detector's response to a run's sample, at each density that a sample sheet gives."""

from __future__ import annotations

import math
from collections.abc import Collection
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lowcount.core.errors import BadValueError, MismatchError
from lowcount.core.files import PathLike
from lowcount.gamma.assayer import Assayer, Fill
from lowcount.gamma.requests import NETWORK
from lowcount.gamma.response.efficiencies import Response
from lowcount.gamma.response.templates import Templates, uncalibrated
from lowcount.gamma.setups import changed_sample
from lowcount.gamma.transfer import templates_for
from lowcount.transport.setups import Sample

if TYPE_CHECKING:
    from lowcount.learn import Model

MOST_SIMULATED = 6
"""With more densities than this, a ladder of them is simulated, and the others are interpolated."""
_RUNG = 1.3
"""The ratio of neighbouring densities on the ladder."""


@dataclass(frozen=True)
class Fills:
    """A density is in g/cm3, and None stands for the sample's own. Each is simulated when it is first needed."""

    assayer: Assayer
    sample: Sample | None
    model: Model | PathLike | None
    densities: Collection[float | None]
    executor: Executor | None = None

    @property
    def interpolates(self) -> bool:
        return len(self.densities) - (None in self.densities) > MOST_SIMULATED

    def standing_for(self, density: float | None) -> float | None:
        """Where responses are interpolated, densities that agree to three digits share one."""
        return float(f"{density:.3g}") if density and self.interpolates else density

    def at(self, density: float | None) -> Fill:
        calibration = self.assayer.calibration
        if calibration is None:
            return Fill(None, uncalibrated())
        sample = self.sample if density is None else self._sample(density)
        if density is None or not self.interpolates:
            templates = templates_for(calibration, sample, self.executor)
        else:
            rungs = round(math.log(density / self._own_density, _RUNG), 9)
            nearest = [self._sample(self._own_density * _RUNG**rung) for rung in (math.floor(rungs), math.ceil(rungs))]
            below, above = (templates_for(calibration, rung, self.executor) for rung in nearest)
            templates = between(below, above, rungs % 1)
        if self.assayer.method != NETWORK:
            return Fill(sample, templates)
        from lowcount.gamma.compton_net.method import network_for  # it loads ONNX Runtime

        return Fill(sample, templates, network_for(self.model, calibration, templates))

    @property
    def _own_density(self) -> float:
        if self.sample is None:
            mend = "Calibrate with [detector] and [sample], or leave the density out"
            raise MismatchError("the calibration describes no sample whose density could change", mend)
        if self.sample.substance is None:
            raise BadValueError("a point source has no density", "Describe the fill with --sample, or leave it out")
        return self.sample.substance.density_g_cm3

    def _sample(self, density: float) -> Sample:
        is_own = math.isclose(density, self._own_density)
        assert self.sample is not None
        return self.sample if is_own else changed_sample(self.sample, {"density_g_cm3": density})


def between(low: Templates, high: Templates, share: float) -> Templates:
    """The templates `share` of the way from `low` to `high`; efficiencies are interpolated in their logarithms."""
    if not share:
        return low
    tables = {}
    for name in Response.model_fields:
        one, other = getattr(low.response, name), getattr(high.response, name)
        if one is not None and other is not None:
            is_efficiency = name in ("peak", "total")
            tables[name] = one ** (1 - share) * other**share if is_efficiency else one + share * (other - one)
    continua = [low.continuum_uncertainty or 0.0, high.continuum_uncertainty or 0.0]
    covariance = low.covariance + share * (high.covariance - low.covariance)
    trust = float(np.interp(share, (0, 1), continua))
    return Templates(Response(**tables), covariance, trust, low.line_uncertainty, low.certified)
