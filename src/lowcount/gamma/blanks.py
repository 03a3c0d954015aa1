"""Fitting a blank, so that its peaks and continuum can be predicted for any count."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from lowcount.core.errors import MissingValueError
from lowcount.gamma.fitting.analysis import analyse
from lowcount.gamma.fitting.blank import Blank
from lowcount.gamma.fitting.search import Areas
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.fitting.survey import survey
from lowcount.gamma.response.templates import uncalibrated
from lowcount.gamma.spectrum import Spectrum

USUAL = ("K-40", "Co-60", "Cs-137", "Tl-208", "Pb-210", "Pb-212", "Pb-214", "Bi-214", "Ra-226", "Ac-228", "Th-234")
"""What most blanks hold. These are always subtracted, however faintly this blank shows them."""


@lru_cache(maxsize=8)
def fitted_blank(spectrum: Spectrum, shape: Shape | None, lowest_kev: float, radon_variation: float) -> Blank:
    """A blank on its own energy scale, which is found near `shape`."""
    if spectrum.live_s is None:
        raise MissingValueError("the blank has no live time", "Give it with --background-live-time", spectrum.source)
    spectrum.require_counts()
    fitted = analyse(survey(spectrum, uncalibrated(), shape, USUAL, lowest_kev=lowest_kev), USUAL).fitted
    model, linear, live_s = fitted.model, fitted.linear, spectrum.live_s
    names, free = list(model.decays), linear.spans[1]
    source = np.array([*(names[index] for index in model.lines.source), *[""] * len(model.peaks.area)])
    kept = np.flatnonzero(np.abs(fitted.areas) > 0.1 * linear.noise)
    kept = np.union1d(kept, [index for name in names for index in fitted.rows_of(name)[:3]]).astype(np.int64)
    energy = linear.energy_kev.copy()
    energy[free] = fitted.updated.peaks.energy_kev
    broadening = np.sqrt(np.maximum(linear.sigma_kev**2 - model.shape.sigma_kev(linear.energy_kev) ** 2, 0))
    return Blank(
        live_s=live_s,
        energy_kev=energy[kept],
        broadening_kev=broadening[kept],
        rate=fitted.areas[kept] / live_s,
        rate_covariance=fitted.area_covariance(kept) / live_s**2,
        source=tuple(source[kept]),
        shape=fitted.posterior,
        spline=model.spline,
        coefficients=fitted.fit["continuum"] / live_s,
        coefficient_covariance=fitted.fit.covariance("continuum") / live_s**2,
        steps=fitted.fit.added_by("steps") / np.diff(model.edges_kev) / live_s,
        leftover=Areas(*(column / live_s for column in fitted.leftover)),
        radon_variation=radon_variation,
    )
