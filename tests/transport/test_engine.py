"""The engine against what can be worked out without it."""

import numpy as np
import pytest

from lowcount.nuclear import stopping
from lowcount.nuclear.atoms import attenuation_cm2_g
from lowcount.nuclear.elements import ELEMENTS
from lowcount.nuclear.materials import Material
from lowcount.transport import coaxial, slab_engine
from lowcount.transport.engine.geometry import Volume, build_world
from lowcount.transport.engine.kernel import Primaries, follow
from lowcount.transport.engine.layout import ELECTRON, PHOTON, POSITRON

ACTIVE = (1.0, 1.0)


def deposits_kev(volumes, kind, kev, cosine=1.0, z_mm=1e-9, detail=coaxial.DETAIL):
    primaries = Primaries(np.asarray(kev, dtype=float), kind, 0.0, z_mm, cosine)
    return follow(build_world(tuple(volumes), detail), primaries, np.random.default_rng(1))[0]


@pytest.mark.parametrize("z", [1, 2, 6, 14, 26, 32, 53, 64, 82, 92])
def test_an_endless_block_keeps_all_the_energy(z):
    """With a fine grain, no particle is spared its transport."""
    block = [Volume(Material.of(ELEMENTS[z].symbol, 5), 1e5, -1e5, 1e5, gain=ACTIVE, grain_mm=1e-4)]
    kev = np.geomspace(1, 10_000, 200)
    for kind, extra_kev in ((PHOTON, 0), (ELECTRON, 0), (POSITRON, 2 * 510.99895)):
        for detail in (coaxial.DETAIL, slab_engine.DETAIL):
            assert deposits_kev(block, kind, kev, detail=detail) == pytest.approx(kev + extra_kev, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "kev", "mm"), [("Pb", 88.03, 0.1), ("Pb", 87.9, 0.4), ("water", 662, 100), ("Fe", 3000, 30)]
)
def test_a_narrow_beam_falls_exponentially(name, kev, mm):
    absorber, n = Material.of(name), 100_000
    far_counter = Volume(Material.of("U"), 100, 1e6, 1e6 + 1000, gain=ACTIVE)
    passed = np.mean(deposits_kev([Volume(absorber, 10, 0, mm), far_counter], PHOTON, np.full(n, kev)) > 0)
    assert passed == pytest.approx(
        np.exp(-attenuation_cm2_g(absorber, kev) * absorber.density_g_cm3 * mm / 10), abs=0.005
    )


def test_a_thin_light_target_shows_the_klein_nishina_spectrum():
    rod = [Volume(Material.of("C"), 0.5, 0, 10, gain=ACTIVE)]
    stop_at_once = coaxial.DETAIL._replace(electron_cut_kev=1000)
    edep_kev = deposits_kev(rod, PHOTON, np.full(1_000_000, 662), detail=stop_at_once)
    recoil_kev = np.linspace(50, 450, 401)[:-1] + 0.5
    ratio = 1 - recoil_kev / 662
    density = ratio + 1 / ratio - 1 + (1 - 511 / 662 * (1 / ratio - 1)) ** 2
    counts = np.histogram(edep_kev, 8, (50, 450))[0]
    assert counts / counts.sum() == pytest.approx(density.reshape(8, -1).sum(axis=1) / density.sum(), rel=0.04)


def test_grazing_particles_cross_every_surface():
    layers = [Volume(None, 35, -50, 0), Volume(Material.of("Ge"), 35, 0, 30, gain=ACTIVE)]
    cosines = np.outer([-1, 1], np.geomspace(1e-15, 1e-2, 50)).ravel()
    assert not deposits_kev(layers, PHOTON, np.full(100, 60), cosines, z_mm=-50 + 1e-7).any()


def test_stopping_on_the_spot_radiates_as_a_whole_track_does():
    """What escapes from the middle of a small crystal is bremsstrahlung alone."""
    crystal, kev = Volume(Material.of("Ge"), 5, -5, 5, gain=ACTIVE), np.full(40_000, 1500.0)
    spot, tracked = (np.mean(kev - deposits_kev([crystal._replace(grain_mm=mm)], ELECTRON, kev)) for mm in (1e9, 0.01))
    assert spot == pytest.approx(tracked, rel=0.07)


def test_an_electron_radiates_its_radiation_yield():
    water, kev = Material.of("water"), np.arange(1.0, 1501)
    radiative = stopping.radiative_stopping_kev(water, kev)
    yield_kev = np.sum(radiative / (radiative + stopping.collision_stopping_kev(water, kev)))
    escaped_kev = 1500 - deposits_kev([Volume(water, 9, -9, 9, gain=ACTIVE)], ELECTRON, np.full(400_000, 1500)).mean()
    assert 0.85 < escaped_kev / yield_kev < 1  # the softest photons are absorbed again


def test_grouping_collisions_does_not_change_backscatter():
    silicon, kev = [Volume(Material.of("Si"), 1, 0, 1, gain=ACTIVE)], np.full(40_000, 15.0)
    cosines = np.linspace(0.001, 1, len(kev))
    single = slab_engine.DETAIL._replace(deflection=1e-6)
    kept = [
        deposits_kev(silicon, ELECTRON, kev, cosines, detail=detail).mean() / 15
        for detail in (slab_engine.DETAIL, single)
    ]
    assert kept[0] == pytest.approx(kept[1], abs=0.007)
