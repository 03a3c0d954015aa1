"""Real runs of Geant4, skipped where it is absent. Expected values are from the reference application's tables."""

import numpy as np
import pytest

from lowcount.core.errors import MissingExtraError
from lowcount.core.parallel import seed_sequence
from lowcount.transport import FE55, Electrons, Photons, Slab, SlabJob, Tritium


def job(slab, source, n, max_kev=None, seed=0):
    return SlabJob(slab, source, n, max_kev, seed_sequence(seed))


def test_efficiency_in_3_um_of_ice(geant4, cli):
    answer = cli("tritium", "efficiency", "--engine", "geant4", "--events", 20_000, "--json").json
    assert answer["probability_per_decay"] == pytest.approx(0.0849, abs=0.006)
    assert answer["provenance"]["settings"]["engine"] == "geant4"
    assert "geant4-pybind" in answer["provenance"]["versions"]


def test_tracks_of_10_kev_electrons(geant4):
    tracks = geant4.tracks(job(Slab(0, 0), Electrons(10), 1500))
    ranges = tracks.primary_ranges()
    assert ranges.path_um.mean() == pytest.approx(1.474, rel=0.025)
    assert ranges.max_depth_um.mean() == pytest.approx(0.607, rel=0.04)
    assert ranges.backscattered.mean() == pytest.approx(0.185, abs=0.03)
    assert tracks.first.sum() > 5 * 1500, "the threshold of 100 eV is not in force"


def test_x_rays_are_absorbed_whole_at_their_attenuation_length(geant4):
    deposits = geant4(job(Slab(0, 0), Photons(FE55), 1000))
    assert np.mean(np.isclose(deposits.event_edep_kev, deposits.event_primary_kev)) > 0.98
    assert deposits.event_depth_um.mean() == pytest.approx(29.1, rel=0.1)  # XCOM: 28 um at 5.9 keV, 37 um at 6.5 keV


def test_events_that_reach_the_limit_are_left_out_and_a_job_repeats(geant4):
    first, again = (geant4(job(Slab(0, 10), Tritium("surface"), 500, max_kev=4)) for _ in range(2))
    assert 100 < first.n_events < 300
    assert 0 < first.event_edep_kev.min() < first.event_edep_kev.max() < 4
    assert first.z_um.min() >= 0.01
    assert np.array_equal(first.x_um, again.x_um)


def test_a_partial_layer_collects_in_proportion_to_depth(geant4):
    deposits = geant4(job(Slab(0, 0, partial_layer_nm=1000), Electrons(3), 300))
    assert np.sum(deposits.edep_kev / deposits.z_um) / 300 == pytest.approx(3 * 0.874, rel=0.06)


def test_a_failure_of_geant4_is_one_message(geant4, monkeypatch, tmp_path):
    (tmp_path / "livermore").mkdir()
    monkeypatch.setenv("G4LEDATA", str(tmp_path))
    with pytest.raises(MissingExtraError, match=r"Geant4 stopped.*micromamba"):
        geant4(job(Slab(), Tritium(), 1))
