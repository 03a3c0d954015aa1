"""The level of an empty pixel, the noise around it, and the columns and rows that cannot be used.

The level is a row term plus a column term, each a mean over the pixels that hold no event. It includes the dark charge.
No subtracted copy of the image is made: later steps subtract as they read.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lowcount.core.compiling import kernel
from lowcount.tritium.frames import Pixels

CLIP_SIGMAS = 3.0
_CLIPPED_SIGMA = 0.98658  # standard deviation of a unit normal cut at +-3
_SIGMA_PER_MAD = 1.4826
_PROBE_ROWS, _PROBE_COLUMNS, _SMOOTH_COLUMNS = 15, 31, 15
_INSIDE, _SUM, _ABOVE, _BELOW, _SQUARES = range(5)


@dataclass(frozen=True, eq=False)
class Pedestal:
    """`pixels - rows[:, None] - columns` is the charge. A masked row or column has the level NaN."""

    rows: Pixels
    columns: Pixels
    noise: float
    smoothed_noise: float
    """The noise of a 3 x 3 sum with weights (1, 2, 1) x (1, 2, 1). It is 6 times `noise` unless that is correlated."""
    inverted: bool = False
    """Whether charge lowers the pixel value."""

    @classmethod
    def flat(cls, shape: tuple[int, ...], noise: float) -> Pedestal:
        """The pedestal of an image that has none, and white noise."""
        return cls(np.zeros(shape[0], np.float32), np.zeros(shape[1], np.float32), noise, 6 * noise)


def find_pedestal(pixels: Pixels, overscan: Pixels | None = None) -> Pedestal | None:
    """Measure an image's pedestal and noise; None if it does not vary at all.

    The overscan, where there is one, gives each row's first estimate, which crowded rows then cannot pull up.
    """
    with np.errstate(invalid="ignore", over="ignore"):
        columns, rough_noise = _first_estimate(pixels)
        if not 0 < rough_noise < np.inf:
            return None
        probes = _spread(pixels.shape[1], _PROBE_COLUMNS)
        rows = _median(pixels[:, probes] - columns[probes])
        if overscan is not None:
            beside = _median(overscan)
            beside += _median(rows - beside)
            rows = np.where(rows > beside + CLIP_SIGMAS * rough_noise, beside, rows)
        by_row, by_column = _clipped_sums(pixels, rows, columns, np.float32(CLIP_SIGMAS * rough_noise))

        height, width = pixels.shape
        row_shift = by_row[_SUM] / by_row[_INSIDE]
        noise = float(np.sqrt(_median(by_row[_SQUARES] / by_row[_INSIDE] - row_shift**2))) / _CLIPPED_SIGMA
        if not noise > 0:
            return None
        bad_rows = (by_row[_INSIDE] < 0.5 * _median(by_row[_INSIDE])) | (by_row[_BELOW] > 0.3 * width)
        rows = np.where(bad_rows, np.nan, rows + row_shift).astype(np.float32)
        columns = _column_levels(columns - np.nanmean(row_shift), by_column, noise, height)
        above, below = by_column[[_ABOVE, _BELOW]][:, np.isfinite(columns)].sum(axis=1)
        smoothed_noise = max(6 * noise, _smoothed_noise(pixels, rows, columns))
    return Pedestal(rows, columns, noise, smoothed_noise, inverted=bool(below > 1.5 * above + 10 * np.sqrt(above + 1)))


def _spread(size: int, count: int) -> np.ndarray:
    """Up to `count` evenly spaced indices, clear of both ends."""
    return np.unique(np.linspace(0, size - 1, count + 2)[1:-1].astype(np.int64))


def _median(values: np.ndarray) -> np.ndarray:
    """The median along the last axis, ignoring NaN; several times faster than NumPy's on short axes."""
    ordered = np.sort(values, axis=-1)
    if not np.isnan(ordered[..., -1]).any():
        return ordered[..., ordered.shape[-1] // 2].copy()
    middle = (~np.isnan(ordered)).sum(axis=-1, keepdims=True) // 2
    return np.take_along_axis(ordered, middle, axis=-1)[..., 0]


def _running_median(values: np.ndarray) -> np.ndarray:
    return _median(sliding_window_view(np.pad(values, _SMOOTH_COLUMNS // 2, mode="reflect"), _SMOOTH_COLUMNS))


def _robust_sigma(residuals: np.ndarray) -> float:
    sizes = np.sort(np.abs(residuals[np.isfinite(residuals)]))
    if not len(sizes):
        return 0.0
    # The upper quantile serves where the noise is below one step of the converter, and most residuals are zero.
    return _SIGMA_PER_MAD * float(sizes[len(sizes) // 2]) or float(sizes[int(0.95 * len(sizes))]) / 2


def _first_estimate(pixels: Pixels) -> tuple[Pixels, float]:
    """Column levels and the noise, from a few rows."""
    probe = pixels[_spread(len(pixels), _PROBE_ROWS)]
    columns = _running_median(_median((probe - _median(probe)[:, None]).T))
    residuals = probe - columns
    return columns, _robust_sigma(residuals - _median(residuals)[:, None])


def _column_levels(first: np.ndarray, sums: np.ndarray, noise: float, height: int) -> Pixels:
    """A column keeps its own mean only where that differs from its neighbours'. Hot and dead columns get NaN."""
    own = first + sums[_SUM] / sums[_INSIDE]
    smooth = _running_median(own)
    excess = np.abs(own - smooth) / noise
    significant = excess * np.sqrt(sums[_INSIDE]) > 5
    bad = (sums[_INSIDE] < 0.6 * height) | (significant & (excess > 1.5))
    return np.where(bad, np.nan, np.where(significant, own, smooth)).astype(np.float32)


def _smoothed_noise(pixels: Pixels, rows: Pixels, columns: Pixels) -> float:
    band = _spread(len(pixels) - 2, 8)[:, None] + np.arange(3)
    charge = pixels[band] - rows[band][..., None] - columns
    summed = charge[:, 0] + 2 * charge[:, 1] + charge[:, 2]
    return _robust_sigma(summed[:, :-2] + 2 * summed[:, 1:-1] + summed[:, 2:])


@kernel(fastmath={"reassoc", "nsz"})
def _clipped_sums(pixels: Pixels, rows: Pixels, columns: Pixels, clip: np.float32) -> tuple[Pixels, Pixels]:
    """By row and by column: the count and sum of residuals within +-clip, and the counts beyond it."""
    height, width = pixels.shape
    by_row, by_column = np.zeros((5, height), np.float32), np.zeros((5, width), np.float32)
    counts, sums, highs, lows = by_column[_INSIDE], by_column[_SUM], by_column[_ABOVE], by_column[_BELOW]
    zero, one = np.float32(0), np.float32(1)
    for y in range(height):
        row, level = pixels[y], rows[y]
        count = total = squares = below = zero
        for x in range(width):
            residual = row[x] - level - columns[x]
            inside = one if abs(residual) <= clip else zero
            kept = residual if abs(residual) <= clip else zero
            low = one if residual < -clip else zero
            count += inside
            total += kept
            squares += kept * kept
            below += low
            counts[x] += inside
            sums[x] += kept
            lows[x] += low
            highs[x] += one if residual > clip else zero
        by_row[_INSIDE, y], by_row[_SUM, y], by_row[_SQUARES, y], by_row[_BELOW, y] = count, total, squares, below
    return by_row, by_column
