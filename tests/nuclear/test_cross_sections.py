import numpy as np
import pytest

from lowcount.core.errors import BadValueError
from lowcount.nuclear import stopping
from lowcount.nuclear.atoms import atom, attenuation_cm2_g
from lowcount.nuclear.beta import beta_quantiles_kev
from lowcount.nuclear.materials import Material


@pytest.mark.parametrize(
    ("name", "kev", "cm2_g"),  # Hubbell and Seltzer, NISTIR 5632
    [
        ("water", 10, 5.329),
        ("water", 100, 0.1707),
        ("water", 3000, 0.03969),
        ("Al", 60, 0.2778),
        ("Ge", 60, 2.023),
        ("Pb", 88.0, 1.910),
        ("Pb", 88.01, 7.683),
        ("Pb", 600, 0.1248),
        ("Pb", 2000, 0.04606),
        ("U", 150, 2.591),
    ],
)
def test_attenuation_is_that_of_nist(name, kev, cm2_g):
    assert attenuation_cm2_g(Material.of(name), kev) == pytest.approx(cm2_g, rel=0.004)


def test_energies_outside_the_tables_are_refused():
    for kev in (0.5, 20_000, np.nan):
        with pytest.raises(BadValueError, match="outside the tables"):
            attenuation_cm2_g(Material.of("Pb"), kev)


def test_every_element_is_complete():
    for z in range(1, 93):
        element = atom(z)
        assert all(np.isfinite(part).all() for part in element)
        assert (element.section_barns[:, :3] > 0).all()
        assert element.orbitals[:, 0].sum() == pytest.approx(z, abs=0.01)
        assert (element.transport_cm2 > 0).all()
        assert (element.lines[..., 1].sum(axis=1) < 1).all()


@pytest.mark.parametrize(
    ("name", "mev_cm2_g"),  # ESTAR at 10 keV, 100 keV and 1 MeV
    [("water", [22.56, 4.115, 1.849]), ("Si", [16.89, 3.265, 1.507]), ("Pb", [8.428, 1.964, 0.9939])],
)
def test_collision_stopping_is_that_of_estar(name, mev_cm2_g):
    ours = stopping.collision_stopping_kev(Material.of(name), np.array([10.0, 100, 1000])) / 1000
    assert ours == pytest.approx(mev_cm2_g, rel=0.03)


def test_partial_waves_reach_the_born_limit_for_hydrogen():
    """Far above its binding energy, a hydrogen atom has the elastic cross-section 7 pi / (3 k^2) in atomic units."""
    hydrogen, kev = Material.of("H", 1), np.array([4.0])
    atomic_units = stopping.elastic_scattering(hydrogen, kev)[0] / hydrogen.electrons_per_g / 2.8003e-17
    assert atomic_units == pytest.approx(7 * np.pi / (3 * 2 * kev / 0.0272114), rel=0.1)


@pytest.mark.parametrize(
    ("end_point_kev", "z", "mean_kev"), [(317.3, 28, 95.6), (1710.7, 16, 695.5), (546.4, -10, 215.6)]
)
def test_mean_beta_energies_of_co60_p32_and_na22(end_point_kev, z, mean_kev):
    assert beta_quantiles_kev(end_point_kev, z, 2048).mean() == pytest.approx(mean_kev, rel=0.02)
