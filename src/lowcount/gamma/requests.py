"""The options of an assay, checked."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from lowcount.core.choices import known_name
from lowcount.core.errors import BadValueError, MismatchError, MissingValueError
from lowcount.core.files import PathLike
from lowcount.core.units import parse_mass_kg, parse_time
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.reporting import Request
from lowcount.gamma.setups import changed_sample, nuclide_list, sample_keys
from lowcount.stats import Confidence
from lowcount.transport.setups import Sample

NETWORK = "compton-net"
METHODS = ("spectrum", "peak", NETWORK)


def chosen_method(method: str | None, calibration: Calibration | None, has_model: bool) -> str:
    """The method that was named, or else the one that a model implies, or else the best that the calibration allows."""
    simulated = calibration is not None and calibration.detector is not None
    method = known_name(method or (NETWORK if has_model else "spectrum" if simulated else "peak"), METHODS, "method")
    if has_model and method != NETWORK:
        raise BadValueError(f"the {method} method uses no model", f"Leave out --model, or use --method {NETWORK}")
    if method != "peak" and not simulated:
        mend = "Give a calibration whose set-up file has a [detector], or use --method peak"
        raise MissingValueError(f"the {method} method needs the detector's simulated response", mend)
    return method


def request_of(
    nuclides: str | Iterable[str] | None,
    mass: str | float | None,
    mass_uncertainty_percent: float,
    reference_time: datetime | str | None,
    separated: str | Iterable[str] | None,
    confidence: Confidence,
    has_other_masses: bool = False,
) -> Request:
    """What is asked of every spectrum, unless a sample sheet says otherwise."""
    mass_kg = parse_mass_kg(mass) if isinstance(mass, str) else mass
    if mass_kg is not None and not 0 < mass_kg < math.inf:
        raise BadValueError(f"the mass is {mass_kg} kg", "Give a positive mass")
    has_mass = mass_kg is not None or has_other_masses
    if not 0 <= mass_uncertainty_percent <= 100 or (mass_uncertainty_percent and not has_mass):
        raise BadValueError("the mass's uncertainty needs a mass, and runs from 0 to 100 %", "Check --mass")
    return Request(
        nuclides=nuclide_list(nuclides) or None,
        mass_kg=mass_kg,
        mass_uncertainty=mass_uncertainty_percent / 100,
        reference_time=None if reference_time is None else parse_time(reference_time),
        separated=nuclide_list(separated),
        confidence=confidence,
    )


def counted_sample(
    calibration: Calibration | None, sample: PathLike | Mapping[str, Any] | None, needs_efficiency: bool = False
) -> Sample | None:
    """The geometry that the spectra were counted in."""
    if calibration is None:
        if sample is not None or needs_efficiency:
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
