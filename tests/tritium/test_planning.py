import pytest

from lowcount import tritium


def test_the_planned_time_reaches_the_target(cli):
    planned = cli("tritium", "plan", "--target", 3, "--blank-ratio", 10, "--json").json
    assert planned["detection_limit"] == pytest.approx(3, rel=0.01)
    assert planned["blank_hours"] == pytest.approx(10 * planned["hours"])
    by_hours = {outlook["hours"]: outlook["detection_limit"] for outlook in planned["outlooks"]}
    assert by_hours[6] > 3 > by_hours[24] > by_hours[168]


def test_the_plan_is_what_the_assay_reports(draw):
    scene = {"background_per_cm2_h": 300, "muons_per_cm2_h": 0}
    sample, blank = ([draw(seed + n, **scene)[0] for n in (0, 1)] for seed in (1, 3))
    limit = tritium.assay(sample, blank=blank)[0].detection_limit
    measured = tritium.plan(hours=4, blank=blank)
    assert measured.detection_limit == pytest.approx(limit, rel=0.15)
    assumed = tritium.plan(hours=4, area_cm2=measured.live_area_cm2, background_per_cm2_h=300)
    assert assumed.detection_limit == pytest.approx(limit, rel=0.15)


def test_a_thin_sensor_near_depletion_halves_the_limit(cli):
    fixed = ("--pixel-um", 20, "--noise-e", 0.2, "--dead-layer-nm", 10, "--thickness-um", 160, "--bias-v", "1,8")
    found = cli("tritium", "design", *fixed, "--events", 20_000, "--json").json
    sensor, rates = found["best"]["sensor"], found["best"]["rates"]
    assert found["mda_ratio"] < 0.5
    assert sensor["depletion_v"] == pytest.approx(20 * (160 / 625) ** 2)
    assert sensor["bias_v"] == pytest.approx(1.2 * sensor["depletion_v"], rel=0.001)
    assert 240 * 160 / 625 < rates["background_per_h"] < 120  # the volume shrinks, and the surfaces do not
    assert found["start"]["rates"] == {"background_per_h": 240, "deposition_factor": 1.57, "hours": 24}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("plan", "--target", 2, "--time", "1h"), "both a target and a time"),
        (("plan", "--target", -1), "the target is -1"),
        (("plan", "--target", 0.5, "--blank-time", "1h"), "even ten years"),
        (("design", "--pixel-um", "30,7.5"), "not a range"),
        (("design", "--thickness-um", 5), "thickness_um"),
        (("design", "--veto-efficiency", 90), "veto_efficiency is 90"),
        (("design", "--thickness-um", 700, "--bias-v", 10), "no bias in the range"),
    ],
)
def test_bad_requests_are_refused(cli, arguments, cause):
    refused = cli("tritium", *arguments)
    assert refused.status == 2
    assert cause in refused.err
