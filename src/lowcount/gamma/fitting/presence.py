"""Whether the joint fit bears out a source."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lowcount.gamma.fitting.catalogue import Catalogue
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.relatives import COMPANIONS, RELATIVE_ALPHA, is_natural, relatives
from lowcount.gamma.response.surroundings import ANNIHILATION, BACKGROUND_SOURCES
from lowcount.gamma.response.templates import Kind
from lowcount.stats import Confidence, Estimate
from lowcount.stats.estimate import BLANK_VARIATION
from lowcount.stats.iso11929 import characteristic_limits

_PAIR_CHI_SQUARE = 14.0
_FAULT_SIGMAS = 7.0


def exceeds(estimate: Estimate, alpha: float) -> bool:
    """Whether an estimate passes the decision threshold for this chance of a false alarm."""
    sigma = estimate.variance.sigma(0.0)
    if not sigma < estimate.value < 8 * (sigma + estimate.variance.per_unit):
        return estimate.value > sigma
    return estimate.value > characteristic_limits(estimate, Confidence(alpha=max(alpha, 1e-12))).decision_threshold


def identified(fitted: Fitted, catalogue: Catalogue) -> list[str]:
    """The sources that pass the search's test. How the blank may vary is left to the results of natural ones."""
    names = list(fitted.model.decays)
    catalogue = catalogue.expecting(relatives(names), float(np.median(catalogue.alpha)))
    found = [
        name
        for name, estimate in fitted.rough_estimates.items()
        if exceeds(_with_steady_blank(estimate) if is_natural(name) else estimate, catalogue.alpha_of(name))
    ]
    pair = [name for name in names if _with_companion(fitted, name)]
    return found if set(pair) & set(found) else found + pair


def refuted(fitted: Fitted, catalogue: Catalogue, wanted: Collection[str]) -> list[str]:
    """The sources that the fit has no need of. Of several that share their peaks, only the weakest goes."""
    names, estimates = list(fitted.model.decays), fitted.rough_estimates
    catalogue = catalogue.expecting(relatives(names), RELATIVE_ALPHA)
    weak = [
        name
        for name in names
        if name not in (*wanted, ANNIHILATION)
        and not exceeds(_with_steady_blank(estimates[name]), catalogue.alpha_of(name))
        and not _with_companion(fitted, name)
    ]

    def standing(name: str) -> float:
        return estimates[name].value / estimates[name].uncertainty - np.sqrt(-2 * np.log(catalogue.alpha_of(name)))

    gone: list[str] = []
    for name in sorted(weak, key=standing):
        if all(fitted.correlations[name][other] > -0.3 or COMPANIONS.get(name) == other for other in gone):
            gone.append(name)
    return gone


def among_artefacts(fitted: Fitted, wanted: Collection[str]) -> list[str]:
    """Faint nuclides that stand out no more than the model's own faults may.

    Beside very strong sources, small faults look like peaks, and some fall on a line by chance. The unexplained peaks
    show how large they are (an empirical null, as in Efron 2004). They are largest beside escape, sum and X-ray peaks.
    """
    artefacts = np.sort(fitted.fit["peaks"] / fitted.peak_sigmas)[::-1]
    level = 1.4 * min(artefacts[2], _FAULT_SIGMAS) if len(artefacts) > 2 else 0.0
    lines, areas = fitted.model.lines, fitted.predicted_areas
    spared, doubtful = {*wanted, *relatives(fitted.model.decays), *BACKGROUND_SOURCES}, []
    for name, estimate in fitted.rough_estimates.items():
        row = fitted.main_row(name)
        beside = np.abs(lines.energy_kev - lines.energy_kev[row]) < 3 * fitted.linear.sigma_kev[: len(areas)]
        overshadowed = areas[beside & (lines.kind != Kind.GAMMA)].sum() > areas[row]
        needed = (1.4 * _FAULT_SIGMAS if overshadowed else level) * estimate.variance.sigma(0.0)
        if name not in spared and estimate.value < needed and areas[row] < 0.01 * fitted.areas.max():
            doubtful.append(name)
    return doubtful


def _with_steady_blank(estimate: Estimate) -> Estimate:
    old = estimate.variance
    steady = max(old.background - estimate.budget.get(BLANK_VARIATION, 0.0) ** 2, 0.02 * old.background)
    return replace(estimate, variance=replace(old, background=steady))


def _with_companion(fitted: Fitted, name: str) -> bool:
    """Whether a source and its companion are clearly present as a pair."""
    other = COMPANIONS.get(name)
    if other is None or other not in fitted.model.decays:
        return False
    one, two = (
        fitted.rough_estimates[member].value / fitted.rough_estimates[member].uncertainty for member in (name, other)
    )
    correlation = fitted.correlations[name][other]
    return max(one, two) > 0 and one**2 + two**2 - 2 * correlation * one * two > _PAIR_CHI_SQUARE * (1 - correlation**2)
