"""Factorising a Fisher information in which most parameters meet only their neighbours.

Peaks and spline coefficients each touch one run of bins. In the order of their runs they make a band, which
Cholesky's method does not widen (George and Liu 1981, chapter 4). The other parameters are a dense border.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from lowcount.core.arrays import Floats, Ints
from lowcount.core.compiling import kernel
from lowcount.stats.runs import Runs

_NOT_POSITIVE = "a covariance of the fit is not positive"


@dataclass(frozen=True, eq=False)
class Information:
    """A factorised Fisher information."""

    weights: Floats
    local: Ints
    shared: Ints
    """The parameters of the band, in its order, and those of the border."""
    band: Runs
    border: Floats
    corner: Floats
    """The three parts of the Cholesky factor."""

    @classmethod
    def of(cls, weights: Floats, local: Ints, shared: Ints, band: Runs, border: Floats, corner: Floats) -> Information:
        """Factorise a matrix in place. Each column of `band` ends on the diagonal, and `border` is local by shared."""
        diagonal = band.starts[1:] - 1
        band.values[diagonal] = _with_ridge(band.values[diagonal])
        np.fill_diagonal(corner, _with_ridge(corner.diagonal()))
        if not _factorise(band.first, band.starts, band.values):
            raise np.linalg.LinAlgError(_NOT_POSITIVE)
        _substitute(band.first, band.starts, band.values, border, True)
        corner -= border.T @ border
        return cls(weights, local, shared, band, border, _cholesky(corner))

    def solve(self, right: Floats) -> Floats:
        """The covariance times a vector, or times each column of a matrix."""
        if not right.size:
            return np.zeros_like(right)
        columns, band = right.reshape(len(right), -1), (self.band.first, self.band.starts, self.band.values)
        solved, local = np.empty(columns.shape), np.ascontiguousarray(columns[self.local], dtype=np.float64)
        _substitute(*band, local, True)
        if len(self.shared):
            solved[self.shared] = lapack.dpotrs(self.corner, columns[self.shared] - self.border.T @ local, lower=True)[
                0
            ]
            local -= self.border @ solved[self.shared]
        _substitute(*band, local, False)
        solved[self.local] = local
        return solved.reshape(right.shape)

    def inverse_columns(self, which: slice | Ints) -> Floats:
        """Some columns of the covariance."""
        size = len(self.local) + len(self.shared)
        indices = np.arange(size)[which]
        units = np.zeros((size, len(indices)))
        units[indices, np.arange(len(indices))] = 1.0
        return self.solve(units)


def inverted(covariance: Floats) -> Floats:
    """The inverse of a covariance matrix, which is overwritten."""
    np.fill_diagonal(covariance, _with_ridge(covariance.diagonal()))
    half = lapack.dpotri(_cholesky(covariance), lower=True, overwrite_c=True)[0]
    np.fill_diagonal(half, half.diagonal() / 2)
    return half.T + half


def _with_ridge(diagonal: Floats) -> Floats:
    """Parameters that the data cannot separate get a huge variance, not a crash."""
    return np.where(diagonal > 0, diagonal, 1.0) * (1 + 1e-10)


def _cholesky(matrix: Floats) -> Floats:
    """The lower factor of a matrix that is given by its upper half."""
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError(_NOT_POSITIVE)
    return factor


@kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
def _factorise(first: Ints, starts: Ints, values: Floats) -> bool:
    """Replace a band by its Cholesky factor, unless it is not positive."""
    for one in range(len(first)):
        for other in range(first[one], one + 1):
            begin = max(first[one], first[other])
            left, right = values[starts[one] + begin - first[one] :], values[starts[other] + begin - first[other] :]
            known, total = other - begin, 0.0
            for step in range(known):
                total += left[step] * right[step]
            rest = left[known] - total
            if other == one and not rest > 0:
                return False
            left[known] = rest / right[known] if other < one else np.sqrt(rest)
    return True


@kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
def _substitute(first: Ints, starts: Ints, values: Floats, right: Floats, forward: bool) -> None:
    """Solve in place with a band's factor, or if not `forward`, with its transpose."""
    size, width = right.shape
    for turn in range(size):
        one = turn if forward else size - 1 - turn
        inverse = 1 / values[starts[one + 1] - 1]
        for other in range(first[one], one):
            factor = values[starts[one] + other - first[one]] * (1.0 if forward else inverse)
            target, source = (right[one], right[other]) if forward else (right[other], right[one])
            for step in range(width):
                target[step] -= factor * source[step]
        for step in range(width):
            right[one, step] *= inverse
