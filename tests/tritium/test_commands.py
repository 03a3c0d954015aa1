import csv
import json

import numpy as np
import pytest

from lowcount import tritium

SMALL = ("--amplifiers", 2, "--rows", 300, "--columns", 1000, "--exposure", "2h")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("frames")
    for name, activity in (("sample", 2000), ("blank", 0)):
        tritium.simulate(
            root / name, activity_mbq_ul=activity, frames=2, exposure_s=7200, amplifiers=2, rows=300, columns=1000
        )
    return root / "sample", root / "blank"


def rows_of(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def test_assay(cli, folders, tmp_path):
    sample, blank = folders
    blanks = [part for path in sorted(blank.glob("*.fits")) for part in ("--blank", path)]
    answer = cli(
        "tritium", "assay", sample, *blanks, "--coverage-factor", 1, "--csv", tmp_path / "r.csv", "--air", "--json"
    ).json
    (result,) = answer["results"]
    assert (result["nuclide"], result["unit"], result["detected"]) == ("H-3", "mBq/ul", True)
    assert abs(result["value"] - 2000) < 3 * result["counting_uncertainty"]
    assert result["upper"] == pytest.approx(result["value"] + result["uncertainty"])
    assert len(answer["provenance"]["inputs"]) == 4
    assert float(rows_of(tmp_path / "r.csv")[0]["value"]) == result["value"]
    litre, air = answer["conversions"]
    assert (litre["unit"], litre["detection_limit"]) == ("Bq/L", pytest.approx(1000 * result["detection_limit"]))
    assert (air["unit"], air["value"]) == ("pCi/m3", pytest.approx(result["value"] / 107, rel=0.002))


def test_assay_without_a_blank_prints_a_limit(cli, folders):
    printed = cli("tritium", "assay", folders[1]).out
    assert "only an upper limit" in printed
    assert "< " in printed


def test_clusters_without_a_gain_are_in_adu(cli, write_fits, add_spots, rng, tmp_path):
    path = write_fits("a.fits", add_spots(rng.normal(100, 4, (60, 90)), [70.3], [20.6], 3000))
    (tmp_path / "s.toml").write_text("[readout]\nactive_columns = [8, 85]\n")
    answer = cli("tritium", "clusters", path, "--setup", tmp_path / "s.toml", "-o", tmp_path / "t.csv", "--json").json
    assert (
        answer["amplifiers"][0].items() >= {"hdu": 1, "usable": True, "gain_adu_per_e": None, "noise_e": None}.items()
    )
    (row,) = rows_of(tmp_path / "t.csv")
    assert list(row)[:8] == ["source", "hdu", "x", "y", "energy_kev", "sigma_x_px", "sigma_y_px", "score"]
    assert row["energy_kev"] == row["score"] == ""
    assert [float(row[key]) for key in ("x", "y", "charge_adu")] == pytest.approx([70.3, 20.6, 3000], rel=0.015)


def test_simulate_then_calibrate(cli, tmp_path):
    truth = cli(
        "tritium", "simulate", "-o", tmp_path, "--source", "fe55", "--events-per-frame", 200, *SMALL, "--json"
    ).json
    assert json.loads((tmp_path / "truth.json").read_text())["source_events"] == truth["source_events"] > 150
    answer = cli("tritium", "calibrate", tmp_path, "--source", "fe55", "-o", tmp_path / "c.json", "--json").json
    assert [amplifier["gain_adu_per_e"] for amplifier in answer["amplifiers"]] == pytest.approx([4, 4], rel=0.02)
    assert tritium.Calibration.load(tmp_path / "c.json").amplifiers[0].widths


def test_simulated_frames_do_not_depend_on_the_workers(cli, tmp_path):
    for workers in (1, 2):
        arguments = ("-o", tmp_path / str(workers), "--activity", 300, "--frames", 2, "--workers", workers)
        assert cli("tritium", "simulate", *arguments, "--field", "beam", *SMALL).status == 0
    one, two = (tritium.read_frame(tmp_path / name / "frame-0002.fits").images[1].pixels for name in "12")
    np.testing.assert_array_equal(one, two)


def test_efficiency_agrees_with_geant4(cli):
    answer = cli("tritium", "efficiency", "--ice-um", 1, "--events", 100_000, "--json").json
    assert answer["probability_per_decay"] == pytest.approx(0.1928, rel=0.06)
    assert answer["deposition_factor"] == pytest.approx(1.012, rel=0.06)


def test_bad_input_gives_one_message(cli, folders, tmp_path):
    sample, blank = folders
    frame = sample / "frame-0001.fits"
    (tmp_path / "cut.fits").write_bytes(frame.read_bytes()[:50_000])
    setups = {"typo": "[readout]\ngain_adu_per_el = 3", "wide": "[readout]\nactive_columns = [0, 5000]"}
    for name, text in {**setups, "bias": "[sensor]\nbias_v = 10"}.items():
        (tmp_path / f"{name}.toml").write_text(text)
    cases = {
        "same frame": ("assay", frame, "--blank", sample),
        "cut short": ("clusters", tmp_path / "cut.fits"),
        "Did you mean 'gain_adu_per_e'": ("assay", frame, "--setup", tmp_path / "typo.toml"),
        "1050 columns": ("clusters", frame, "--setup", tmp_path / "wide.toml"),
        "must exceed depletion_v": ("assay", frame, "--setup", tmp_path / "bias.toml"),
        "no classifier": ("assay", frame, "--classifier", "oracle"),
        "not a lowcount tritium calibration": ("assay", frame, "--calibration", frame),
        "would replace an input": ("clusters", frame, "-o", frame),
        "already holds other frames": ("simulate", "-o", blank),
        "events per frame": ("simulate", "-o", tmp_path / "new", "--source", "vacuum"),
        "activity is -1": ("simulate", "-o", tmp_path / "new", "--activity", -1),
    }
    for cause, arguments in cases.items():
        finished = cli("tritium", *arguments)
        assert (finished.status, finished.out, finished.err.count("\n")) == (2, "", 1), cause
        assert cause in finished.err
