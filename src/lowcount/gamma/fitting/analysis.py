"""From a spectrum to a settled fit of everything in it: survey the peaks, align the scale, and identify the sources."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from lowcount.gamma.fitting.blank import Blank
from lowcount.gamma.fitting.catalogue import Catalogue
from lowcount.gamma.fitting.evidence import evidence_of, unexplained
from lowcount.gamma.fitting.fitted import Fitted, settle
from lowcount.gamma.fitting.identification import Evidence, propose
from lowcount.gamma.fitting.model import FreePeaks, Model
from lowcount.gamma.fitting.survey import Survey
from lowcount.gamma.response.surroundings import ANNIHILATION, BACKGROUND_SOURCES
from lowcount.gamma.response.templates import Kind
from lowcount.nuclear import Nuclide, nuclide, nuclide_names
from lowcount.stats import Confidence, Estimate
from lowcount.stats.estimate import BLANK_VARIATION
from lowcount.stats.iso11929 import characteristic_limits

_MAX_ROUNDS = 7
_AMPLE_CONTINUUM = 200.0
"""With this many counts in a bin, the spectrum shows its continuum better than any response predicts it."""
_ESTABLISHED_ALPHA = 1e-4
_RELATIVE_ALPHA = 0.005
"""What the parent, daughter or chain mate of a nuclide that is present needs, to be fitted beside it."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """A settled fit, and the sources that the search found in it."""

    fitted: Fitted
    survey: Survey
    identified: tuple[str, ...]
    rivals: Mapping[str, tuple[str, ...]]
    flags: tuple[str, ...]


def analyse(
    survey: Survey, wanted: Collection[str] = (), blank: Blank | None = None, continua: bool = False
) -> Analysis:
    """Fit the `wanted` sources and all others that the spectrum shows."""
    fitted, catalogue = survey.fitted, survey.catalogue
    evidence = evidence_of(fitted)
    if blank:
        spread = np.sqrt(blank.rate_covariance.diagonal() + (0.1 * blank.rate) ** 2)
        evidence = evidence.less(blank.energy_kev, blank.rate * fitted.model.live_s, spread * fitted.model.live_s)
    dropped: set[str] = set()
    rivals: dict[str, tuple[str, ...]] = {}
    for round_number in range(_MAX_ROUNDS):
        failed = _failed(fitted, catalogue, wanted) if round_number else []
        dropped.update(failed)
        model, found = _extended(fitted, evidence, catalogue, wanted, dropped, first=round_number == 0)
        rivals.update(found)
        if round_number and not failed and _same_parts(model, fitted.model):
            break
        if not round_number:
            model = replace(model, unsettled=0.1)
        if blank:
            model = replace(model, blank=blank.with_traces(_main_lines_kev(model)))
        fitted = settle(model, passes=3, tolerance=0.15)
        evidence = evidence_of(fitted)
    if doubtful := _among_artefacts(fitted, wanted):
        rows = [fitted.rows_of(name)[0] for name in doubtful]
        model = fitted.updated.without(doubtful)
        peaks = model.peaks.joined(FreePeaks.at(fitted.linear.energy_kev[rows], fitted.areas[rows]))
        fitted = settle(replace(model, peaks=peaks))
    elif fitted.movement > 0.04:
        fitted = settle(fitted.updated)
    flags: tuple[str, ...] = ()
    if continua and np.median(fitted.updated.continuum) < _AMPLE_CONTINUUM:
        fitted, flags = _with_continua(fitted)
    catalogue = catalogue.expecting(_relatives(fitted.model.decays), float(np.median(catalogue.alpha)))
    identified = [name for name in fitted.model.decays if _present(fitted, name, catalogue, by_peaks=True)]
    pairs = [
        name
        for name in fitted.model.decays
        if any(_together(fitted, name, mate) for mate in _companions([name]) if mate in fitted.model.decays)
    ]
    if not set(pairs) & set(identified):
        identified += pairs
    return Analysis(fitted, survey, tuple(identified), rivals, flags)


def _among_artefacts(fitted: Fitted, wanted: Collection[str]) -> list[str]:
    """Faint nuclides that stand out no more than the peaks that nothing explains. They become such peaks.

    Beside very strong sources, small faults of the model look like peaks, and some fall on a line by chance. The
    unexplained peaks show how large those faults are (an empirical null, as in Efron 2004).
    """
    artefacts = np.sort(fitted.fit["peaks"] / fitted.peak_sigmas)[::-1]
    if len(artefacts) < 3:
        return []
    level, related = 1.4 * min(artefacts[2], 7.0), _relatives(fitted.model.decays)
    return [
        name
        for name, estimate in fitted.rough_estimates.items()
        if name not in {*wanted, *related, *BACKGROUND_SOURCES}
        and estimate.value < level * estimate.variance.sigma(0.0)
        and fitted.areas[fitted.rows_of(name)[0]] < 0.01 * fitted.areas.max()
    ]


def _with_continua(by_peaks: Fitted) -> tuple[Fitted, tuple[str, ...]]:
    """Add what the continuum tells, as far as it agrees with the peaks."""
    faint = {
        name: (estimate.value, estimate.uncertainty)
        for name, estimate in by_peaks.rough_estimates.items()
        if name in BACKGROUND_SOURCES or not _exceeds(estimate, _ESTABLISHED_ALPHA)
    }
    model = replace(by_peaks.updated, faint=faint)
    usual = model.templates.continuum_uncertainty
    assert usual is not None
    for times in 1, 4:
        fitted = settle(replace(model, continuum_uncertainty=times * usual), passes=3)
        if _continuum_agrees(fitted):
            return fitted, ()
        if times == 1 and not _continuum_helps(fitted):
            return by_peaks, ()
    return by_peaks, ("The continuum is not what these nuclides and the blank would give, so only peaks were used.",)


def _continuum_helps(fitted: Fitted) -> bool:
    alone = fitted.by_peaks_alone.rough_estimates
    return any(
        alone[name].uncertainty > 1.1 * estimate.uncertainty for name, estimate in fitted.rough_estimates.items()
    )


def _continuum_agrees(fitted: Fitted) -> bool:
    """Whether the constraints cost no more likelihood than they may, and move no result further than they may."""
    alone, size = fitted.by_peaks_alone, fitted.model.spline.columns.shape[1]
    for name, estimate in fitted.rough_estimates.items():
        other = alone.rough_estimates[name]
        # Of two estimates from the same counts, the better differs from the other by the difference of their variances.
        allowed = max(other.uncertainty**2 - estimate.uncertainty**2, 0.1 * other.uncertainty**2)
        if (estimate.value - other.value) ** 2 > 4.0**2 * (
            allowed + other.variance.per_unit * abs(estimate.value - other.value)
        ):
            return False
    return fitted.fit.chi_square - alone.fit.chi_square < size + 5 * np.sqrt(2 * size)


def _extended(
    fitted: Fitted, evidence: Evidence, catalogue: Catalogue, wanted: Collection[str], dropped: set[str], first: bool
) -> tuple[Model, dict[str, tuple[str, ...]]]:
    """The next model: with the sources that explain some of the evidence, and free peaks for the rest."""
    model = fitted.updated.without(dropped)
    expected = catalogue.expecting(_relatives(model.decays), _RELATIVE_ALPHA).expecting(wanted)
    proposals, left = propose(evidence, expected, {*model.decays, *dropped}, model.templates)
    if first:  # a relative can explain a peak that would otherwise go to a stranger
        relatives = _relatives([proposal.name for proposal in proposals if proposal.score > 15])
        if relatives:
            proposals, left = propose(evidence, expected.expecting(relatives, _RELATIVE_ALPHA), (), model.templates)
    model = model.with_sources({proposal.name: proposal.decays for proposal in proposals})
    model = model.with_sources(dict.fromkeys([*wanted, *_companions(model.decays)], 0.0))
    # Every spectrum may have an annihilation line, but a pure positron emitter can only be measured by it.
    if not any(_measured_by_annihilation(model, name) for name in wanted):
        model = model.with_sources({ANNIHILATION: 0.0})
    peaks: FreePeaks = unexplained(fitted, left)
    spline = model.spline.refined(fitted.residual, fitted.variance)
    return replace(model, peaks=peaks, spline=spline), {proposal.name: proposal.rivals for proposal in proposals}


def _measured_by_annihilation(model: Model, name: str) -> bool:
    row = model.main_line(name)
    return row is not None and model.templates[name].kind[row] == Kind.ANNIHILATION


def _same_parts(new: Model, old: Model) -> bool:
    same_peaks = len(new.peaks.area) == len(old.peaks.area)
    return same_peaks and new.decays.keys() == old.decays.keys() and new.spline is old.spline


def _relatives(names: Collection[str]) -> set[str]:
    """The parents and daughters of these nuclides, and the other members of their natural chains."""
    return {relative for name in names if name not in BACKGROUND_SOURCES for relative in _relatives_of(name)}


@cache
def _relatives_of(name: str) -> frozenset[str]:
    source = nuclide(name)
    chains = {source.chain, "U-235" if source.chain == "U-238" else None} - {None}
    mates = [
        other for other in _library() if other.chain in chains or (not other.chain and name in dict(other.daughters))
    ]
    excited = ("U X-rays", "Th X-rays") if source.chain else ()
    return frozenset([*dict(source.daughters), *(other.name for other in mates), *excited])


@cache
def _library() -> tuple[Nuclide, ...]:
    return tuple(map(nuclide, nuclide_names()))


def _companions(names: Collection[str]) -> list[str]:
    """Natural nuclides that come with those present and share their main line, so that neither is fitted alone."""
    return [companion for name, companion in (("Ra-226", "U-235"), ("U-235", "Ra-226")) if name in names]


def _failed(fitted: Fitted, catalogue: Catalogue, wanted: Collection[str]) -> list[str]:
    """The sources that the joint fit does not bear out. Of several that share their peaks, only the weakest goes."""
    names = list(fitted.model.decays)
    expected = catalogue.expecting(_relatives(names), _RELATIVE_ALPHA)
    weak = [name for name in names if name not in [*wanted, ANNIHILATION] and not _present(fitted, name, expected)]
    if not weak:
        return []
    covariance = fitted.fit.covariance("sources")
    sigma = np.sqrt(covariance.diagonal())
    z = dict(zip(names, fitted.fit["sources"] / sigma, strict=True))
    correlation = covariance / np.outer(sigma, sigma)
    failed: list[str] = []
    for name in sorted(weak, key=lambda name: z[name] - np.sqrt(-2 * np.log(expected.alpha_of(name)))):
        row = correlation[names.index(name)]
        shares_peaks = any(row[names.index(other)] < -0.3 for other in failed)
        needed = any(name in _companions([other]) and _together(fitted, name, other) for other in names)
        if not shares_peaks and not needed:
            failed.append(name)
    return failed


def _together(fitted: Fitted, name: str, other: str) -> bool:
    """Whether two sources are clearly present as a pair."""
    pair = [list(fitted.model.decays).index(member) for member in (name, other)]
    values, covariance = fitted.fit["sources"][pair], fitted.fit.covariance("sources")[np.ix_(pair, pair)]
    return bool(values.max() > 0 and values @ np.linalg.solve(covariance, values) > 14)


def _present(fitted: Fitted, name: str, catalogue: Catalogue, by_peaks: bool = False) -> bool:
    """Whether a source passes the search's test. How natural ones may vary in the blank is judged in their results."""
    estimate = (fitted.by_peaks_alone if by_peaks else fitted).rough_estimates[name]
    variance = estimate.variance
    steady = max(variance.background - estimate.budget.get(BLANK_VARIATION, 0.0) ** 2, 0.02 * variance.background)
    if not by_peaks or name in BACKGROUND_SOURCES or nuclide(name).chain or name == "K-40":
        estimate = replace(estimate, variance=replace(variance, background=steady))
    return _exceeds(estimate, catalogue.alpha_of(name))


def _exceeds(estimate: Estimate, alpha: float) -> bool:
    """Whether an estimate passes the decision threshold for this chance of a false alarm."""
    if estimate.value > 8 * (estimate.variance.sigma(0.0) + estimate.variance.per_unit):
        return True
    return estimate.value > characteristic_limits(estimate, Confidence(alpha=max(alpha, 1e-12))).decision_threshold


def _main_lines_kev(model: Model) -> np.ndarray:
    lines = [np.empty(0)]
    for template in map(model.templates.__getitem__, model.decays):
        gamma = template.per_decay * (template.kind == Kind.GAMMA)
        lines.append(template.energy_kev[gamma > 0.3 * gamma.max()])
    return np.concatenate(lines)
