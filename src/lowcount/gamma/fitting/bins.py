"""The bins that a spectrum is fitted in, and the spline that stands for its continuum."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from lowcount.core.arrays import Floats, Ints
from lowcount.gamma.fitting.shape import Shape
from lowcount.stats.runs import Runs

BINS_PER_FWHM = 3.0
"""Finer bins would tell under 2 % more about a peak's area."""

_DEGREE = 2
_CLOSEST_KNOTS_FWHM = 3.0


@dataclass(frozen=True, eq=False)
class Bins:
    """Groups of whole channels. Bin i holds the channels from `edges[i]` up to `edges[i + 1]`."""

    edges: Ints
    counts: Floats
    position_fwhm: Floats
    """Each bin's centre, counted in peak widths from the start."""

    @classmethod
    def of(cls, counts: Floats, shape: Shape, first: int, stop: int) -> Bins:
        """Group the channels from `first` up to `stop`, as far as the peaks' width allows."""
        edges_kev = shape.edges_kev[first : stop + 1]
        per_fwhm = shape.fwhm_kev(edges_kev[1:]) / np.abs(np.diff(edges_kev))
        group = np.maximum.accumulate(np.maximum(np.rint(per_fwhm / BINS_PER_FWHM), 1)).astype(int)
        pieces = [np.array([0])]
        for size in np.unique(group):
            pieces.append(np.arange(pieces[-1][-1], np.searchsorted(group, size, "right") + 1, size))
        edges = np.unique(np.concatenate(pieces))
        position = np.concatenate([[0.0], np.cumsum(1 / per_fwhm)])[edges]
        binned = np.diff(np.concatenate([[0.0], np.cumsum(counts[first:stop])])[edges])
        return cls(edges + first, binned, (position[1:] + position[:-1]) / 2)

    @cached_property
    def widths(self) -> Floats:
        """The number of channels in each bin."""
        return np.diff(self.edges).astype(float)

    @cached_property
    def centres(self) -> Floats:
        """The centre of each bin, in channels."""
        return (self.edges[1:] + self.edges[:-1] - 1) / 2

    @cached_property
    def rough_continuum(self) -> Floats:
        """A first idea of the continuum's counts in each bin, before any peak is known."""
        density = self.counts / self.widths
        capped = np.minimum(density, 2 * ndimage.median_filter(density, 45, mode="nearest") + 2 / self.widths)
        near = ndimage.uniform_filter1d(capped, 31, mode="nearest") * self.widths
        wide = ndimage.uniform_filter1d(capped, 301, mode="nearest") * self.widths
        return np.maximum(np.where(near > 1, near, np.minimum(wide, 1)), 0.003)


