import numpy as np
import pytest

from lowcount import gamma
from lowcount.core.errors import InputError


def achieved(lab, bq, live_s, **options):
    return [lab.assay(lab.count(bq, live_s, seed), **options) for seed in range(1, 7)]


def precision(answers, name):
    return np.mean([a[name].counting_uncertainty for a in answers]) / np.mean([a[name].value for a in answers])


def test_precision_from_a_blank(lab):
    plan = gamma.plan(lab.calibration, precision_percent=4, activities={"Cs-137": 20}, mass="100g")
    assert precision(achieved(lab, {"Cs-137": 2}, plan.live_s), "Cs-137") == pytest.approx(0.04, rel=0.1)


def test_precision_from_a_first_count_with_a_strong_neighbour(lab):
    bq = {"Cs-137": 50, "Co-60": 1000}
    plan = gamma.plan(lab.calibration, lab.count(bq, 300), precision_percent=2, nuclides="Cs-137")
    assert precision(achieved(lab, bq, plan.live_s), "Cs-137") == pytest.approx(0.02, rel=0.1)


def test_detection_limit(lab):
    plan = gamma.plan(lab.calibration, detection_limit=0.3, nuclides="Cs-137,Mn-54")
    limits = [max(r.detection_limit for r in a) for a in achieved(lab, {}, plan.live_s, nuclides="Cs-137,Mn-54")]
    assert np.mean(limits) == pytest.approx(0.3, rel=0.1)


def test_a_verdict_takes_longer_near_the_level_and_forever_at_it(lab):
    def plan(bq_kg):
        return gamma.plan(lab.calibration, waste="iaea", activities={"Cs-137": bq_kg}, nuclides="Cs-137", mass=0.1)

    far, near, at = map(plan, (10, 70, 100))
    assert far.live_s < near.live_s / 5
    assert (near.waste[0].verdict, at.live_s) == ("clear", None)
    assert "No count" in repr(at)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either a goal or a time"),
        ({"precision_percent": 5, "live_s": 60}, "either a goal or a time"),
        ({"precision_percent": 5, "nuclides": "Cs-137"}, "--activities"),
        ({"detection_limit": 1}, "--nuclides"),
        ({"detection_limit": -1, "nuclides": "Cs-137"}, "positive"),
        ({"detection_limit": 1, "nuclides": "Sr-90"}, "cannot be planned for"),
    ],
)
def test_refusals(lab, options, message):
    with pytest.raises(InputError, match=message):
        gamma.plan(lab.calibration, **options)


def test_command(lab, cli):
    command = "gamma", "plan", "--calibration", lab.folder / "lab.cal", "--activities", "Co-60=5"
    answer = cli(*command, "--time", "2h", "--json").json
    assert (answer["live_s"], answer["results"][0]["value"]) == (7200, pytest.approx(5, rel=0.03))
