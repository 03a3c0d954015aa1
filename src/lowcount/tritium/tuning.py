"""The sensor model, tuned to the frames at hand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lowcount.tritium.calibration import Calibration
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.faults import grouped
from lowcount.tritium.reduction import Reading
from lowcount.tritium.response import Response, WidthLaw
from lowcount.tritium.setup import Setup
from lowcount.tritium.width_scale import fit_scale
from lowcount.tritium.widths import MAX_CLUSTERS, Widths, fit_law

CALIBRATED_WIDTH_UNCERTAINTY, PREDICTED_WIDTH_UNCERTAINTY = 0.02, 0.1
_STRONG_SHARE, _STRONG_EVENTS, _LEAST_SPREAD_KEV = 0.6, 300, 2.5


@dataclass(frozen=True, eq=False)
class Tuning:
    """The mean sensor, and each amplifier's own surface widths."""

    conditions: Conditions
    widths: Mapping[int, WidthLaw]
    """By HDU."""
    factor: float = 1.0
    """By which the clusters corrected the widths of the calibration or the set-up."""


def tune(readings: Sequence[Reading], noise_e: float, setup: Setup, calibration: Calibration | None) -> Tuning:
    """Start from the calibration's widths, or the set-up's, and let the clusters correct them."""
    stride = sum(len(reading.clusters) for reading in readings) // (2 * MAX_CLUSTERS) + 1
    measured = {
        amplifier[0].hdu: Widths.of(Clusters.join([reading.electrons()[::stride] for reading in amplifier]))
        for amplifier in grouped(readings, lambda reading: reading.hdu)
    }
    return tune_to(measured, Counter(reading.hdu for reading in readings), noise_e, setup, calibration)


def tune_to(
    measured: Mapping[int, Widths],
    images: Mapping[int, int],
    noise_e: float,
    setup: Setup,
    calibration: Calibration | None,
) -> Tuning:
    """The same from each HDU's fitted widths and number of images."""
    calibrated = calibration.widths() if calibration else None
    laws = {}
    for hdu, widths in measured.items():
        own = calibration.widths([hdu]) if calibration else None
        laws[hdu] = own or widths.stretched(calibrated or WidthLaw.of(setup.sensor))
    prior = CALIBRATED_WIDTH_UNCERTAINTY if calibrated else PREDICTED_WIDTH_UNCERTAINTY
    scale = fit_scale([(measured[hdu], law) for hdu, law in laws.items()], prior)

    laws = {hdu: law.scaled(scale.factor, scale.factor) for hdu, law in laws.items()}
    factor = scale.factor
    if scale.surface_share > _STRONG_SHARE:
        laws = {hdu: _own_law(measured[hdu], law, scale.scatter) for hdu, law in laws.items()}
        scale = fit_scale([(measured[hdu], law) for hdu, law in laws.items()], prior)
        laws = {hdu: law.scaled(scale.factor, scale.factor) for hdu, law in laws.items()}
    response = Response(
        setup.sensor, WidthLaw.mean([*laws.values()], [images[hdu] for hdu in laws]), noise_e, scale.scatter
    )
    return Tuning(Conditions(setup, response, scale.uncertainty, calibration), laws, factor)


def _own_law(widths: Widths, law: WidthLaw, scatter: float) -> WidthLaw:
    """A strong sample is its own calibration source: it shows how this amplifier's widths grow with energy."""
    fitted, events = fit_law(widths, law, scatter, fit_slope=True)
    return fitted if events >= _STRONG_EVENTS and np.std(widths.energy_kev) > _LEAST_SPREAD_KEV else law
