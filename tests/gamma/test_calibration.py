import json
import tomllib

import numpy as np
import pytest

from lowcount import gamma
from lowcount.core.errors import InputError, UnreadableFileError
from lowcount.nuclear import nuclide


def curve_only(lab, **standard):
    """The laboratory's set-up without its drawing, and with some keys of the standard changed."""
    table = tomllib.loads((lab.folder / "setup.toml").read_text())
    changed = {key: value for key, value in (table["standard"][0] | standard).items() if value is not None}
    return gamma.Setup.from_table({"background": table["background"], "standard": [changed]}, lab.folder / "setup.toml")


def test_tuning_finds_the_real_detector(lab):
    energies = np.array([60.0, 122, 344, 662, 1332])
    real = [row.peak for row in gamma.efficiency(lab.folder / "real.toml", energies, events=1_000_000).energies]
    assert lab.calibration.placements[0].response.peak_at(energies) == pytest.approx(real, rel=0.025)
    front = lab.calibration.tuned[0]
    assert (front.name, front.stated, front.value) == ("dead_layer_mm.front", 0.5, pytest.approx(0.9, abs=0.12))
    assert lab.calibration.shape.edges_kev[[0, -1]] == pytest.approx([0, 2000], abs=0.4)
    assert lab.calibration.shape.fwhm_kev(np.array(1332.5)) == pytest.approx(1.95, rel=0.03)


def test_the_stored_file_stands_alone(lab, tmp_path):
    (tmp_path / "copy.cal").write_bytes((lab.folder / "lab.cal").read_bytes())
    spectrum = lab.count({"Cs-137": 5})
    assert gamma.assay(spectrum, tmp_path / "copy.cal")["Cs-137"] == lab.assay(spectrum)["Cs-137"]


def test_a_released_file_still_opens(request):
    calibration = gamma.Calibration.load(request.path.parent / "stored" / "gamma-1.cal")
    assert calibration.placements[0].response.peak_at(np.array([662.0]))[0] == pytest.approx(0.0141, rel=0.03)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "Upgrade"),
        ({"format": "lowcount tritium calibration"}, "tritium"),
        ({"placements": []}, "damaged"),
        ({"shape": {"channels": 4096, "parameters": [1], "covariance": [[1]]}}, "damaged"),
    ],
)
def test_other_or_damaged_files_are_refused(lab, tmp_path, change, cause):
    (tmp_path / "bad.cal").write_text(json.dumps(json.loads((lab.folder / "lab.cal").read_text()) | change))
    with pytest.raises(UnreadableFileError, match=cause):
        gamma.Calibration.load(tmp_path / "bad.cal")


def test_a_wrong_certificate_is_named_and_does_not_bend_the_curve(lab):
    activities = {"Am-241": 3000, "Co-57": 1500, "Ba-133": 2000, "Cs-137": 4200, "Co-60": 3000}
    calibration = gamma.calibrate(curve_only(lab, activity_bq=activities))
    assert [point.nuclide for point in calibration.points if point.disagrees] == ["Cs-137"]
    assert gamma.assay(lab.folder / "standard.spe", calibration)["Cs-137"].value == pytest.approx(3000, rel=0.08)


def test_emission_rates_stand_for_activities_and_a_doubtful_certificate_stays_doubtful(lab):
    caesium = max(nuclide("Cs-137").lines, key=lambda line: line.intensity).intensity
    rates = {"cs137": 3000 * caesium, "Co-60": {"1173": 2995, "1332": {"5": 3000}}}
    setup = curve_only(lab, activity_bq=None, emission_per_s=rates, uncertainty_percent={"Cs-137": 10, "Co-60": 10})
    answer = gamma.assay(lab.folder / "standard.spe", gamma.calibrate(setup), nuclides="Cs-137,Co-60")
    for result in answer:
        assert result.value == pytest.approx(3000, rel=0.05)
        assert result.uncertainty >= 0.1 * result.value


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("diameter_mm", "diametre_mm", "Did you mean 'diameter_mm'"),
        ("standard.spe", "absent.spe", "absent.spe"),
        ("Co-57 = 1500", "Co-57 = -5", "Co-57"),
        ("Co-57 = 1500", "Xx-57 = 5", "Xx-57"),
        ("uncertainty_percent = 1", "", "uncertainty_percent"),
        ("uncertainty_percent = 1", "uncertainty_percent = 1\nreference_time = 2001", "date and time"),
        ("Co-57 = 1500", "Co-57 = 1,500", "thousands"),
        ("= 0.5", "= 40", "dead_layer_mm"),
    ],
)
def test_mistakes_in_a_set_up_are_named_and_nothing_is_written(lab, cli, tmp_path, old, new, cause):
    path = lab.folder / "mistaken.toml"
    path.write_text((lab.folder / "setup.toml").read_text().replace(old, new))
    finished = cli("gamma", "calibrate", path, "-o", tmp_path / "out.cal")
    assert finished.status == 2
    assert cause in finished.err
    assert not list(tmp_path.iterdir())


