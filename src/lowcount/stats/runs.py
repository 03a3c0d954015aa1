"""Columns that are zero outside one run of bins, as those of peaks and splines are.

A fit builds thousands of small matrices of this kind, and a general sparse array spends more time on checking each
than on its arithmetic.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from lowcount.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Runs:
    """A matrix of bins by columns. Column j holds `values[starts[j]:starts[j + 1]]` from bin `first[j]` on.

    >>> runs = Runs(4, first=np.array([0, 2]), starts=np.array([0, 3, 5]), values=np.array([1.0, 2, 3, 4, 5]))
    >>> (runs @ np.array([1.0, 10.0])).tolist()
    [1.0, 2.0, 43.0, 50.0]
    """

    bins: int
    first: Ints
    starts: Ints
    values: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return self.bins, len(self.first)

    @classmethod
    def joined(cls, bins: int, parts: Sequence[Runs]) -> Runs:
        """The columns of several matrices, side by side."""
        offsets = np.cumsum([0, *(len(part.values) for part in parts)])
        starts = [part.starts[:-1] + offset for part, offset in zip(parts, offsets, strict=False)]
        first = np.concatenate([offsets[:0], *(part.first for part in parts)])
        values = np.concatenate([np.empty(0), *(part.values for part in parts)])
        return cls(bins, first, np.concatenate([*starts, offsets[-1:]]), values)

    def take(self, which: Ints | slice, factors: Floats | None = None) -> Runs:
        """Some columns, each times its own entry of `factors`, which has one for every column."""
        chosen = np.arange(len(self.first))[which]
        scale = np.ones(len(self.first)) if factors is None else factors
        return Runs(self.bins, self.first[chosen], *_take(self.starts, self.values, chosen, scale))

    def __matmul__(self, right: Floats) -> Floats:
        """This matrix times a vector or a matrix."""
        rows = np.ascontiguousarray(np.atleast_2d(right.T), dtype=np.float64)
        product = _times(self.bins, self.first, self.starts, self.values, rows)
        return product[0] if right.ndim == 1 else product.T

    def project(self, by_bin: Floats) -> Floats:
        """The transpose of this matrix times a vector or a matrix."""
        product = _project(self.first, self.starts, self.values, np.ascontiguousarray(np.atleast_2d(by_bin.T)))
        return product[0] if by_bin.ndim == 1 else product.T

    def gram(self, weights: Floats, out: Floats) -> None:
        """Add the weighted products of all pairs of columns to the square matrix `out`."""
        _gram(self.first, self.starts, self.values, weights, np.argsort(self.first), out)


@njit(cache=True, nogil=True)
def _take(starts: Ints, values: Floats, chosen: Ints, scale: Floats) -> tuple[Ints, Floats]:
    new_starts = np.zeros(len(chosen) + 1, np.int64)
    for index, column in enumerate(chosen):
        new_starts[index + 1] = new_starts[index] + starts[column + 1] - starts[column]
    taken = np.empty(new_starts[-1])
    for index, column in enumerate(chosen):
        for step in range(starts[column + 1] - starts[column]):
            taken[new_starts[index] + step] = values[starts[column] + step] * scale[column]
    return new_starts, taken


@njit(cache=True, nogil=True, fastmath=True)
def _times(bins: int, first: Ints, starts: Ints, values: Floats, rows: Floats) -> Floats:
    product = np.zeros((len(rows), bins))
    for row in range(len(rows)):
        for column in range(len(first)):
            factor = rows[row, column]
            if factor != 0:
                run, target = values[starts[column] : starts[column + 1]], product[row, first[column] :]
                for step in range(len(run)):
                    target[step] += factor * run[step]
    return product


@njit(cache=True, nogil=True, fastmath=True)
def _project(first: Ints, starts: Ints, values: Floats, rows: Floats) -> Floats:
    product = np.empty((len(rows), len(first)))
    for row in range(len(rows)):
        for column in range(len(first)):
            run, source, total = values[starts[column] : starts[column + 1]], rows[row, first[column] :], 0.0
            for step in range(len(run)):
                total += run[step] * source[step]
            product[row, column] = total
    return product


@njit(cache=True, nogil=True, fastmath=True)
def _gram(first: Ints, starts: Ints, values: Floats, weights: Floats, by_first: Ints, out: Floats) -> None:
    for position, one in enumerate(by_first):
        stop = first[one] + starts[one + 1] - starts[one]
        for other in by_first[position:]:
            if first[other] >= stop:
                break
            left, right = values[starts[one] + first[other] - first[one] :], values[starts[other] :]
            shared, total = weights[first[other] :], 0.0
            for step in range(min(stop - first[other], starts[other + 1] - starts[other])):
                total += left[step] * right[step] * shared[step]
            out[one, other] += total
            if other != one:
                out[other, one] += total
