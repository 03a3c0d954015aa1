"""Choosing the peaks that a period follows, from its first spectrum."""

from __future__ import annotations

import numpy as np

from lowcount.core.errors import InputError, UnusableDataError
from lowcount.core.parallel import one_blas_thread
from lowcount.gamma.assayer import Assayer, Fill
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.control.history import Line
from lowcount.gamma.control.peaks import HALF_WINDOW_FWHM
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.relatives import is_natural
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.reporting import Report
from lowcount.gamma.requests import request_of
from lowcount.gamma.response.templates import Kind, uncalibrated
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.times import lasting_half_life_s
from lowcount.stats import Confidence

CONTAMINANTS = {"Cs-137": 661.657, "Co-60": 1332.492}
"""The lines that are followed in a blank, in keV."""
LEAST_COUNTS = 500
_LEAST_NATURAL_RATE = 2.0
"""Per second. The room's own lines are weaker, and must not be taken for a source's."""
_LASTING_S = (4 * 365.25 * 86400, 100 * 86400, 0.0)


def source_lines(spectrum: Spectrum, calibration: Calibration | None, nuclides: list[str]) -> tuple[Line, ...]:
    """The lowest and the highest of the strong lines that stand alone, from the longest-lived nuclides that have any.

    The low one shows noise and dead layers, and the high one gain and charge collection.
    """
    report = _report(spectrum, calibration, nuclides)
    fitted, areas = report.fitted, {}
    for name in nuclides or report.identified:
        least = max(LEAST_COUNTS, is_natural(name) * _LEAST_NATURAL_RATE * spectrum.require_live_s())
        for row in fitted.rows_of(name) if name in fitted.model.decays else ():
            if fitted.areas[row] > max(least, 15 * fitted.linear.noise[row]) and _stands_alone(fitted, row):
                areas[_line(name, float(fitted.linear.energy_kev[row]), fitted.shape)] = fitted.areas[row]
    strong = [line for line, area in areas.items() if area > 0.1 * max(areas.values())]
    for least_s in _LASTING_S:
        if lasting := sorted((line for line in strong if line.half_life_s > least_s), key=lambda line: line.energy_kev):
            return tuple(dict.fromkeys([lasting[0], lasting[-1]]))
    cause = f"it has no clear line of a check source, with {LEAST_COUNTS} counts or more"
    raise UnusableDataError(
        cause, "Count the source for longer or, if this is a blank, give it as --blank", spectrum.source
    )


def blank_lines(spectrum: Spectrum, calibration: Calibration | None) -> tuple[Line, ...]:
    """Where contamination would show. There are none if neither the calibration nor the blank gives an energy scale."""
    try:
        shape = _report(spectrum, calibration, []).fitted.shape
    except InputError:
        if calibration:
            raise
        return ()
    return tuple(_line(name, kev, shape) for name, kev in CONTAMINANTS.items() if kev < 0.98 * shape.edges_kev[-1])


def _report(spectrum: Spectrum, calibration: Calibration | None, nuclides: list[str]) -> Report:
    """A check source is seldom counted in the calibrated geometry, so only the calibration's scale is used."""
    request = request_of(nuclides, None, 0.0, None, None, Confidence())
    with one_blas_thread():
        return Assayer(calibration, "peak", None).report(spectrum, Fill(None, uncalibrated()), request)


def _stands_alone(fitted: Fitted, row: int) -> bool:
    energy_kev = fitted.linear.energy_kev
    reach_kev = (HALF_WINDOW_FWHM + 0.5) * fitted.shape.fwhm_kev(energy_kev[row])
    near = np.abs(energy_kev - energy_kev[row]) < reach_kev
    inside = max(45.0, fitted.model.edges_kev[0] + reach_kev) < energy_kev[row] < fitted.model.edges_kev[-1] - reach_kev
    return bool(
        inside and fitted.model.lines.kind[row] == Kind.GAMMA and fitted.areas[near].sum() < 1.04 * fitted.areas[row]
    )


def _line(nuclide: str, energy_kev: float, shape: Shape) -> Line:
    channel = float(shape.channel(np.array(energy_kev)))
    kev_per_channel = float(np.diff(shape.edges_kev)[round(channel)])
    return Line(
        nuclide=nuclide,
        energy_kev=energy_kev,
        channel=channel,
        fwhm_channels=float(shape.fwhm_kev(np.array(energy_kev))) / kev_per_channel,
        kev_per_channel=kev_per_channel,
        half_life_s=lasting_half_life_s(nuclide),
    )
