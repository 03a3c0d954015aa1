"""`calibrate`: fit the standards, tune the simulated detector to them, and keep what is left as a correction."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from lowcount.core.errors import SetupError
from lowcount.core.files import PathLike, refuse_overwrite
from lowcount.core.jsonable import plain
from lowcount.core.parallel import Progress, one_blas_thread
from lowcount.core.provenance import Provenance
from lowcount.gamma.blanks import fitted_blank
from lowcount.gamma.calibrating.responses import Responses, plain_curve, tuned_detector
from lowcount.gamma.calibrating.standards import Measured, certified
from lowcount.gamma.calibration import Calibration, Point, StoredBlank
from lowcount.gamma.fitting.analysis import analyse
from lowcount.gamma.fitting.bins import live_channels
from lowcount.gamma.fitting.blank import RADON_VARIATION
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.fitting.survey import LOWEST_KEV, survey
from lowcount.gamma.response.geometry import Geometry
from lowcount.gamma.response.templates import uncalibrated
from lowcount.gamma.setups import Setup
from lowcount.gamma.spectrum import Spectrum
from lowcount.nuclear import table_version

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
    with one_blas_thread():
        counts = _Counts.of(setup, geometries)
        advance()
        if geometries:
            found = tuned_detector(counts.standards, geometries, seed, executor, advance)
        else:
            found = plain_curve(counts.standards, setup.sample)
    _check_credible(found.solution.points, path)
    calibration = Calibration(
        shape=counts.shape,
        lowest_kev=counts.lowest_kev,
        placements=tuple(found.placements),
        line_uncertainty=found.solution.line_uncertainty,
        certified_offsets=found.solution.certified_offsets,
        detector=found.detector,
        shield=setup.shield,
        blank=StoredBlank.of(counts.blank_spectrum) if counts.blank_spectrum else None,
        radon_variation=counts.radon_variation,
        tuned=tuple(found.tuned) if counts.standards else (),
        points=found.solution.points,
        flags=_flags(counts.standards, found),
        provenance=plain(Provenance.of(files, {"seed": seed}, decay_data=table_version())),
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
        richness = [sum(int(np.sum(templates[name].merit > 2e-4)) for name in names) for names in entries]
        first, *others = np.argsort(richness, kind="stable")[::-1]
        shape = analyse(survey(spectra[first], templates, None, entries[first], True), entries[first]).fitted.posterior
        lowest_kev = max(LOWEST_KEV, float(shape.edges_kev[live_channels(spectra[first].counts)[0]]))
        blank = fitted_blank(blank_spectrum, shape, lowest_kev, radon) if blank_spectrum else None
        measured = {}
        for index in (*others, first):
            found = survey(spectra[index], templates, shape, entries[index], True, lowest_kev)
            analysis = analyse(found, entries[index], blank)
            samples = [geometry.sample for geometry in geometries]
            place = samples.index(setup.sample_of(setup.standard[index])) if geometries else 0
            measured[index] = Measured.of(analysis, entries[index], place)
            shape = analysis.fitted.posterior
        return cls([measured[index] for index in sorted(measured)], shape, lowest_kev, blank_spectrum, radon)


def _check_credible(points: Sequence[Point], path: PathLike | None) -> None:
    mend = "Check the certificate's unit (Bq) and reference time, the live time, and the sample's place"
    if any(point.efficiency > 0.9 for point in points):
        raise SetupError("the standard gives more counts than its certificate has photons for", mend, path)
    if points and np.median([abs(np.log1p(point.residual)) for point in points]) > 0.3:
        raise SetupError("no tuning brings this detector near the standard's counts", mend, path)


def _flags(standards: Sequence[Measured], found: Responses) -> tuple[str, ...]:
    flags = [] if standards else ["There is no standard: the efficiency rests on the drawing and on simulation alone."]
    if found.detector is None:
        flags.append("There is no [detector]: coincidence summing is a rough estimate, and only peaks can be used.")
    for standard in standards:
        spectrum = standard.analysis.survey.spectrum
        flags += [f"{spectrum.source}: {flag}" for flag in spectrum.flags if "energy scale" not in flag]
        if standard.missing:
            flags.append(f"{spectrum.source}: No clean line of {', '.join(standard.missing)} could be used.")
    if odd := [f"{point.nuclide} at {point.energy_kev:.1f} keV" for point in found.solution.points if point.disagrees]:
        flags.append(f"These lines disagree with the rest, and were given little weight: {', '.join(odd)}.")
    if far := [part.name for part in found.tuned if abs(part.sigmas) > 3]:
        flags.append(f"{', '.join(far)} had to move far. Check the drawing, the distances and the certificate.")
    return tuple(flags)
