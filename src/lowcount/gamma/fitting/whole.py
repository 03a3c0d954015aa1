"""The whole-spectrum fit: what the continuum adds to the peaks, as far as it agrees with them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from lowcount.gamma.fitting import continua
from lowcount.gamma.fitting.fitted import Fitted, settle
from lowcount.gamma.fitting.presence import exceeds
from lowcount.gamma.response.surroundings import BACKGROUND_SOURCES

WORTHWHILE = 1.15
"""The continuum is used for a nuclide where it saves at least this factor of time; the peaks alone rest on less."""

_ESTABLISHED_ALPHA = 1e-4
DISAGREEING_SIGMAS = 4.0
DISAGREES = "The continuum is not what these nuclides and the blank would give, so only peaks were used."


@dataclass(frozen=True, eq=False)
class Whole:
    """The fit with the continuum, and the sources that gain from it."""

    fitted: Fitted | None = None
    gaining: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


def with_continua(by_peaks: Fitted) -> Whole:
    """Fit again with the sources' continua. If they disagree, trust them less, and then not at all."""
    faint = {
        name: (estimate.value, estimate.uncertainty)
        for name, estimate in by_peaks.rough_estimates.items()
        if not established(by_peaks, name)
    }
    model, usual = replace(by_peaks.updated, faint=faint), by_peaks.model.templates.continuum_uncertainty
    assert usual is not None
    if not _may_gain(by_peaks, [name for name in model.decays if name not in faint], usual):
        return Whole()
    for times in 1, 4:
        fitted = settle(replace(model, continuum_uncertainty=times * usual), passes=3)
        alone = by_peaks.rough_estimates
        gaining = tuple(
            name
            for name, estimate in fitted.rough_estimates.items()
            if alone[name].counting_uncertainty ** 2 > WORTHWHILE * estimate.counting_uncertainty**2
        )
        if _agree(fitted, by_peaks):
            return Whole(fitted, gaining)
        if times == 1 and not set(gaining) - set(faint):
            return Whole()
    return Whole(flags=(DISAGREES,))


def established(by_peaks: Fitted, name: str) -> bool:
    """Whether a source is a nuclide that its peaks alone put beyond doubt, so that its continuum may measure it."""
    return name not in BACKGROUND_SOURCES and exceeds(by_peaks.rough_estimates[name], _ESTABLISHED_ALPHA)


def _may_gain(by_peaks: Fitted, certain: list[str], trust: float) -> bool:
    """Whether the spectrum is sparse, or some source has imprecise peaks and a fair share of the continuum."""
    model = by_peaks.updated
    if np.median(model.continuum) < 0.3:
        return True
    imprecise = [
        name
        for name in certain
        if by_peaks.rough_estimates[name].counting_uncertainty > 0.15 * trust * model.decays[name]
    ]
    if not imprecise:
        return False
    own = continua.per_decay(model, np.isin(list(model.decays), imprecise)) * list(model.decays.values())
    # The share counts where the source's own counts are, so that a lone high-energy source has all of it.
    shares = np.sum(own**2 / np.maximum(model.continuum, model.floor)[:, None], axis=0) / own.sum(axis=0).clip(1e-9)
    return bool(shares.max() > 0.12)


def _agree(fitted: Fitted, by_peaks: Fitted) -> bool:
    """Whether the constraints cost no more likelihood than they may, and move no result further than they may."""
    for name, estimate in fitted.rough_estimates.items():
        other = by_peaks.rough_estimates[name]
        # Of two estimates from the same counts, the better differs from the other by the difference of their variances.
        allowed = max(other.uncertainty**2 - estimate.uncertainty**2, 0.1 * other.uncertainty**2)
        moved = abs(estimate.value - other.value)
        if moved**2 > DISAGREEING_SIGMAS**2 * (allowed + other.variance.per_unit * moved):
            return False
    size = fitted.model.spline.columns.shape[1]
    return bool(fitted.fit.chi_square - by_peaks.fit.chi_square < size + 5 * np.sqrt(2 * size))
