"""Error rates over many looks at a plain counting experiment."""

import math

import numpy as np
import pytest

from lowcount.stats import Confidence, Estimate, Variance, net_counts, sequential
from lowcount.stats.goals import Goal
from lowcount.stats.projection import longer

TIMES = np.geomspace(1, 3000, 16)


def ever(decides, rate, background, relative=0.0, trials=300):
    """The share of counts in which some look decides. Each has its own error of calibration."""
    random, decided = np.random.default_rng(0), 0
    for _ in range(trials):
        counts = random.poisson((rate * random.normal(1, relative) + background) * np.diff(TIMES, prepend=0)).cumsum()
        decided += any(
            decides(Estimate(n / t - background, {}, Variance(background / t, 0.0, 1 / t, relative)))
            for n, t in zip(counts, TIMES, strict=True)
        )
    return decided / trials


@pytest.mark.parametrize(("background", "relative"), [(0.01, 0.0), (20.0, 0.0), (1.0, 0.1)])
def test_at_the_level_few_counts_are_ever_called_below(background, relative):
    assert ever(lambda estimate: sequential.is_below(estimate, 1.0, 0.05), 1.0, background, relative) <= 0.05


def test_the_test_of_a_single_look_would_fail_there():
    assert ever(lambda estimate: estimate.value + 1.645 * estimate.variance.sigma(1.0) < 1, 1.0, 20.0) > 0.2


def test_above_and_present_keep_their_rates():
    assert ever(lambda estimate: sequential.is_above(estimate, 1.0, 0.05), 1.0, 0.5, 0.05) <= 0.05
    assert ever(lambda estimate: sequential.is_present(estimate, 0.05), 0.0, 0.5) <= 0.05


def test_real_differences_are_found():
    assert ever(lambda estimate: sequential.is_below(estimate, 1.0, 0.05), 0.7, 1.0, 0.05, 50) == 1
    assert ever(lambda estimate: sequential.is_above(estimate, 1.0, 0.05), 1.4, 1.0, 0.05, 50) == 1
    assert ever(lambda estimate: sequential.is_present(estimate, 0.05), 0.2, 1.0, 0.05, 50) == 1


def test_no_count_overcomes_the_calibration():
    assert not sequential.is_below(Estimate(0.93, {}, Variance(0.0, 0.0, 1e-9, 0.05)), 1.0, 0.05)


def test_a_longer_count_is_what_counting_longer_gives():
    short, long = net_counts(500, 4000, 0.1), net_counts(4500, 4000, 0.9).times(1 / 9)
    assert longer(short, 9).uncertainty == pytest.approx(long.uncertainty)
    assert longer(short, 9).variance.sigma(30) == pytest.approx(long.variance.sigma(30))


def test_goals():
    estimates = {"A": Estimate(100.0, {"counting": 10.0}, Variance(0.0, 0.0, 1.0))}
    is_met = Goal(precision_percent=5).is_met
    assert [is_met(estimates, ["A"], Confidence(), times) for times in (3.9, 4.1)] == [False, True]
    assert not is_met(estimates, [], Confidence(), math.inf)
