"""Faults that users have reported in other programs for CCD frames."""

import numpy as np
import pytest
from astropy.io import fits

from lowcount import tritium
from lowcount.core.errors import UnusableDataError
from lowcount.tritium.survey import survey_frames

STORED_AS = {
    "int16 about zero": lambda pixels: (pixels - 1000).astype(">i2"),
    "uint16 across 32768": lambda pixels: (pixels + 31_770).astype("u2"),
    "uint32 above 2^31": lambda pixels: (pixels + 2**31).astype("u4"),
    "big-endian float": lambda pixels: pixels.astype(">f4"),
    "little-endian double": lambda pixels: pixels.astype("<f8"),
}


@pytest.fixture
def pixels(rng, add_spots):
    xs, ys = (grid.ravel() for grid in np.meshgrid(np.arange(20, 200, 30), np.arange(20, 100, 30)))
    return np.rint(add_spots(rng.normal(1000, 4, (100, 200)), xs, ys))


def charges(frame):
    return survey_frames([frame], tritium.Setup().readout).readings[0].clusters.total_charge


@pytest.mark.parametrize("form", STORED_AS)
def test_byte_order_and_sign_change_no_cluster(form, pixels, write_fits):
    stored = STORED_AS[form](pixels)
    expected = charges(tritium.Frame.from_arrays(pixels))
    assert len(expected) == 18
    for frame in (write_fits("a.fits", stored), tritium.Frame.from_arrays(stored)):
        assert charges(frame) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("dtype", "blank"), [("i2", -32768), ("u2", -32768), ("u2", 32767), ("i4", 2**31 - 1)])
@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
def test_the_blank_value_of_an_integer_image_is_no_pixel(dtype, blank, kind, pixels, tmp_path):
    stored = pixels.astype(dtype)
    stored[5, 5] = blank + 32768 * (dtype == "u2")
    hdu = kind(stored)
    hdu.header["BLANK"] = blank
    fits.HDUList([fits.PrimaryHDU(), hdu]).writeto(tmp_path / "a.fits")
    pixels[5, 5] = np.nan
    np.testing.assert_array_equal(tritium.read_frame(tmp_path / "a.fits").images[0].pixels, pixels)


def test_nan_pixels_cost_area_and_no_activity(draw, rng, write_fits):
    sample, blank = draw(1, 3000)[0], draw(2)[0]
    holed = [image.pixels.copy() for image in sample.images]
    for image in holed:
        image[100:200, 300:900] = image[:, 50] = np.nan
        image[rng.integers(0, 400, 200), rng.integers(0, 1600, 200)] = np.nan
    gain = (sample.images[0].gains_adu_per_e[0], "ADU/e-")
    whole = tritium.assay(sample, blank=blank)["H-3"]
    found = tritium.assay(write_fits("a.fits", *holed, EXPTIME=7200, GAIN=gain), blank=blank)["H-3"]
    assert found.value == pytest.approx(whole.value, abs=whole.counting_uncertainty)


def test_events_that_saturate_a_16_bit_converter_are_refused(draw, write_fits):
    def saved(name, frame):
        images = [image.pixels / image.gains_adu_per_e[0] for image in frame.images]
        images = [np.clip(300 * (image - np.median(image)) + 9000, 0, 65535).astype("u2") for image in images]
        return write_fits(name, *images, EXPTIME=7200, GAIN=(300, "ADU/e-"))

    with pytest.raises(UnusableDataError, match="saturate"):
        tritium.assay(saved("a.fits", draw(1, 3000)[0]), blank=saved("b.fits", draw(2)[0]))
