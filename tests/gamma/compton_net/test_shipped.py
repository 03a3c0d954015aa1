"""The shipped network, on another detector than the one that it was trained for."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from lowcount import gamma
from lowcount.core.errors import MismatchError, UnreadableFileError
from lowcount.gamma.compton_net.method import SHIPPED
from lowcount.gamma.compton_net.traits import WIDTH
from lowcount.learn import Model, Range
from lowcount.tritium.classifiers.trained import shipped_path


def by_network(lab, spectrum, **options):
    return lab.assay(spectrum, method="compton-net", **options)


def test_it_is_small():
    assert SHIPPED.stat().st_size < 5e6


def test_a_short_count_is_measured_better_than_by_its_peak(lab):
    found = [by_network(lab, lab.count({"Cs-137": 3000}, 0.6, seed), nuclides="Cs-137")[0] for seed in range(40)]
    value, by_peaks, sigma = np.array([(one.value, one.value_by_peaks, one.counting_uncertainty) for one in found]).T
    assert {one.method for one in found} == {"compton-net"} and all(one.detected for one in found)
    assert np.std(value) < 0.8 * np.std(by_peaks)
    assert np.mean(value) == pytest.approx(3000, abs=3 * np.std(value) / np.sqrt(40))
    assert np.std((value - 3000) / sigma) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("trouble", ["higher nuclides", "unknown line", "bremsstrahlung", "gain", "channels"])
def test_what_the_paper_excludes_biases_nothing(lab, trouble):
    """The count has no noise, so that any error is a bias."""
    others = {"Co-60": 9000, "Eu-152": 3000} if trouble == "higher nuclides" else {}
    counts, edges = lab.mean_counts({"Mn-54": 3000, **others}, 2.0), lab.calibration.shape.edges_kev
    if trouble == "unknown line":
        counts = counts + lab.line(1052.3, 1000)
    elif trouble == "bremsstrahlung":
        counts = counts + 10 * np.exp(-edges[1:] / 250)
    elif trouble == "gain":
        counts = np.diff(np.interp(edges / 1.005, edges, np.append(0, np.cumsum(counts))))
    elif trouble == "channels":
        counts = counts.reshape(-1, 2).sum(axis=1)
    (result,) = by_network(lab, gamma.Spectrum(counts, 2.0), nuclides="Mn-54")
    assert result.value == pytest.approx(3000, abs=0.6 * result.counting_uncertainty)


def test_an_absent_nuclide_keeps_the_result_of_its_peaks(lab):
    spectrum = lab.count({"Co-60": 50}, 100)
    (net,), (peak,) = (lab.assay(spectrum, method=one, nuclides="Cs-137") for one in ("compton-net", "peak"))
    assert replace(net, method="peak", value_by_peaks=None, time_saved=None) == peak


def test_a_model_that_did_not_beat_the_peak_fit_is_not_used(lab):
    model = Model.load(SHIPPED)
    poor = model.model_copy(update={"settings": model.settings | {"training": {"error_over_peaks": 1.2}}})
    (result,) = lab.assay(lab.count({"Cs-137": 3000}, 1), model=poor)
    assert result.value == pytest.approx(result.value_by_peaks) and "too briefly" in " ".join(result.flags)


def test_a_model_of_another_detector_or_kind_is_refused(lab, tmp_path):
    spectrum, model = lab.count({"Cs-137": 10}), Model.load(SHIPPED)
    wide = model.model_copy(update={"conditions": {WIDTH: Range(trained=6, low=4, high=9, unit="keV")}})
    with pytest.raises(MismatchError, match=r"peak width at 662 keV is 1\.\d+ keV, outside 4 to 9"):
        lab.assay(spectrum, model=wide)
    with pytest.raises(MismatchError, match="tritium cnn"):
        lab.assay(spectrum, model=shipped_path("cnn", "beam", 3.5))
    with pytest.raises(UnreadableFileError, match="damaged"):
        lab.assay(spectrum, model=model.model_copy(update={"settings": {}}))


def test_it_runs_without_pytorch(lab):
    code = "import sys, lowcount.gamma as g\ng.assay(*sys.argv[1:], method='compton-net')\n"
    code += "sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, lab.folder / "standard.spe", lab.folder / "lab.cal"], check=True)
