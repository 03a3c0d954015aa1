import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.linalg import expm

from lowcount.core.errors import BadValueError
from lowcount.nuclear import (
    activities_after,
    mean_activities,
    mean_activity_factor,
    mean_activity_factor_uncertainty,
    nuclide,
    nuclide_names,
)

DAY_S, YEAR_S = 86400, 3.15569e7
counts = given(st.floats(1e2, 1e18), st.floats(-1e3, 1e3), st.floats(1e-3, 1e4))


@counts
def test_the_factor_is_the_mean_of_the_decay_curve(half_life_s, elapsed_s, real_s):
    mean, _ = quad(lambda x: 2 ** (-(elapsed_s + x * real_s) / half_life_s), 0, 1, epsabs=0)
    assert mean_activity_factor(half_life_s, elapsed_s, real_s) == pytest.approx(mean, rel=1e-8)


@counts
def test_the_uncertainty_is_the_change_that_the_half_life_makes(half_life_s, elapsed_s, real_s):
    low, high = (mean_activity_factor(half_life_s * (1 + step), elapsed_s, real_s) for step in (-1e-4, 1e-4))
    stated = mean_activity_factor_uncertainty(half_life_s, 1e-4 * half_life_s, elapsed_s, real_s)
    assert stated == pytest.approx(abs(math.log(high / low)) / 2, rel=1e-4, abs=1e-11)


def test_extreme_times_give_limits_and_not_errors():
    assert mean_activity_factor(3e-7, 1e9, 100) == 0
    assert mean_activity_factor(3e-7, -1e9, 100) == math.inf
    assert mean_activity_factor(math.inf, 1e9, 100) == mean_activity_factor(5, 0, 0) == 1
    assert mean_activity_factor_uncertainty(3e-7, 3e-9, 0, 1e6) == pytest.approx(0.01)


@pytest.mark.parametrize("arguments", [(0, 1, 1), (math.nan, 1, 1), (1, math.nan, 1), (1, 1, -1), (1, 1, math.inf)])
def test_impossible_times_are_refused(arguments):
    with pytest.raises(BadValueError):
        mean_activity_factor(*arguments)


@pytest.mark.parametrize(("activities", "elapsed_s"), [({"Ra-226": 1}, -1), ({"Ra-226": math.nan}, 1), ({"X": 1}, 1)])
def test_impossible_ingrowth_is_refused(activities, elapsed_s):
    with pytest.raises(BadValueError):
        activities_after(activities, elapsed_s)


def test_a_branching_chain_agrees_with_the_matrix_exponential():
    start = {"Zr-95": 10.0, "Nb-95": 3.0, "Te-131m": 5.0, "I-135": 7.0}
    later = activities_after(start, 3 * DAY_S)
    names = list(later)
    flow = -np.eye(len(names))
    for parent in names:
        for daughter, branching in nuclide(parent).daughters:
            flow[names.index(daughter), names.index(parent)] = branching
    rates = np.array([[math.log(2) / nuclide(name).half_life_s] for name in names])
    expected = expm(rates * flow * 3 * DAY_S) @ [start.get(name, 0) for name in names]
    np.testing.assert_allclose(list(later.values()), expected, rtol=1e-7)


def test_the_mean_over_a_count_is_the_integral():
    mean, _ = quad(lambda x: activities_after({"Ra-226": 1}, DAY_S * (1 + 2 * x))["Bi-214"], 0, 1)
    assert mean_activities({"ra226": 1}, DAY_S, 2 * DAY_S)["Bi-214"] == pytest.approx(mean, rel=1e-9)


def test_old_thorium_and_uranium_are_in_equilibrium():
    old = activities_after({"Th-232": 1, "U-238": 1}, 5e6 * YEAR_S)
    for name, share in {"Ac-228": 1, "Tl-208": 0.3594, "Pa-234m": 1, "Pa-234": 0.0016, "Bi-214": 1}.items():
        assert old[name] == pytest.approx(share, rel=2e-3)


def test_fresh_uranium_has_no_rounding_noise_for_daughters():
    fresh = activities_after({"U-238": 1}, 1.0)
    assert fresh["Th-234"] == pytest.approx(math.log(2) / nuclide("Th-234").half_life_s, rel=1e-6)
    assert 0 <= fresh["Ra-226"] < 1e-40


def test_the_whole_library_decays_together():
    start = dict.fromkeys(nuclide_names(), 1.0)
    assert activities_after(start, 0) == start
    assert all(0 <= activity < 10 for activity in mean_activities(start, YEAR_S, DAY_S).values())
