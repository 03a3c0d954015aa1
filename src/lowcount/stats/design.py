"""The linear algebra of the Poisson fit: its columns, its constraints and their Fisher information."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from lowcount.core.arrays import Floats, Ints
from lowcount.stats.runs import Runs


@dataclass(frozen=True, eq=False)
class Term:
    """A group of parameters, and the counts that one unit of each adds to every bin."""

    name: str
    columns: Floats | Runs
    """Bins by parameters."""
    sigma: Mapping[str, Floats | float] | Floats | float | None = None
    """The Gaussian constraint: standard deviations, or a covariance matrix. None leaves the parameters free.

    Several of these, by their entry in the uncertainty budget, add up to one constraint.
    """
    mean: Floats | float = 0.0
    cause: str = ""
    """The entry of the uncertainty budget that the constraint counts under, if not the term's name."""
    proportional: bool = False
    """Whether the columns scale with the signals, as those of a line's own intensity do."""
    calibrating: bool = False
    """Whether they also scale all signals much alike, as an efficiency does, and so have no part in a threshold."""

    @cached_property
    def variances(self) -> dict[str, Floats]:
        """The constraint by cause: each a variance per parameter, or a covariance matrix."""
        if self.sigma is None or not self.columns.shape[1]:
            return {}
        by_cause = self.sigma if isinstance(self.sigma, Mapping) else {self.cause or self.name: self.sigma}
        ones = np.ones(self.columns.shape[1])
        return {cause: np.asarray(part) if np.ndim(part) == 2 else ones * part**2 for cause, part in by_cause.items()}

    @cached_property
    def precision(self) -> Floats:
        """The inverse of the constraint's covariance: a matrix, or only its diagonal."""
        parts = list(self.variances.values())
        if all(part.ndim == 1 for part in parts):
            return 1 / np.sum(parts, axis=0) if parts else np.zeros(self.columns.shape[1])
        covariance = sum(part if part.ndim == 2 else np.diag(part) for part in parts)
        factor, scale = _factorised(np.array(covariance))
        inverse = np.tril(lapack.dpotri(factor, lower=True, overwrite_c=True)[0])
        return (inverse + np.tril(inverse, -1).T) * np.outer(scale, scale)


class Design:
    """The terms of a fit as one matrix, with its dense columns first."""

    def __init__(self, terms: Sequence[Term]) -> None:
        dense = {term: term.columns.T for term in terms if isinstance(term.columns, np.ndarray)}
        runs = {term: term.columns for term in terms if isinstance(term.columns, Runs)}
        bins = terms[0].columns.shape[0]
        self.terms = {term.name: term for term in (*dense, *runs)}
        self.dense, self.runs = (
            np.concatenate([np.empty((0, bins)), *dense.values()]),
            Runs.joined(bins, [*runs.values()]),
        )
        self.split, self.size = len(self.dense), len(self.dense) + self.runs.shape[1]
        self.slices: dict[str, slice] = {}
        self.mean, self._diagonal = np.zeros((2, self.size))
        self._blocks: list[tuple[slice, Floats]] = []
        start = 0
        for term in self.terms.values():
            span = self.slices[term.name] = slice(start, start + term.columns.shape[1])
            self.mean[span], start = term.mean, span.stop
            if term.precision.ndim == 2:
                self._blocks.append((span, term.precision))
            else:
                self._diagonal[span] = term.precision

    def predict(self, values: Floats) -> Floats:
        """The counts that these parameter values add to each bin."""
        return self.dense.T @ values[: self.split] + self.runs @ values[self.split :]

    def project(self, by_bin: Floats) -> Floats:
        """The sum of each column times `by_bin`."""
        return np.concatenate([self.dense @ by_bin, self.runs.project(by_bin)])

    def column(self, index: int) -> Floats:
        """The counts that one unit of a parameter adds."""
        return self.dense[index] if index < self.split else self.predict(1.0 * (np.arange(self.size) == index))

    def restraint(self, shift: Floats) -> Floats:
        """The constraints' precision times a vector, or times each column of a matrix."""
        product = (shift.T * self._diagonal).T
        for span, block in self._blocks:
            product[span] = block @ shift[span]
        return product

    def constraint_variances(self, sensitivities: Floats) -> dict[tuple[str, str], Floats]:
        """What each term and cause adds to the variance of the estimates that have these columns of the covariance."""
        per_constraint, variances = self.restraint(sensitivities), {}
        for name, span in self.slices.items():
            slope = per_constraint[span]
            for cause, part in self.terms[name].variances.items():
                variances[name, cause] = np.sum(slope * (part @ slope), axis=0) if part.ndim == 2 else part @ slope**2
        return variances

    def information(self, weights: Floats) -> Information:
        """The Fisher information for these weights of the bins, constraints included."""
        split, matrix = self.split, np.zeros((self.size, self.size))
        weighted = self.dense * weights
        matrix[:split, :split] = weighted @ self.dense.T
        matrix[:split, split:] = self.runs.project(weighted.T).T
        self.runs.gram(weights, matrix[split:, split:])
        matrix.flat[:: self.size + 1] += self._diagonal
        for span, block in self._blocks:
            matrix[span, span] += block
        return Information(weights, *_factorised(matrix))


def _factorised(matrix: Floats) -> tuple[Floats, Floats]:
    """The Cholesky factor of a matrix, given by its upper half, after scaling it to a unit diagonal; and the scale."""
    diagonal = matrix.diagonal()
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    matrix *= scale
    matrix *= scale[:, None]
    np.fill_diagonal(matrix, 1 + 1e-10)  # parameters that the data cannot separate get a huge variance, not a crash
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
    if failed:
        raise np.linalg.LinAlgError("a covariance of the fit is not positive")
    return factor, scale


@dataclass(frozen=True, eq=False)
class Information:
    """A factorised Fisher information."""

    weights: Floats
    factor: Floats
    scale: Floats

    def solve(self, right: Floats) -> Floats:
        """The covariance times a vector, or times each column of a matrix."""
        if not right.size:
            return np.zeros_like(right)
        return (lapack.dpotrs(self.factor, (right.T * self.scale).T, lower=True)[0].T * self.scale).T

    def inverse_columns(self, which: slice | Ints) -> Floats:
        """Some columns of the covariance."""
        indices = np.arange(len(self.scale))[which]
        units = np.zeros((len(self.scale), len(indices)))
        units[indices, np.arange(len(indices))] = 1.0
        return self.solve(units)
