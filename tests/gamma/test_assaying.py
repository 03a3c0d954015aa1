import math
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lowcount import gamma
from lowcount.core.errors import InputError, MismatchError, MissingValueError
from lowcount.gamma.fitting.shape import WIDTH
from lowcount.gamma.forward import expected_counts
from lowcount.gamma.transfer import templates_for
from lowcount.nuclear import mean_activities

DAY_S = 86400


def assert_right(result, truth, sigmas=3.5):
    assert abs(result.value - truth) < sigmas * result.uncertainty, result


@pytest.mark.parametrize("method", ["spectrum", "peak"])
def test_whole_decays_in_the_real_detector_give_their_activities(lab, method):
    truth = {"Eu-152": 150.0, "Cs-134": 60.0, "Mn-54": 20.0, "Na-22": 40.0}
    room = {"K-40": 30.0, "Pb-214": 2.0, "Bi-214": 2.0, "Tl-208": 0.5}
    spectrum = gamma.simulate(
        lab.folder / "real.toml", truth | room, 3000, channels=4096, top_kev=2000, seed=3
    ).spectrum
    answer = lab.assay(spectrum, method=method)
    assert {result.nuclide for result in answer if result.detected} == set(truth)
    for name, bq in truth.items():
        assert_right(answer[name], bq)
        assert answer[name].uncertainty < 0.04 * bq
    assert {"counting", "efficiency", "nuclear data", "model mismatch"} <= set(answer["Eu-152"].budget)


def test_the_continuum_shortens_a_weak_count_without_bias(lab):
    results = [lab.assay(lab.count({"Co-60": 300}, 10, seed), nuclides="Co-60,Zn-65").results for seed in range(60)]
    whole, peaks = (np.array([getattr(cobalt, key) for cobalt, _ in results]) for key in ("value", "value_by_peaks"))
    assert whole.mean() == pytest.approx(300, abs=3 * whole.std() / math.sqrt(60))
    assert peaks.var() > 2 * whole.var()
    assert np.median([cobalt.time_saved for cobalt, _ in results]) == pytest.approx(peaks.var() / whole.var(), rel=0.5)
    assert sum(zinc.detected for _, zinc in results) <= 7


@pytest.mark.parametrize("drift", [-0.002, 0.002, 0.012])
def test_gain_drift_is_followed(lab, drift):
    shape = lab.calibration.shape
    moved = shape.with_edges(shape.edges_kev / (1 + drift))
    decays = {"Cs-137": 2e4, "K-40": 30 * 3600.0, "Pb-214": 7200.0, "Bi-214": 7200.0, "Tl-208": 1800.0}
    counts = np.random.default_rng(0).poisson(
        expected_counts(templates_for(lab.calibration, None), moved, decays).clip(0)
    )
    answer = lab.assay(counts, live_s=3600)
    assert_right(answer["Cs-137"], 2e4 / 3600)
    assert answer.spectra[0].gain_drift == pytest.approx(drift, abs=4e-4)


def test_a_line_that_the_library_lacks_is_listed_and_leaks_into_nothing(lab):
    answer = lab.assay(lab.count({"Cs-137": 5}, extra=lab.line(1052.3, 20_000)), nuclides="Cs-137,Mn-54")
    assert_right(answer["Cs-137"], 5)
    assert_right(answer["Mn-54"], 0)
    (peak,) = answer.spectra[0].unexplained_peaks
    assert (peak.energy_kev, peak.net_counts) == pytest.approx((1052.3, 20_000), rel=0.03)


def test_doubled_radon_is_put_down_to_the_blank(lab):
    answer = lab.assay(lab.count({"Pb-214": 2, "Bi-214": 2}, 50_000))
    assert {result.nuclide for result in answer} == {"Pb-214", "Bi-214"}
    assert all(not result.detected and "variability" in result.flags[-1] for result in answer)


