import numpy as np
import pytest
from astropy.io import fits
from scipy import special

from lowcount import tritium
from lowcount.core.parallel import generator
from lowcount.tritium import origins
from lowcount.tritium.scenes import Scene, draw_frame


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def add_spots():
    """Add smooth Gaussian spots, made without the sensor model: add_spots(image, xs, ys, charge, sigma_x, sigma_y)."""

    def add(image, xs, ys, charge=1500.0, sigma_x=0.8, sigma_y=0.8):
        for x, y, total in zip(xs, ys, np.broadcast_to(charge, len(xs)), strict=True):
            along_x = np.diff(special.ndtr((np.arange(image.shape[1] + 1) - 0.5 - x) / sigma_x))
            along_y = np.diff(special.ndtr((np.arange(image.shape[0] + 1) - 0.5 - y) / sigma_y))
            rows = along_y > 1e-9
            image[rows] += total * np.outer(along_y[rows], along_x)
        return image

    return add


@pytest.fixture
def write_fits(tmp_path):
    """write_fits(name, *arrays, KEYWORD=value): one extension for each array, with the keywords in the primary."""

    def write(name, *arrays, kind=fits.ImageHDU, **keywords):
        primary = fits.PrimaryHDU()
        primary.header.update(keywords)
        fits.HDUList([primary, *map(kind, arrays)]).writeto(tmp_path / name)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def draw():
    """draw(seed, activity, noise_e=, widths=, **scene) -> a simulated frame in memory, and its true event counts."""
    setup = tritium.Setup()

    def one(seed, activity=0.0, noise_e=3.5, widths=1.0, **changes):
        response = tritium.Response.of(setup.sensor, noise_e).wider(widths)
        defaults = {"response": response, "exposure_s": 7200, "shape": (2, 400, 1600), "muons_per_cm2_h": 10}
        rate = activity * origins.deposition_per_cm2(setup)
        return draw_frame(Scene(setup, **{"source_per_cm2_h": rate, **defaults, **changes}), generator(seed))

    return one
