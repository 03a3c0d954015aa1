"""Tuning the dimensions that data sheets get wrong, until the simulated detector agrees with the standards."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from lowcount.core.arrays import Floats
from lowcount.core.errors import InputError
from lowcount.gamma.response.efficiencies import GRID_KEV
from lowcount.gamma.response.geometry import Geometry
from lowcount.gamma.response.simulation import log_peak_efficiency
from lowcount.transport.setups import Detector

_PROBES_KEV = np.array([45.0, 60, 88, 140, 280, 660, 1800])
_STEP_SIGMAS = 2.0


class Dimension(NamedTuple):
    """A key of `[detector]`, its stated value, how far that is usually off, and the least it can be."""

    key: str
    stated: float
    sigma: float
    least: float


@dataclass(frozen=True)
class Tuner:
    """A detector's tunable dimensions, for the sample geometries in which it was used. Values are in prior sigmas."""

    geometries: Sequence[Geometry]
    seed: int
    executor: Executor | None

    @property
    def dimensions(self) -> list[Dimension]:
        detector = self.geometries[0].detector
        guessed = detector.relative_efficiency_percent is not None
        dead, diameter, length = detector.dead_layer_mm, detector.diameter_mm, detector.length_mm
        dimensions = [
            Dimension("dead_layer_mm.front", dead.front, 0.5 if guessed else 0.1 + 0.4 * dead.front, 0.0),
            Dimension("dead_layer_mm.side", dead.side, 0.5 if guessed else 0.25 + 0.3 * dead.side, 0.0),
            Dimension("diameter_mm", diameter, diameter * (0.07 if guessed else 0.015), 0.6 * diameter),
            Dimension("length_mm", length, length * (0.18 if guessed else 0.04), 0.3 * length),
        ]
        if detector.window:
            dimensions.append(Dimension("window.gap_mm", detector.window.gap_mm, 2.5 if guessed else 1.5, 0.0))
        return dimensions

    def values_mm(self, sigmas: Floats) -> Floats:
        """The dimensions at these many sigmas from their stated values."""
        return np.array([part.stated + part.sigma * step for part, step in zip(self.dimensions, sigmas, strict=True)])

    def at(self, sigmas: Floats) -> list[Geometry]:
        """The geometries with the dimensions moved; an `InputError` if the parts no longer fit."""
        table: dict[str, Any] = self.geometries[0].detector.model_dump(exclude_none=True)
        stated_length = table["length_mm"]
        for dimension, value in zip(self.dimensions, self.values_mm(sigmas), strict=True):
            *parent, key = dimension.key.split(".")
            (table[parent[0]] if parent else table)[key] = round(max(value, 0.0), 3)
        if "core" in table:
            table["core"]["depth_mm"] *= table["length_mm"] / stated_length
        if "end_cap" in table:  # it makes room for a wider crystal
            walls = table["end_cap"]["thickness_mm"] + table.get("holder", {}).get("thickness_mm", 0.0)
            table["end_cap"]["diameter_mm"] = max(
                table["end_cap"]["diameter_mm"], table["diameter_mm"] + 2 * walls + 0.01
            )
        detector = Detector.from_table(table)
        return [replace(geometry, detector=detector) for geometry in self.geometries]

    def toward(self, start: Floats, goal: Floats) -> Floats:
        """As far from `start` to `goal` as the parts fit, one dimension at a time."""
        reached = start.copy()
        for index, dimension in enumerate(self.dimensions):
            wanted = max(goal[index], (dimension.least - dimension.stated) / dimension.sigma)
            for share in np.linspace(1, 0, 11):
                reached[index] = start[index] + share * (wanted - start[index])
                try:
                    self.at(reached)
                except InputError:
                    continue
                break
        return reached

    def log_efficiency(self, sigmas: Floats) -> Floats:
        """Geometries by grid: a quick look at the log peak efficiency, true only between the probes' energies."""
        probes = [log_peak_efficiency(geometry, _PROBES_KEV, self.seed, self.executor) for geometry in self.at(sigmas)]
        curves = PchipInterpolator(np.log(_PROBES_KEV), probes, axis=1)
        return curves(np.log(np.clip(GRID_KEV, _PROBES_KEV[0], _PROBES_KEV[-1])))

    def slopes(self, centre: Floats, at_centre: Floats) -> Floats:
        """Geometries by grid by dimensions: the change in log efficiency per sigma."""
        slopes = []
        for index, step in enumerate(_STEP_SIGMAS * np.eye(len(centre))):
            options = [self.toward(centre, centre + sign * step) for sign in (1, -1)]
            moved = max(options, key=lambda option: abs(option[index] - centre[index]))
            distance = moved[index] - centre[index]
            slope = (self.log_efficiency(moved) - at_centre) / distance if abs(distance) > 0.3 else 0 * at_centre
            if "dead" in self.dimensions[index].key:  # below the lowest probe, absorption goes on rising
                slope = slope * np.clip((_PROBES_KEV[0] / GRID_KEV) ** 2.7, 1, 6)
            slopes.append(slope)
        return np.stack(slopes, axis=2)
