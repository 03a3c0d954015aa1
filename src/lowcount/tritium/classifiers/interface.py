"""What a classifier does, and what it is built from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np
from pydantic import PositiveFloat

from lowcount.core.arrays import Floats
from lowcount.core.errors import MismatchError, UnusableDataError
from lowcount.core.files import PathLike
from lowcount.core.storage import Record
from lowcount.tritium import origins
from lowcount.tritium.calibration import Calibration
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.response import Response, WidthLaw
from lowcount.tritium.setup import Setup

MAX_WIDTH_RATIO, MAX_NOISE_RATIO = 1.05, 1.25
"""How far the frames may be from what a model was trained for, either way."""
_TYPICAL_KEV = np.array([6.0])
_EXAMPLES_SEED, _MIN_EXAMPLES = 1_000_003, 200


class Classifier(Protocol):
    """Scores clusters."""

    @property
    def name(self) -> str:
        """As `--classifier` takes it."""

    @property
    def built_from(self) -> str:
        """For the analyst: measured or simulated clusters, and which."""

    def score(self, clusters: Clusters) -> Floats:
        """From 0 to 1 for candidates in electrons; higher is more like tritium."""


@dataclass(frozen=True, eq=False)
class Conditions:
    """The sensor as the frames showed it, and simulated examples of both classes."""

    setup: Setup
    response: Response
    width_uncertainty: float = 0.0
    """Relative. The examples are spread by it, so that a classifier does not count on widths that are not known."""
    calibration: Calibration | None = None
    field: str = "isotropic"

    @property
    def blurred_response(self) -> Response:
        """The response that the examples are drawn with."""
        return replace(
            self.response, width_scatter=float(np.hypot(self.response.width_scatter, self.width_uncertainty))
        )

    @cached_property
    def tritium(self) -> Clusters:
        """Simulated candidates from the ice."""
        return self._candidates("ice")

    @cached_property
    def background(self) -> Clusters:
        """Simulated candidates from the photon field."""
        return self._candidates(self.field)

    def _candidates(self, origin: str) -> Clusters:
        clusters, _ = self.blurred_response.clusters(origins.reference_events(origin, self.setup), _EXAMPLES_SEED)
        found = clusters[clusters.candidates(self.response.pair_energy_ev)]
        if len(found) < _MIN_EXAMPLES:
            cause = "tritium would not show above this noise, or its clusters would not fit a stamp"
            raise UnusableDataError(cause, "Check the gain and the sensor's set-up")
        return found


Builder: TypeAlias = Callable[[Conditions], Classifier]


class TrainedFor(Record):
    """What a trained model's clusters looked like. It is stored with the model, and checked before each use."""

    widths: WidthLaw
    noise_e: PositiveFloat

    @classmethod
    def of(cls, response: Response) -> TrainedFor:
        """The widths and noise of a sensor model."""
        return cls(widths=response.widths, noise_e=response.noise_e)

    def require_fit(self, conditions: Conditions, name: str, source: PathLike | None = None) -> None:
        """Refuse frames whose clusters are wider, narrower, noisier or quieter than the model has seen."""
        mend = "Use the likelihood classifier, or train a model for this sensor with `lowcount tritium train`"
        response = conditions.response
        if abs(np.log(response.noise_e / self.noise_e)) > np.log(MAX_NOISE_RATIO):
            cause = f"{self.noise_e:.3g} e- of noise, but the frames have {response.noise_e:.3g} e-"
            raise MismatchError(f"the {name} model was trained for {cause}", mend, source)
        for axis, trained, seen in zip(
            "xy", self.widths.at(_TYPICAL_KEV), response.widths.at(_TYPICAL_KEV), strict=True
        ):
            if abs(np.log(seen[0] / trained[0])) > np.log(MAX_WIDTH_RATIO) + conditions.width_uncertainty:
                cause = f"surface events {trained[0]:.2f} pixels wide in {axis}, but the frames have {seen[0]:.2f}"
                raise MismatchError(f"the {name} model was trained for {cause}", mend, source)
