"""The compiled steps of the cluster search: seeds, connected pixels, moments and stamps."""

from __future__ import annotations

from itertools import product

import numpy as np
from numpy.typing import NDArray

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.core.compiling import kernel
from lowcount.tritium.frames import Pixels

STAMP_PX = 10
STAMP_CENTRE = 4
"""The row and column of a stamp that hold the cluster's brightest pixel."""
PROBE_STEP = 5
"""Every fifth pixel of every fifth row is probed for whether a new event there would be clear of all others."""

FIELDS = ("column", "row", "x", "y", "charge", "total_charge", "rms_x", "rms_y", "pixels", "length", "row_share")
_BLOCK = 64
_TILE = 8


def empty_labels(shape: tuple[int, ...], bright: Ints) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Room for labels in the tiles that touch a bright pixel, and each tile's number. All others share tile 0.

    A whole image of labels would double the memory, and can take longer to clear than the search takes.
    """
    touched = np.zeros([side // _TILE + 1 for side in shape], np.bool_)
    y, x = np.divmod(bright, shape[1])
    for row, column in product(*((np.maximum(at - 1, 0) // _TILE, (at + 1) // _TILE) for at in (y, x))):
        touched[row, column] = True
    tiles, count = np.zeros(touched.shape, np.int32), np.count_nonzero(touched)
    tiles[touched] = np.arange(1, count + 1)
    return tiles, np.zeros((count + 1, _TILE, _TILE), np.int32)


@kernel(forceinline=True, _nrt=False)
def _at(tiles: NDArray[np.int32], y: int, x: int) -> tuple[int, int, int]:
    """Where a pixel's label is."""
    return tiles[y // _TILE, x // _TILE], y % _TILE, x % _TILE


@kernel()
def _block_probes(blocked: Bools, y: int, x: int) -> None:
    """Mark the probes whose stamp would hold this pixel."""
    top, left = (y + STAMP_CENTRE) // PROBE_STEP, (x + STAMP_CENTRE) // PROBE_STEP
    for row in range(max(top - 1, 0), min(top + 1, blocked.shape[0])):
        for column in range(max(left - 1, 0), min(left + 1, blocked.shape[1])):
            blocked[row, column] = True


@kernel()
def bright_pixels(pixels: Pixels, rows: Pixels, columns: Pixels, threshold: np.float32, blocked: Bools) -> Ints:
    """The flat indices of the pixels above the threshold. Pixels with no value block the area around them."""
    height, width = pixels.shape
    found, count = np.empty(pixels.size, np.int64), 0
    for y in range(height):
        level = rows[y]
        if np.isnan(level):
            continue
        for start in range(0, width, _BLOCK):
            values, levels = pixels[y, start : start + _BLOCK], columns[start : start + _BLOCK]
            quiet = np.int32(0)
            for i in range(len(values)):
                quiet = np.int32(quiet + (values[i] - level - levels[i] <= threshold))
            if quiet == len(values):
                continue
            for i in range(len(values)):
                if values[i] - level - levels[i] > threshold:
                    found[count] = y * width + start + i
                    count += 1
                elif np.isnan(values[i]) and not np.isnan(levels[i]):
                    _block_probes(blocked, y, start + i)
    return found[:count]


@kernel()
def _is_event(pixels: Pixels, rows: Pixels, columns: Pixels, y: int, x: int, limits: Floats) -> bool:
    """Whether a bright pixel, alone or with its neighbours, is more than noise can give."""
    plain = weighted = 0.0
    for j in range(max(y - 1, 0), min(y + 2, pixels.shape[0])):
        for i in range(max(x - 1, 0), min(x + 2, pixels.shape[1])):
            charge = pixels[j, i] - rows[j] - columns[i]
            if not np.isnan(charge):
                plain += charge
                weighted += (2 - abs(j - y)) * (2 - abs(i - x)) * charge
    return (pixels[y, x] - rows[y] - columns[x] > limits[0] or weighted > limits[1]) and plain > limits[2]


@kernel(error_model="numpy")
def grow_clusters(
    pixels: Pixels,
    rows: Pixels,
    columns: Pixels,
    threshold: np.float32,
    limits: Floats,
    bright: Ints,
    tiles: NDArray[np.int32],
    labels: NDArray[np.int32],
    blocked: Bools,
) -> Floats:
    """Join bright pixels that touch by a side or a corner, and return a row of FIELDS for each cluster.

    Cluster n (from 1) gets the label n on its pixels and -n on the ring around them. `limits` are the least pixel,
    weighted 3 x 3 sum and plain 3 x 3 sum of an event.
    """
    height, width = pixels.shape
    table, count = np.empty((len(bright), 11)), 0
    queue = np.empty((len(bright), 2), np.int64)
    row_charge = np.zeros(height)
    for seed in bright:
        y0, x0 = seed // width, seed % width
        if labels[_at(tiles, y0, x0)] or not _is_event(pixels, rows, columns, y0, x0, limits):
            continue
        count += 1
        labels[_at(tiles, y0, x0)], queue[0, 0], queue[0, 1] = count, y0, x0
        done, size, left, right, bottom, top, peak_x, peak_y = 0, 1, x0, x0, y0, y0, x0, y0
        peak = total = ring = sum_x = sum_y = sum_xx = sum_yy = 0.0
        while done < size:
            y, x = queue[done, 0], queue[done, 1]
            done += 1
            charge = float(pixels[y, x] - rows[y] - columns[x])
            if charge > peak:
                peak, peak_x, peak_y = charge, x, y
            total += charge
            row_charge[y] += charge
            sum_x, sum_xx = sum_x + charge * (x - x0), sum_xx + charge * (x - x0) * (x - x0)
            sum_y, sum_yy = sum_y + charge * (y - y0), sum_yy + charge * (y - y0) * (y - y0)
            left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
            _block_probes(blocked, y, x)
            for j in range(max(y - 1, 0), min(y + 2, height)):
                for i in range(max(x - 1, 0), min(x + 2, width)):
                    if labels[_at(tiles, j, i)]:
                        continue
                    beside = pixels[j, i] - rows[j] - columns[i]
                    if beside > threshold:
                        labels[_at(tiles, j, i)], queue[size, 0], queue[size, 1] = count, j, i
                        size += 1
                    elif not np.isnan(beside):
                        labels[_at(tiles, j, i)] = -count
                        ring += beside
                        row_charge[j] += beside
        in_peak_row = row_charge[peak_y]
        for j in range(max(bottom - 1, 0), min(top + 2, height)):
            row_charge[j] = 0.0
        mean_x, mean_y = sum_x / total, sum_y / total
        out = table[count - 1]
        out[0], out[1], out[2], out[3], out[4], out[5] = peak_x, peak_y, x0 + mean_x, y0 + mean_y, total, total + ring
        out[6] = np.sqrt(max(sum_xx / total - mean_x * mean_x, 0.0))
        out[7] = np.sqrt(max(sum_yy / total - mean_y * mean_y, 0.0))
        out[8], out[9], out[10] = size, right - left + 1, in_peak_row / max(total + ring, peak)
    return table[:count]


@kernel()
def cut_stamps(
    pixels: Pixels, rows: Pixels, columns: Pixels, tiles: NDArray[np.int32], labels: NDArray[np.int32], table: Floats
) -> tuple[Pixels, Bools]:
    """Each cluster's stamp, with other clusters and missing pixels at zero, and whether it holds none of those."""
    stamps = np.zeros((len(table), STAMP_PX, STAMP_PX), np.float32)
    isolated = np.zeros(len(table), np.bool_)
    for n in range(len(table)):
        left, bottom = int(table[n, 0]) - STAMP_CENTRE, int(table[n, 1]) - STAMP_CENTRE
        clear = 0
        for y in range(max(bottom, 0), min(bottom + STAMP_PX, pixels.shape[0])):
            for x in range(max(left, 0), min(left + STAMP_PX, pixels.shape[1])):
                charge, label = pixels[y, x] - rows[y] - columns[x], labels[_at(tiles, y, x)]
                if np.isnan(charge):
                    continue
                if label == 0 or abs(label) == n + 1:
                    stamps[n, y - bottom, x - left] = charge
                clear += label <= 0 or label == n + 1
        isolated[n] = clear == STAMP_PX * STAMP_PX
    return stamps, isolated
