"""The regulations' own arithmetic, on concentrations that are known."""

import json

import pytest

from lowcount import gamma
from lowcount.core.errors import InputError
from lowcount.gamma.waste.clearance import iaea_levels
from lowcount.gamma.waste.hard_to_measure import Inferred
from lowcount.gamma.waste.user_tables import read_inferred, read_levels


def nrc(ci_m3, density=1.0, **rules):
    return gamma.waste_verdict(ci_m3, gamma.WasteRules("nrc", **rules), unit="Ci/m3", density_g_cm3=density)


def test_the_example_in_61_55():
    verdict = nrc({"Sr-90": 50, "Cs-137": 22}, density=1.7)
    assert (verdict.verdict, round(verdict.sum_of_fractions, 2)) == ("class B", 0.83)
    assert [round(share.fraction, 2) for share in verdict.shares] == [0.33, 0.5]


@pytest.mark.parametrize(
    ("ci_m3", "expected"),
    [
        ({"Cs-137": 1}, "class A"),  # one nuclide may equal its limit
        ({"Cs-137": 0.5, "Sr-90": 0.02}, "class B"),  # a sum may not
        ({"Cs-137": 44}, "class B"),
        ({"Cs-137": 44.1}, "class C"),
        ({"Cs-137": 4601}, "above class C"),
        ({"Co-60": 1e6, "H-3": 1e6}, "class B"),
        ({"Mn-54": 400, "Zn-65": 400}, "class B"),  # all that live under five years are summed
        ({"Eu-152": 1e6}, "class A"),
        ({"C-14": 0.8, "Cs-137": 10}, "class B"),
        ({"C-14": 0.81}, "class C"),
        ({"C-14": 1, "Cs-137": 5000}, "above class C"),
        ({"Tc-99": 2, "I-129": 0.04}, "above class C"),
        ({"Nb-94": 10}, "class A"),
    ],
)
def test_classes(ci_m3, expected):
    assert nrc(ci_m3, density=2.3).verdict == expected


def test_activated_metal_has_its_own_rows():
    mixtures = {"Nb-94": 0.1}, {"C-14": 7}, {"Ni-63": 30}
    assert [nrc(one, activated_metal=True).verdict for one in mixtures] == ["class C", "class A", "class A"]


def test_transuranics_go_by_mass():
    verdict = gamma.waste_verdict({"Am-241": 30, "Pu-241": 700}, "NRC", unit="nCi/g", density_g_cm3=5)
    assert (verdict.verdict, verdict.sum_of_fractions) == ("class C", pytest.approx(0.5))


def test_iaea_levels():
    published = {"I-129": 0.01, "Ag-110m": 0.1, "Am-241": 0.1, "Co-57": 1, "Pu-241": 10, "Ni-63": 100, "Fe-55": 1000}
    assert published.items() <= iaea_levels().items()
    assert gamma.waste_verdict({"Co-60": 0.05, "Sr-90": 0.5}).verdict == "clear"
    assert gamma.waste_verdict({"Co-60": 51, "Sr-90": 500}, unit="Bq/kg").verdict == "not clear"


def test_natural_nuclides_are_judged_one_by_one():
    verdict = gamma.waste_verdict({"K-40": 9, "Ra-226": 0.9, "Ac-228": 0.9, "Cs-137": 0.09})
    assert (verdict.verdict, verdict.sum_of_fractions) == ("clear", pytest.approx(0.9))
    assert gamma.waste_verdict({"K-40": 11}).verdict == "not clear"


def test_progeny_count_only_beyond_their_parent():
    assert gamma.waste_verdict({"Ru-106": 0.05, "Rh-106": 0.05}).verdict == "clear"
    assert gamma.waste_verdict({"Zr-95": 0.2, "Nb-95": 0.44}).sum_of_fractions == pytest.approx(0.44)


def test_an_unlisted_nuclide_needs_a_level():
    mixture = {"Ba-133": 0.01, "Cs-137": 0.01}
    verdict = gamma.waste_verdict(mixture)
    assert (verdict.verdict, verdict.covers) == ("undecided", ("Cs-137",))
    assert "Ba-133 is present" in verdict.flags[0]
    assert gamma.waste_verdict(mixture | {"Co-60": 1}).verdict == "not clear"
    with_level = gamma.waste_verdict(mixture, gamma.WasteRules(limits={"ba133": 0.1}))
    assert (with_level.verdict, with_level.sum_of_fractions) == ("clear", pytest.approx(0.2))
    assert json.loads(json.dumps(with_level.to_dict()))["shares"][0]["limit"] == 0.1


def test_a_table_of_ones_own_stands_alone(tmp_path):
    path = tmp_path / "site.csv"
    path.write_bytes(
        "Freigabe;;\r\n\r\nIsotope;Level (Bq/kg);Note\r\n137Cs;2,5;\r\nCo 60;40;Stahl, gelöst\r\n".encode("cp1252")
    )
    assert read_levels(path) == pytest.approx({"Cs-137": 0.0025, "Co-60": 0.04})
    assert gamma.waste_verdict({"Co-60": 0.05}, path).verdict == "not clear"
    assert gamma.waste_verdict({"Mn-54": 1e-6}, path).verdict == "undecided"


def test_hard_to_measure_file(tmp_path):
    path = tmp_path / "vector.csv"
    path.write_text("nuclide,value,unit,factor,key,uncertainty (%)\nH-3,< 20,Bq/g,,,\nsr90,,,0.5,Cs-137,30\n")
    inferred = Inferred("H-3", 20, "bq/g"), Inferred("Sr-90", None, "bq/g", 0.5, "Cs-137", 30)
    assert read_inferred(path) == inferred
    verdict = gamma.waste_verdict({"Cs-137": 0.04}, gamma.WasteRules(hard_to_measure=path))
    assert verdict.sum_of_fractions == pytest.approx(0.4 + 0.2 + 0.02)
    assert verdict.not_covered == ("C-14", "Fe-55", "Ni-63")


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_levels, "nuclide,limit\nCs-137,100", "line 2.*has no unit"),
        (read_levels, "nuclide,limit (Bq/g)\nCs-137,0", "no positive limit"),
        (read_levels, "nuclide,limit (Bq/g)\nCs-137,1\nCs137,2", "line 3.*second limit"),
        (read_levels, "nuclide,limit (Bq/g)\nCz-137,1", "line 2.*Did you mean"),
        (read_inferred, "nuclide,factor\nSr-90,1", "a factor and a key"),
        (read_inferred, "nuclide,factor,key\nSr-90,1,Ni-63", "not measured"),
        (read_inferred, "nuclide,value (Bq/g)\nH-3,-1", "negative"),
        (read_inferred, "nuclide,value (Bq/g)\nH-3,1\ntritium,2", "line 3.*twice"),
    ],
)
def test_bad_tables(tmp_path, read, text, message):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=f"bad.csv.*{message}"):
        read(tmp_path / "bad.csv")
