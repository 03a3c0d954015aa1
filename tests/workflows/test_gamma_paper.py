import numpy as np
import pytest

from lowcount.gamma.demo_detector import demo_shape
from lowcount.gamma.forward import in_channels
from lowcount.workflows.gamma_paper import compare
from lowcount.workflows.gamma_paper.methods import single_peak
from lowcount.workflows.gamma_paper.trials import Trial, Trials, cramer_rao


def test_the_bound_has_its_closed_forms():
    assert cramer_rao([np.array([30.0, 70.0, 0.0])]) == pytest.approx(0.1)
    # A peak of 100 on 50 counts, whose level a side band of the same width gives.
    assert cramer_rao([np.array([100.0, 0.0]), np.array([50.0, 50.0])]) == pytest.approx(200**0.5 / 100)


def test_a_single_peak_has_the_error_of_its_counts():
    counts = in_channels(demo_shape(), np.array([661.657]), np.array([400.0]))
    found = single_peak(counts, demo_shape(), 661.657)
    assert (found.value, found.uncertainty) == pytest.approx((400, 20), rel=0.02)


def test_the_counts_needed_are_those_of_poisson_statistics():
    random = np.random.default_rng(0)
    trials = Trials([Trial("", 0, n, {"one": random.normal() / n**0.5}) for n in np.geomspace(50, 5000, 4000)])
    assert trials.counts_needed("one", 0.98) == pytest.approx(2 / np.pi / 0.02**2, rel=0.1)


def test_compare_reports_what_it_ran_and_nothing_else(cli, read_page, tmp_path):
    found = cli("gamma", "compare", "--samples", 40, "--report", tmp_path / "report.html", "--json").json
    errors = {method["name"]: 1 - method["accuracy"] for method in found["methods"]}
    assert list(errors) == ["single-peak", "peak", "spectrum", "compton-net"]
    assert max(errors["spectrum"], errors["compton-net"]) < 0.7 * errors["single-peak"]
    assert errors["compton-net"] == pytest.approx(1 - found["bound"]["accuracy"], rel=0.5)
    assert all(0.8 < method["accuracy_50_100"] < 1 for method in found["methods"])
    page = read_page(tmp_path / "report.html")
    assert all(name in page.text for name in ("Fig. 4", "Fig. 5", "Fig. 6", "Figs. 7 and 8"))
    assert "Fig. 9" not in page.text and not found["measured"]


def test_a_measured_response_of_cobalt_saves_many_times_the_time(data, read_page, tmp_path):
    files = [next((data / "hpge/epn_quito").glob(name)) for name in ("Co60-0cm*", "afondo*")]
    found = compare(samples=40, data=files)
    (measured,) = found.to_dict()["measured"]
    assert {method["name"]: method["time_saved"] for method in measured["methods"]}["compton-net"] > 7
    assert len(found.left_out) == 1
    found.write_report(tmp_path / "report.html")
    assert "Fig. 9" in read_page(tmp_path / "report.html").text