def test_nuclides_that_share_their_line_are_named_together(lab):
    answer = lab.assay(lab.count({"U-235": 0.03, "Ra-226": 0.5}, 30_000, 4), nuclides="Ra-226,U-235")
    assert any("cannot tell it well from U-235" in flag for flag in answer["Ra-226"].flags)
    assert_right(answer["Ra-226"], 0.5)


def test_decay_before_and_during_the_count(lab):
    half_life_s, live_s = 8.0252 * DAY_S, 4 * DAY_S
    during = (1 - 2 ** (-live_s / half_life_s)) / (math.log(2) * live_s / half_life_s)
    spectrum = lab.count({"I-131": 3 * during}, live_s)
    assert lab.assay(spectrum)["I-131"].value == pytest.approx(3, rel=0.015)
    earlier = lab.assay(spectrum, reference_time="2026-02-21T11:24", mass="500 g", mass_uncertainty_percent=2)["I-131"]
    assert (earlier.value, earlier.unit) == (pytest.approx(12, rel=0.015), "Bq/kg")
    assert earlier.budget["mass"] == pytest.approx(0.02 * earlier.value)


@pytest.mark.parametrize("days", [30, -30])
def test_ingrowth_of_a_daughter(lab, days):
    first = {"Zr-95": 100.0, "Nb-95": 20.0}
    later = mean_activities(first, 30 * DAY_S, 0)
    counted, truth = (later, first) if days > 0 else (first, later)
    reference = "2026-01-30T12:00" if days > 0 else "2026-03-31T12:00"
    answer = lab.assay(lab.count({name: counted[name] for name in first}, 20_000), reference_time=reference)
    for name in first:
        assert answer[name].value == pytest.approx(truth[name], abs=2.5)


@pytest.mark.parametrize(
    ("first", "days", "options", "checked"),
    [
        ({"Tc-99m": 1e5, "Mo-99": 10}, 1.1, {}, ["Tc-99m"]),
        ({"Ba-140": 1000, "La-140": 1151}, 30, {}, ["Ba-140", "La-140"]),
        ({"Ra-223": 500, "Rn-219": 500, "Pb-211": 500, "Bi-211": 500}, 11.4, {}, ["Ra-223", "Bi-211"]),
        ({"Rn-222": 400, "Pb-214": 400, "Bi-214": 400}, 3.8, {"separated": "rn222"}, ["Pb-214", "Bi-214"]),
    ],
)
def test_daughters_decay_as_their_parents_allow(lab, first, days, options, checked):
    later = {name: bq for name, bq in mean_activities(first, days * DAY_S, 3600).items() if name in first}
    spectrum = lab.count({"Pb-214": 8, "Bi-214": 8} | later)
    answer = lab.assay(spectrum, reference_time=spectrum.start - timedelta(days=days), **options)
    assert [answer[name].value for name in checked] == pytest.approx([first[name] for name in checked], rel=0.05)


def test_a_fleeting_link_between_parent_and_daughter_does_no_harm(lab):
    counted = mean_activities({"Zr-95": 2000}, 150 * DAY_S, 3600)
    answer = lab.assay(lab.count(counted), reference_time="2025-10-02T12:00")
    assert answer["Nb-95m"].detected
    assert abs(answer["Nb-95"].value) < 3 * answer["Nb-95"].uncertainty < 2000


def test_natural_thorium_is_not_decayed(lab):
    chain = dict.fromkeys(["Ac-228", "Th-228", "Ra-224", "Pb-212", "Bi-212"], 500) | {"Tl-208": 180}
    answer = lab.assay(lab.count(chain), reference_time="2020-01-01")
    assert [answer[name].value for name in ("Ac-228", "Pb-212")] == pytest.approx([500, 500], rel=0.03)


def test_a_pure_positron_emitter_does_not_read_as_clean(lab):
    spectrum = lab.count({"F-18": 300}, 600)
    assert any("F-18" in peak.candidates[0] for peak in lab.assay(spectrum).spectra[0].unexplained_peaks)
    assert_right(lab.assay(spectrum, nuclides="F-18")["F-18"], 300 * 1.032)


