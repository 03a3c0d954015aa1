"""Verdicts on counted samples."""

import math

import numpy as np
import pytest

from lowcount import gamma
from lowcount.core.errors import InputError
from lowcount.gamma.requests import request_of
from lowcount.gamma.waste.hard_to_measure import Inferred
from lowcount.stats import Confidence
from lowcount.transport.setups import Sample

BOTH = "Co-60,Cs-137"


def judged(lab, bq, live_s=3600, extra=0.0, **options):
    """One kilogram, so that 100 Bq of either nuclide is the level."""
    return lab.assay(lab.count(bq, live_s, extra=extra), **{"waste": "iaea", "mass": 1.0, **options})


@pytest.mark.parametrize(("each_bq", "expected"), [(10, "clear"), (50, "undecided"), (70, "not clear")])
def test_three_verdicts(lab, each_bq, expected):
    (verdict,) = judged(lab, {"Co-60": each_bq, "Cs-137": each_bq}).waste
    assert verdict.verdict == expected
    assert verdict.lower < each_bq / 50 < verdict.upper


def test_non_detections_count_at_their_upper_limits(lab):
    answer = judged(lab, {"Cs-137": 20}, 200, nuclides="Cs-137,Eu-154")
    assert not answer["Eu-154"].detected
    assert answer.waste[0].sum_of_fractions == pytest.approx((answer["Cs-137"].value + answer["Eu-154"].upper) / 100)


def test_seeing_nothing_does_not_clear(lab):
    brief, long = (judged(lab, {}, live_s, mass="5g") for live_s in (20, 50_000))
    assert not brief.results
    assert (brief.waste[0].verdict, long.waste[0].verdict) == ("undecided", "clear")
    assert {"Co-60", "Cs-137", "Eu-152", "Am-241"} < set(long.waste[0].covers)
    assert "Sr-90" in long.waste[0].not_covered


def test_what_was_not_asked_for_counts_too(lab):
    answer = judged(lab, {"Mn-54": 200}, nuclides="Cs-137")
    assert ([result.nuclide for result in answer], answer.waste[0].verdict) == (["Cs-137"], "not clear")


def test_what_cannot_be_judged_does_not_clear(lab):
    unlisted, unknown_line, no_line = (
        judged(lab, {"Ba-133": 5}),
        judged(lab, {}, extra=lab.line(1052.3, 2000)),
        judged(lab, {}, nuclides="Cs-137,Sr-90"),
    )
    for answer, why in (
        (unlisted, "Ba-133 is present"),
        (unknown_line, "no nuclide explains"),
        (no_line, "Sr-90 cannot"),
    ):
        assert answer.waste[0].verdict == "undecided"
        assert why in " ".join(answer.waste[0].flags)


def test_a_continuum_without_peaks_does_not_clear(lab):
    scattered = np.convolve(lab.mean_counts({"Co-60": 300}, 20, room=False), np.full(400, 1 / 400), "same")
    (verdict,) = judged(lab, {}, 20, extra=scattered, nuclides=BOTH).waste
    assert (verdict.verdict, verdict.sum_of_fractions < 0.5) == ("undecided", True)
    assert verdict.allowances["unexplained counts"] > 1


def test_a_shared_uncertainty_does_not_average_out(lab):
    (verdict,) = judged(lab, {"Co-60": 40, "Cs-137": 40}, nuclides=BOTH, mass_uncertainty_percent=20).waste
    assert verdict.uncertainty == pytest.approx(0.2 * 0.8, rel=0.06)
    assert verdict.upper == pytest.approx(0.8 / (1 - 1.645 * 0.2), rel=0.05)


def test_scaled_nuclides_follow_their_key(lab):
    vector = [
        Inferred("Sr-90", factor=10, key="Cs-137", uncertainty_percent=30),
        Inferred("Ni-63", factor=900, key="Co-60"),
    ]
    answer = judged(lab, {"Cs-137": 30}, nuclides=BOTH, waste=gamma.WasteRules(hard_to_measure=vector))
    caesium, cobalt, (verdict,) = answer["Cs-137"], answer["Co-60"], answer.waste
    assert verdict.sum_of_fractions == pytest.approx((2 * caesium.value + 1.9 * cobalt.upper) / 100)
    assert verdict.uncertainty == pytest.approx(math.hypot(2 * caesium.uncertainty, 0.3 * caesium.value) / 100)
    shares = {share.nuclide: share for share in verdict.shares}
    assert (shares["Sr-90"].basis, shares["Ni-63"].uncertainty) == ("inferred from Cs-137", None)


def test_the_class_is_the_highest_that_the_uncertainty_allows(lab):
    rules = gamma.WasteRules("nrc", volume="0.1 ml")  # 3700 Bq are then 1 Ci/m3
    low, close, high = (
        judged(lab, {"Cs-137": bq}, 100, waste=rules, mass="0.2g").waste[0] for bq in (3000, 3680, 5000)
    )
    assert [(one.verdict, one.settled) for one in (low, close, high)] == [
        ("class A", True),
        ("class B", False),
        ("class B", True),
    ]
    assert high.sum_of_fractions == pytest.approx(5000 / 3700 / 44, rel=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mass": None}, "--mass"),
        ({"waste": "nrc"}, "--waste-volume"),
        ({"waste": "iaae"}, "no waste rule"),
        ({"waste": gamma.WasteRules("nrc", volume="200L")}, "no waste is"),
    ],
)
def test_refusals(lab, options, message):
    with pytest.raises(InputError, match=message):
        judged(lab, {}, **options)


@pytest.mark.parametrize("rules", [gamma.WasteRules("iaea"), gamma.WasteRules("nrc", volume="200L")])
def test_the_drums_mass_does_not_clear_the_jar_taken_from_it(lab, rules):
    jar = Sample(shape="cylinder", diameter_mm=80, height_mm=100, material="water")
    with pytest.raises(InputError, match="denser than any material"):
        rules.check(request_of(None, "180kg", 0, None, None, Confidence()), lab.calibration, jar)


def test_command(lab, cli, tmp_path):
    gamma.write(lab.count({"Cs-137": 30}), tmp_path / "drum.n42")
    (tmp_path / "vector.csv").write_text("nuclide,value (Bq/g)\nH-3,90\n")
    command = "gamma", "assay", tmp_path / "drum.n42", "--calibration", lab.folder / "lab.cal", "--mass", "1kg"
    assert "IAEA clearance: clear" in cli(*command, "--waste", "iaea").out
    answer = cli(*command, "--waste", "iaea", "--hard-to-measure", tmp_path / "vector.csv", "--json").json
    (verdict,) = answer["waste"]
    assert (verdict["source"], verdict["verdict"]) == (str(tmp_path / "drum.n42"), "not clear")
    assert verdict["sum_of_fractions"] == pytest.approx(1.2, abs=0.03)
    assert str(tmp_path / "vector.csv") in answer["provenance"]["inputs"]
    assert cli(*command, "--activated-metal").status == 2
