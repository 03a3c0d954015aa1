"""The widths of measured clusters, and the straight lines through those from the entrance surface."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lowcount.core.arrays import Bools, Floats
from lowcount.nuclear.beta import TRITIUM_END_POINT_KEV
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.response import WidthLaw
from lowcount.tritium.shapes import Shapes, fit_shapes, width_resolution
from lowcount.tritium.silicon import KEV_PER_ELECTRON

MAX_CLUSTERS = 20_000
_MIN_KEV = 2.0
_MAX_SCALE_KEV = 11.0
"""Above this, tritium's share of the events falls away, and tracks widen those of the background."""
_UNRESOLVED_PX = 0.35
_USUAL_STRETCH = 0.015
"""How far an amplifier's widths in x and y may differ without evidence from its clusters."""


@dataclass(frozen=True, eq=False)
class Widths:
    """The fitted energy and widths of clusters that are bright and wide enough to measure."""

    energy_kev: Floats
    x_px: Floats
    y_px: Floats
    resolution: Floats
    """The relative uncertainty of `y_px`."""

    @classmethod
    def of(cls, clusters: Clusters) -> Widths:
        """Measure clusters in electrons."""
        chosen = np.flatnonzero(clusters.compact & clusters.isolated)
        measured = clusters[chosen[:: len(chosen) // MAX_CLUSTERS + 1]]
        return cls.of_shapes(fit_shapes(measured), measured.noise.astype(np.float64))

    @classmethod
    def of_shapes(cls, shapes: Shapes, noise_e: Floats) -> Widths:
        """The same for clusters that are already fitted."""
        kev = shapes.charge * KEV_PER_ELECTRON
        kept = (kev > _MIN_KEV) & (kev < TRITIUM_END_POINT_KEV) & (shapes.sigma_y_px > _UNRESOLVED_PX)
        if kept.any():  # tracks and pairs fit worse than the rest
            low, middle = np.quantile(shapes.chi_square[kept], [0.16, 0.5])
            kept &= shapes.chi_square < middle + max(3.5 * (middle - low), 0.5 * middle)
        y_px = shapes.sigma_y_px[kept]
        # For a cloud as wide as the widest. Each cluster's own width would bias the fit.
        widest = float(np.quantile(y_px, 0.8)) if len(y_px) else 1.0
        resolution = width_resolution(shapes.charge[kept], noise_e[kept], widest)
        return cls(kev[kept], shapes.sigma_x_px[kept], y_px, resolution)

    def log_ratios(self, law: WidthLaw) -> tuple[Floats, Floats]:
        """The logarithm of each width over the law's, in x and in y."""
        surface_x, surface_y = law.at(self.energy_kev)
        return np.log(self.x_px / surface_x), np.log(self.y_px / surface_y)

    def round_ones(self, law: WidthLaw) -> tuple[Floats, Floats]:
        """Of the clusters that are as round as the law, the mean of those two logarithms, and its uncertainty."""
        x, y = self.log_ratios(law)
        kept = np.abs(x - y) < 3 * np.sqrt(2) * np.hypot(self.resolution, _USUAL_STRETCH)
        kept &= self.energy_kev < _MAX_SCALE_KEV
        return (x + y)[kept] / 2, self.resolution[kept] / np.sqrt(2)

    def stretched(self, law: WidthLaw) -> WidthLaw:
        """The law with its width in x set by the widest clusters' proportions. The serial register smears only x."""
        x, y = self.log_ratios(law)
        if len(y) < 4:
            return law
        wide = y >= np.quantile(y, 0.9) - 0.25
        excess, sigma = (x - y)[wide], np.sqrt(2) * self.resolution[wide]
        weights = (np.abs(excess - np.quantile(excess, 0.5, method="lower")) < 3 * sigma) / sigma**2
        mean = np.average(excess, weights=weights)
        plausible = _USUAL_STRETCH**2 + mean**2
        return law.scaled(float(np.exp(mean * plausible / (plausible + 1 / weights.sum()))), 1.0)


def fit_law(widths: Widths, start: WidthLaw, scatter: float, fit_slope: bool) -> tuple[WidthLaw, int]:
    """The straight lines through the surface peak, and the number of events in it."""
    law, spread = start, np.hypot(widths.resolution, scatter)
    in_peak = np.ones(len(spread), np.bool_)
    for _ in range(4):
        in_peak = np.abs(widths.log_ratios(law)[1]) < 2.5 * spread
        if in_peak.sum() < 5:
            break
        (x_px, x_slope), (y_px, y_slope) = (
            _line(widths.energy_kev, px, 1 / spread, in_peak, None if fit_slope else start.y_px_per_kev / start.y_px)
            for px in (widths.x_px, widths.y_px)
        )
        if min(x_px, y_px) <= 0:
            break
        law = WidthLaw(x_px=x_px, x_px_per_kev=x_slope, y_px=y_px, y_px_per_kev=y_slope)
    return law, int(in_peak.sum())


def like_the_rest(shapes: Shapes, noise: float) -> Bools:
    """The clusters whose widths follow the common trend with charge, as two events in one do not. No gain is needed."""
    alike = shapes.charge > 0
    weights = 1 / np.hypot(0.03, 5 * noise / shapes.charge)
    for px in (shapes.sigma_x_px, shapes.sigma_y_px) if alike.sum() > 20 else ():
        intercept, slope = _line(shapes.charge, px, weights, alike, None)
        misses = np.abs(px - intercept - slope * shapes.charge) * weights
        alike &= misses < 4 * np.median(misses)
    return alike


def _line(kev: Floats, px: Floats, weights: Floats, chosen: Bools, widening: float | None) -> tuple[float, float]:
    """Intercept and slope. With a `widening`, the slope is that share of the intercept."""
    if widening is not None:
        intercept = float(np.median(px[chosen] / (1 + widening * kev[chosen])))
        return intercept, intercept * widening
    kev, px, weights = kev[chosen], px[chosen], weights[chosen]
    kept = np.ones(len(kev), np.bool_)
    for _ in range(3):  # two events side by side can be wide in x alone
        slope, intercept = np.polyfit(kev[kept], px[kept], 1, w=weights[kept])
        misses = np.abs(px - intercept - slope * kev) * weights
        kept = misses <= 5 * np.median(misses)
    return float(intercept), float(slope)
