"""What an analyst should know about how one nuclide was measured."""

from __future__ import annotations

import numpy as np

from lowcount.gamma.calibration import Calibration
from lowcount.gamma.fitting.analysis import Analysis
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.relatives import is_natural
from lowcount.gamma.response.templates import Kind

_INSEPARABLE = -0.6
_NOTABLE = 0.02


def remarks(analysis: Analysis, calibration: Calibration | None, name: str) -> list[str]:
    """Flags for a nuclide that is in the fit."""
    fitted, flags = analysis.fitted, []
    row, lines = fitted.main_row(name), fitted.model.lines
    main_kev = lines.energy_kev[row]
    if alike := _alike(analysis, name, main_kev):
        flags.append(f"The data cannot tell it well from {', '.join(alike)}.")
    if name not in analysis.identified and (taken_kev := _taken(fitted, name)):
        flags.append(f"A peak at {taken_kev:.1f} keV lies near one of its main lines, but was not counted as its own.")
    if is_natural(name) and fitted.model.blank is None:
        flags.append("No blank was subtracted, so this includes what the room and the shield give.")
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


def _taken(fitted: Fitted, name: str) -> float | None:
    """The energy of an unexplained peak near a main line of this nuclide, or of another's main peak on top of one."""
    model = fitted.model
    template, others = model.templates[name], [fitted.main_row(other) for other in model.decays if other != name]
    own_kev = template.energy_kev[template.merit > 0.3 * template.merit.max(), None]
    others = [row for row in others if fitted.areas[row] > 5 * fitted.linear.noise[row]]
    on_top = np.abs(fitted.linear.energy_kev[others] - own_kev) < model.shape.fwhm_kev(own_kev)
    near = np.abs(model.peaks.energy_kev / own_kev - 1) < 0.006
    found = [*model.peaks.energy_kev[near.any(axis=0)], *fitted.linear.energy_kev[others][on_top.any(axis=0)]]
    return float(found[0]) if found else None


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
