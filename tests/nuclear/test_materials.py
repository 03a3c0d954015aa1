import pytest

from lowcount.core.errors import InputError
from lowcount.nuclear.materials import Material


def shares(*arguments):
    return dict(Material.of(*arguments).mass_fractions)


def test_a_formula_gives_the_mass_fractions_of_nist():
    assert shares("CaCO3", 2.8) == pytest.approx({6: 0.120003, 8: 0.479554, 20: 0.400443}, abs=1e-4)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [("PB", "Pb"), ("lead", "Pb"), (" cu ", "Cu"), ("SIO2", "SiO2"), ("Water", "H2O"), ("Ca(OH)2", "CaO2H2")],
)
def test_spellings_agree(typed, plain):
    assert shares(typed, 2) == pytest.approx(shares(plain, 2))


def test_mixtures_take_formulas_and_percentages():
    assert shares({"H2O": 50, "c": 50}, 1) == pytest.approx({1: 0.05595, 6: 0.5, 8: 0.44405}, abs=1e-4)


@pytest.mark.parametrize(
    ("composition", "density", "message"),
    [
        ("watr", 1, "Did you mean 'water'"),
        ("Xx2", 1, "not a known material"),
        ("Ca(OH", 1, "not a known material"),
        ("", 1, "not a known material"),
        ({"C": 0.5, "H": 0.1}, 1, "add up to 0.6"),
        ("SiO2", None, "density_g_cm3"),
        ("water", 1000, "kg/m3"),
    ],
)
def test_bad_materials_are_refused(composition, density, message):
    with pytest.raises(InputError, match=message):
        Material.of(composition, density)
