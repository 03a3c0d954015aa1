"""`assay`: the activities in one or more gamma spectra."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, TypeAlias

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import BadValueError, MismatchError, MissingValueError, UnusableDataError, nearest
from lowcount.core.files import PathLike, expand
from lowcount.core.parallel import Progress, one_blas_thread
from lowcount.core.provenance import Provenance
from lowcount.core.units import parse_mass_kg, parse_time
from lowcount.gamma.blanks import fitted_blank
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.fitting.analysis import analyse
from lowcount.gamma.fitting.blank import RADON_VARIATION
from lowcount.gamma.fitting.survey import LOWEST_KEV, survey
from lowcount.gamma.fitting.whole import with_continua
from lowcount.gamma.formats import is_spectrum_file, read, read_blank
from lowcount.gamma.reporting import Report, Request
from lowcount.gamma.response.templates import Templates, uncalibrated
from lowcount.gamma.results import GammaAssay, GammaResult, SpectrumSummary
from lowcount.gamma.setups import changed_sample, nuclide_list, sample_keys
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.transfer import templates_for
from lowcount.nuclear import table_version
from lowcount.stats import Confidence
from lowcount.transport.setups import Sample

SpectrumLike: TypeAlias = PathLike | Spectrum | Floats
METHODS = ("spectrum", "peak")


def assay(
    spectra: SpectrumLike | Sequence[SpectrumLike],
    calibration: Calibration | PathLike | None = None,
    *,
    background: SpectrumLike | Literal[False] | None = None,
    sample: PathLike | Mapping[str, Any] | None = None,
    nuclides: str | Iterable[str] | None = None,
    mass: str | float | None = None,
    mass_uncertainty_percent: float = 0.0,
    reference_time: datetime | str | None = None,
    separated: str | Iterable[str] | None = None,
    method: str | None = None,
    live_s: float | None = None,
    real_s: float | None = None,
    start: datetime | str | None = None,
    record: int | None = None,
    energy_coefficients: Sequence[float] | None = None,
    background_live_s: float | None = None,
    confidence: Confidence | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> GammaAssay:
    """The activity of each nuclide in each spectrum, with its uncertainty and ISO 11929 limits.

    Args:
        spectra: Files, folders, `Spectrum` objects or arrays of counts.
        calibration: From `calibrate`. Without one, results are the net counts of each line.
        background: The blank. By default it is the one in the spectrum's own file, or else the calibration's;
            False subtracts none.
        sample: Keys of `[sample]` that differ from the calibration's, or a file of them.
        nuclides: Each gets a result, detected or not. By default, the results are the nuclides that are identified.
        mass: In kg, or as text with its unit. Results are then in Bq/kg.
        reference_time: When the activities hold; by default, at the start of the count.
        separated: Members of natural chains that lack their parents, such as Rn-222 in water. They decay by their own
            half-lives, and their progeny with them.
        method: `spectrum` fits peaks and continua, and is the default where the calibration has a detector.
            `peak` fits peaks on a free continuum.
        live_s, real_s, start, record, energy_coefficients, background_live_s: What the files lack or have wrong.
    """
    stored = Calibration.load(calibration) if isinstance(calibration, str | os.PathLike) else calibration
    method = _method(method, stored)
    request = _request(nuclides, mass, mass_uncertainty_percent, reference_time, separated, confidence or Confidence())
    described = _sample(stored, sample, request)
    templates = templates_for(stored, described, executor) if stored else uncalibrated()
    if background_live_s and (background is None or background is False):
        raise MissingValueError("there is a live time for the blank, but no blank", "Give --background")
    blank = None if background is None or background is False else _blank(background, background_live_s)
    inputs = _inputs(spectra, blank or (stored.blank.spectrum if stored and stored.blank else None))
    overrides: dict[str, Any] = {"live_s": live_s, "real_s": real_s, "start": start, "record": record}

    reports: list[tuple[list[GammaResult], SpectrumSummary]] = []
    for index, given in enumerate(inputs):
        spectrum = _spectrum(given, f"spectrum {index + 1}" if len(inputs) > 1 else "spectrum", **overrides)
        if energy_coefficients is not None:
            spectrum = replace(spectrum, energy_coefficients=tuple(energy_coefficients))
        if any(summary.source == spectrum.source for _, summary in reports):
            spectrum = replace(spectrum, source=f"{spectrum.source} ({index + 1})")
        own_blank = blank if background is not None else _default_blank(given, record, stored)
        with one_blas_thread():
            try:
                report = _report(spectrum, own_blank, stored, described, templates, request, method)
                reports.append((report.results(), report.summary()))
            except np.linalg.LinAlgError as error:
                cause = "no model of a germanium spectrum fits it"
                raise UnusableDataError(cause, "Check that it holds counts per channel", spectrum.source) from error
        if progress:
            progress(index + 1, len(inputs))

    settings = {"method": method, **asdict(request), **overrides, "energy_coefficients": energy_coefficients}
    settings |= {"background_live_s": background_live_s, "sample": sample, "subtract_blank": background is not False}
    provenance = Provenance.of([*inputs, calibration, background, sample], settings, decay_data=table_version())
    results = tuple(result for rows, _ in reports for result in rows)
    return GammaAssay(results, provenance, tuple(summary for _, summary in reports))


def _report(
    spectrum: Spectrum,
    blank: Spectrum | None,
    calibration: Calibration | None,
    sample: Sample | None,
    templates: Templates,
    request: Request,
    method: str,
) -> Report:
    spectrum.require_live_s()
    if not spectrum.counts.any():
        raise BadValueError("it has no counts at all", "Check that the count was saved", spectrum.source)
    if blank is not None and np.array_equal(blank.counts, spectrum.counts):
        raise MismatchError("it is its own blank", "Give another blank, or --no-background", spectrum.source)
    shape, lowest_kev = (calibration.shape, calibration.lowest_kev) if calibration else (None, LOWEST_KEV)
    wanted = request.nuclides or ()
    found = survey(spectrum, templates, shape, wanted, lowest_kev=lowest_kev)
    radon = calibration.radon_variation if calibration else RADON_VARIATION
    near = shape or (None if blank is None or blank.energy_coefficients else found.fitted.posterior)
    subtracted = fitted_blank(blank, near, lowest_kev, radon) if blank else None
    analysis = analyse(found, wanted, subtracted)
    whole = with_continua(analysis.fitted) if method == "spectrum" else None
    return Report(analysis, whole, request, calibration, sample, blank.source if blank else None)


def _method(method: str | None, calibration: Calibration | None) -> str:
    simulated = calibration is not None and calibration.detector is not None
    method = (method or ("spectrum" if simulated else "peak")).lower()
    if method not in METHODS:
        raise BadValueError(f"there is no method '{method}'", nearest(method, METHODS))
    if method == "spectrum" and not simulated:
        mend = "Give a calibration whose set-up file has a [detector], or use --method peak"
        raise MissingValueError("the spectrum method needs the detector's simulated response", mend)
    return method


def _request(
    nuclides: str | Iterable[str] | None,
    mass: str | float | None,
    mass_uncertainty_percent: float,
    reference_time: datetime | str | None,
    separated: str | Iterable[str] | None,
    confidence: Confidence,
) -> Request:
    mass_kg = parse_mass_kg(mass) if isinstance(mass, str) else mass
    if mass_kg is not None and not 0 < mass_kg < np.inf:
        raise BadValueError(f"the mass is {mass_kg} kg", "Give a positive mass")
    if not 0 <= mass_uncertainty_percent <= 100 or (mass_uncertainty_percent and mass_kg is None):
        raise BadValueError("the mass's uncertainty needs a mass, and runs from 0 to 100 %", "Check --mass")
    return Request(
        nuclides=nuclide_list(nuclides) or None,
        mass_kg=mass_kg,
        mass_uncertainty=mass_uncertainty_percent / 100,
        reference_time=None if reference_time is None else parse_time(reference_time),
        separated=nuclide_list(separated),
        confidence=confidence,
    )


def _sample(
    calibration: Calibration | None, sample: PathLike | Mapping[str, Any] | None, request: Request
) -> Sample | None:
    """The geometry that the spectra were counted in."""
    if calibration is None:
        if sample is not None or request.mass_kg or request.reference_time:
            cause = "without a calibration the results are counts, which no sample, mass or reference time changes"
            raise MissingValueError(cause, "Give --calibration")
        return None
    if sample is None:
        return calibration.sample
    keys, source = (dict(sample), None) if isinstance(sample, Mapping) else (sample_keys(sample), sample)
    if calibration.sample is None:
        raise MismatchError(
            "the calibration describes no sample to change", "Calibrate with [detector] and [sample]", source
        )
    return changed_sample(calibration.sample, keys, source)


def _inputs(spectra: SpectrumLike | Sequence[SpectrumLike], blank: Spectrum | None) -> list[SpectrumLike]:
    """Each spectrum by itself. A folder stands for its spectrum files, apart from the blank."""
    several = isinstance(spectra, list | tuple) and not any(isinstance(member, int | float) for member in spectra[:1])
    given: list[Any] = list(spectra) if several else [spectra]  # type: ignore[arg-type]
    if not given:
        raise MissingValueError("there is no spectrum to assay", "Give at least one")
    if not all(isinstance(member, str | os.PathLike) for member in given):
        return given

    def is_sample(path: Path) -> bool:
        same_name = blank is not None and path.name == PureWindowsPath(blank.source).name
        return is_spectrum_file(path) and not (blank and same_name and np.array_equal(read(path).counts, blank.counts))

    return list(expand(given, is_sample))


def _blank(given: SpectrumLike, live_s: float | None) -> Spectrum:
    """The spectrum in a file or, where it holds a sample too, its blank."""
    beside = read_blank(given) if isinstance(given, str | os.PathLike) else None
    return _spectrum(beside or given, "blank", live_s=live_s)


def _spectrum(given: SpectrumLike, name: str, record: int | None = None, **times: Any) -> Spectrum:
    if isinstance(given, str | os.PathLike):
        return read(given, record=record, **times)
    known = {key: value for key, value in times.items() if value is not None}
    if isinstance(given, Spectrum):
        return replace(given, **known) if known else given
    return Spectrum(given, source=name, **known)


def _default_blank(given: SpectrumLike, record: int | None, calibration: Calibration | None) -> Spectrum | None:
    in_file = read_blank(given, record=record) if isinstance(given, str | os.PathLike) else None
    return in_file or (calibration.blank.spectrum if calibration and calibration.blank else None)
