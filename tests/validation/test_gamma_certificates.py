"""The IAEA's 2002 intercomparison, and other measured spectra. With -s, the figures are printed."""

import tomllib
from dataclasses import replace

import numpy as np
import pytest

from lowcount import gamma
from lowcount.core.errors import MismatchError
from lowcount.gamma.fitting.relatives import is_natural

CERTIFIED_BQ = {"Ba-133": 1713, "Co-60": 1076, "Cr-51": 7903, "Eu-152": 3739, "Na-22": 1073}
REFERENCE = "2002-11-01T12:00-05:00"


@pytest.fixture(scope="module")
def iaea(data):
    return data / "hpge/iaea2002"


def calibrated(iaea, **tables):
    """small.toml, with some of its tables replaced or, with None, left out."""
    table = tomllib.loads((iaea / "small.toml").read_text()) | tables
    kept = {key: value for key, value in table.items() if value is not None}
    return gamma.calibrate(gamma.Setup.from_table(kept, iaea / "small.toml"))


@pytest.fixture(scope="module")
def small(iaea):
    return calibrated(iaea)


def against_certificate(label, answer):
    value, sigma = (np.array([getattr(answer[name], key) for name in CERTIFIED_BQ]) for key in ("value", "uncertainty"))
    truth = np.array(list(CERTIFIED_BQ.values()))
    rms, chi_square = (
        np.sqrt(np.mean((value / truth - 1) ** 2)),
        np.sum((value - truth) ** 2 / (sigma**2 + (0.017 * truth) ** 2)),
    )
    print(
        f"\n{label}: {np.round(value / truth, 3)}, RMS {rms:.1%}",
        f"sigmas to {max(sigma / value):.1%}, chi-square {chi_square:.1f}",
    )
    return rms, max(sigma / value), chi_square


def artificial(answer):
    return {result.nuclide for result in answer if not is_natural(result.nuclide)}


@pytest.mark.parametrize("method", ["spectrum", "peak"])
@pytest.mark.parametrize("name", ["maritsmall", "maritsmall60"])
def test_the_certified_sample(iaea, small, name, method):
    answer = gamma.assay(iaea / f"chn/{name}.Chn", small, reference_time=REFERENCE, method=method)
    rms, sigma, chi_square = against_certificate(f"{name}, {method}", answer)
    assert rms <= 0.03
    assert sigma <= 0.035
    assert chi_square < 11
    assert artificial(answer) - {"Eu-154"} == set(CERTIFIED_BQ)
    assert all(any("summing" in flag for flag in answer[name].flags) for name in CERTIFIED_BQ if name != "Cr-51")
    assert all("variability" in result.flags[-1] for result in answer if is_natural(result.nuclide))
    if name == "maritsmall":
        print(f"Eu-154: {answer['Eu-154'].value:.1f} Bq")
        assert answer["Eu-154"].value == pytest.approx(11, rel=0.3)


def test_the_uranium_and_thorium_ore(iaea, small):
    answer = gamma.assay(iaea / "chn/mix1eq.Chn", small)
    truth = {"Pb-214": 928.3, "Bi-214": 928.3, "Ac-228": 1024, "Pb-212": 1024, "Tl-208": 0.3594 * 1024, "U-235": 43.4}
    ratios = {name: answer[name].value / bq for name, bq in truth.items()}
    potassium = gamma.assay(iaea / "chn/mix1eq.Chn", small, nuclides="K-40")["K-40"]
    print("\nmix1eq:", {name: round(ratio, 3) for name, ratio in ratios.items()}, f"K-40 {potassium.value:.0f} Bq")
    assert all(abs(ratio - 1) < (0.25 if name == "U-235" else 0.1) for name, ratio in ratios.items())
    assert ratios["Bi-214"] == pytest.approx(ratios["Pb-214"], rel=0.05)
    assert potassium.value < 35
    assert not artificial(answer)


def test_a_detector_known_only_by_its_relative_efficiency(iaea):
    calibration = calibrated(iaea, detector={"relative_efficiency_percent": 33})
    for name in "maritsmall", "maritsmall60":
        answer = gamma.assay(iaea / f"chn/{name}.Chn", calibration, reference_time=REFERENCE)
        assert against_certificate(f"{name}, 33 %", answer)[0] <= 0.04
        assert artificial(answer) - {"Eu-154"} == set(CERTIFIED_BQ)


