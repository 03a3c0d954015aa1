"""What an analyst should know about how one nuclide was measured."""

from __future__ import annotations

import numpy as np

from lowcount.gamma.calibration import Calibration
from lowcount.gamma.fitting.analysis import Analysis
from lowcount.gamma.response.templates import Kind

_INSEPARABLE = -0.7
_NOTABLE = 0.02


def remarks(analysis: Analysis, calibration: Calibration | None, name: str) -> list[str]:
    """Flags for a nuclide that is in the fit."""
    fitted, flags = analysis.fitted, []
    row, lines, peaks = fitted.main_row(name), fitted.model.lines, fitted.model.peaks
    main_kev = lines.energy_kev[row]
    if alike := _alike(analysis, name, main_kev):
        flags.append(f"The data cannot tell it well from {', '.join(alike)}.")
    near = (np.abs(peaks.energy_kev / main_kev - 1) < 0.01) & (peaks.area > fitted.areas[row])
    if near.any() and name not in analysis.identified:
        flags.append(f"An unexplained peak lies near its main line, at {peaks.energy_kev[near][0]:.1f} keV.")
    if lines.kind[row] != Kind.GAMMA:
        flags.append("It is measured by X-rays or the 511 keV line, which other sources also give.")
    if calibration is None:
        return flags
    correction = 1 / fitted.model.templates[name].summing_factor[lines.row[row]] - 1
    if abs(correction) > _NOTABLE:
        how = "" if calibration.detector else ", by a rough estimate"
        flags.append(f"Corrected by {correction:+.0%} for coincidence summing{how}.")
    if abs(offset := calibration.certified_offsets.get(name, 0.0)) > _NOTABLE:
        flags.append(f"Traced to its own certificate. The efficiency curve alone would make it {offset:+.0%}.")
    certified = [point.energy_kev for point in calibration.points]
    if certified and not 0.85 * min(certified) < main_kev < 1.5 * max(certified):
        flags.append("Its main line lies outside the energies of the standards.")
    return flags


def _alike(analysis: Analysis, name: str, main_kev: float) -> list[str]:
    """The sources in the fit that can stand in for this one, and those outside it with the same main line."""
    fitted = analysis.fitted
    decays, alike = fitted.rough_estimates[name], []
    if decays.counting_uncertainty > 0.05 * decays.value:
        alike = [other for other, correlation in fitted.correlations[name].items() if correlation < _INSEPARABLE]
    for rival in analysis.rivals.get(name, ()):
        template = fitted.model.templates[rival]
        if abs(template.energy_kev[np.argmax(template.merit)] - main_kev) < fitted.shape.fwhm_kev(np.array(main_kev)):
            alike.append(rival)
    return list(dict.fromkeys(alike))
