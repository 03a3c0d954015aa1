"""Signs that a fit cannot be trusted as it stands. Each is named, and widens the uncertainty or stops the assay."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from lowcount.core.errors import MismatchError
from lowcount.gamma.fitting.analysis import Analysis
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.rate import HIGH_DEAD_TIME, dead_time
from lowcount.gamma.fitting.shape import WIDTH, Shape
from lowcount.gamma.response.templates import SUMMING_MODES, Kind
from lowcount.transport.setups import Sample

_UNLIKELY = 1e-4
_LEAST_OF_BLANK = 0.5
_ALWAYS_THERE = ("K-40", "Tl-208", "Ac-228")
_OTHER_DETECTOR, _OTHER_WIDTH = 1.35, 1.15
"""Ratios of peak widths. A high rate or a noisy day explains the second; the first is another detector."""


class Doubt(NamedTuple):
    """A finding, and the relative uncertainty that it adds."""

    flag: str
    uncertainty: float = 0.0


def of_spectrum(analysis: Analysis, calibrated: Shape | None) -> list[Doubt]:
    """What concerns every result of a spectrum."""
    fitted, spectrum = analysis.fitted, analysis.survey.spectrum
    doubts = [Doubt(flag) for flag in (*spectrum.flags, *analysis.survey.flags)]
    if dead_time(spectrum) > HIGH_DEAD_TIME:
        doubts.append(Doubt(f"The dead time is high ({dead_time(spectrum):.0%}). Count the sample further away."))
    chi_square = reduced_chi_square(fitted)
    if (chi_square or 0) > 2 or not fitted.fit.converged:
        how = "" if chi_square is None else f" (reduced chi-square {chi_square:.1f})"
        doubts.append(Doubt(f"The fit is poor{how}.", min(0.01 * (chi_square or 1) ** 0.5, 0.3)))
    _check_blank(analysis)
    if calibrated:
        doubts += _of_widths(analysis, calibrated) + _of_strongest_peaks(analysis, calibrated)
    if not fitted.model.templates.relative:
        doubts += _of_efficiency(fitted)
    return doubts


def of_mass(mass_kg: float | None, sample: Sample | None) -> list[Doubt]:
    """Whether the sample that the efficiency is for weighs about what the user says."""
    if not (mass_kg and sample and sample.substance):
        return []
    described_kg = sample.volume_cm3 * sample.substance.density_g_cm3 / 1000
    if 0.8 < mass_kg / described_kg < 1.25:
        return []
    flag = f"The efficiency is for a sample of {described_kg:.3g} kg. If the fill or density differs, use --sample."
    return [Doubt(flag)]


def reduced_chi_square(fitted: Fitted) -> float | None:
    """The mean squared residual, in units of its variance, of the bins with enough counts; None if few have them."""
    full = fitted.fit.expected > 5
    return float(np.mean(fitted.residual[full] ** 2 / fitted.variance[full])) if full.sum() > 30 else None


def _check_blank(analysis: Analysis) -> None:
    """Refuse a blank that has much more in it than the sample: no sample shields a detector that well."""
    fitted = analysis.fitted
    model, linear, blank = fitted.model, fitted.linear, fitted.model.blank
    if blank is None:
        return
    span = linear.spans[2]
    steady = np.isin(np.array(blank.source, dtype=str)[linear.blank_rows], _ALWAYS_THERE)
    predicted = linear.area[span] * (steady & model.covers(linear.energy_kev[span]) & (linear.energy_kev[span] > 400))
    continuum = model.blank_continuum.sum()
    comparisons = [(model.bins.counts.sum(), continuum, continuum * (1 + model.live_s / blank.live_s))]
    if predicted.any():
        row = int(np.argmax(predicted))
        energy, blank_row = linear.energy_kev[span][row], linear.blank_rows[row]
        there = np.abs(linear.energy_kev - energy) < linear.sigma_kev
        extra, sigma = fitted.leftover_at(np.array([energy]))
        variance = sigma[0] ** 2 + predicted[row] + blank.rate_covariance[blank_row, blank_row] * model.live_s**2
        comparisons.append((fitted.areas[there].sum() + extra[0], predicted[row], variance))
    if any(seen < _LEAST_OF_BLANK * expected - 4 * np.sqrt(variance) for seen, expected, variance in comparisons):
        cause = "it holds far less background than the blank, so the blank or the calibration is another detector's"
        raise MismatchError(cause, "Check both, and the live times", analysis.survey.spectrum.source)


def _of_strongest_peaks(analysis: Analysis, calibrated: Shape) -> list[Doubt]:
    """Strong peaks that nothing explains, on a scale that nothing confirms, are a sign of the wrong calibration."""
    fitted, spectrum = analysis.fitted, analysis.survey.spectrum
    peaks = fitted.updated.peaks
    strong = (peaks.area > 8 * fitted.peak_sigmas) & (peaks.energy_kev > 50)
    explained = np.delete(fitted.areas, fitted.linear.spans[1]).max(initial=0)
    if not strong.any() or peaks.area[strong].max() < explained or len(analysis.survey.seen) > 1:
        return []
    if not analysis.identified and (strong.sum() > 2 or spectrum.channels != calibrated.channels):
        mend = "Use the calibration of the detector and settings that it was counted with"
        raise MismatchError("its peaks match no nuclide on the calibration's energy scale", mend, spectrum.source)
    return [Doubt("The strongest peak matches no nuclide. If the gain has moved far, these results are wrong.")]


def _of_widths(analysis: Analysis, calibrated: Shape) -> list[Doubt]:
    fitted = analysis.fitted
    linear = fitted.linear
    weight = np.minimum(fitted.areas**2 / (linear.noise**2 + np.abs(fitted.areas)), 400.0)
    weight[(weight < 25) | (linear.sigma_kev > 1.02 * fitted.model.shape.sigma_kev(linear.energy_kev))] = 0
    if not weight.any():
        return []
    ratios = np.log(fitted.shape.sigma_kev(linear.energy_kev) / calibrated.sigma_kev(linear.energy_kev))
    ratio = float(np.exp(np.average(ratios, weights=weight)))
    known = np.sqrt(calibrated.covariance[WIDTH, WIDTH].sum()) < 1.5
    if max(ratio, 1 / ratio) < _OTHER_WIDTH or not known:
        return []
    cause = f"its peaks are {ratio:.2f} times as wide as the calibration's"
    if max(ratio, 1 / ratio) > _OTHER_DETECTOR and dead_time(analysis.survey.spectrum) < HIGH_DEAD_TIME / 2:
        mend = "Use the calibration of the detector that it was counted on, or calibrate again"
        raise MismatchError(cause, mend, analysis.survey.spectrum.source)
    return [Doubt(f"{cause.capitalize()}. Check that the calibration is this detector's.", abs(np.log(ratio)) / 2)]


def _of_efficiency(fitted: Fitted) -> list[Doubt]:
    """Lines that bend the efficiency curve further than its uncertainty allows also put its level in doubt."""
    model, linear, deviation = fitted.model, fitted.linear, fitted.updated.efficiency
    assert deviation is not None
    span = linear.spans[0]
    seen = (
        (fitted.areas[span] > 20 * linear.noise[span])
        & (linear.energy_kev[span] > 55)
        & (model.lines.kind == Kind.GAMMA)
    )
    modes = model.lines.modes[seen, : SUMMING_MODES.start]
    deviation = deviation[: SUMMING_MODES.start]
    if seen.sum() < 2:
        return []
    bend = np.ptp(modes @ deviation)
    spread = np.linalg.norm(modes[np.argmax(modes @ deviation)] - modes[np.argmin(modes @ deviation)])
    if bend < 0.05 or bend < 3 * spread:
        return []
    flag = (
        f"The lines' proportions differ from the calibration's by up to {bend:.0%}. "
        "Check the detector, and give the sample's own density, material and place with --sample."
    )
    return [Doubt(flag, float(bend) / 2)]


def of_nuclide(fitted: Fitted, name: str) -> list[Doubt]:
    """Whether a nuclide's lines agree with each other."""
    model, rows = fitted.model, fitted.rows_of(name)
    lines = model.lines
    rows = rows[lines.kind[rows] == Kind.GAMMA]
    predicted = fitted.predicted_areas[rows]
    extra, sigma = fitted.leftover_at(lines.energy_kev[rows])
    excess = fitted.areas[rows] + extra + fitted.free_on_top(rows) - predicted
    variance = sigma**2 + (np.hypot(lines.nuclear_uncertainty, lines.model_uncertainty)[rows] * predicted) ** 2
    weight = predicted**2 / variance
    telling = (weight > 9) & (weight > 0.03 * weight.max(initial=0)) & (predicted > 0)
    chi_square, freedom = float(np.sum(excess[telling] ** 2 / variance[telling])), int(telling.sum()) - 1
    if freedom < 1 or special.chdtrc(freedom, chi_square) > _UNLIKELY:
        return []
    scatter = float(np.sqrt((chi_square - freedom) / weight[telling].sum()))
    worst = lines.energy_kev[rows][telling][np.argmax(excess[telling] ** 2 / variance[telling])]
    flag = f"Its lines disagree by about {scatter:.0%}, most at {worst:.1f} keV. The uncertainty allows for that."
    return [Doubt(flag, scatter)] if scatter > 0.015 else []
