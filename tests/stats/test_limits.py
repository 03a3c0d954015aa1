import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import poisson

from lowcount.stats import Confidence, Estimate, Result, Variance, currie_mda, limits, net_counts


def side_band_net(gross, width, sides, side_width):
    """A peak region less a cubic continuum through four side regions (ISO 11929, Annex C)."""
    c0 = width / (4 * side_width)
    c1 = c0 * (4 / 3 + 4 * c0 + 8 * c0**2 / 3) / (1 + 2 * c0)
    total, curved = sum(sides), sides[0] - sides[1] - sides[2] + sides[3]
    gross_only = Estimate(gross, {"counting": math.sqrt(gross)}, Variance(0, 0, 1))
    return gross_only.minus(
        c0 * total - c1 * curved, math.sqrt((c0**2 + c1**2) * total - 2 * c0 * c1 * curved), "continuum"
    )


def radium_under_uranium():
    # The efficiency divides the net rate and multiplies the interference, so it cancels in the latter.
    time, efficiency, mass, radium = 1181240, 0.06579, 0.10136, 0.0351
    blank, uranium = 5.67611334e-4, 0.01718 * 0.572 / radium
    rate = net_counts(1897, 905, 1.0).times(1 / time).minus(blank, 0.065 * blank, "blank")
    both = rate.times(1 / (efficiency * radium * mass))
    common = math.hypot(0.025, 0.0001)
    interference = uranium * math.hypot(0.033, 0.01399)
    net = both.minus(uranium, interference, "U-235")
    budget = {**net.budget, "efficiency": both.value * common, "emission": net.value * 0.005944}
    old = net.variance
    variance = Variance(
        old.gross,
        old.background + (uranium * common) ** 2,
        old.per_unit + 2 * uranium * common**2,
        math.hypot(common, 0.005944),
    )
    return Estimate(net.value, budget, variance)


# Inputs and answers of UncertRadio (Bundesamt fuer Strahlenschutz); the first four are the standard's Annex D.
EXAMPLES = {
    "1a": (
        net_counts(2591, 41782, 360 / 7200).times(
            1 / (360 * 0.5 * 0.3 * 0.6), {"volume": 0.01, "efficiency": 0.05, "absorption": 0.2 / 0.6 / math.sqrt(3)}
        ),
        0.05,
        (15.4907, 3.47550, 2.37791, 5.42076, 8.67912, 22.3026),
    ),
    "3a": (
        net_counts(15438, 14356, 1.0).times(1 / (3600 * 0.37 * 3), {"efficiency": 0.02 / 0.37, "volume": 0.01 / 3}),
        0.05,
        (0.270771, 0.0456168, 0.0697545, 0.141308, 0.181364, 0.360178),
    ),
    "4": (
        side_band_net(1440, 5, (3470, 3373, 3343, 3208), 13).times(
            1 / (21600 * 0.8585 * 0.06 * 0.98), {"mass": 0.001, "efficiency": 0.004 / 0.06, "emission": 0.02 / 0.98}
        ),
        0.05,
        (0.134611, 0.0403340, 0.0618851, 0.127935, 0.0558406, 0.213672),
    ),
    "5": (
        side_band_net(84221, 79, (17326, 17291, 12069, 11434), 21),
        0.05,
        (28100.5, 694.621, 1108.88, 2220.46, 26739.1, 29462.0),
    ),
    "186 keV": (radium_under_uranium(), 0.00135, (0.882894, 0.249948, 0.725336, 1.14098, 0.393861, 1.37281)),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_worked_examples_to_five_digits(name):
    estimate, alpha, published = EXAMPLES[name]
    r = Result.of(estimate, Confidence(alpha=alpha), source=None, nuclide=None, unit="")
    found = (r.value, r.uncertainty, r.decision_threshold, r.detection_limit, r.lower, r.upper)
    assert found == pytest.approx(published, rel=1e-5)


def detection_probability(signal, background, ratio, alpha=0.05):
    """Summed exactly over the Poisson distributions of both counts."""
    mean = background / ratio
    blanks = np.unique(np.linspace(poisson.ppf(1e-7, mean), poisson.ppf(1 - 1e-7, mean), 150).round())
    results = [
        Result.of(net_counts(0, blank, ratio), Confidence(alpha), source=None, nuclide=None, unit="")
        for blank in blanks
    ]
    critical = ratio * blanks + np.array([result.decision_threshold for result in results])
    weight = poisson.pmf(blanks, mean)
    return weight @ poisson.sf(np.floor(critical), signal + background) / weight.sum()


@pytest.mark.parametrize("ratio", [0.01, 0.1, 0.33, 1, 3, 10])
def test_false_alarms_hold_from_half_a_count_to_a_thousand(ratio):
    rates = [detection_probability(0, mean, ratio) for mean in np.geomspace(0.5, 1000, 25)]
    assert max(rates) < 0.056
    assert rates[-1] > 0.04


@pytest.mark.parametrize("ratio", [0.05, 1])
@pytest.mark.parametrize("background", [1, 5, 40, 1000])
def test_a_sample_at_the_detection_limit_is_found(background, ratio):
    limit = limits(0, 1, round(background / ratio), 1 / ratio)[0].detection_limit
    assert 0.93 < detection_probability(limit, background, ratio) < 0.985


def test_no_counts_at_all_still_give_a_limit():
    result = limits(0, 1, 0, 1000)[0]
    assert not result.detected
    assert result.upper > 3  # exp(-3) is 5 %
    assert result.detection_limit > 3


def test_no_detection_limit_when_the_factor_is_too_uncertain():
    result = limits(500, 10, 100, 10, factor=2, factor_uncertainty_percent=70)[0]
    assert result.detection_limit is None
    assert "No detection limit" in result.flags[0]


@given(st.integers(0, 10**9), st.integers(0, 10**9), st.floats(1e-3, 1e3), st.floats(0, 50))
def test_limits_are_ordered_and_negative_values_are_kept(gross, blank, ratio, percent):
    r = limits(gross, ratio, blank, 1.0, factor_uncertainty_percent=percent)[0]
    assert r.value == pytest.approx(gross / ratio - blank, rel=1e-6, abs=1e-4)
    assert 0 <= r.lower <= r.best_estimate <= r.upper
    assert 0 < r.decision_threshold < r.detection_limit
    assert math.hypot(*r.budget.values()) == pytest.approx(r.uncertainty)


@pytest.mark.parametrize(("tpr", "fpr", "published"), [(0.808, 0.148, 4.6), (0.653, 0.062, 3.7), (0.824, 0.235, 5.6)])
def test_currie_gives_the_tritium_papers_table(tpr, fpr, published):
    assert currie_mda(tpr, fpr, 240, 1.57, 24) == pytest.approx(published, abs=0.06)


def test_command_line(cli, tmp_path):
    count = ("limits", "--gross", 15438, "--time", "1h", "--blank", 14356, "--blank-time", 3600)
    (result,) = cli(*count, "--factor", 1 / 1.11, "--factor-uncertainty-percent", 5.415673, "--json").json["results"]
    assert result["detection_limit"] == pytest.approx(0.141308, rel=1e-5)
    assert "yes" in cli(*count, "--csv", tmp_path / "out.csv").out
    assert (tmp_path / "out.csv").read_text().startswith("source,nuclide,unit,value")
    refused = cli("limits", "--gross", -1, "--time", 1, "--blank", 1, "--blank-time", 1)
    assert refused.status == 2
    assert "gross count" in refused.err
