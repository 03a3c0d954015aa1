"""The width of events at the entrance surface, measured from the clusters themselves.

Surface events make a peak in width. Events in the bulk make a ramp that ends at the same width, so blanks show it too.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from lowcount.core.arrays import Bools, Floats
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.response import WidthLaw
from lowcount.tritium.shapes import Shapes, fit_shapes
from lowcount.tritium.silicon import KEV_PER_ELECTRON, TRITIUM_END_POINT_KEV

MAX_CLUSTERS = 20_000
_MIN_KEV = 2.0
_UNRESOLVED_PX, _MIN_INTERCEPT_PX = 0.35, 0.4
_STEP = 0.005
_LOG_SCALES = np.arange(-200, 251) * _STEP
_LOG_RATIOS = np.arange(-300, 351) * _STEP
_RESOLUTIONS = np.geomspace(0.01, 0.3, 9)
_SCATTERS = (0.0, 0.02, 0.04, 0.06, 0.09)
_SURFACE_SHARES = np.array([0.0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1.0])
_FAR_SIDE_DENSITIES = np.array([0.0, 1.0, 6.0, 40.0])
"""Of narrow events near the pixel side, where photons and escaping electrons can make most of the background."""
_OUTLIER_DENSITY = 0.01
_PEAK_UNCERTAINTY, _RAMP_UNCERTAINTY = 0.007, 0.02
"""Of the method. The end of the ramp is less sure, because its shape depends on the radiation field."""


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
        shapes = fit_shapes(measured)
        kev = shapes.charge * KEV_PER_ELECTRON
        kept = (kev > _MIN_KEV) & (kev < TRITIUM_END_POINT_KEV) & (shapes.sigma_y_px > _UNRESOLVED_PX)
        electrons, noise, y_px = shapes.charge[kept], measured.noise[kept], shapes.sigma_y_px[kept]
        # Shot noise and read noise, for a cloud as wide as the widest. Each cluster's own width would bias the fit.
        widest = float(np.quantile(y_px, 0.8)) if len(y_px) else 1.0
        binning = 1 + 1 / (12 * widest**2)
        resolution = binning * np.sqrt(0.5 / electrons + 12 * np.pi * binning * (noise * widest / electrons) ** 2)
        return cls(kev[kept], shapes.sigma_x_px[kept], y_px, resolution)

    def log_ratio(self, law: WidthLaw) -> Floats:
        """The logarithm of each width in y over the law's."""
        return np.log(self.y_px / law.at(self.energy_kev)[1])


@dataclass(frozen=True)
class WidthScale:
    """The factor by which the measured surface width exceeds a law's."""

    factor: float
    uncertainty: float
    """Relative."""
    scatter: float
    """From event to event, beyond the resolution of the fit."""
    surface_share: float


def fit_scale(widths: Widths, law: WidthLaw, prior_uncertainty: float) -> WidthScale:
    """Place the peak and the ramp's end by Bayes' rule. Enough clusters overrule the prior by any amount."""
    least = np.log(_MIN_INTERCEPT_PX / law.y_px)
    ratios, resolutions = (
        values[widths.log_ratio(law) > least] for values in (widths.log_ratio(law), widths.resolution)
    )
    classes = np.abs(np.log(resolutions[:, None] / _RESOLUTIONS)).argmin(axis=1)
    bins = np.clip(np.round((ratios - _LOG_RATIOS[0]) / _STEP).astype(np.int64), 0, len(_LOG_RATIOS) - 1)
    offsets = np.arange(len(_LOG_RATIOS) + len(_LOG_SCALES) - 1) * _STEP + _LOG_RATIOS[0] - _LOG_SCALES[-1]
    lowest = least - _LOG_SCALES
    shares, far_side = (grid.reshape(-1, 1) for grid in np.meshgrid(_SURFACE_SHARES, _FAR_SIDE_DENSITIES))

    log_likelihood = np.zeros((len(_SCATTERS), len(shares), len(_LOG_SCALES)))
    for index in np.unique(classes):
        counts = np.bincount(bins[classes == index], minlength=len(_LOG_RATIOS)).astype(np.float64)
        for by_share, scatter in zip(log_likelihood, _SCATTERS, strict=True):
            density = _density(offsets, float(np.hypot(_RESOLUTIONS[index], scatter)), shares, far_side)
            resolved = np.cumsum(density[:, ::-1], axis=1)[:, ::-1] * _STEP
            for out, row, above in zip(by_share, np.log(density), resolved, strict=True):
                out += np.correlate(row, counts)[::-1] - counts.sum() * np.log(np.interp(lowest, offsets, above))

    prior = np.exp(-0.5 * (_LOG_SCALES / prior_uncertainty) ** 2) / prior_uncertainty + 1e-3
    posterior = prior * np.exp(log_likelihood - log_likelihood.max())
    posterior /= posterior.sum()
    by_scale = posterior.sum(axis=(0, 1))
    mean = by_scale @ _LOG_SCALES
    spread = np.sqrt(by_scale @ (_LOG_SCALES - mean) ** 2)
    scatter = _SCATTERS[int(np.argmax(posterior.sum(axis=(1, 2))))]
    share = float(posterior.sum(axis=(0, 2)) @ shares[:, 0])
    method = np.interp(share, [0.05, 0.3], [_RAMP_UNCERTAINTY, _PEAK_UNCERTAINTY])
    return WidthScale(float(np.exp(mean)), float(np.hypot(spread, method)), scatter, share)


def _density(offsets: Floats, spread: float, surface_share: Floats, far_side: Floats) -> Floats:
    """The density of log(width / surface width), up to a factor."""
    peak = np.exp(-0.5 * (offsets / spread) ** 2) / (spread * np.sqrt(2 * np.pi))
    variance = np.exp(2 * np.minimum(offsets, 0))
    ramp = (
        2.7 * variance * np.exp(-0.6 * variance) * special.ndtr(-offsets / spread)
    )  # the diffusion law, at even depths
    narrow = special.ndtr((np.log(0.4) - offsets) / 0.2)
    # Electrons that leave through the surface add shallow events, and their tracks add wide ones.
    ramp *= 1 + 0.15 * variance**5
    outliers = _OUTLIER_DENSITY * (np.exp(-0.5 * offsets**2) + 8 * np.exp(-np.abs(offsets) / 0.12))
    return surface_share * peak + (1 - surface_share) * (ramp + far_side * narrow) + outliers


def fit_law(widths: Widths, start: WidthLaw, scale: WidthScale, fit_slope: bool) -> tuple[WidthLaw, int]:
    """The straight lines through the surface peak, and the number of events in it."""
    law = start.scaled(scale.factor, scale.factor)
    spread = np.hypot(widths.resolution, scale.scatter)
    in_peak = np.ones(len(spread), np.bool_)
    for _ in range(4):
        in_peak = np.abs(widths.log_ratio(law)) < 2.5 * spread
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
