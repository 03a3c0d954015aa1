"""`calibrate`: fit the standards, tune the simulated detector to them, and keep what is left as a correction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import SetupError
from lowcount.core.files import PathLike, refuse_overwrite
from lowcount.core.jsonable import plain
from lowcount.core.parallel import Progress
from lowcount.core.provenance import Provenance
from lowcount.gamma.blanks import fitted_blank
from lowcount.gamma.calibrating import scatter
from lowcount.gamma.calibrating.regression import Solution, regress
from lowcount.gamma.calibrating.standards import Measured, certified
from lowcount.gamma.calibrating.tuning import Tuner
from lowcount.gamma.calibration import Calibration, StoredBlank, Tuned
from lowcount.gamma.fitting.analysis import analyse
from lowcount.gamma.fitting.bins import live_channels
from lowcount.gamma.fitting.blank import RADON_VARIATION, Blank
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.fitting.survey import LOWEST_KEV, survey
from lowcount.gamma.response.efficiencies import GRID_KEV, Response
from lowcount.gamma.response.simulation import Geometry
from lowcount.gamma.response.templates import PEAK, SENSITIVITIES, TOTAL, Templates, curve_covariance, uncalibrated
from lowcount.gamma.setups import Setup
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.transfer import simulated
from lowcount.nuclear import table_version
from lowcount.transport.setups import check_fit

_TUNED_PRIOR = curve_covariance(level=0.04, slope=0.015, absorption=0.08, wiggle=0.008, total=0.06)
"""What tuning cannot remove: the sample's stated composition, parts that are not drawn, and poor charge collection."""
_ROUGH_PRIOR = curve_covariance(level=0.04, slope=0.015, absorption=0.08, wiggle=0.008, total=0.35)
_CURVE_PRIOR = curve_covariance(level=3.0, slope=0.25, absorption=1.0, wiggle=0.08, total=0.3)
_LOOSE_PRIOR = curve_covariance(level=0.3, slope=0.1, absorption=0.4, wiggle=0.05, total=0.2)
_STAGES = 5


