"""The calibrated response of each sample geometry: a tuned simulation, or a plain efficiency curve."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.calibrating import scatter
from lowcount.gamma.calibrating.regression import Solution, regress
from lowcount.gamma.calibrating.standards import Measured
from lowcount.gamma.calibrating.tuning import Tuner
from lowcount.gamma.calibration import Placement, Tuned
from lowcount.gamma.response.efficiencies import GRID_KEV, Response
from lowcount.gamma.response.geometry import Geometry
from lowcount.gamma.response.templates import PEAK, SENSITIVITIES, TOTAL, Templates, curve_covariance
from lowcount.gamma.transfer import nearby, simulated
from lowcount.transport.setups import Detector, Sample

_TUNED_PRIOR = curve_covariance(level=0.04, slope=0.015, absorption=0.08, wiggle=0.008, total=0.06)
"""What tuning cannot remove: the sample's stated composition, parts that are not drawn, and poor charge collection."""
_ROUGH_PRIOR = curve_covariance(level=0.04, slope=0.015, absorption=0.08, wiggle=0.008, total=0.35)
"""The same while tuning, when the total efficiency is only a typical detector's."""
_CURVE_PRIOR = curve_covariance(level=3.0, slope=0.25, absorption=1.0, wiggle=0.08, total=0.3)
_LOOSE = curve_covariance(level=0.3, slope=0.1, absorption=0.4, wiggle=0.05, total=0.2)
_TUNED_ENOUGH = 0.02


class Responses(NamedTuple):
    """What the standards give."""

    placements: list[Placement]
    solution: Solution
    detector: Detector | None = None
    tuned: Sequence[Tuned] = ()


def plain_curve(standards: Sequence[Measured], sample: Sample | None) -> Responses:
    """An efficiency curve through the standards' lines, with summing judged from a typical peak-to-total ratio."""
    typical, applied = Response.typical(), np.zeros((1, SENSITIVITIES))
    for _ in range(6):  # summing grows with the efficiency that is being found
        response = typical.scaled(applied[0, PEAK], applied[0, TOTAL])
        solution = regress(standards, _templates([response]), _CURVE_PRIOR, applied)
        applied = solution.corrections * (np.arange(SENSITIVITIES) <= TOTAL)
    placement = Placement(
        sample=sample,
        response=typical.scaled(applied[0, PEAK], applied[0, TOTAL]),
        correction=applied[0, PEAK],
        covariance=solution.covariances[0],
        continuum_uncertainty=None,
        has_standard=True,
    )
    return Responses([placement], solution)


def tuned_detector(
    standards: Sequence[Measured],
    geometries: Sequence[Geometry],
    seed: int,
    executor: Executor | None,
    advance: Callable[[], None],
) -> Responses:
    """Move the dimensions by quick simulations, and then simulate the tuned detector in full."""
    tuner = Tuner(geometries, seed, executor)
    sigmas = np.zeros(len(tuner.dimensions))
    quick = tuner.log_efficiency(sigmas)
    slopes = tuner.slopes(sigmas, quick)
    advance()
    for _ in range(5 if standards else 0):
        rough = _templates([Response.typical().following(curve) for curve in quick])
        moved = tuner.toward(sigmas, sigmas + regress(standards, rough, _ROUGH_PRIOR, None, slopes, sigmas).dimensions)
        if np.abs(slopes @ (moved - sigmas))[:, GRID_KEV > 55].max() < _TUNED_ENOUGH:
            break
        sigmas, quick = moved, tuner.log_efficiency(moved)
    advance()
    tuned = tuner.at(sigmas)
    responses = [simulated(geometry, seed, executor) for geometry in tuned]
    advance()

    # Summing and scatter are judged at the measured efficiency, which is then found again.
    prior = _TUNED_PRIOR + _surface_covariance(responses[0])
    solution = regress(standards, _templates(responses), prior, None, slopes, sigmas)
    learned: dict[int, tuple[Floats, float]] = {}

    def measured(index: int) -> Response:
        response = responses[index].scaled(solution.corrections[index, PEAK])
        return response.with_scatter(learned[index][0]) if index in learned else response

    for _ in range(2):
        for index in {standard.geometry for standard in standards}:
            own = [standard for standard in standards if standard.geometry == index]
            learned[index] = scatter.learn_scatter(own, _templates([measured(index)], solution.covariances[index])[0])
        applied = solution.corrections * (np.arange(SENSITIVITIES) < TOTAL)
        solution = regress(standards, _templates([*map(measured, range(len(tuned)))]), prior, applied, slopes, sigmas)
    placements = [
        Placement(
            sample=geometry.sample,
            response=measured(index),
            correction=solution.corrections[index, PEAK],
            covariance=solution.covariances[index],
            continuum_uncertainty=learned[index][1] if index in learned else scatter.UNMEASURED,
            has_standard=index in learned,
        )
        for index, geometry in enumerate(tuned)
    ]
    if learned and 0 not in learned:
        like = nearby(placements[1:], placements[0].response)
        borrowed = {"response": placements[0].response.with_scatter(like.scatter)}
        placements[0] = placements[0].model_copy(
            update=borrowed | {"continuum_uncertainty": like.continuum_uncertainty}
        )
    advance()

    values, spreads = tuner.values_mm(sigmas), np.sqrt(solution.dimension_covariance.diagonal())
    report = [
        Tuned(name=part.key, stated=part.stated, value=value, uncertainty=part.sigma * spread, sigmas=step)
        for part, value, spread, step in zip(tuner.dimensions, values, spreads, sigmas, strict=True)
    ]
    return Responses(placements, solution, tuned[0].detector, report)


def _surface_covariance(response: Response) -> Floats:
    """Below 60 keV, much of the loss in a dead layer depends on how charge collection sets in behind it."""
    loss = np.clip(np.log(response.peak_at(np.array([60.0])) / response.peak_at(GRID_KEV)), 0, 6) * (GRID_KEV < 60)
    alike = np.exp(-0.5 * (np.log(GRID_KEV[:, None] / GRID_KEV) / 0.3) ** 2)
    return np.pad(0.3**2 * np.outer(loss, loss) * alike, (0, SENSITIVITIES - len(GRID_KEV)))


def _templates(responses: Sequence[Response], covariance: Floats = _TUNED_PRIOR) -> list[Templates]:
    return [Templates(response, covariance + _LOOSE, line_uncertainty=0.02) for response in responses]
