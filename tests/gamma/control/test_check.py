import json
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from scipy import special

from lowcount import gamma
from lowcount.core.errors import InputError
from lowcount.gamma.control.charts import judge
from lowcount.gamma.control.history import Entry, History, Period, Reading

FIRST_DAY = datetime(2026, 3, 1, 8)
LINES = {661.657: (60.0, 30.05), 1173.228: (40.0, 5.2711), 1332.492: (36.0, 5.2711)}  # per second, half-life in years


def count(day, *, gain=1.0, width=1.0, rate=1.0, background=1.0, live_s=600, lines=LINES):
    """Plain Gaussians at 0.5 keV a channel, made without lowcount's peak shape or decay data."""
    edges, mean = (np.arange(4097) - 0.5) * 0.5 / gain, 0.004 * background * np.exp(-np.arange(4096) / 1500)
    for kev, (per_s, years) in lines.items():
        sigma = width * math.sqrt(0.8 + 0.002 * kev) / 2.3548
        mean = mean + rate * per_s * 0.5 ** (day / 365.25 / years) * np.diff(special.ndtr((edges - kev) / sigma))
    counts = np.random.default_rng([round(24 * day), len(lines)]).poisson(mean * live_s)
    return gamma.Spectrum(counts, live_s, None, FIRST_DAY + timedelta(days=day), (0, 0.5), f"day {day}")


def blank(day, caesium=0.0, **changes):
    room = {238.6: (0.02, 1e9), 1460.8: (0.03, 1e9), 609.3: (0.02, 1e9), 661.657: (caesium, 1e9)}
    return count(day, **{"live_s": 40_000, "lines": room, **changes})


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    path = tmp_path_factory.mktemp("checks") / "history.json"
    answer = gamma.check(path, [count(day) for day in range(22)], blank=[blank(day + 0.5) for day in range(22)])
    return path, answer


@pytest.fixture
def history(month, tmp_path):
    (tmp_path / "history.json").write_bytes(month[0].read_bytes())
    return tmp_path / "history.json"


def out(answer):
    return {point.quantity for count in answer.latest for point in count.points if point.status == "out of control"}


def test_the_readings_are_the_truth_within_their_uncertainties(month):
    counts = [count for count in month[1].history if count.kind == "source"]
    truth = [661.657, math.sqrt(0.8 + 0.002 * 661.657), 60, 1332.492, math.sqrt(0.8 + 0.002 * 1332.492), 36]
    values, sigmas = np.array([[(point.value, point.uncertainty) for point in count.points] for count in counts]).T
    assert values.mean(axis=1) == pytest.approx(truth, abs=0.03, rel=0.003)
    assert values[[0, 3]].mean(axis=1) == pytest.approx([661.657, 1332.492], abs=0.03)
    assert ((values - values.mean(axis=1, keepdims=True)) / sigmas).std() == pytest.approx(1, abs=0.2)
    assert month[1].in_control


@pytest.mark.parametrize(
    ("change", "quantities"),
    [
        ({"gain": 1.001}, {"centroid"}),
        ({"gain": 0.93}, {"centroid", "width"}),
        ({"width": 1.1}, {"width"}),
        ({"width": 2.5}, {"width"}),
        ({"rate": 0.95}, {"efficiency"}),
        ({"rate": 0.0}, {"efficiency"}),
        ({"gain": 1.3}, {"efficiency"}),
        ({"live_s": 100}, set()),
    ],
)
def test_each_fault_shows_on_its_own_chart(history, change, quantities):
    answer = gamma.check(history, count(30, **change))
    assert (out(answer), answer.in_control) == (quantities, not quantities)
    assert gamma.check(history, count(31)).in_control


def test_the_source_may_decay_for_years(history):
    assert gamma.check(history, count(1500)).status == "in control"


def test_a_blank_shows_contamination_and_an_open_shield(history):
    assert out(gamma.check(history, blank=blank(30, caesium=0.005))) == {"contamination"}
    assert out(gamma.check(history, blank=blank(31, background=1.2))) == {"background"}
    assert not gamma.check(history, count(32)).in_control  # until another blank is good
    assert gamma.check(history, blank=blank(33)).in_control


