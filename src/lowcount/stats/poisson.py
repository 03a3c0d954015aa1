"""The binned Poisson likelihood fit, with Gaussian-constrained nuisance parameters.

The expected counts are linear in the parameters, so the likelihood has one maximum and no estimate is biased to first
order. A caller with a non-linear parameter, such as a gain, passes its derivative and fits again about the result.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.stats.design import Design, Term
from lowcount.stats.estimate import COUNTING, MISMATCH, Estimate, Variance
from lowcount.stats.information import Information

_MAX_STEPS = 60
_STRONG_SIGMAS = 5.0


def fit_poisson(
    counts: Floats,
    terms: Sequence[Term],
    *,
    offset: Floats | float = 0.0,
    guess: Floats | None = None,
    floor: Floats | float = 0.05,
    dispersion: Floats | float = 1.0,
    tolerance: float = 1e-4,
) -> Fit:
    """Fit `offset + sum(term.columns @ values)` to the counts. A blank is fitted as further bins.

    `guess` is a first idea of the expected counts. Below `floor` a bin's variance stops falling, which lets an
    estimate go negative where bins are empty. `dispersion` multiplies the variance of bins that the model is known
    not to describe to their counting precision. The fit ends when chi-square could fall by less than `tolerance`.

    >>> signal = Term("signal", np.array([[1.0], [0.0]]))
    >>> background = Term("background", np.array([[1.0], [4.0]]))
    >>> estimate = fit_poisson(np.array([130.0, 400.0]), [signal, background]).estimate("signal")
    >>> round(estimate.value, 2), round(estimate.uncertainty**2, 1)
    (30.0, 155.0)
    """
    design = Design(terms)

    def weights(expected: Floats) -> Floats:
        return 1 / (np.maximum(expected, floor) * dispersion)

    def objective(values: Floats) -> tuple[float, Floats]:
        expected = offset + design.predict(values)
        pull = values - design.mean
        return float(np.sum(deviance(counts, expected, floor) / dispersion) + pull @ design.restraint(pull)), expected

    information = design.information(weights(counts + 1 if guess is None else guess))
    residual = counts - offset - design.predict(design.mean)
    values = design.mean + information.solve(design.project(information.weights * residual))
    best, expected = objective(values)
    converged = False
    for attempt in range(_MAX_STEPS):  # Fisher scoring, with the step halved until the likelihood rises
        current = weights(expected)
        if np.mean(np.abs(current / information.weights - 1) > 0.5) > 0.01 or attempt % 4 == 3:
            information = design.information(current)
        gradient = design.project(current * (counts - expected)) - design.restraint(values - design.mean)
        step = information.solve(gradient)
        converged = bool(step @ gradient < tolerance)
        for scale in 0.5 ** np.arange(10):
            trial, trial_expected = objective(values + scale * step)
            if trial <= best:
                values, best, expected = values + scale * step, trial, trial_expected
                break
        else:
            converged = bool(step @ gradient < 1)  # rounding hides the last gain when the counts are huge
            break
        if converged:
            break
    return Fit(counts, design, values, expected, offset, floor, dispersion, best, converged)


def deviance(counts: Floats, expected: Floats, floor: Floats | float) -> Floats:
    """Each bin's chi-square: minus twice the log-likelihood ratio (Baker and Cousins 1984), quadratic below `floor`."""
    above = np.maximum(expected, floor)
    below = ((counts - expected) ** 2 - (counts - above) ** 2) / floor
    return 2 * (above - counts + counts * np.log(np.maximum(counts, 1e-300) / above)) + below


