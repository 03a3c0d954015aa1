"""The sensor model, tuned to the frames at hand."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lowcount.tritium.calibration import Calibration
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.faults import elongation
from lowcount.tritium.reduction import Reading
from lowcount.tritium.response import Response, WidthLaw
from lowcount.tritium.setup import Setup
from lowcount.tritium.widths import MAX_CLUSTERS, Widths, fit_scale

CALIBRATED_WIDTH_UNCERTAINTY, PREDICTED_WIDTH_UNCERTAINTY = 0.02, 0.1


def tune(
    readings: Sequence[Reading], noise_e: float, setup: Setup, calibration: Calibration | None
) -> tuple[Conditions, float]:
    """Start from the calibration's widths, or the set-up's, and let the clusters correct them.

    Also returns the factor by which they did so.
    """
    calibrated = calibration.widths([reading.hdu for reading in readings]) if calibration else None
    law = calibrated or WidthLaw.of(setup.sensor)
    stride = sum(len(reading.clusters) for reading in readings) // MAX_CLUSTERS + 1
    widths = Widths.of(Clusters.join([reading.electrons()[::stride] for reading in readings]))
    scale = fit_scale(widths, law, CALIBRATED_WIDTH_UNCERTAINTY if calibrated else PREDICTED_WIDTH_UNCERTAINTY)

    stretch = 1.0
    if not calibrated and elongation(readings) != 1:
        widest = widths.log_ratio(law) > np.log(0.85 * scale.factor)
        stretch = float(np.median(widths.x_px[widest] / widths.y_px[widest])) if widest.any() else 1.0
    response = Response(setup.sensor, law.scaled(scale.factor * stretch, scale.factor), noise_e, scale.scatter)
    return Conditions(setup, response, scale.uncertainty, calibration), scale.factor
