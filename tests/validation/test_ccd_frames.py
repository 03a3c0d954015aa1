"""Measured frames of three sensors, against what their owners found in them."""

import numpy as np
import pytest

from lowcount import tritium
from lowcount.tritium import classifiers
from lowcount.tritium.counting import count_candidates
from lowcount.tritium.live_area import live_areas
from lowcount.tritium.method import Method
from lowcount.tritium.survey import survey_frames

PUBLISHED_COUNTS = {"tritium": [1352, 1108, 1298, 1064], "background": [207, 188, 179, 200]}


@pytest.fixture(scope="module")
def lbnl(data):
    return {name: data / "ccd" / "lbnl_tritium" / f"{name}.fits.fz" for name in PUBLISHED_COUNTS}


@pytest.fixture(scope="module")
def catalogues(lbnl):
    return {name: tritium.clusters(path) for name, path in lbnl.items()}


@pytest.mark.parametrize("name", PUBLISHED_COUNTS)
def test_lbnl_cluster_counts(catalogues, name):
    found = catalogues[name]
    counts = np.bincount(found["hdu"][found["energy_kev"] >= 1])[1:]
    assert counts == pytest.approx(PUBLISHED_COUNTS[name], rel=0.06)


def test_lbnl_layout_and_smeared_amplifiers(catalogues):
    found = catalogues["tritium"]
    assert [amplifier.smeared for amplifier in found.amplifiers] == [False, True, True, False]
    assert [amplifier.noise_e for amplifier in found.amplifiers] == pytest.approx([12] * 4, rel=0.02)
    assert np.mean(found["kind"] == "streak") == pytest.approx(0.03, abs=0.01)
    for area in live_areas(found.readings):
        assert area.columns.sum() == pytest.approx(3072 - 9, abs=15)


def test_lbnl_width_law(lbnl):
    calibration = tritium.calibrate(lbnl["tritium"], "tritium")
    kev = np.array([2.0, 8.0, 16.0])
    for hdu in (1, 4):
        x_px, y_px = calibration.amplifier(hdu).widths.at(kev)
        assert y_px == pytest.approx(0.80 + 0.009 * kev, abs=0.03)
        assert np.all((x_px > 0.78 + 0.011 * kev - 0.03) & (x_px < 0.78 + 0.015 * kev + 0.03))


def test_lbnl_source_is_detected(cli, lbnl):
    (result,) = cli("tritium", "assay", lbnl["tritium"], "--blank", lbnl["background"], "--json").json["results"]
    assert result["detected"]
    assert result["value"] > 100 * result["decision_threshold"]
    assert result["flags"] == ["HDU 2, 3 left out of 2 frames (smeared)."]


def test_lbnl_accepted_share_is_near_the_predicted_one(lbnl):
    calibration = tritium.calibrate(lbnl["tritium"], "tritium", setup=tritium.Setup(readout={"hdus": [1]}))
    setup = tritium.Setup(readout={"hdus": [4]})
    count = count_candidates(
        *(survey_frames([path], setup.readout, calibration).readings for path in lbnl.values()), setup
    )
    method = Method.build(count, setup, calibration, classifiers.builder(None))
    seen = method.observe(count)
    predicted, source, background = (
        np.mean(tally.score[(tally.kev > 2) & (tally.kev < 18)] > 0.05)
        for tally in (method.templates.simulated, seen.sample, seen.blank)
    )
    assert source == pytest.approx(predicted, abs=0.1)
    assert background < 0.2


def test_damicm_gain_from_electrons_and_from_fe55(cli, data, tmp_path, monkeypatch):
    folder = data / "ccd" / "damicm_fe55"
    amplifiers = cli("tritium", "calibrate", folder, "--source", "fe55", "-o", tmp_path / "c", "--json").json[
        "amplifiers"
    ]
    assert [a["gain_adu_per_e"] for a in amplifiers] == pytest.approx([1.354, 1.398, 1.329, 1.347], rel=0.01)
    assert [a["noise_e"] for a in amplifiers] == pytest.approx([0.144, 0.149, 0.141, 0.148], rel=0.15)

    monkeypatch.setattr("lowcount.tritium.reduction.find_electron_peaks", lambda *_: None)
    first = tritium.calibrate(folder, "fe55").amplifiers[0]
    assert (first.gain_origin, first.gain_adu_per_e) == ("Fe-55 line", pytest.approx(1.354, rel=0.015))


def test_connie_dead_amplifiers_hot_column_and_missing_gain(cli, data):
    folder = data / "ccd" / "connie_skipper_raw"
    amplifiers = cli("tritium", "clusters", folder, "--json").json["amplifiers"]
    assert [a["usable"] for a in amplifiers] == [True, True, False, False]
    assert [a["masked_columns"] for a in amplifiers[:2]] == [[], [348]]
    assert [a["gain_adu_per_e"] for a in amplifiers] == [None] * 4
    assert [a["noise_adu"] for a in amplifiers[:2]] == pytest.approx([87, 83], rel=0.03)
    refused = cli("tritium", "assay", folder)
    assert refused.status == 2
    assert "no usable gain" in refused.err
