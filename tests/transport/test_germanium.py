import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from lowcount.core.errors import InputError
from lowcount.core.parallel import threads
from lowcount.nuclear import nuclide
from lowcount.transport import Detector, Pulses, Sample, Shield, decay_pulses, photon_pulses
from lowcount.transport.coaxial import DETAIL, coaxial_volumes, emission_points
from lowcount.transport.decays import DecaySource
from lowcount.transport.engine.geometry import build_world
from lowcount.transport.engine.layout import PHOTON, POSITRON

BARE, POINT = Detector(diameter_mm=70, length_mm=30), Sample(shape="point", distance_mm=50)
WHOLE = Detector(
    diameter_mm=56,
    length_mm=57,
    dead_layer_mm={"front": 0.6, "side": 0.8, "back": 1, "core": 0.3},
    core={"diameter_mm": 10, "depth_mm": 38},
    holder={"material": "Cu", "thickness_mm": 1},
    end_cap={"material": "Al", "diameter_mm": 76, "thickness_mm": 1.5},
    window={"material": "Be", "thickness_mm": 0.5, "gap_mm": 5},
)
BEAKER = Sample(
    shape="marinelli",
    diameter_mm=112,
    height_mm=85,
    well={"diameter_mm": 78, "depth_mm": 68},
    material="soil",
    density_g_cm3=1.4,
    distance_mm=1,
    container={"material": "polypropylene", "thickness_mm": 2},
)
LINED = Shield(
    material="Pb",
    inner_diameter_mm=200,
    inner_height_mm=300,
    thickness_mm=50,
    liner={"material": "Sn", "thickness_mm": 2},
)


def joined(*arguments, **options):
    return Pulses.concatenate(photon_pulses(*arguments, **options))


def test_a_black_crystal_sees_its_solid_angle():
    pulses = joined(BARE, POINT, [8], 400_000)
    assert len(pulses.edep_kev) / pulses.n_primaries == pytest.approx((1 - 50 / np.hypot(50, 35)) / 2, rel=0.015)


def test_germanium_k_escape_follows_axels_formula():
    edep_kev = joined(BARE, POINT, [20], 200_000, cosines=(1, 1)).edep_kev
    # Half of the K vacancies' X-rays head outwards; mu is 42.2 cm2/g at 20 keV, and 38.6 and 29.1 at the two lines.
    escapes = [share * (1 - mu / 42.2 * np.log1p(42.2 / mu)) / 2 for share, mu in ((0.87, 38.6), (0.13, 29.1))]
    assert np.mean(abs(edep_kev - 9.6) < 0.7) == pytest.approx(0.87 * 0.54 * sum(escapes), rel=0.06)


def test_a_liner_takes_away_the_lead_x_rays():
    def lead_xrays(shield):
        return np.sum(abs(joined(BARE, POINT, [122], 400_000, shield).edep_kev - 74.969) < 0.002)

    assert lead_xrays(LINED) < lead_xrays(LINED.model_copy(update={"liner": None})) / 20


def test_a_marinelli_beaker_is_filled_evenly_and_only_inside():
    r_mm, z_mm = emission_points(WHOLE, BEAKER, 100_000, np.random.default_rng(0))
    world = build_world(coaxial_volumes(WHOLE, BEAKER, LINED), DETAIL)[0]
    cells = world["cell_at"][np.searchsorted(world["radii2"], r_mm**2), np.searchsorted(world["planes"], z_mm)]
    assert len(set(world["cells"]["medium"][cells])) == 1
    assert np.mean(z_mm < -8.5) == pytest.approx(np.pi * 5.6**2 * 1.7 / BEAKER.volume_cm3, abs=0.005)


def test_the_seed_alone_decides_the_output():
    def run(executor, seed=3):
        photons = joined(WHOLE, BEAKER, [60, 1332], [70_000, 40_000], LINED, seed, executor)
        decays = decay_pulses(WHOLE, BEAKER, nuclide("Na-22").scheme, 35_000, seed=seed, executor=executor)
        return np.concatenate([photons.edep_kev, photons.r_mm, Pulses.concatenate(decays).edep_kev]).tobytes()

    alone = run(threads(1))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        assert alone == run(threads(2)) == run(process) != run(None, seed=4)


def test_batches_name_their_line_and_report_progress():
    reports = []
    batches = list(photon_pulses(BARE, POINT, [60, 122], [40_000, 10], progress=lambda *now: reports.append(now)))
    assert [sum(batch.n_primaries for batch in batches if batch.batch_line == line) for line in (0, 1)] == [40_000, 10]
    assert reports[-1] == (40_010, 40_010)


@pytest.mark.parametrize(("energies", "n"), [([0.2], 10), ([1e5], 10), ([60], 0), ([60], 1e15), ([60, 70], [1, 2, 3])])
def test_bad_runs_are_refused_at_once(energies, n):
    with pytest.raises(InputError):
        photon_pulses(BARE, POINT, energies, n)


@pytest.mark.parametrize(
    "name", ["Ba-133", "Eu-152", "Am-241", "Cs-137", "Na-22", "Bi-214", "Cd-109", "Ac-228", "Fe-55"]
)
def test_decays_emit_the_lines_of_the_library(name):
    n, lines = 200_000, nuclide(name).lines
    _, kind, kev = DecaySource(nuclide(name).scheme, 1e-6, True).emit(n, np.random.default_rng(0))
    for strong in (line for line in lines if line.intensity > 0.01):
        emitted = np.sum((kind == PHOTON) & (abs(kev - strong.energy_kev) < 0.01))
        emitted += 2 * np.sum(kind == POSITRON) * (strong.kind == "annihilation")
        expected = n * sum(line.intensity for line in lines if abs(line.energy_kev - strong.energy_kev) < 0.01)
        assert emitted == pytest.approx(expected, abs=5 * expected**0.5)


def test_an_isomer_sums_only_within_the_resolving_time():
    """Sr-85 feeds a level at 514 keV with a half-life of 1.0 us, which the capture's X-ray precedes."""

    def share_with_xray(resolving_time_s):
        pulse, _, kev = DecaySource(nuclide("Sr-85").scheme, resolving_time_s, False).emit(
            50_000, np.random.default_rng(0)
        )
        return np.isin(pulse[abs(kev - 514) < 1], pulse[(kev > 13) & (kev < 16)]).mean()

    assert share_with_xray(0) == 0
    assert share_with_xray(1.015e-6) == pytest.approx(share_with_xray(1) / 2, rel=0.03)


def test_a_point_is_sealed_unless_its_electrons_are_asked_for():
    def pulses(name, **options):
        return Pulses.concatenate(decay_pulses(BARE, POINT, nuclide(name).scheme, 20_000, **options)).edep_kev

    assert len(pulses("Cl-36", electrons=True)) > 1500 > 100 * len(pulses("Cl-36"))
    assert np.sum(abs(pulses("Na-22") - 511) < 0.1) > 500