def test_a_line_of_poorly_known_efficiency_is_still_identified(lab):
    assert_right(lab.assay(lab.count({"Pb-210": 1000}))["Pb-210"], 1000)


def test_a_short_blank_makes_no_natural_nuclide_appear(lab):
    thorium = {"Ac-228": 20, "Pb-212": 20, "Ra-224": 20, "Bi-212": 20}
    answer = lab.assay(lab.count(thorium, 30_000), background=lab.count(thorium, 100, seed=1))
    assert not [result.nuclide for result in answer if result.value > 3 * result.uncertainty]


def test_a_spectrum_cut_short_or_padded_keeps_its_activity(lab):
    whole = lab.count({"Ba-133": 50, "Cs-137": 50})
    for counts in whole.counts[:2048], np.pad(whole.counts, (0, 4096)):
        assert_right(lab.assay(counts, live_s=3600)["Cs-137"], 50)


def test_chance_sums_at_a_high_rate_are_put_back(lab):
    live_s, single = 100, lab.mean_counts({"Cs-137": 3e5}, 100)
    share = single.sum() / live_s * 1e-6
    sums = share * np.convolve(single, single)[: len(single)] / single.sum()
    spectrum = gamma.Spectrum(np.random.default_rng(0).poisson(single * (1 - 2 * share) + sums), live_s, 140)
    answer = lab.assay(spectrum)
    assert share > 0.02
    assert [result.nuclide for result in answer if result.detected] == ["Cs-137"]
    assert answer["Cs-137"].value == pytest.approx(3e5, rel=0.025)
    assert any("dead time is high" in flag for flag in answer["Cs-137"].flags)


def test_another_sample_is_simulated_once(lab, monkeypatch):
    jar = {"shape": "cylinder", "diameter_mm": 50, "height_mm": 30, "material": "SiO2", "density_g_cm3": 1.6}
    real = gamma.Setup.load(lab.folder / "real.toml")
    real = gamma.Setup(detector=real.detector, sample=jar)
    spectrum = gamma.simulate(real, {"Eu-152": 1000}, 1000, channels=4096, top_kev=2000).spectrum
    assert_right(lab.assay(spectrum, sample=jar, background=False)["Eu-152"], 1000, sigmas=2)
    monkeypatch.setattr("lowcount.gamma.response.simulation.simulate_response", None)
    assert gamma.assay(spectrum, lab.folder / "lab.cal", sample=jar, background=False)["Eu-152"].detected


def test_a_wrong_sample_description_is_named_and_widens_the_uncertainty(lab):
    shielded = {"shape": "point", "distance_mm": 12, "container": {"material": "Fe", "thickness_mm": 3}}
    real = gamma.Setup(detector=gamma.Setup.load(lab.folder / "real.toml").detector, sample=shielded)
    spectrum = gamma.simulate(real, {"Eu-152": 1500}, 1000, channels=4096, top_kev=2000).spectrum
    result = lab.assay(spectrum, background=False)["Eu-152"]
    assert any("proportions differ" in flag or "disagree" in flag for flag in result.flags)
    assert_right(result, 1500)


def test_a_detector_with_other_peaks_is_refused(lab):
    shape = lab.calibration.shape
    parameters = shape.parameters.copy()
    parameters[WIDTH] += 2 * math.log(1.7)
    mean = expected_counts(templates_for(lab.calibration, None), shape.changed(parameters), {"Eu-152": 2e6})
    with pytest.raises(MismatchError, match="times as wide"):
        lab.assay(np.random.default_rng(0).poisson(mean.clip(0)), live_s=600, background=False)


def test_without_a_calibration_results_are_net_counts(lab):
    (result,) = gamma.assay(lab.folder / "standard.spe", nuclides="co60")
    lines = {round(line.energy_kev): line.net_counts for line in result.lines}
    template = templates_for(lab.calibration, None)["Co-60"]
    assert result.unit == "counts"
    assert result.value == pytest.approx(result.lines[0].net_counts, rel=0.005)
    assert lines[1332] == pytest.approx(
        3000 * 200 * template.per_decay[np.argmin(abs(template.energy_kev - 1332.5))], rel=0.04
    )


