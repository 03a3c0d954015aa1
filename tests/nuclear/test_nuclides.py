import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowcount.core.errors import BadValueError
from lowcount.nuclear import activities_after, nuclide, nuclide_names, table, table_version
from lowcount.nuclear.names import standard_name


def intensity(name, energy_kev):
    return sum(line.intensity for line in nuclide(name).lines if abs(line.energy_kev - energy_kev) < 0.3)


@pytest.mark.parametrize("text", ["cs137", "137Cs", "CS-137", "Cs 137", " cs_137 ", "¹³⁷Cs", "Cesium\u2013137"])
def test_usual_spellings_are_one_nuclide(text):
    assert nuclide(text) is nuclide("Cs-137")


def test_every_name_is_read_in_either_order_and_case():
    for name in nuclide_names():
        symbol, mass = name.split("-")
        for text in (name, mass + symbol, symbol + mass, f"{mass}-{symbol}"):
            assert nuclide(text).name == nuclide(text.upper()).name == nuclide(text.lower()).name == name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ba-137m", "counted with its parent Cs-137"),
        ("rh106", "counted with its parent Ru-106"),
        ("Ag-110", "counted with its parent Ag-110m"),
        ("Co-61", "not in the nuclide library. Did you mean 'Co-60'"),
        ("Cz-137", "not the name of a nuclide. Did you mean 'Cs-137'"),
        ("", "such as Cs-137"),
    ],
)
def test_an_unknown_name_says_what_to_ask_for(text, message):
    with pytest.raises(BadValueError, match=message):
        nuclide(text)


@given(st.text())
def test_any_text_is_a_nuclide_or_bad_input(text):
    try:
        assert nuclide(text).name == standard_name(text)
    except BadValueError as error:
        assert error.mend


def test_the_library_is_complete_and_consistent():
    assert len(nuclide_names()) >= 150
    assert table_version().startswith("ENSDF-")
    assert table.index()["format_version"] == table.FORMAT_VERSION
    for each in map(nuclide, nuclide_names()):
        assert 0 < each.half_life_uncertainty_s < 0.25 * each.half_life_s
        assert each.groups
        assert list(each.lines) == sorted(each.lines, key=lambda line: line.energy_kev)
        assert sum(branching for _, branching in each.daughters) <= 1.0001
        assert {name for name, _ in each.daughters} <= set(nuclide_names())
        for line in each.lines:
            assert line.energy_kev > 0
            assert 0 < line.intensity <= (2 if line.kind == "annihilation" else 1.002), each.name
            assert line.intensity_uncertainty > 0
        gammas = [line for line in each.lines if line.kind == "gamma"]
        if main := max(gammas, key=lambda line: line.intensity, default=None):
            assert main.intensity_uncertainty >= 0.999 * each.normalisation_uncertainty * main.intensity, each.name


@pytest.mark.parametrize("head", ["U-238", "U-235", "Th-232"])
def test_a_natural_chain_is_all_that_descends_from_its_head(head):
    assert set(activities_after({head: 1}, 0)) == {name for name in nuclide_names() if nuclide(name).chain == head}


def test_a_long_lived_isomer_is_counted_once():
    """DDEP has 89.6(17) % at 140.5 keV for Mo-99 in equilibrium, which here is the sum of two nuclides."""
    later = activities_after({"Mo-99": 1}, 5 * 86400)
    assert intensity("Mo-99", 140.5) < 0.06
    together = intensity("Mo-99", 140.5) + intensity("Tc-99m", 140.5) * later["Tc-99m"] / later["Mo-99"]
    assert together == pytest.approx(0.896, abs=0.017)


@pytest.mark.parametrize(("name", "energy_kev"), [("Bi-214", 1415.5), ("Y-90", 1760.7), ("Th-229", 11.1)])
def test_transitions_without_photons_are_not_lines(name, energy_kev):
    assert not [line for line in nuclide(name).lines if line.kind == "gamma" and abs(line[0] - energy_kev) < 0.1]
