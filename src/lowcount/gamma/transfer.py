"""A calibration's response for another sample: another density, composition, fill height, shape or distance."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.cache import cached
from lowcount.core.errors import MismatchError
from lowcount.core.storage import Stored
from lowcount.gamma.calibration import Calibration, Placement
from lowcount.gamma.response.efficiencies import GRID_KEV, Response, hats
from lowcount.gamma.response.geometry import Geometry
from lowcount.gamma.response.templates import PEAK, Templates, curve_covariance
from lowcount.transport.setups import Sample

_SIMULATION_NOISE = curve_covariance(level=0.005, slope=0.002, absorption=0.0, wiggle=0.002, total=0.03, x_rays=0.0)
_ATTENUATION_UNCERTAINTY = 0.08
"""How much of a change in self-absorption is uncertain, as a sample's composition is seldom known better."""
_MIDDLE_KEV = np.array([662.0])


class _Simulated(Stored):
    FORMAT = "lowcount simulated response"
    VERSION = 1

    response: Response


def simulated(geometry: Geometry, seed: int = 0, executor: Executor | None = None) -> Response:
    """The response of a geometry, simulated once and then read from the cache."""

    def compute() -> _Simulated:
        from lowcount.gamma.response.simulation import simulate_response  # an assay seldom needs the engine

        return _Simulated(response=simulate_response(geometry, seed, executor))

    parts = [part.model_dump_json() for part in (geometry.detector, geometry.sample, geometry.shield) if part]
    return cached(_Simulated, f"{parts} {seed}", compute).response


def templates_for(calibration: Calibration, sample: Sample | None, executor: Executor | None = None) -> Templates:
    """The nuclides' spectra from `sample`, or from the calibration's own."""
    known, key = _known(calibration), sample.model_dump_json() if sample else ""
    if key not in known:
        same = [place for place in calibration.placements if sample in (None, place.sample)]
        place = same[0] if same or sample is None else _transferred(calibration, sample, executor)
        uncertainties = place.covariance, place.continuum_uncertainty, calibration.line_uncertainty
        known[key] = Templates(place.response, *uncertainties, {point.nuclide for point in calibration.points})
    return known[key]


@lru_cache(maxsize=4)
def _known(calibration: Calibration) -> dict[str, Templates]:
    return {}


class Nearby(NamedTuple):
    """What the calibrated geometries of similar efficiency say of another."""

    correction: Floats
    scatter: Floats | None
    continuum_uncertainty: float
    nearest: Placement


def nearby(placements: Sequence[Placement], response: Response) -> Nearby:
    """Interpolate between geometries by their efficiency, which mostly stands for their distance."""

    def level(of: Response) -> float:
        return float(np.log(of.peak_at(_MIDDLE_KEV)[0]))

    known = sorted([place for place in placements if place.has_standard] or placements, key=lambda p: level(p.response))
    levels = np.array([level(place.response) for place in known])
    weights, away = hats(np.array([level(response)]), levels)[0], np.abs(levels - level(response))
    scatters = [place.response.scatter for place in known if place.response.scatter is not None]
    trust = weights @ [place.continuum_uncertainty or 0.0 for place in known]
    return Nearby(
        correction=weights @ np.array([place.correction for place in known]),
        scatter=np.tensordot(weights, scatters, 1) if scatters else None,
        # What scatters back from the room or the shield does not fall with distance as the peaks do.
        continuum_uncertainty=float(np.hypot(trust, 0.03 + 0.1 * away.min())),
        nearest=known[np.argmin(away)],
    )


def _transferred(calibration: Calibration, sample: Sample, executor: Executor | None) -> Placement:
    if calibration.detector is None:
        mend = "Add a [detector] to the set-up file (relative_efficiency_percent is enough) and calibrate again"
        raise MismatchError("this calibration is a plain efficiency curve, and holds for one geometry only", mend)
    response = simulated(Geometry(calibration.detector, sample, calibration.shield), executor=executor)
    like = nearby(calibration.placements, response)
    response = response.scaled(like.correction).with_scatter(like.scatter)

    # The crystal's depth behind the window decides how the efficiency changes with distance.
    gap_mm = next((part.uncertainty for part in calibration.tuned if part.name == "window.gap_mm"), 2.0)
    change = np.log(response.peak_at(GRID_KEV) / like.nearest.response.peak_at(GRID_KEV))
    absorption = np.clip(change - np.interp(_MIDDLE_KEV, GRID_KEV, change), -5, 5)
    covariance = like.nearest.covariance + _SIMULATION_NOISE
    for doubt in (0.01 + 0.015 * gap_mm) * change, _ATTENUATION_UNCERTAINTY * absorption:
        covariance[PEAK, PEAK] += np.outer(doubt, doubt)
    return Placement(
        sample=sample,
        response=response,
        correction=like.correction,
        covariance=covariance,
        continuum_uncertainty=like.continuum_uncertainty,
        has_standard=False,
    )
