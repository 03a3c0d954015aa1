import json

import pytest

from lowcount import tritium
from lowcount.core.errors import BadValueError, UnreadableFileError, UnusableDataError


def without_gain(frame, scale):
    return tritium.Frame.from_arrays(*(image.pixels * scale for image in frame.images), exposure_s=7200)


@pytest.fixture(scope="module")
def fe55(draw):
    return without_gain(draw(1, source="fe55", source_per_cm2_h=100, widths=1.3)[0], 25)


def test_fe55_gives_gain_and_surface_width(fe55):
    for amplifier in tritium.calibrate(fe55, "Fe-55").amplifiers:
        assert amplifier.gain_adu_per_e == pytest.approx(100, rel=0.01)
        assert amplifier.noise_e == pytest.approx(3.5, rel=0.03)
        assert amplifier.widths.y_px == pytest.approx(1.3 * 0.785, rel=0.015)


@pytest.mark.parametrize("source", ["ice", "vacuum"])
def test_tritium_gives_gain_and_width_law(draw, source):
    frames = [without_gain(draw(seed, source=source, source_per_cm2_h=300)[0], 0.5) for seed in (1, 2)]
    calibration = tritium.calibrate(frames, "tritium")
    for amplifier in calibration.amplifiers:
        assert amplifier.gain_adu_per_e == pytest.approx(2, rel=0.08)
        assert amplifier.gain_origin == "tritium end point"
    law = calibration.widths([1, 2])
    assert (law.y_px, law.y_px_per_kev) == (pytest.approx(0.785, abs=0.01), pytest.approx(0.0089, abs=0.001))
    assert calibration.histogram.counts.sum() > 2000


def test_the_wrong_source_or_none_gives_no_gain(draw, fe55):
    blank, betas = (without_gain(draw(3, a, background_per_cm2_h=b)[0], 1) for a, b in ((0, 200), (3000, 15)))
    for frame, source in ((fe55, "tritium"), (betas, "fe55"), (blank, "tritium"), (blank, "fe55")):
        with pytest.raises(UnusableDataError, match="no gain can be measured"):
            tritium.calibrate(frame, source)
    with pytest.raises(BadValueError, match="Did you mean 'tritium'"):
        tritium.calibrate(fe55, "tritum")


def test_the_file_carries_gain_and_sensor_to_other_frames(fe55, tmp_path):
    calibration = tritium.calibrate(fe55, "fe55", setup=tritium.Setup(sensor={"pixel_um": 12}))
    calibration.save(tmp_path / "c.json")
    assert tritium.Calibration.load(tmp_path / "c.json") == calibration
    found = tritium.clusters(fe55, calibration=tmp_path / "c.json")
    assert sorted(found["energy_kev"])[len(found) // 2] == pytest.approx(5.9, abs=0.05)
    assert found.provenance.settings["setup"].sensor.pixel_um == 12

    content = json.loads((tmp_path / "c.json").read_text())
    content["amplifiers"][0]["gain_adu_per_e"] = -1
    (tmp_path / "c.json").write_text(json.dumps(content))
    with pytest.raises(UnreadableFileError, match="damaged"):
        tritium.clusters(fe55, calibration=tmp_path / "c.json")
