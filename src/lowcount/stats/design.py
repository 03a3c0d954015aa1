"""The linear algebra of the Poisson fit: its columns, its constraints and their Fisher information."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lowcount.core.arrays import Floats, Ints
from lowcount.stats.information import Information, inverted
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
        covariance = np.zeros((self.columns.shape[1],) * 2)
        for part in parts:
            covariance += part if part.ndim == 2 else np.diag(part)
        return inverted(covariance)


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
        local, shared, local_runs, tied_runs = self._parts
        split, roots = self.split, np.sqrt(weights)
        weighted = self.dense * roots
        of_dense = weighted @ weighted.T  # NumPy halves the work for a matrix times its own transpose
        weighted *= roots
        with_dense = self.runs.project(weighted.T)
        band = local_runs.band(weights)
        band.values[band.starts[1:] - 1] += self._diagonal[local]
        border = np.empty((len(local), len(shared)))
        border[:, :split], border[:, split:] = with_dense[local - split], local_runs.products(tied_runs, weights)
        corner = np.zeros((len(shared), len(shared)))
        corner[:split, :split], corner[:split, split:] = of_dense, with_dense[shared[split:] - split].T
        corner[split:, split:] = tied_runs.products(tied_runs, weights)
        corner.flat[:: len(shared) + 1] += self._diagonal[shared]
        for span, block in self._blocks:
            start = np.searchsorted(shared, span.start)
            corner[start : start + len(block), start : start + len(block)] += block
        return Information.of(weights, local, shared, band, border, corner)

    @cached_property
    def _parts(self) -> tuple[Ints, Ints, Runs, Runs]:
        """The parameters that meet only their neighbours, the others, and the runs of each kind."""
        is_shared = np.arange(self.size) < self.split
        for span, _ in self._blocks:
            is_shared[span] = True
        local, shared = np.flatnonzero(~is_shared), np.flatnonzero(is_shared)
        local = local[np.argsort(self.runs.stops[local - self.split], kind="stable")]
        return local, shared, self.runs.take(local - self.split), self.runs.take(shared[self.split :] - self.split)
