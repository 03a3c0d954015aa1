"""From a survey to a settled fit of the peaks of everything that a spectrum holds."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from lowcount.core.arrays import Bools, Floats
from lowcount.gamma.fitting import presence
from lowcount.gamma.fitting.blank import Blank
from lowcount.gamma.fitting.catalogue import Catalogue
from lowcount.gamma.fitting.evidence import evidence_of, unexplained
from lowcount.gamma.fitting.fitted import SETTLED, Fitted, settle
from lowcount.gamma.fitting.identification import Evidence, propose
from lowcount.gamma.fitting.model import FreePeaks, Model
from lowcount.gamma.fitting.relatives import COMPANIONS, RELATIVE_ALPHA, is_natural, relatives
from lowcount.gamma.fitting.survey import Survey
from lowcount.gamma.response.surroundings import ANNIHILATION
from lowcount.gamma.response.templates import Kind

_MAX_ROUNDS = 7
_HOPELESS_PEAKS = 100
"""With so many peaks unexplained, further rounds would only add sources that match by chance."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """A settled fit, the sources that the search found in it, and the rivals of each."""

    fitted: Fitted
    survey: Survey
    identified: tuple[str, ...]
    rivals: Mapping[str, tuple[str, ...]]


def analyse(survey: Survey, wanted: Collection[str] = (), blank: Blank | None = None) -> Analysis:
    """Fit the `wanted` sources and all others that the spectrum shows: propose, fit and drop, until nothing changes."""
    fitted, catalogue = survey.fitted, survey.catalogue
    evidence, live_s = evidence_of(fitted), fitted.model.live_s
    if blank:
        spread = np.sqrt(blank.rate_covariance.diagonal() + (0.1 * blank.rate) ** 2)
        evidence = evidence.less(blank.energy_kev, blank.rate * live_s, spread * live_s)
    # A relative of what the alignment has seen can explain a peak that would otherwise go to a stranger.
    expected = catalogue.expecting(relatives(survey.seen), RELATIVE_ALPHA).expecting(wanted)
    model, rivals = _extended(fitted, evidence, expected, wanted, set())
    model, dropped = replace(model, unsettled=0.1), set()
    for _ in range(_MAX_ROUNDS):
        if blank:
            model = replace(model, blank=blank.with_traces(*_main_lines_kev(model)))
        fitted = settle(model, passes=3, tolerance=0.15)
        dropped.update(presence.refuted(fitted, catalogue, wanted))
        expected = catalogue.expecting(relatives(fitted.model.decays.keys() - dropped), RELATIVE_ALPHA)
        model, more = _extended(fitted, evidence_of(fitted), expected, wanted, dropped)
        rivals |= more
        if _same_parts(model, fitted.model) or len(fitted.model.peaks.area) > _HOPELESS_PEAKS:
            break

    if doubtful := presence.among_artefacts(fitted, wanted):
        rows, model = [fitted.main_row(name) for name in doubtful], fitted.updated.without(doubtful)
        peaks = model.peaks.joined(FreePeaks.at(fitted.linear.energy_kev[rows], fitted.areas[rows]))
        fitted = settle(replace(model, peaks=peaks))
    elif fitted.movement > SETTLED or fitted.model.is_damped:
        fitted = settle(fitted.updated)
    return Analysis(fitted, survey, tuple(presence.identified(fitted, catalogue)), rivals)


def _extended(
    fitted: Fitted, evidence: Evidence, catalogue: Catalogue, wanted: Collection[str], dropped: set[str]
) -> tuple[Model, dict[str, tuple[str, ...]]]:
    """The next model: with the sources that explain some of the evidence, and free peaks for the rest."""
    model = fitted.updated.without(dropped)
    proposals, left = propose(evidence, catalogue, {*model.decays, *dropped}, model.templates)
    model = model.with_sources({proposal.name: proposal.decays for proposal in proposals})
    model = model.with_sources(dict.fromkeys(wanted, 0.0))
    model = model.with_sources({COMPANIONS[name]: 0.0 for name in model.decays if name in COMPANIONS})
    # Every spectrum may have an annihilation line, but a pure positron emitter can only be measured by it.
    if not any(_measured_by_annihilation(model, name) for name in wanted):
        model = model.with_sources({ANNIHILATION: 0.0})
    else:
        model = model.without([ANNIHILATION])
    spline = model.spline.refined(fitted.residual, fitted.variance)
    rivals = {proposal.name: proposal.rivals for proposal in proposals}
    model = replace(model, peaks=unexplained(fitted, left), spline=spline)
    return _with_own_main_peaks(model, wanted) if model.templates.relative else model, rivals


def _with_own_main_peaks(model: Model, wanted: Collection[str]) -> Model:
    """With no efficiency, the answer is the main line's counts whatever the other lines show, so none go elsewhere."""
    decays, peaks = dict(model.decays), model.peaks
    for name in decays.keys() & set(wanted):
        template, row = model.templates[name], model.main_line(name)
        on_top = np.abs(peaks.energy_kev - template.energy_kev[row]) < model.shape.sigma_kev(template.energy_kev[row])
        decays[name] += float(peaks.area[on_top].sum() / template.per_decay[row])
        peaks = peaks.only(~on_top)
    return replace(model, decays=decays, peaks=peaks)


def _measured_by_annihilation(model: Model, name: str) -> bool:
    row = model.main_line(name)
    return row is not None and model.templates[name].kind[row] == Kind.ANNIHILATION


def _same_parts(new: Model, old: Model) -> bool:
    same_peaks = len(new.peaks.area) == len(old.peaks.area)
    return same_peaks and new.decays.keys() == old.decays.keys() and new.spline is old.spline


def _main_lines_kev(model: Model) -> tuple[Floats, Bools]:
    """The sources' best lines, and which of them are natural."""
    templates = [model.templates[name] for name in model.decays]
    lines = [
        (kev, is_natural(one.name)) for one in templates for kev in one.energy_kev[one.merit > 0.3 * one.merit.max()]
    ]
    energy_kev, natural = np.array(lines).reshape(-1, 2).T
    return energy_kev, natural > 0
