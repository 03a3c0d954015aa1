"""Columns that are zero outside one run of bins, as those of peaks and splines are.

A fit builds thousands of small matrices of this kind, and a general sparse array spends more time on checking each
than on its arithmetic.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lowcount.core.arrays import Floats, Ints
from lowcount.core.compiling import kernel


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
        product = _times(self.bins, *self._parts, _as_rows(right))
        return product[0] if right.ndim == 1 else product.T

    def project(self, by_bin: Floats) -> Floats:
        """The transpose of this matrix times a vector or a matrix."""
        product = _project(*self._parts, _as_rows(by_bin))
        return product[0] if by_bin.ndim == 1 else product.T

    def products(self, other: Runs, weights: Floats) -> Floats:
        """These columns by those of `other`: their weighted products."""
        size, width = len(self.first), len(other.first)
        everywhere = np.zeros(size, dtype=np.int64), np.arange(size + 1) * width
        return _products(*self._parts, *other._parts, weights, *everywhere).reshape(size, width)

    def band(self, weights: Floats) -> Runs:
        """The weighted products of each column with itself and the earlier ones. `stops` must not fall."""
        index = np.arange(len(self.first))
        first = np.minimum(np.searchsorted(self.stops, self.first, "right"), index)
        starts = np.append(0, np.cumsum(index + 1 - first))
        return Runs(len(first), first, starts, _products(*self._parts, *self._parts, weights, first, starts))

    @property
    def stops(self) -> Ints:
        """The bin after each run."""
        return self.first + self.starts[1:] - self.starts[:-1]

    @property
    def _parts(self) -> tuple[Ints, Ints, Floats]:
        return self.first, self.starts, self.values


def _as_rows(columns: Floats) -> Floats:
    return np.ascontiguousarray(columns[None] if columns.ndim == 1 else columns.T, dtype=np.float64)


@kernel()
def _take(starts: Ints, values: Floats, chosen: Ints, scale: Floats) -> tuple[Ints, Floats]:
    new_starts = np.zeros(len(chosen) + 1, np.int64)
    for index, column in enumerate(chosen):
        new_starts[index + 1] = new_starts[index] + starts[column + 1] - starts[column]
    taken = np.empty(new_starts[-1])
    for index, column in enumerate(chosen):
        for step in range(starts[column + 1] - starts[column]):
            taken[new_starts[index] + step] = values[starts[column] + step] * scale[column]
    return new_starts, taken


@kernel(fastmath=True)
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


@kernel(fastmath=True)
def _project(first: Ints, starts: Ints, values: Floats, rows: Floats) -> Floats:
    product = np.empty((len(rows), len(first)))
    for row in range(len(rows)):
        for column in range(len(first)):
            run, source, total = values[starts[column] : starts[column + 1]], rows[row, first[column] :], 0.0
            for step in range(len(run)):
                total += run[step] * source[step]
            product[row, column] = total
    return product


@kernel(fastmath=True)
def _products(
    first: Ints,
    starts: Ints,
    values: Floats,
    other_first: Ints,
    other_starts: Ints,
    other_values: Floats,
    weights: Floats,
    wanted_first: Ints,
    wanted_starts: Ints,
) -> Floats:
    """For each column, its products with a run of the other columns."""
    products = np.zeros(wanted_starts[-1])
    for one in range(len(first)):
        stop = first[one] + starts[one + 1] - starts[one]
        for entry in range(wanted_starts[one], wanted_starts[one + 1]):
            other = wanted_first[one] + entry - wanted_starts[one]
            begin = max(first[one], other_first[other])
            size = min(stop, other_first[other] + other_starts[other + 1] - other_starts[other]) - begin
            if size > 0:
                left, shared, total = values[starts[one] + begin - first[one] :], weights[begin:], 0.0
                right = other_values[other_starts[other] + begin - other_first[other] :]
                for step in range(size):
                    total += left[step] * right[step] * shared[step]
                products[entry] = total
    return products
