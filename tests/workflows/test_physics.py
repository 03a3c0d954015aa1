"""Expected values are Geant4 11.4's, with the Livermore models."""

import numpy as np
import pytest

from lowcount.core.parallel import threads
from lowcount.report import physics as figures
from lowcount.workflows.physics import physics_studies


@pytest.fixture(scope="module")
def studies():
    return physics_studies(events=60_000)


def test_ranges_agree_with_geant4_and_estar(studies):
    by_kev = {point.energy_kev: point for point in studies.ranges}
    for kev, path_um, chord_um, depth_um, spread_um in (
        (2, 0.108, 0.0565, 0.0249, 0.0209),
        (10, 1.61, 0.858, 0.382, 0.325),
    ):
        point = by_kev[kev]
        found = point.path_um, point.chord_um, point.max_depth_um, point.max_depth_spread_um
        assert found == pytest.approx((path_um, chord_um, depth_um, spread_um), rel=0.12)
    for kev in (10, 18.6, 50):
        assert by_kev[kev].path_um == pytest.approx(by_kev[kev].estar_csda_um, rel=0.1)


def test_dead_layer_losses_are_per_beta_towards_the_sensor(studies):
    by_nm = {loss.dead_layer_nm: loss for loss in studies.dead_layers}
    for nm, seen, kev in ((10, 0.750, 3.486), (100, 0.416, 2.406), (250, 0.238, 1.486)):
        assert 1 - by_nm[nm].lost == pytest.approx(seen, rel=0.06)
        assert by_nm[nm].energy_collected == pytest.approx(kev / 5.69, rel=0.08)
        assert by_nm[nm].spectrum.sum() == pytest.approx(1 - by_nm[nm].lost)


def test_the_yield_of_ice_saturates(studies):
    factors = [ice.deposition_factor for ice in studies.ice_layers]
    assert factors == pytest.approx([0.194, 0.354, 0.696, 1.012, 1.336, 1.358], rel=0.07)
    assert [ice.spectrum.sum() for ice in studies.ice_layers] == pytest.approx(factors)


def test_every_trajectory_is_drawn_whole(studies):
    point = studies.ranges[5]
    assert len(point.trajectories_um) == 25
    assert np.array([track[0] for track in point.trajectories_um]) == pytest.approx(0, abs=1e-4)
    shown = figures.trajectory_figure([point])
    x_um = np.concatenate([trace.x for trace in shown.data])
    assert np.isfinite(x_um).sum() == sum(map(len, point.trajectories_um))
    assert np.nanmax(abs(x_um)) < shown.layout.xaxis.range[1]


def test_the_command_writes_a_page_and_gives_the_api_s_numbers_on_any_workers(cli, tmp_path):
    page = tmp_path / "physics.html"
    answer = cli("tritium", "physics", "--events", 2000, "--workers", 2, "--report", page, "--json").json
    with threads(1) as serial:
        assert answer == physics_studies(events=2000, executor=serial).to_dict()
    assert [row["paper"] for row in answer["comparisons"]] == [1, 40, 80, 1.5, 1.57, 1.57]
    assert page.read_text(encoding="utf-8").count('<div class="plot">') == 4


@pytest.mark.parametrize(("events", "cause"), [(10, "too few"), (10**10, "hours")])
def test_an_unusable_number_of_events_is_refused(cli, events, cause):
    finished = cli("tritium", "physics", "--events", events)
    assert finished.status == 2
    assert cause in finished.err