@dataclass(frozen=True, eq=False)
class Fit:
    """The maximum of the likelihood, and what follows from its curvature."""

    counts: Floats
    design: Design
    parameters: Floats
    expected: Floats
    offset: Floats | float
    floor: Floats | float
    dispersion: Floats | float
    chi_square: float
    """Minus twice the log-likelihood ratio at the maximum, constraints included."""
    converged: bool

    def __getitem__(self, term: str) -> Floats:
        """The fitted values of a term."""
        return self.parameters[self.design.slices[term]]

    @cached_property
    def variance(self) -> Floats:
        """The variance of each bin's count."""
        return np.maximum(self.expected, self.floor) * self.dispersion

    @cached_property
    def information(self) -> Information:
        """The Fisher information at the maximum, constraints included."""
        return self.design.information(1 / self.variance)

    def covariance(self, term: str) -> Floats:
        """The covariance of a term's values, with every other parameter left to vary."""
        span = self.design.slices[term]
        return self.information.inverse_columns(span)[span]

    def propagated(self, slopes: Mapping[str, Floats]) -> Floats:
        """The covariance of quantities that depend on the parameters: each term's slopes are values by quantities."""
        stacked = np.zeros((self.design.size, next(iter(slopes.values())).shape[1]))
        for term, slope in slopes.items():
            stacked[self.design.slices[term]] = slope
        return stacked.T @ self.information.solve(stacked)

    def added_by(self, *terms: str) -> Floats:
        """The counts that some terms add to each bin."""
        return np.sum([self.design.terms[term].columns @ self[term] for term in terms], axis=0)

    def estimate(self, term: str, index: int = 0) -> Estimate:
        """One parameter of a free term, with its budget and its variance as a function of the true value."""
        return self.estimates(term, [index])[0]

    def estimates(self, term: str, indices: Sequence[int], thresholds: bool = True) -> list[Estimate]:
        """Several parameters of a free term at once.

        Without `thresholds`, the variance at zero of a strong signal is only an upper bound, which is much quicker.
        """
        design = self.design
        targets = design.slices[term].start + np.asarray(indices, dtype=int)
        sensitivities = self.information.inverse_columns(targets)
        per_counts = design.predict(sensitivities).T / self.variance
        poisson, parts = np.maximum(self.expected, self.floor), design.constraint_variances(sensitivities)
        causes = {COUNTING: per_counts**2 @ poisson, MISMATCH: per_counts**2 @ (self.variance - poisson)}
        steady = [part for (name, _), part in parts.items() if not design.terms[name].proportional]
        additive = np.sum([*causes.values(), *steady], axis=0)
        for (_, cause), part in parts.items():
            causes[cause] = causes.get(cause, 0.0) + part
        at_zero = [part for (name, _), part in parts.items() if not design.terms[name].calibrating]
        constraints = sum(at_zero, np.zeros(len(targets)))
        total = constraints + per_counts**2 @ self.variance

        estimates = []
        for row, (target, index) in enumerate(zip(targets, indices, strict=True)):
            value, signal = float(self.parameters[target]), design.column(target)
            if thresholds and value > _STRONG_SIGMAS * np.sqrt(additive[row]) and value > 2 * np.sqrt(total[row]):
                variance = self._without_strong(term, index, value * signal)
            else:
                null = np.maximum(self.expected - value * signal, self.floor)
                variance = self._variance(per_counts[row], signal, null, constraints[row])
            budget = {cause: float(np.sqrt(part[row])) for cause, part in causes.items() if part[row] > 0}
            estimates.append(Estimate(value, budget, variance))
        return estimates

    @cached_property
    def _additive(self) -> tuple[Design, Floats]:
        """The terms that would remain in a sample without signal, and the counts that they give now."""
        terms = [term for term in self.design.terms.values() if not term.proportional]
        return Design(terms), self.offset + self.added_by(*(term.name for term in terms))

    def _without_strong(self, term: str, index: int, signal_counts: Floats) -> Variance:
        """A strong signal has shaped the weights of this fit, so find those of a sample without it."""
        design, counts = self._additive
        target = design.slices[term].start + index
        null = np.maximum(counts - signal_counts, np.maximum(self.offset, self.floor))
        information = design.information(1 / (null * self.dispersion))
        sensitivity = information.inverse_columns(np.array([target]))
        per_count = design.predict(sensitivity[:, 0]) * information.weights
        constraints = sum(float(part[0]) for part in design.constraint_variances(sensitivity).values())
        return self._variance(per_count, design.column(target), null, constraints)

    def _variance(self, per_count: Floats, signal: Floats, null: Floats, constraints: float) -> Variance:
        by_bin = per_count**2 * null
        gross = float(by_bin[per_count > 0].sum())
        background = max(float(np.sum(by_bin * self.dispersion)) - gross, 0.0) + constraints
        return Variance(gross, background, per_unit=max(float(per_count**2 @ signal), 0.0))