def live_channels(counts: Floats) -> tuple[int, int]:
    """The channels between the analyser's lower and upper thresholds, without those that hold times or overflow."""
    margin, look = max(3, len(counts) // 1000), max(8, len(counts) // 100)

    def first_live(run: Floats) -> int:
        start = margin + int(np.argmax(run[margin:] > 0))
        level = np.median(run[start : start + 2 * look])
        if level < 1 or start > 0.3 * len(run):  # too sparse to tell a threshold from chance
            return margin
        return start + int(np.argmax(run[start:] > 0.6 * level)) + margin

    first, stop = first_live(counts), len(counts) - first_live(counts[::-1])
    return (first, stop) if stop - first > len(counts) / 4 else (margin, len(counts) - margin)


@dataclass(frozen=True, eq=False)
class Spline:
    """A quadratic spline over the channels, whose coefficients are counts per channel."""

    bins: Bins
    knots: Floats

    @classmethod
    def for_counts(cls, bins: Bins, shape: Shape) -> Spline:
        """Knots that are as close as the counts can resolve, and closer at low energy, where continua bend most."""
        step = np.gradient(bins.position_fwhm)
        energy = shape.energy_kev(bins.centres)
        # The spacing that balances a smoother's bias against its variance falls as the fifth root of the counts.
        spacing = np.clip(55 * (bins.rough_continuum / step) ** -0.2, 6, 50)
        spacing = np.minimum(spacing, 5 + 0.2 * np.maximum(energy, 0) / shape.fwhm_kev(energy))
        progress = np.cumsum(step / spacing)
        knots = np.interp(np.linspace(progress[0], progress[-1], int(progress[-1]) + 2), progress, bins.centres)
        knots[[0, -1]] = bins.edges[[0, -1]] - 0.5
        return cls(bins, knots)

    @cached_property
    def _padded(self) -> Floats:
        return np.pad(self.knots, _DEGREE, mode="edge")

    @cached_property
    def anchors(self) -> Floats:
        """The channel at which each coefficient is nearly the spline's value (its Greville point)."""
        return (self._padded[1:-2] + self._padded[2:-1]) / 2

    def basis(self, channels: Floats) -> Floats:
        """Channels by coefficients. Outside the knots the spline stays level."""
        interval, pieces = self._pieces(channels)
        basis = np.zeros((len(channels), len(self.anchors)))
        np.put_along_axis(basis, interval[:, None] + np.arange(_DEGREE + 1), pieces, axis=1)
        return basis

    def value(self, channels: Floats, coefficients: Floats) -> Floats:
        """The spline at these channels."""
        interval, pieces = self._pieces(channels)
        return np.sum(pieces * coefficients[interval[:, None] + np.arange(_DEGREE + 1)], axis=1)

    @cached_property
    def columns(self) -> Runs:
        """Bins by coefficients."""
        interval, pieces = self._pieces(self.bins.centres)
        column = (interval[:, None] + np.arange(_DEGREE + 1)).ravel()
        first = np.searchsorted(interval, np.arange(len(self.anchors)) - _DEGREE)
        starts = np.append(0, np.cumsum(np.bincount(column, minlength=len(self.anchors))))
        values = (pieces * self.bins.widths[:, None]).ravel()[np.argsort(column, kind="stable")]
        return Runs(len(interval), first, starts, values)

    def _pieces(self, channels: Floats) -> tuple[Ints, Floats]:
        """For each channel: its knot interval, and the three B-splines that cover it (de Boor's recursion)."""
        x = np.clip(channels, self.knots[0], self.knots[-1])
        interval = np.minimum(np.searchsorted(self.knots, x, "right") - 1, len(self.knots) - 2)
        before, left, right, after = (self._padded[interval + step] for step in (1, 2, 3, 4))
        falling, rising = (right - x) ** 2 / (right - before), (x - left) ** 2 / (after - left)
        return interval, np.column_stack([falling, right - left - falling - rising, rising]) / (right - left)[:, None]

    def with_knots(self, channels: Floats) -> Spline:
        """Add knots in their order, apart from those that would come too close to an earlier one."""

        offered = np.concatenate([self.knots[[0, -1]], channels, self.knots[1:-1]])
        at, kept = np.interp(offered, self.bins.centres, self.bins.position_fwhm), np.ones(len(offered), dtype=bool)
        for index in range(2 + len(channels)):
            if kept[index]:
                kept[max(index + 1, 2) :] &= np.abs(at[max(index + 1, 2) :] - at[index]) > _CLOSEST_KNOTS_FWHM
        return Spline(self.bins, np.sort(offered[kept]))

    def refined(self, residual: Floats, variance: Floats) -> Spline:
        """Halve the intervals in which the data falls clearly below the fit, which no missing peak could cause."""
        span = round(2 * BINS_PER_FWHM)
        z = ndimage.uniform_filter1d(residual, span) * np.sqrt(span / ndimage.uniform_filter1d(variance, span))
        interval = np.unique(np.searchsorted(self.knots, self.bins.centres[z < -4.5]) - 1)
        position = np.interp(self.knots, self.bins.centres, self.bins.position_fwhm)
        interval = interval[np.diff(position)[interval] > 2 * _CLOSEST_KNOTS_FWHM]
        middles = (self.knots[interval] + self.knots[interval + 1]) / 2
        return Spline(self.bins, np.union1d(self.knots, middles)) if len(middles) else self
