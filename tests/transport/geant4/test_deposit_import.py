"""`tritium simulate` with events from another program."""

import dataclasses
import json

import numpy as np
import pytest

from lowcount import tritium
from lowcount.core.errors import MismatchError
from lowcount.transport import Deposits, Slab
from lowcount.transport.slab_engine import list_deposits
from lowcount.tritium.event_lists import EventList

SMALL = {"amplifiers": 1, "rows": 400, "columns": 1000, "exposure_s": 3600}
SMALL_OPTIONS = ("--amplifiers", 1, "--rows", 400, "--columns", 1000, "--exposure", "1h")


def listed(kev=5.0, z_um=0.2, n_primaries=12_000):
    """1000 equal events of one deposit each."""
    ones = np.ones(1000)
    return Deposits(np.arange(1000), 0 * ones, 0 * ones, z_um * ones, kev * ones, n_primaries)


def test_drawn_events_are_whole_events_of_the_list():
    event_id = np.array([0, 1, 1, 1, 2, 2])
    kev = np.array([1.0, 2, 3, 5, 40, 60])
    drawn = EventList(Deposits(event_id, kev, kev, kev, kev, 3), Slab(), "").draw(200, np.random.default_rng(0))
    assert drawn.n_events == 200
    assert set(drawn.event_edep_kev) == {1, 10, 100}


def test_frames_hold_the_list_s_events_at_the_list_s_rate(cli, tmp_path):
    listed().save(tmp_path / "line.npz")
    options = ("--deposits", tmp_path / "line.npz", "--activity", 4000, "--background", 0, *SMALL_OPTIONS)
    truth = cli("tritium", "simulate", "-o", tmp_path / "frames", *options, "--json").json
    decays = 4 * 3600 * truth["area_cm2"] * 3e-4 * 0.92 * 1000
    assert truth["source_events"] == pytest.approx(decays / 12, abs=3.5 * (decays / 12) ** 0.5)
    assert "line.npz" in json.loads((tmp_path / "frames" / "truth.json").read_text())["source_list"]
    assert np.nanmedian(tritium.clusters(tmp_path / "frames")["energy_kev"]) == pytest.approx(5, rel=0.03)


def test_the_assay_recovers_the_activity_of_geant4_s_own_lists(data, tmp_path):
    common = {"background_deposits": data / "geant4/H_isotropic_events.npz", "frames": 4, **SMALL}
    tritium.simulate(tmp_path / "s", deposits=data / "geant4/E_tritium_events.npz", activity_mbq_ul=5000, **common)
    tritium.simulate(tmp_path / "b", **common)
    assert tritium.assay(tmp_path / "s", blank=tmp_path / "b")[0].value == pytest.approx(5000, rel=0.12)


def test_any_engine_can_make_the_events(tmp_path):
    def halved(job):
        deposits = list_deposits(job)
        return dataclasses.replace(deposits, edep_kev=deposits.edep_kev / 2)

    truth = tritium.simulate(tmp_path, source="fe55", events_per_frame=200, engine=halved, **SMALL)
    assert truth.source_list == truth.background_list == "the engine 'halved'"
    assert np.nanmedian(tritium.clusters(tmp_path)["energy_kev"]) == pytest.approx(5.9 / 2, rel=0.05)


@pytest.mark.parametrize(
    ("deposits", "cause"),
    [
        (listed(kev=5000), "no event below 20 keV"),
        (listed(kev=19.5), "tritium cannot make"),
        (listed(z_um=0.001), "active from 0.01 to 625"),
        (listed(z_um=700), "active from 0.01 to 625"),
        (listed(n_primaries=5200), "times the events per decay that 3 um"),
    ],
)
def test_a_list_for_another_set_up_is_refused(tmp_path, deposits, cause):
    with pytest.raises(MismatchError, match=cause):
        tritium.simulate(tmp_path, deposits=deposits, activity_mbq_ul=1, **SMALL)
    assert not list(tmp_path.iterdir())


def test_a_list_of_python_objects_is_refused_unread(cli, tmp_path):
    np.savez(tmp_path / "objects.npz", event_id=np.array([{}], dtype=object))
    finished = cli("tritium", "simulate", "-o", tmp_path / "f", "--activity", 1, "--deposits", tmp_path / "objects.npz")
    assert finished.status == 2
    assert "objects.npz: this is not a deposit list" in finished.err


def test_a_list_without_an_activity_does_not_give_a_blank(cli, tmp_path):
    listed().save(tmp_path / "line.npz")
    finished = cli("tritium", "simulate", "-o", tmp_path / "f", "--deposits", tmp_path / "line.npz")
    assert (finished.status, "no activity" in finished.err) == (2, True)
