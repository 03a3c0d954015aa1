import numpy as np
import pytest

from lowcount.core.errors import BadValueError
from lowcount.core.parallel import threads
from lowcount.nuclear.atoms import attenuation_cm2_g
from lowcount.nuclear.materials import Material
from lowcount.transport import (
    FE55,
    ROOM_BACKGROUND,
    Deposits,
    Electrons,
    Events,
    Photons,
    PhotonSpectrum,
    Slab,
    Tritium,
    deposit_batches,
    event_batches,
    track_batches,
)
from lowcount.transport.slab_engine import list_deposits

BARE = Slab(ice_um=0, dead_layer_nm=0)


def listed(*arguments, **options):
    return Deposits.concatenate(deposit_batches(*arguments, **options))


def summed(*arguments, **options):
    return Events.concatenate(event_batches(*arguments, **options))


def test_fe55_x_rays_are_absorbed_at_their_attenuation_length():
    deposits = listed(BARE, Photons(FE55), 30_000)
    alpha = abs(deposits.event_edep_kev - 5.895) < 0.01
    length_um = 1e4 / (2.33 * attenuation_cm2_g(Material.of("Si"), 5.895))
    assert deposits.event_depth_um[alpha].mean() == pytest.approx(length_um, rel=0.03)
    assert alpha.mean() == pytest.approx(0.88, abs=0.015)


def test_a_thin_slab_in_an_isotropic_field_has_a_mean_chord_of_twice_its_thickness():
    n, slab = 20_000_000, Slab(0, 0, 0, thickness_um=10)
    events = summed(slab, Photons(PhotonSpectrum.lines(500), "isotropic"), n)
    assert len(events.edep_kev) / n == pytest.approx(2 * 1e-3 * 2.33 * 0.0872, rel=0.04)  # XCOM, less Rayleigh


def test_the_window_only_selects():
    source, n = Photons(ROOM_BACKGROUND, "isotropic"), 1_000_000
    every, selected = summed(Slab(), source, n).edep_kev, listed(Slab(), source, n, max_kev=20).event_edep_kev
    assert selected.max() < 20
    assert len(selected) == pytest.approx(np.sum(every < 20), rel=0.05)


@pytest.mark.parametrize("where", ["ice", "surface", "distant"])
def test_lists_and_sums_agree(where):
    slab, n = Slab(ice_um=0.3, partial_layer_nm=100), 40_000
    deposits, events = listed(slab, Tritium(where), n), summed(slab, Tritium(where), n)
    assert deposits.edep_kev.sum() == pytest.approx(events.edep_kev.sum(), rel=0.04)
    assert (deposits.event_edep_kev <= deposits.event_primary_kev + 1e-9).all()
    assert deposits.z_um.min() >= 0.01


def test_the_partial_layer_weights_the_depth_dose():
    n, edges_um = 5000, np.linspace(0, 1, 201)
    dose_kev = sum(tracks.depth_dose_kev(edges_um) for tracks in track_batches(BARE, Electrons(5), n))
    collected = np.clip((edges_um[1:] - 0.0025 - 0.05) / 0.2, 0, 1)
    events = summed(Slab(0, 50, 200), Electrons(5), 4 * n)
    assert events.edep_kev.sum() / 4 == pytest.approx(dose_kev @ collected, rel=0.04)


def test_tracks_account_for_their_energy():
    tracks = next(track_batches(BARE, Electrons(3, "isotropic"), 1000))
    assert tracks.edep_kev.sum() + tracks.kinetic_kev[tracks.leaving_front].sum() == pytest.approx(3000, rel=0.002)
    ranges = tracks.primary_ranges()
    assert len(ranges.path_um) == 1000
    assert (ranges.path_um >= np.maximum(ranges.chord_um, ranges.max_depth_um) - 1e-5).all()


def test_the_seed_alone_decides_the_output():
    one, two = (listed(Slab(), Tritium(), 160_000, executor=threads(workers)) for workers in (1, 2))
    assert np.array_equal(one.z_um, two.z_um)
    assert np.array_equal(one.event_id, two.event_id)


def test_another_engine_gets_every_job():
    def at_one_kev(job):
        return list_deposits(job._replace(source=Electrons(1)))

    assert summed(BARE, Electrons(2), 1000, engine=at_one_kev).edep_kev.max() == pytest.approx(1)


def test_a_run_without_events_is_empty():
    deposits = listed(Slab(ice_um=50), Tritium("distant"), 100)
    assert (deposits.n_events, len(deposits.event_depth_um), deposits.n_primaries) == (0, 0, 100)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Slab(ice_um=-1), "ice_um"),
        (lambda: Slab(thickness_um=float("nan")), "thickness_um"),
        (lambda: Slab(dead_layer_nm=700_000), "no active silicon"),
        (lambda: Tritium("ise"), "Did you mean 'ice'"),
        (lambda: Electrons(0.001), "outside the tables"),
        (lambda: PhotonSpectrum.histogram([10, 20], [1, 1]), "2 weights"),
        (lambda: PhotonSpectrum.lines([10], [0]), "all zero"),
        (lambda: event_batches(BARE, Tritium(), 10), "ice_um is 0"),
        (lambda: event_batches(Slab(), Tritium(), 10, max_kev=0), "upper limit"),
    ],
)
def test_bad_input_is_refused_by_name(make, message):
    with pytest.raises(BadValueError, match=message):
        make()
