"""What a classifier does, and what it is built from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import UnusableDataError
from lowcount.tritium import origins
from lowcount.tritium.calibration import Calibration
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.response import Response
from lowcount.tritium.setup import Setup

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