def test_a_plain_efficiency_curve(iaea):
    answer = gamma.assay(
        iaea / "chn/maritsmall.Chn", calibrated(iaea, detector=None, sample=None), reference_time=REFERENCE
    )
    assert against_certificate("maritsmall, no detector", answer)[2] < 11
    assert answer["Cr-51"].value == pytest.approx(7903, rel=0.04)


def test_the_drawing_alone_is_right_within_its_larger_uncertainty(iaea):
    answer = gamma.assay(iaea / "chn/maritsmall60.Chn", calibrated(iaea, standard=None), reference_time=REFERENCE)
    against_certificate("maritsmall60, no standard", answer)
    for name, bq in CERTIFIED_BQ.items():
        assert 0.04 * bq < answer[name].uncertainty
        assert abs(answer[name].value - bq) < 2.5 * answer[name].uncertainty
        assert any("simulation alone" in flag for flag in answer[name].flags)


def test_transfer_from_the_beaker_to_a_certified_point_source(iaea, small):
    point = {"shape": "point", "distance_mm": 100}
    blank = iaea / "chn/BGSMALLPOINT.Chn"
    answer = gamma.assay(
        iaea / "chn/QCDSMALL10.Chn", small, sample=point, background=blank, reference_time="2001-05-01T12:00"
    )
    for name, bq in {"Cs-137": 2819 / 0.851, "Co-60": 3797 / 0.9998, "Co-57": 663 / 0.856}.items():
        print(f"\n{name} at 10 cm: {answer[name].value / bq:.3f} +/- {answer[name].uncertainty / bq:.3f}", end="")
        assert abs(answer[name].value - bq) < 2.5 * answer[name].uncertainty < 0.2 * bq


@pytest.mark.parametrize(
    "path",
    [
        "epn_quito/Eu152-5cm-CalibracionEficiencias-19-08-2019.TKA",
        "lbnl_2017/AD170825_5cm_Cs137.Spe",
        "almera2019/2019_Sample3.IEC",
        "epn_quito/Cs137-0cm-CalibracionEficiencias-15-08-2019.TKA",
        "epn_quito/afondo20min07nov2018.TKA",
    ],
)
def test_another_detectors_spectrum_is_refused(data, small, path):
    with pytest.raises(MismatchError, match="calibration"):
        gamma.assay(data / "hpge" / path, small)


def test_a_blank_with_another_gain_is_subtracted_without_a_calibration(iaea):
    answer = gamma.assay(iaea / "chn/QCDSMALL10.Chn", background=iaea / "chn/BGSMALLPOINT.Chn")
    assert artificial(answer) == {"Cd-109", "Ce-139", "Co-57", "Co-60", "Cs-137", "Sn-113", "Sr-85", "Y-88"}
    assert not [result.nuclide for result in answer if is_natural(result.nuclide) and result.detected]


def test_fewer_channels_give_the_same_activity(iaea, small):
    spectrum = gamma.read(iaea / "chn/maritsmall60.Chn")
    halved = replace(spectrum, counts=spectrum.counts.reshape(-1, 2).sum(axis=1))
    full, coarse = (gamma.assay(given, small, nuclides=CERTIFIED_BQ) for given in (spectrum, halved))
    assert [result.value for result in coarse] == pytest.approx([result.value for result in full], rel=0.01)


@pytest.mark.parametrize(
    ("path", "holds"),
    [
        ("almera2019/2019_Sample1B.IEC", {"Cs-134", "Cs-137"}),
        ("almera2019/2019_Sample3.IEC", {"Cs-134", "Cs-137", "Mn-54"}),
        ("radwatch/UCB005_Tuna_Rerun.Spe", {"K-40", "Cs-137"}),
        ("radwatch/UCB007_Brazil_Nuts.Spe", {"Ac-228", "Bi-214", "Ra-226"}),
        ("bonn_hiskp/Eu152_point.txt", {"Eu-152"}),
        ("lbnl_2017/D_5cm_Al01.Spe", {"Na-24", "Be-7"}),
    ],
)
def test_spectra_of_other_laboratories_need_no_help(data, path, holds):
    answer = gamma.assay(data / "hpge" / path)
    assert holds <= {result.nuclide for result in answer}
    assert answer.spectra[0].reduced_chi_square < 1.5
