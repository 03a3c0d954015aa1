"""The noise-free spectrum of each nuclide on the paper's channels, from which its database is drawn."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.forward import expected_counts, rebinned
from lowcount.gamma.response.templates import Templates

CHANNELS = 4096
EDGES_KEV = np.linspace(0, 2048, CHANNELS + 1)


@dataclass(frozen=True, eq=False)
class NuclideResponse:
    """A nuclide's mean counts in each channel, and the areas of its peaks, for any one amount of it."""

    nuclide: str
    counts: Floats
    energy_kev: Floats
    area: Floats
    """The main line comes first."""

    def area_at(self, energy_kev: float) -> float:
        """The area of the peak nearest to an energy."""
        return float(self.area[np.argmin(np.abs(self.energy_kev - energy_kev))])


def simulated_responses(templates: Templates, shape: Shape, nuclides: Iterable[str]) -> dict[str, NuclideResponse]:
    """The spectrum of one decay of each nuclide in a calibrated detector."""
    on_grid, responses = shape.with_edges(EDGES_KEV), {}
    for name in nuclides:
        template = templates[name]
        order = np.argsort(-template.merit)
        counts = np.maximum(expected_counts(templates, on_grid, {name: 1.0}), 0)
        responses[name] = NuclideResponse(name, counts, template.energy_kev[order], template.per_decay[order])
    return responses


def measured_response(fitted: Fitted, name: str) -> NuclideResponse:
    """A long count of one nuclide, less its blank."""
    model, linear, rows = fitted.updated, fitted.linear, fitted.rows_of(name)
    net = np.where(model.ignored, 0.0, model.bins.counts)
    if model.blank:
        net -= model.blank_continuum
        net -= linear.profiles.counts.take(linear.spans[2]) @ fitted.areas[linear.spans[2]]
    counts = rebinned(net, model.edges_kev, EDGES_KEV).clip(0)
    return NuclideResponse(name, counts, linear.energy_kev[rows], fitted.areas[rows])
