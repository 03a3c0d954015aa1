"""A detector's response to single photons from one sample geometry."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from pydantic import model_validator
from scipy.interpolate import PchipInterpolator

from lowcount.core.arrays import Floats
from lowcount.core.storage import Record, StoredArray
from lowcount.nuclear.schemes import ELECTRON_MASS_KEV

GRID_KEV = np.array(
    [
        *(12, 16, 21, 27, 34, 42, 50, 60, 72, 87, 105, 130, 160, 200, 255.5),
        *(330, 420, 530, 662, 830, 1022, 1250, 1500, 1800, 2200, 2700, 3500),
    ]
)
"""The photon energies at which a response is tabulated."""

ESCAPES_KEV = np.array([ELECTRON_MASS_KEV, 2 * ELECTRON_MASS_KEV, 9.876, 10.98])
"""What leaves the crystal in the escape peaks: one or two annihilation photons, or a germanium K X-ray."""
_ESCAPE_THRESHOLDS_KEV = np.array([2 * ELECTRON_MASS_KEV, 2 * ELECTRON_MASS_KEV, 12.0, 12.0])

DEPOSIT_EDGES_KEV = np.arange(0.0, 8193.0, 2.0)
"""The bins of a continuum; they reach far enough for the sum of a cascade."""

SEGMENT_BINS = 48
SCATTER_NODES_KEV = np.array([30.0, 55, 85, 120, 160, 200, 250, 320, 450, 700, 1100, 1800])
SCATTER_LINES_KEV = np.array([100.0, 300, 700, 1500])


class Response(Record):
    """Probabilities per photon at `GRID_KEV`, for each of some regions of the sample that hold equal activity.

    The regions matter for coincidence summing, which is strongest where the efficiency is highest.
    """

    peak: StoredArray
    """Regions by energies: the chance of a full-energy pulse."""
    total: StoredArray
    """Regions by energies: the chance of any pulse."""
    escapes: StoredArray
    """`ESCAPES_KEV` by energies: the area of each escape peak over the full-energy peak's."""
    continuum: StoredArray | None = None
    """Energies by the bins of `segment_edges_kev`: how the remaining pulses are shared out. None if unknown."""
    scatter: StoredArray | None = None
    """`SCATTER_LINES_KEV` by `SCATTER_NODES_KEV`: the logarithm of the measured continuum over the simulated one."""

    @model_validator(mode="after")
    def _sizes(self) -> Self:
        grid = len(GRID_KEV)
        tables = (
            (self.peak, (len(np.atleast_1d(self.peak)), grid)),
            (self.total, self.peak.shape),
            (self.escapes, (len(ESCAPES_KEV), grid)),
            (self.continuum, (grid, 3 * SEGMENT_BINS)),
            (self.scatter, (len(SCATTER_LINES_KEV), len(SCATTER_NODES_KEV))),
        )
        if any(table is not None and table.shape != size for table, size in tables) or (self.peak <= 0).any():
            raise ValueError("the tables of the response do not fit its energies")
        return self

    @classmethod
    def typical(cls) -> Response:
        """The rough shape of a coaxial detector's response, for when nothing is known or a standard will correct it."""
        peak = 0.01 * (1332 / np.hypot(GRID_KEV, 110)) ** 0.85 * np.exp(-((55 / GRID_KEV) ** 1.5))
        above = np.maximum(GRID_KEV - 2 * ELECTRON_MASS_KEV, 0) / 1000
        escapes = np.array([0.055 * above**1.9, 0.035 * above**1.9, 0 * above, 0 * above])
        regions = np.array([[0.6], [1.4]])
        return cls(peak=regions * peak, total=regions * peak * (1.1 + (GRID_KEV / 170) ** 0.9), escapes=escapes)

    @property
    def _tables(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields}

    def scaled(self, log_factor: Floats, log_total: float = 0.0) -> Response:
        """This response times exp(`log_factor`) at each energy, and with exp(`log_total`) times the partial pulses."""
        factor = np.exp(log_factor)
        total = np.minimum((self.peak + (self.total - self.peak) * np.exp(log_total)) * factor, 0.99)
        return Response(**self._tables | {"peak": np.minimum(self.peak * factor, total), "total": total})

    def following(self, log_peak: Floats) -> Response:
        """This response with its peak efficiency moved onto another curve."""
        return self.scaled(log_peak - np.log(self.peak.mean(axis=0)))

    def with_scatter(self, scatter: Floats | None) -> Response:
        """This simulated response with measured scatter, which changes the continuum and so the total efficiency."""
        if scatter is None:
            return self
        plain = self.continuum_at(GRID_KEV)
        added = (plain * np.expm1(_log_scatter(GRID_KEV, scatter))).sum(axis=1) / self.total.mean(axis=0)
        return Response(
            **self._tables | {"total": np.clip(self.total * (1 + added), self.peak, 0.99), "scatter": scatter}
        )

    @cached_property
    def _curves(self) -> PchipInterpolator:
        return PchipInterpolator(np.log(GRID_KEV), np.log(np.maximum([self.peak, self.total], 1e-30)), axis=2)

    def by_region(self, energy_kev: Floats) -> tuple[Floats, Floats]:
        """The peak and total efficiencies, as regions by energies. Below the grid, nothing is seen."""
        peak, total = np.exp(self._curves(np.log(np.clip(energy_kev, GRID_KEV[0], GRID_KEV[-1]))))
        beyond = (energy_kev >= GRID_KEV[0]) * GRID_KEV[-1] / np.maximum(energy_kev, GRID_KEV[-1])
        return peak * beyond, np.maximum(total, peak) * (beyond > 0)

    def peak_at(self, energy_kev: Floats) -> Floats:
        """The peak efficiency of the whole sample."""
        return self.by_region(energy_kev)[0].mean(axis=0)

    def escapes_at(self, energy_kev: Floats) -> Floats:
        """The escape peaks over the full-energy peak, as `ESCAPES_KEV` by energies."""
        ratios = np.array([np.interp(energy_kev, GRID_KEV, np.sqrt(ratio)) ** 2 for ratio in self.escapes])
        return ratios * (energy_kev > _ESCAPE_THRESHOLDS_KEV[:, None])

    def continuum_at(self, energy_kev: Floats) -> Floats:
        """The chance of a pulse outside all peaks, as energies by the bins of `DEPOSIT_EDGES_KEV`."""
        assert self.continuum is not None
        peak, total = (part.mean(axis=0) for part in self.by_region(energy_kev))
        partial = np.maximum(total - peak * (1 + self.escapes_at(energy_kev).sum(axis=0)), 0)
        widths = np.diff(segment_edges_kev(GRID_KEV), axis=1) / GRID_KEV[:, None]
        nearby = hats(np.log(np.maximum(energy_kev, 1)), np.log(GRID_KEV))
        densities = nearby @ (self.continuum / np.maximum(widths, 1e-12))
        continua = np.zeros((len(energy_kev), len(DEPOSIT_EDGES_KEV) - 1))
        for row, edges, density in zip(continua, segment_edges_kev(energy_kev), densities, strict=True):
            below = np.diff(np.minimum(DEPOSIT_EDGES_KEV[: int(edges[-1] / DEPOSIT_EDGES_KEV[1]) + 2], edges[-1]))
            centres = DEPOSIT_EDGES_KEV[: len(below)] + below / 2
            row[: len(below)] = below * np.interp(centres, (edges[1:] + edges[:-1]) / 2, density)
        if self.scatter is not None:
            continua *= np.exp(_log_scatter(energy_kev, self.scatter))
        share = nearby @ self.continuum.sum(axis=1)
        return continua * (partial * share / np.maximum(continua.sum(axis=1), 1e-300))[:, None]


