"""Faults that users have reported in other spectrometry programs. Those of reading alone are in formats/."""

from dataclasses import replace

import numpy as np
import pytest

from lowcount import gamma
from lowcount.core.errors import BadValueError
from lowcount.gamma.formats import write

TRUTH = {"Co-57": 40.0, "Cs-137": 60.0, "Co-60": 30.0}


def values(answer):
    return {result.nuclide: result.value for result in answer}


def test_an_all_zero_calibration_block_costs_nothing(lab, tmp_path):
    spectrum = lab.count(TRUTH)
    write(spectrum, tmp_path / "a.spe")
    with (tmp_path / "a.spe").open("a") as file:
        file.write("$ENER_FIT:\n0.000000 0.000000\n$MCA_CAL:\n3\n0.000000E+000 0.000000E+000 0.000000E+000 keV\n")
    assert values(lab.assay(tmp_path / "a.spe", nuclides=TRUTH)) == pytest.approx(TRUTH, rel=0.06)


@pytest.mark.parametrize("suffix", [".spe", ".n42"])
def test_a_peak_keeps_its_energy_whether_a_format_counts_from_centres_or_edges(lab, tmp_path, suffix):
    edges = lab.calibration.shape.edges_kev
    scale = np.polynomial.polynomial.polyfit(np.arange(len(edges) - 1), (edges[1:] + edges[:-1]) / 2, 3)
    write(lab.count({}, energy_coefficients=scale), tmp_path / f"a{suffix}")
    peak = lab.line(661.657, 1.0) * (np.abs(edges[1:] - 661.657) < 4)
    energies = gamma.read(tmp_path / f"a{suffix}").energies_kev
    assert np.average(energies, weights=peak) == pytest.approx(661.657, abs=0.1)  # half a channel is 0.24 keV


def test_32k_and_8k_channels_give_the_same_activity(lab):
    fine = gamma.simulate(lab.folder / "real.toml", TRUTH, 1000, channels=32768, top_kev=2000, seed=5).spectrum
    coarse = gamma.Spectrum(fine.counts.reshape(-1, 4).sum(axis=1), fine.live_s)
    one, other = (lab.assay(spectrum, nuclides=TRUTH, background=False) for spectrum in (fine, coarse))
    for name, bq in TRUTH.items():
        assert one[name].value == pytest.approx(other[name].value, abs=0.25 * one[name].counting_uncertainty)
        assert one[name].uncertainty == pytest.approx(other[name].uncertainty, rel=0.05)
        assert one[name].value == pytest.approx(bq, abs=3 * one[name].uncertainty)


def test_a_huge_peak_is_no_surer_than_its_efficiency(lab):
    """Neither the lines of one nuclide nor the nuclides of one standard may average the 10 % away."""
    text = (lab.folder / "setup.toml").read_text().replace("uncertainty_percent = 1\n", "uncertainty_percent = 10\n")
    (lab.folder / "doubtful.toml").write_text(text)
    calibration = gamma.calibrate(lab.folder / "doubtful.toml")
    spectrum = lab.count({"Cs-137": 3000, "Eu-152": 3000}, live_s=1e6)
    for method in ("spectrum", "peak"):
        answer = gamma.assay(spectrum, calibration, method=method)
        for result in (answer["Cs-137"], answer["Eu-152"]):
            assert 0.1 <= result.uncertainty / result.value < 0.13


def test_the_escape_peaks_of_sodium_24_are_its_own(lab):
    spectrum = gamma.simulate(lab.folder / "real.toml", {"Na-24": 2000}, 300, top_kev=4000, seed=6).spectrum
    for escape_kev in (2754.0 - 511, 2754.0 - 1022):
        off = np.abs(spectrum.energies_kev - escape_kev)
        assert spectrum.counts[off < 2].mean() > 2 * spectrum.counts[(off > 8) & (off < 20)].mean()
    answer = lab.assay(spectrum, background=False)
    [sodium] = answer
    assert (sodium.nuclide, sodium.value) == ("Na-24", pytest.approx(2000, abs=3 * sodium.uncertainty))
    assert {round(peak.energy_kev) for peak in answer.spectra[0].unexplained_peaks} <= {511}  # pairs made outside


def test_an_empty_blank_is_refused(lab):
    spectrum = lab.count(TRUTH)
    with pytest.raises(BadValueError, match=r"blank.*no counts at all"):
        lab.assay(spectrum, background=replace(spectrum, counts=0 * spectrum.counts, source="blank"))