def test_no_count_is_entered_twice(history, tmp_path):
    before = history.read_bytes()
    gamma.write(count(21), tmp_path / "copy.n42")
    assert "not added again" in gamma.check(history, tmp_path / "copy.n42").notes[0]
    with pytest.raises(InputError, match="as a source"):
        gamma.check(history, blank=count(21))
    assert history.read_bytes() == before
    early, later = count(40, live_s=300), count(40, live_s=600)
    for save in early, later, early:
        assert [one.live_s for one in gamma.check(history, save).history if one.start == early.start] in ([300], [600])
    assert gamma.check(history).latest[0].live_s == 600


def test_runs_at_once_lose_no_count(history):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda day: gamma.check(history, count(day)), range(30, 38)))
    assert len(gamma.check(history).history) == 44 + 8


def test_a_new_baseline_takes_over_the_count_that_failed(history):
    repaired = count(30, gain=1.01)
    assert not gamma.check(history, repaired).in_control
    for _ in range(2):
        answer = gamma.check(history, repaired, new_baseline=True)
    assert (answer.latest[0].status, answer.latest[0].period, len(answer.history)) == ("baseline", 2, 45)
    assert gamma.check(history, count(31, gain=1.01)).status == "in control"
    with pytest.raises(InputError, match="counted later"):
        gamma.check(history, count(25), new_baseline=True)


def test_bad_input_leaves_the_file_as_it_was(history, tmp_path):
    before = history.read_bytes()
    for spectrum, cause in (
        (replace(count(30), start=None), "--start-time"),
        (replace(count(30), counts=np.ones(99)), "channels"),
    ):
        with pytest.raises(InputError, match=cause):
            gamma.check(history, spectrum)
    assert history.read_bytes() == before
    history.write_bytes(before[:-40])
    with pytest.raises(InputError, match="damaged"):
        gamma.check(history, count(30))
    assert history.read_bytes() == before[:-40]
    with pytest.raises(InputError, match="--blank"):
        gamma.check(tmp_path / "new.json", blank(0))
    assert not (tmp_path / "new.json").exists()


def test_the_command_exits_with_1_and_draws_its_charts(history, cli, tmp_path, read_page):
    gamma.write(count(30, width=1.2), tmp_path / "&lt;wide.spe")
    outputs = "--report", tmp_path / "charts.html", "--csv", tmp_path / "history.csv"
    finished = cli("gamma", "check", tmp_path / "&lt;wide.spe", "--history", history, *outputs, "--json")
    assert (finished.status, json.loads(finished.out)["status"]) == (1, "out of control")
    page = read_page(tmp_path / "charts.html")
    assert "OUT OF CONTROL" in page.text
    assert "&lt;wide.spe" in page.text
    assert [len(figure["layout"]["annotations"]) for figure in page.figures] == [6, 3]
    assert len((tmp_path / "history.csv").read_text().splitlines()) == 1 + 23 * 6 + 22 * 3
    gamma.write(count(31), tmp_path / "good.spe")
    assert cli("gamma", "check", tmp_path / "good.spe", "--history", history).status == 0
    assert cli("gamma", "check", "--history", history, "--csv", history).status == 2


def rates(values, uncertainty):
    entries = [
        Entry(
            source="",
            fingerprint="",
            live_s=1,
            real_s=1,
            total_counts=1,
            start=FIRST_DAY + timedelta(days=day),
            readings=[Reading(quantity="background", line=None, value=value, uncertainty=uncertainty)],
        )
        for day, value in enumerate(values)
    ]
    return [
        one.status == "out of control" for one in judge(Period(kind="blank", channels=1, lines=(), entries=entries), 1)
    ]


def test_false_alarms_are_rare_and_a_slow_drift_is_caught():
    random = np.random.default_rng(0)
    assert np.mean([rates(random.normal(100, 5, 60), 3) for _ in range(50)]) < 0.012
    assert all(rates(100 + 0.3 * np.arange(100), 1)[60:])


def test_the_first_stored_version_opens():
    path = Path(__file__).parents[1] / "stored/check-history-1.json"
    assert [period.kind for period in History.load(path).periods] == ["source", "blank"]
    assert gamma.check(path).status == "in control"