def _log_scatter(line_kev: Floats, scatter: Floats) -> Floats:
    by_line, by_deposit = scatter_basis(line_kev)
    return by_line @ scatter @ by_deposit.T


def segment_edges_kev(energy_kev: Floats) -> Floats:
    """Bin edges that move with a photon's backscatter peak and Compton edge, so that continua can be interpolated."""
    energy = np.asarray(energy_kev)[:, None]
    backscatter = energy / (1 + 2 * energy / ELECTRON_MASS_KEV)  # Compton's formula at 180 degrees
    low, high = np.minimum(backscatter, energy - backscatter), np.maximum(backscatter, energy - backscatter)
    step = (1 - np.cos(np.linspace(0, np.pi, SEGMENT_BINS + 1)[1:])) / 2  # finest at the ends, where features are sharp
    step = 0.7 * step + 0.3 * np.linspace(0, 1, SEGMENT_BINS + 1)[1:]
    return np.hstack([0 * energy, low * step, low + (high - low) * step, high + (energy - high) * step])


def scatter_basis(line_kev: Floats) -> tuple[Floats, Floats]:
    """The weights of `Response.scatter` for photons of these energies, and for the bins of a continuum."""
    by_line = hats(np.log(np.maximum(line_kev, 1)), np.log(SCATTER_LINES_KEV))
    return by_line, _by_deposit()


@cache
def _by_deposit() -> Floats:
    return hats(np.log(DEPOSIT_EDGES_KEV[1:]), np.log(SCATTER_NODES_KEV))


def hats(x: Floats, nodes: Floats) -> Floats:
    """Points by nodes: the weights of linear interpolation, level beyond the ends."""
    position = np.interp(x, nodes, np.arange(len(nodes)))
    return np.maximum(1 - np.abs(position[:, None] - np.arange(len(nodes))), 0)
