"""Net peak areas, with no calibration, against two published references. With -s, the figures are printed."""

import re

import numpy as np
import pytest

from lowcount import gamma


def peaks_of(path):
    """Energy, net counts and uncertainty of every peak that an assay lists."""
    answer = gamma.assay(path)
    peaks = [*(line for result in answer for line in result.lines), *answer.spectra[0].unexplained_peaks]
    return np.array([(peak.energy_kev, peak.net_counts, peak.uncertainty) for peak in peaks]), answer.spectra[0]


def near(peaks, energy_kev, within_kev):
    """The summed area of the peaks at an energy and its uncertainty, or None."""
    own = peaks[np.abs(peaks[:, 0] - energy_kev) < within_kev]
    return (own[:, 1].sum(), own[:, 2].max()) if len(own) else None


@pytest.mark.parametrize("name", ["asc/STRAIGHT.ASC", "chn/STRAIGHT.CHN"])
def test_singlets_of_the_iaea_1995_reference(data, name):
    peaks, summary = peaks_of(data / "hpge/iaea1995" / name)
    energy, _, area, sigma, flag = np.loadtxt(data / "hpge/iaea1995/docs/STRAIGHT.REF", comments="\x1a").T
    fwhm = summary.fwhm_1332_kev * np.sqrt((0.25 + energy / 1332) / 1.25)
    apart = np.sort(np.abs(energy[:, None] - energy), axis=1)[:, 1] > 3 * fwhm
    usable = np.flatnonzero((flag == 1) & apart & (np.abs(energy - 511) > 3))
    found = {index: near(peaks, energy[index], 0.6 * fwhm[index] + 3e-4 * energy[index]) for index in usable}
    pulls = [(own[0] - area[index]) / np.hypot(own[1], sigma[index]) for index, own in found.items() if own]
    print(f"\n{name}: {len(pulls)} of {len(usable)} singlets, reduced chi-square {np.mean(np.square(pulls)):.2f}")
    assert np.mean(np.square(pulls)) < 1.5
    assert all(own for index, own in found.items() if area[index] > 600)


@pytest.mark.parametrize(("spectrum", "report"), [("1B", "1-B"), ("2", "2"), ("3", "3")])
def test_strong_singlets_agree_with_genie_2000(data, spectrum, report):
    peaks, _ = peaks_of(data / f"hpge/almera2019/2019_Sample{spectrum}.IEC")
    text = next((data / "hpge/almera2019/docs").glob(f"Sample_#{report}-*")).read_text()
    singlet = r"^\s+\d+\s+\d+-\s*\d+\s+[\d.]+\s+([\d.]+)\s+[\d.]+\s+(\d\.\d\dE\+\d+)\s+([\d.]+)"
    genie = np.array(re.findall(singlet, text, re.MULTILINE), dtype=float)
    strong = genie[(genie[:, 1] > 12 * genie[:, 2]) & (genie[:, 0] > 115) & (np.abs(genie[:, 0] - 511) > 3)]
    assert len(strong) > 0
    for energy, area, sigma in strong:
        own, own_sigma = near(peaks, energy, 1.3)
        print(f"{spectrum} {energy:7.1f} keV: {own / area - 1:+.1%} +/- {sigma / area:.1%}")
        assert abs(own - area) < 0.03 * area + np.hypot(sigma, own_sigma)
