"""A calibration's response for another sample: another density, composition, fill height, shape or distance."""

from __future__ import annotations

from concurrent.futures import Executor
from functools import lru_cache

import numpy as np

from lowcount.core.cache import cached
from lowcount.core.errors import MismatchError
from lowcount.core.storage import Stored
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.response.efficiencies import GRID_KEV, Response
from lowcount.gamma.response.simulation import Geometry, simulate_response
from lowcount.gamma.response.templates import PEAK, Templates, curve_covariance
from lowcount.transport.setups import Sample, check_fit

_SIMULATION_NOISE = 0.005
_ATTENUATION_UNCERTAINTY = 0.08
"""How much of a change in self-absorption is uncertain, as a sample's composition is seldom known better."""


class _Simulated(Stored):
    FORMAT = "lowcount simulated response"
    VERSION = 1

    response: Response


def simulated(geometry: Geometry, seed: int = 0, executor: Executor | None = None) -> Response:
    """The response of a geometry, simulated once and then read from the cache."""
    parts = [part.model_dump_json() for part in (geometry.detector, geometry.sample, geometry.shield) if part]
    compute = lambda: _Simulated(response=simulate_response(geometry, seed, executor))  # noqa: E731
    return cached(_Simulated, f"{parts} {seed}", compute).response


def templates_for(calibration: Calibration, sample: Sample | None, executor: Executor | None = None) -> Templates:
    """The nuclides' spectra from `sample`, or from the calibration's own."""
    if sample is None or sample == calibration.sample:
        return calibration.templates
    known = _transferred(calibration)
    key = sample.model_dump_json()
    if key not in known:
        known[key] = _transfer(calibration, sample, executor)
    return known[key]


@lru_cache(maxsize=4)
def _transferred(calibration: Calibration) -> dict[str, Templates]:
    return {}


def _transfer(calibration: Calibration, sample: Sample, executor: Executor | None) -> Templates:
    if calibration.detector is None:
        mend = "Add a [detector] to the set-up file (relative_efficiency_percent is enough) and calibrate again"
        raise MismatchError("this calibration is a plain efficiency curve, and holds for one geometry only", mend)
    check_fit(calibration.detector, sample, calibration.shield)
    response = simulated(Geometry(calibration.detector, sample, calibration.shield), executor=executor)
    response = response.scaled(calibration.correction).with_scatter(calibration.response.scatter)

    change = np.log(response.peak_at(GRID_KEV) / calibration.response.peak_at(GRID_KEV))
    overall = float(np.interp(662.0, GRID_KEV, change))
    covariance = calibration.covariance + curve_covariance(
        _SIMULATION_NOISE, 0.002, 0.0, _SIMULATION_NOISE / 2, 0.03, 0.0
    )
    for doubt in calibration.transfer_uncertainty * change, _ATTENUATION_UNCERTAINTY * np.clip(change - overall, -5, 5):
        covariance[PEAK, PEAK] += np.outer(doubt, doubt)
    # What scatters back from the room or the shield does not fall with distance as the peaks do.
    continuum = np.hypot(calibration.continuum_uncertainty or 0.0, 0.03 + 0.08 * abs(overall))
    return Templates(response, covariance, float(continuum), calibration.line_uncertainty)