def test_the_scale_is_found_where_a_file_has_none_or_a_wrong_one(lab):
    spectrum = gamma.read(lab.folder / "standard.spe")
    for coefficients in None, (0.0, 0.3), (9.0, 0.49):
        answer = gamma.assay(replace(spectrum, energy_coefficients=coefficients))
        assert answer.spectra[0].range_kev == pytest.approx((0, 2000), abs=1.5)


def test_a_nuclide_without_lines_gets_a_row_without_numbers(lab, cli):
    arguments = ("gamma", "assay", lab.folder / "standard.spe", "--calibration", lab.folder / "lab.cal")
    tritium, caesium = cli(*arguments, "--nuclides", "h3, 137Cs", "--json").json["results"]
    assert (tritium["value"], tritium["detected"]) == (None, False)
    assert caesium["value"] == pytest.approx(3000, rel=0.02)
    assert caesium["lines"][0]["energy_kev"] == pytest.approx(661.657)


def test_a_folder_a_csv_and_the_provenance(lab, cli, tmp_path):
    for name, bq in {"=a.n42": 5, "b.spe": 50}.items():
        gamma.write(lab.count({"Cs-137": bq}), tmp_path / name)
    (tmp_path / "notes.txt").write_text("counted on Monday")
    options = ("--calibration", lab.folder / "lab.cal", "--csv", tmp_path / "out.csv", "--nuclides", "Cs-137")
    answer = cli("gamma", "assay", tmp_path, *options, "--json").json
    assert [result["value"] for result in answer["results"]] == pytest.approx([5, 50], rel=0.15)
    assert len(answer["provenance"]["inputs"]) == 3
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 3
    assert "Time saved" in cli("gamma", "assay", tmp_path / "b.spe", *options).out
    assert cli("gamma", "assay", tmp_path / "b.spe", "--csv", tmp_path / "b.spe").status == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"nuclides": "Cs-173"}, "not in the nuclide library"),
        ({"method": "peaks"}, "peak"),
        ({"mass": "0.5"}, "mass"),
        ({"reference_time": "01/02/2026"}, "ISO 8601"),
        ({"sample": {"density": 2}}, "density_g_cm3"),
    ],
)
def test_bad_options_name_their_mend(lab, options, cause):
    with pytest.raises(InputError, match=cause):
        lab.assay(lab.folder / "standard.spe", **options)


def test_missing_times_are_asked_for(lab):
    counts = lab.count({"Cs-137": 50}).counts
    with pytest.raises(MissingValueError, match="--live-time"):
        lab.assay(counts)
    with pytest.raises(MissingValueError, match="--start-time"):
        lab.assay(counts, live_s=3600, reference_time="2026-01-01")
    with pytest.raises(MismatchError, match="own blank"):
        lab.assay(lab.folder / "blank.n42")


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.floats(-3, 7), st.sampled_from([64, 512, 4096]), st.booleans())
def test_any_counts_give_results_or_a_clear_error(lab, seed, log_level, channels, calibrated):
    random = np.random.default_rng(seed)
    mean = (
        10**log_level
        * random.random(channels) ** random.choice([0, 1, 60])
        * np.exp(-np.arange(channels) / random.uniform(20, 9000))
    )
    spectrum = gamma.Spectrum(random.poisson(mean), 1000, energy_coefficients=(0, 2000 / channels))
    try:
        answer = gamma.assay(
            spectrum, lab.calibration if calibrated else None, background=False, nuclides="Cs-137,Am-241"
        )
    except InputError:
        return
    assert all(result.lower <= result.upper or math.isnan(result.value) for result in answer)


def test_a_sparse_spectrum_has_no_chi_square(lab):
    sparse, full = (lab.assay(lab.count({"Cs-137": 100}, live_s)).to_dict()["spectra"][0] for live_s in (5, 20_000))
    assert sparse["reduced_chi_square"] is None
    assert full["reduced_chi_square"] == pytest.approx(1, abs=0.2)
