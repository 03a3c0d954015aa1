"""The linear algebra of the Poisson fit: dense and sparse columns side by side, and their Fisher information."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from lowcount.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Term:
    """A group of parameters, and the counts that one unit of each adds to every bin."""

    name: str
    columns: Any
    """Bins by parameters, as a NumPy array or a SciPy sparse array."""
    sigma: Mapping[str, Floats | float] | Floats | float | None = None
    """The Gaussian constraint: standard deviations, or a covariance matrix. None leaves the parameters free.

    Several of these, by their entry in the uncertainty budget, add up to one constraint.
    """
    mean: Floats | float = 0.0
    cause: str = ""
    """The entry of the uncertainty budget that the constraint counts under, if not the term's name."""
    proportional: bool = False
    """Whether the columns scale with the signal, as those of an efficiency do."""

    @cached_property
    def variances(self) -> dict[str, Floats]:
        """The constraint by cause: each a variance per parameter, or a covariance matrix."""
        if self.sigma is None:
            return {}
        by_cause = self.sigma if isinstance(self.sigma, Mapping) else {self.cause or self.name: self.sigma}
        ones = np.ones(self.columns.shape[1])
        return {cause: np.asarray(part) if np.ndim(part) == 2 else ones * part**2 for cause, part in by_cause.items()}


class Design:
    """The terms of a fit as one matrix, dense columns first, with the constraints as one precision matrix."""

    def __init__(self, terms: Sequence[Term]) -> None:
        dense = [term for term in terms if not sparse.issparse(term.columns)]
        thin = [term for term in terms if sparse.issparse(term.columns)]
        bins = terms[0].columns.shape[0]
        self.terms = {term.name: term for term in dense + thin}
        self.dense = np.concatenate([np.empty((0, bins)), *(term.columns.T for term in dense)]).T
        self.sparse = sparse.hstack([sparse.csc_array((bins, 0)), *(term.columns.tocsc() for term in thin)], "csc")
        self.size = self.dense.shape[1] + self.sparse.shape[1]
        self.slices: dict[str, slice] = {}
        self.mean, self.precision = np.zeros(self.size), np.zeros((self.size, self.size))
        self.additive = np.ones(self.size, dtype=bool)
        start = 0
        for term in self.terms.values():
            span = self.slices[term.name] = slice(start, start + term.columns.shape[1])
            start = span.stop
            self.mean[span], self.additive[span] = term.mean, not term.proportional
            parts = list(term.variances.values())
            if any(part.ndim == 2 for part in parts):
                self.precision[span, span] = np.linalg.inv(sum(p if p.ndim == 2 else np.diag(p) for p in parts))
            elif parts:
                np.fill_diagonal(self.precision[span, span], 1 / sum(parts))

    def predict(self, values: Floats) -> Floats:
        """The counts that these parameter values add to each bin."""
        split = self.dense.shape[1]
        return self.dense @ values[:split] + self.sparse @ values[split:]

    def project(self, by_bin: Floats) -> Floats:
        """The sum of each column times `by_bin`."""
        return np.concatenate([self.dense.T @ by_bin, by_bin @ self.sparse])

    def column(self, index: int) -> Floats:
        """The counts that one unit of a parameter adds."""
        split = self.dense.shape[1]
        return self.dense[:, index] if index < split else self.sparse[:, [index - split]].toarray()[:, 0]

    def constraint_variances(self, sensitivity: Floats) -> dict[tuple[str, str], float]:
        """What each term and cause adds to the variance of the estimate that has this column of the covariance."""
        per_constraint, variances = self.precision @ sensitivity, {}
        for name, span in self.slices.items():
            slope = per_constraint[span]
            for cause, part in self.terms[name].variances.items():
                variances[name, cause] = float(slope @ part @ slope if part.ndim == 2 else slope**2 @ part)
        return variances


class Information:
    """The factorised Fisher information of a design, for one set of bin weights."""

    def __init__(self, design: Design, weights: Floats, additive_only: bool = False) -> None:
        self.weights, self._size = weights, design.size
        self._kept = np.flatnonzero(design.additive) if additive_only else np.arange(design.size)
        split, root = design.dense.shape[1], np.sqrt(weights)
        dense, thin, precision = design.dense, design.sparse, design.precision
        if additive_only:
            dense, thin = dense[:, design.additive[:split]], thin[:, design.additive[split:]]
            precision = precision[np.ix_(self._kept, self._kept)]
        dense = dense * root[:, None]
        thin = sparse.csc_array((thin.data * root[thin.indices], thin.indices, thin.indptr), shape=thin.shape)
        mixed = thin.T @ dense
        matrix = np.block([[dense.T @ dense, mixed.T], [mixed, (thin.T @ thin).toarray()]]) + precision
        diagonal = matrix.diagonal()
        self._scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
        matrix *= np.outer(self._scale, self._scale)
        np.fill_diagonal(matrix, 1 + 1e-11)  # parameters that the data cannot separate get a huge variance, not a crash
        self._factor = linalg.cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)

    def solve(self, right: Floats) -> Floats:
        """The covariance times a vector, or times each column of a matrix."""
        scale = self._scale.reshape(-1, *[1] * (right.ndim - 1))
        solution = np.zeros_like(right)
        solution[self._kept] = scale * linalg.cho_solve(self._factor, scale * right[self._kept], check_finite=False)
        return solution

    def inverse_columns(self, which: slice | Ints) -> Floats:
        """Some columns of the covariance."""
        indices = np.arange(self._size)[which]
        units = np.zeros((self._size, len(indices)))
        units[indices, np.arange(len(indices))] = 1.0
        return self.solve(units)
