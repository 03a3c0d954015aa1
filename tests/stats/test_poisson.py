import numpy as np
import pytest
from scipy import optimize, special

from lowcount.stats import Confidence, Result, Runs, Term, fit_poisson

X = np.arange(60.0)
PEAK = np.diff(special.ndtr((np.arange(61.0) - 30.3) / 1.5))[:, None]
LINE = np.stack([np.ones(60), X / 60 - 0.5], axis=1)


def test_the_maximum_is_that_of_a_general_minimiser():
    counts = np.random.default_rng(1).poisson(4 + 80 * PEAK[:, 0]).astype(float)
    terms = [
        Term("peak", Runs(60, np.array([15]), np.array([0, 30]), PEAK[15:45, 0])),
        Term("line", LINE, sigma=np.array([0.5, 2.0]), mean=np.array([5, 0])),
    ]
    fit = fit_poisson(counts, terms, tolerance=1e-10)

    def cost(p):
        expected = PEAK[:, 0] * p[0] + LINE @ p[1:]
        return np.sum(expected - counts * np.log(expected)) + ((p[1] - 5) / 0.5) ** 2 / 2 + (p[2] / 2) ** 2 / 2

    reference = optimize.minimize(cost, [70, 4, 0], method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-12}).x
    assert fit.converged
    assert [*fit["peak"], *fit["line"]] == pytest.approx(reference, abs=1e-3)


def test_the_budget_of_a_counting_experiment_is_the_closed_form():
    one = np.ones((1, 1))
    terms = [
        Term("signal", one),
        Term("blank", one, sigma=30.0, mean=1000.0),
        Term("efficiency", 9000 * one, sigma=0.1, proportional=True),
    ]
    estimate = fit_poisson(np.array([10000.0]), terms).estimate("signal")
    assert estimate.value == pytest.approx(9000)
    assert dict(estimate.budget) == pytest.approx({"counting": 100, "blank": 30, "efficiency": 900})
    assert estimate.variance.sigma(0) == pytest.approx(np.sqrt(1000 + 30**2), rel=1e-4)
    assert estimate.variance.per_unit == pytest.approx(1)


def trials(signal, per_bin, number=2000):
    rng = np.random.default_rng(2)
    terms = [Term("peak", PEAK), Term("line", LINE)]
    for counts in rng.poisson(per_bin + signal * PEAK[:, 0], (number, 60)).astype(float):
        estimate = fit_poisson(counts, terms, floor=0.5 * max(counts.mean() - signal / 60, 1 / 60)).estimate("peak")
        yield Result.of(estimate, Confidence(), source=None, nuclide=None, unit="counts")


@pytest.mark.parametrize("per_bin", [0.1, 1, 200])
def test_without_signal_there_is_no_bias_and_false_alarms_hold(per_bin):
    results = list(trials(0, per_bin))
    values = np.array([result.value for result in results])
    assert abs(values.mean()) < 0.1 * values.std()
    assert np.mean([result.detected for result in results]) < 0.06