def calibrate(
    setup: PathLike | Setup,
    output: PathLike | None = None,
    *,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Calibration:
    """Calibrate a detector from a set-up file, and write the calibration to `output` if that is given.

    The standards give the energy scale, the peak shape and the efficiency. With a `[detector]`, they tune a simulation
    of it, which also gives the Compton continuum and other sample geometries; with none, they give a plain curve.
    """
    path, setup = (None, setup) if isinstance(setup, Setup) else (setup, Setup.load(setup))
    files = [path, *(count.file for count in (*setup.standard, setup.background) if count)]
    refuse_overwrite(output, files)
    if setup.detector is None and not setup.standard:
        raise SetupError("there is nothing to calibrate with", "Add a [[standard]], a [detector], or both", path)
    done = iter(range(1, _STAGES + 1))

    def advance() -> None:
        if progress:
            progress(next(done), _STAGES)

    geometries = _geometries(setup, path)
    counts = _Counts.of(setup, geometries)
    advance()
    parts = _tuned(counts, geometries, seed, executor, advance) if geometries else _plain_curve(counts)
    standards: Sequence[Measured] = parts.pop("standards")
    calibration = Calibration(
        shape=counts.shape,
        lowest_kev=counts.lowest_kev,
        sample=setup.sample,
        shield=setup.shield,
        blank=StoredBlank.of(counts.blank_spectrum) if counts.blank_spectrum else None,
        radon_variation=counts.radon_variation,
        flags=_flags(standards, parts),
        provenance=plain(Provenance.of(files, {"seed": seed}, decay_data=table_version())),
        **parts,
    )
    if output is not None:
        calibration.save(output)
    return calibration


def _geometries(setup: Setup, path: PathLike | None) -> list[Geometry]:
    """The calibration's own geometry, and then the others in which standards were counted."""
    if setup.detector is None:
        return []
    geometries = [setup.geometry(path)]
    for standard in setup.standard:
        geometry = replace(geometries[0], sample=setup.sample_of(standard))
        check_fit(geometry.detector, geometry.sample, geometry.shield)
        if geometry not in geometries:
            geometries.append(geometry)
    return geometries


@dataclass(frozen=True, eq=False)
class _Counts:
    """The set-up's spectra, fitted, and the energy scale and peak shape that they give together."""

    standards: list[Measured]
    shape: Shape | None
    lowest_kev: float
    blank_spectrum: Spectrum | None
    radon_variation: float

    @classmethod
    def of(cls, setup: Setup, geometries: Sequence[Geometry]) -> _Counts:
        spectra = [standard.spectrum() for standard in setup.standard]
        entries = [certified(standard, spectrum) for standard, spectrum in zip(setup.standard, spectra, strict=True)]
        blank_spectrum = setup.background.spectrum() if setup.background else None
        radon = setup.background.radon_variation_percent / 100 if setup.background else RADON_VARIATION
        if not spectra:
            shape = fitted_blank(blank_spectrum, None, LOWEST_KEV, radon).shape if blank_spectrum else None
            return cls([], shape, LOWEST_KEV, blank_spectrum, radon)

        # The standard with the most lines finds the scale. The others add to what is known of the shape, and since
        # each may have drifted, the first has the last word.
        templates = uncalibrated()
        richness = [sum(np.sum(templates[name].merit > 2e-4) for name in names) for names in entries]
        first, *others = np.argsort(richness, kind="stable")[::-1]
        shape = analyse(survey(spectra[first], templates, None, entries[first], True), entries[first]).fitted.posterior
        lowest_kev = max(LOWEST_KEV, float(shape.edges_kev[live_channels(spectra[first].counts)[0]]))
        blank: Blank | None = fitted_blank(blank_spectrum, shape, lowest_kev, radon) if blank_spectrum else None
        measured = {}
        for index in (*others, first):
            found = survey(spectra[index], templates, shape, entries[index], True, lowest_kev)
            analysis = analyse(found, entries[index], blank)
            samples = [geometry.sample for geometry in geometries]
            place = samples.index(setup.sample_of(setup.standard[index])) if geometries else 0
            measured[index] = Measured.of(analysis, entries[index], place)
            shape = analysis.fitted.posterior
        return cls([measured[index] for index in sorted(measured)], shape, lowest_kev, blank_spectrum, radon)


def _plain_curve(counts: _Counts) -> dict[str, Any]:
    """An efficiency curve through the standards' lines, with summing judged from a typical peak-to-total ratio."""
    typical, correction = Response.typical(), np.zeros(SENSITIVITIES)
    for _ in range(6):  # summing grows with the efficiency that is being found
        response = typical.scaled(correction[PEAK], correction[TOTAL])
        solution = regress(counts.standards, [Templates(response, _CURVE_PRIOR)], _CURVE_PRIOR, curve_mean=-correction)
        correction = correction + solution.correction * (np.arange(SENSITIVITIES) <= TOTAL)
    return _parts(
        counts.standards, replace(solution, correction=correction), typical.scaled(correction[PEAK], correction[TOTAL])
    ) | {
        "detector": None,
        "tuned": (),
        "continuum_uncertainty": None,
        "transfer_uncertainty": 0.0,
    }


def _tuned(
    counts: _Counts, geometries: Sequence[Geometry], seed: int, executor: Executor | None, advance: Callable[[], None]
) -> dict[str, Any]:
    """Move the dimensions by quick simulations, and then simulate the tuned detector in full."""
    tuner, standards = Tuner(geometries, seed, executor), counts.standards
    sigmas = np.zeros(len(tuner.dimensions))
    quick = tuner.log_efficiency(sigmas)
    slopes = tuner.slopes(sigmas, quick)
    advance()
    for _ in range(3 if standards else 0):
        rough = [Response.typical().following(curve) for curve in quick]
        step = regress(standards, _templates(rough), _ROUGH_PRIOR, slopes, -sigmas).dimensions
        if np.abs(slopes @ step)[:, GRID_KEV > 55].max() < 0.03:
            break
        sigmas = tuner.toward(sigmas, sigmas + step)
        quick = tuner.log_efficiency(sigmas)
    advance()
    tuned = tuner.at(sigmas)
    responses = [simulated(geometry, seed, executor) for geometry in tuned]
    advance()

    prior = _TUNED_PRIOR + _surface_covariance(responses[0])
    trust, solution = scatter.UNMEASURED, regress(standards, _templates(responses), prior, slopes, -sigmas)
    if standards:
        corrected = [response.scaled(solution.correction[PEAK]) for response in responses]
        factors, trust = scatter.learn_scatter(standards, _templates(corrected, solution.covariance))
        responses = [response.with_scatter(factors) for response in responses]
        # The efficiency's level is known by now, and summing is computed at that level.
        level = np.pad(solution.correction[PEAK], (0, 2))
        corrected = [response.scaled(level[PEAK]) for response in responses]
        solution = regress(standards, _templates(corrected), prior, slopes, -sigmas, curve_mean=-level)
        solution = replace(solution, correction=solution.correction + level)
    advance()

    values, spreads = tuner.values_mm(sigmas), np.sqrt(solution.dimension_covariance.diagonal())
    report = [
        Tuned(name=part.key, stated=part.stated, value=value, uncertainty=part.sigma * spread)
        for part, value, spread in zip(tuner.dimensions, values, spreads, strict=True)
    ]
    gap_mm = next((part.uncertainty for part in report if part.name == "window.gap_mm"), 2.0)
    return _parts(standards, solution, responses[0].scaled(solution.correction[PEAK])) | {
        "detector": tuned[0].detector,
        "tuned": report if standards else (),
        "continuum_uncertainty": trust,
        "transfer_uncertainty": 0.01 + 0.015 * gap_mm,
    }


def _surface_covariance(response: Response) -> Floats:
    """Below 60 keV, much of the loss in a dead layer depends on how charge collection sets in behind it."""
    loss = np.clip(np.log(response.peak_at(np.array([60.0])) / response.peak_at(GRID_KEV)), 0, 6) * (GRID_KEV < 60)
    alike = np.exp(-0.5 * (np.log(GRID_KEV[:, None] / GRID_KEV) / 0.3) ** 2)
    return np.pad(0.3**2 * np.outer(loss, loss) * alike, (0, SENSITIVITIES - len(GRID_KEV)))


def _templates(responses: Sequence[Response], covariance: Floats = _TUNED_PRIOR) -> list[Templates]:
    return [Templates(response, covariance + _LOOSE_PRIOR, line_uncertainty=0.02) for response in responses]


def _parts(standards: Sequence[Measured], solution: Solution, response: Response) -> dict[str, Any]:
    return {
        "standards": standards,
        "response": response,
        "correction": solution.correction[PEAK],
        "covariance": (solution.covariance + solution.covariance.T) / 2,
        "line_uncertainty": solution.line_uncertainty,
        "points": solution.points,
    }


def _flags(standards: Sequence[Measured], parts: dict[str, Any]) -> tuple[str, ...]:
    flags = [] if standards else ["There is no standard: the efficiency rests on the drawing and on simulation alone."]
    if parts["detector"] is None:
        flags.append("There is no [detector]: coincidence summing is a rough estimate, and only peaks can be used.")
    for standard in standards:
        found = standard.analysis.survey
        flags += [
            f"{found.spectrum.source}: {flag}"
            for flag in (*found.spectrum.flags, *found.flags)
            if "energy scale" not in flag
        ]
        if standard.missing:
            flags.append(f"{found.spectrum.source}: No clean line of {', '.join(standard.missing)} could be used.")
    if odd := [f"{point.nuclide} at {point.energy_kev:.1f} keV" for point in parts["points"] if point.disagrees]:
        flags.append(f"These lines disagree with the rest, and were given little weight: {', '.join(odd)}.")
    if any(abs(part.value - part.stated) > 3 * 0.2 * max(part.stated, 3.0) for part in parts["tuned"]):
        flags.append("A dimension had to be moved far. Check the drawing, the distances and the certificate.")
    return tuple(flags)