def from_counts(lab, tmp_path, spectrum, **standard):
    """A plain curve from one spectrum, which has no energy scale."""
    np.savetxt(tmp_path / "standard.txt", spectrum.counts, "%d")
    times = {"live_time_s": spectrum.live_s, "start_time": spectrum.start, "uncertainty_percent": 1}
    return gamma.calibrate(gamma.Setup(standard=[{"file": tmp_path / "standard.txt", **times, **standard}]))


@pytest.mark.parametrize("name", ["Cs-137", "Am-241", "Co-60"])
def test_a_single_nuclide_gives_the_scale(lab, tmp_path, name):
    calibration = from_counts(lab, tmp_path, lab.count({name: 3000}, 300, room=False), activity_bq={name: 3000})
    answer = gamma.assay(lab.count({name: 100, "Ba-133": 100, "Mn-54": 100}, room=False), calibration)
    assert {result.nuclide for result in answer} == {name, "Ba-133", "Mn-54"}
    assert answer[name].value == pytest.approx(100, abs=3 * answer[name].uncertainty)


def test_single_nuclide_standards_without_a_scale_make_one_curve(lab, tmp_path):
    standards = []
    for name in "Am-241", "Cs-137", "Co-60":  # the analyser's zero lies 7.8 keV up
        np.savetxt(tmp_path / f"{name}.txt", lab.count({name: 3000}, 300, room=False).counts[16:], "%d")
        standards.append(
            {
                "file": tmp_path / f"{name}.txt",
                "live_time_s": 300,
                "activity_bq": {name: 3000},
                "uncertainty_percent": 1,
            }
        )
    calibration = gamma.calibrate(gamma.Setup(standard=standards))
    assert calibration.shape.edges_kev[0] == pytest.approx(7.8, abs=0.6)
    result = gamma.assay(lab.count({"Mn-54": 100}, room=False).counts[16:], calibration, live_s=3600)["Mn-54"]
    assert result.value == pytest.approx(100, abs=2 * result.uncertainty)


def test_a_radon_standard_decays_and_brings_its_progeny(lab, tmp_path):
    spectrum = lab.count({"Pb-214": 2500, "Bi-214": 2500}, 600, room=False)
    calibration = from_counts(lab, tmp_path, spectrum, activity_bq={"Rn-222": 5000}, reference_time="2026-02-25T16:15")
    energy = np.array([352.0, 609.0])
    true = lab.calibration.placements[0].response.peak_at(energy)
    assert calibration.placements[0].response.peak_at(energy) == pytest.approx(true, rel=0.06)


def test_a_certificate_in_kilobecquerel_is_refused(lab):
    with pytest.raises(InputError, match="unit"):
        gamma.calibrate(curve_only(lab, activity_bq={"Cs-137": 3.0, "Co-60": 3.0}))


def test_a_spectrum_of_something_else_is_no_standard(lab):
    with pytest.raises(InputError, match="no clear line"):
        gamma.calibrate(curve_only(lab, activity_bq={"Zn-65": 1000, "Y-88": 500}))


def test_the_output_never_replaces_an_input(lab):
    with pytest.raises(InputError, match="replace an input"):
        gamma.calibrate(lab.folder / "setup.toml", lab.folder / "standard.spe")


def test_efficiency_and_simulate_commands(lab, cli, tmp_path):
    setup = lab.folder / "real.toml"
    answer = cli(
        "gamma", "efficiency", setup, "--energies", "661.657", "--nuclides", "Cs-137", "--events", 300_000, "--json"
    ).json
    (line,) = (line for line in answer["lines"] if line["kind"] == "gamma")
    assert line["counts_per_decay"] == pytest.approx(0.851 * answer["energies"][0]["peak"], rel=0.05)

    options = ("--activities", "Cs-137=500", "--live-time", "5min", "-o")
    for workers in 1, 2:
        assert cli("gamma", "simulate", setup, *options, tmp_path / f"{workers}.n42", "--workers", workers).status == 0
    one, two = (cli("gamma", "info", tmp_path / f"{workers}.n42", "--json").json for workers in (1, 2))
    assert one["counts"] == two["counts"]
    assert sum(one["counts"][1795:1816]) == pytest.approx(500 * 300 * line["counts_per_decay"], rel=0.07)
    assert json.loads((tmp_path / "1.n42.truth.json").read_text())["activity_bq"] == {"Cs-137": 500}
