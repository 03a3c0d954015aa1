"""The demo detector: a planar crystal in a lead cave, with 4096 channels up to 2048 keV."""

from __future__ import annotations

from concurrent.futures import Executor
from pathlib import Path

from lowcount.gamma.calibrating.procedure import calibrate
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.setups import Setup
from lowcount.gamma.simulation import usual_shape

SETUP_FILE = Path(__file__).with_name("demo.toml")
CHANNELS, TOP_KEV, FWHM_1332_KEV = 4096, 2048.0, 1.95


def demo_shape() -> Shape:
    """Its energy scale and peak shape."""
    shape = usual_shape(CHANNELS, TOP_KEV, FWHM_1332_KEV)
    return shape.changed(shape.parameters, 1e-4 * shape.covariance)


def demo_calibration(executor: Executor | None = None) -> Calibration:
    """The demo detector as it is drawn, with no standard and no blank."""
    setup = Setup.load(SETUP_FILE).model_copy(update={"standard": (), "background": None})
    return calibrate(setup, executor=executor).model_copy(update={"shape": demo_shape()})
