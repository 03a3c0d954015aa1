"""From the fit of a spectrum to its results."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from lowcount.core.errors import BadValueError, MissingValueError
from lowcount.gamma import checks
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.fitting.analysis import Analysis
from lowcount.gamma.fitting.evidence import evidence_of
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.identification import candidates
from lowcount.gamma.fitting.rate import pile_up_loss
from lowcount.gamma.fitting.relatives import is_natural
from lowcount.gamma.fitting.search import PEAK_SIGMAS
from lowcount.gamma.fitting.whole import Whole
from lowcount.gamma.remarks import remarks
from lowcount.gamma.response.surroundings import ANNIHILATION, BACKGROUND_SOURCES
from lowcount.gamma.response.templates import Kind
from lowcount.gamma.results import GammaResult, LineResult, SpectrumSummary, UnexplainedPeak
from lowcount.gamma.times import Decay, elapsed_s
from lowcount.nuclear import nuclide
from lowcount.stats import Confidence, Estimate, Result
from lowcount.stats.estimate import BLANK_VARIATION, MISMATCH
from lowcount.transport.setups import Sample

if TYPE_CHECKING:
    from lowcount.gamma.compton_net.method import Network

_MOST_LINES = 60
_POSITRON_SOURCES = ("positron emitters (F-18, Cu-64, Ga-68)", "cosmic rays")


@dataclass(frozen=True)
class Request:
    """What the user asked of every spectrum."""

    nuclides: Sequence[str] | None
    mass_kg: float | None
    mass_uncertainty: float
    reference_time: datetime | None
    separated: Sequence[str]
    confidence: Confidence


@dataclass(frozen=True, eq=False)
class Report:
    """The results of one analysed spectrum."""

    analysis: Analysis
    whole: Whole | None
    """Only for the spectrum method."""
    request: Request
    calibration: Calibration | None
    sample: Sample | None
    background: str | None
    network: Network | None = None

    @property
    def method(self) -> str:
        return "compton-net" if self.network else "spectrum" if self.whole else "peak"

    @property
    def fitted(self) -> Fitted:
        return self.analysis.fitted

    @cached_property
    def doubts(self) -> list[checks.Doubt]:
        found = checks.of_spectrum(self.analysis, self.calibration.shape if self.calibration else None)
        found += checks.of_mass(self.request.mass_kg, self.sample)
        found += map(checks.Doubt, self.whole.flags if self.whole else ())
        if self.calibration and not self.calibration.points:
            found.append(checks.Doubt("The calibration has no standard, so the efficiency rests on simulation alone."))
        return found

    @cached_property
    def identified(self) -> list[str]:
        """The nuclides that the search found, the natural ones last."""
        names = [name for name in self.analysis.identified if name not in BACKGROUND_SOURCES]
        return sorted(names, key=lambda name: (is_natural(name), name))

    def results(self) -> list[GammaResult]:
        """A row for each nuclide that was asked for or, where none was, for each that was identified."""
        return [self._result(name) for name in self.request.nuclides or self.identified]

    def summary(self) -> SpectrumSummary:
        spectrum, shape = self.analysis.survey.spectrum, self.fitted.shape
        calibrated = self.calibration.shape if self.calibration else None
        flags = [doubt.flag for doubt in self.doubts] + self._others
        return SpectrumSummary(
            source=spectrum.source,
            method=self.method,
            live_s=spectrum.live_s,
            reference_time=self.request.reference_time or spectrum.start,
            background=self.background,
            range_kev=(float(shape.edges_kev[0]), float(shape.edges_kev[-1])),
            fwhm_1332_kev=float(shape.fwhm_kev(np.array(1332.5))),
            gain_drift=float(np.ptp(calibrated.edges_kev) / np.ptp(shape.edges_kev) - 1) if calibrated else None,
            reduced_chi_square=checks.reduced_chi_square(self.fitted),
            unexplained_peaks=tuple(sorted([*self._unexplained(), *self._positrons()], key=lambda p: p.energy_kev)),
            flags=tuple(flags),
            start=spectrum.start,
            real_s=spectrum.real_s,
            mass_kg=self.request.mass_kg,
        )

    @cached_property
    def _others(self) -> list[str]:
        asked = self.request.nuclides
        others = [name for name in self.identified if asked and name not in asked]
        return [f"The spectrum also holds {', '.join(others)}."] if others else []

    def _result(self, name: str) -> GammaResult:
        unit = "counts" if self.calibration is None else "Bq/kg" if self.request.mass_kg else "Bq"
        labels: dict[str, Any] = {"source": self.analysis.survey.spectrum.source, "nuclide": name, "unit": unit}
        if name not in self.fitted.model.decays:
            return self._unknown(labels, "It has no line in this spectrum's range, so it cannot be measured here.")
        doubts = self.doubts + (checks.of_nuclide(self.fitted, name) if self.calibration else [])
        decays, flags = (
            self._decays[name],
            [doubt.flag for doubt in doubts] + remarks(self.analysis, self.calibration, name),
        )
        flags += [self._refined[1][name]] if name in self._refined[1] else []
        if self.calibration is None:
            estimate = decays.times(float(self.fitted.model.lines.per_decay[self.fitted.main_row(name)]))
        else:
            try:
                estimate, more = self._activity(name, math.hypot(*(doubt.uncertainty for doubt in doubts)))
            except BadValueError as error:
                return self._unknown(labels, f"It cannot be decayed: {error}")
            flags += more
        result = Result.of(estimate, self.request.confidence, flags=flags, **labels)
        if 0 < result.value < 3 * result.budget.get(BLANK_VARIATION, 0.0) and name in self.analysis.identified:
            result = replace(result, flags=(*result.flags, "The blank's variability could explain it."))

        per_decay = estimate.counting_uncertainty / decays.counting_uncertainty
        by_peaks, whole = self.fitted.rough_estimates[name], self.method != "peak"
        return GammaResult(
            **vars(result),
            lines=self._lines(name, per_decay if self.calibration else None),
            method=self.method,
            value_by_peaks=result.value + (by_peaks.value - decays.value) * per_decay if whole else None,
            time_saved=(by_peaks.counting_uncertainty / decays.counting_uncertainty) ** 2 if whole else None,
        )

    def _unknown(self, labels: dict[str, Any], why: str) -> GammaResult:
        unknown = Result.unknown(flags=[*(doubt.flag for doubt in self.doubts), why], **labels)
        return GammaResult(**vars(unknown), lines=(), method=self.method, value_by_peaks=None, time_saved=None)

    @property
    def _decays(self) -> dict[str, Estimate]:
        return self._refined[0]

    @cached_property
    def _refined(self) -> tuple[dict[str, Estimate], dict[str, str]]:
        """For the nuclides that the results need: their decays, by the continuum where that gains, and any flags."""
        names = [
            name for name in self.fitted.model.decays if name in (*self.identified, *(self.request.nuclides or ()))
        ]
        if self.network:
            source = self.analysis.survey.spectrum.source
            return self.network.refine(self.fitted, self.fitted.estimates(names), self.request.nuclides, source)
        if not (self.whole and self.whole.fitted):
            return self.fitted.estimates(names), {}
        gaining = [name for name in names if name in self.whole.gaining]
        by_peaks = self.fitted.estimates([name for name in names if name not in gaining])
        return by_peaks | self.whole.fitted.estimates(gaining), {}

    @cached_property
    def _pile_up_loss(self) -> tuple[float, float]:
        return pile_up_loss(self.fitted, self.analysis.survey.spectrum)

    def _mean_bq(self, name: str, doubt: float = 0.0) -> Estimate:
        spectrum, model = self.analysis.survey.spectrum, self.fitted.model
        decays, main = self._decays[name], self.fitted.main_row(name)
        # The fit's budget holds these already; the detection limit needs them as a share of any activity.
        own = math.hypot(
            *model.lines.modes[main], model.lines.nuclear_uncertainty[main], model.lines.model_uncertainty[main]
        )
        decays = replace(decays, variance=replace(decays.variance, relative=own))
        kept, rate = self._pile_up_loss
        shared = {"nuclear data": nuclide(name).normalisation_uncertainty, "count rate": rate, MISMATCH: doubt}
        offset = self.calibration.certified_offsets.get(name, 0.0) if self.calibration else 0.0
        estimate = decays.times(
            math.exp(-offset) / (kept * spectrum.require_live_s()), shared | {"efficiency": offset / 2}
        )
        points = self.calibration.points if self.calibration else ()
        traced_to = [point for point in points if point.nuclide == name] or points  # it is no surer than these
        least = min((point.relative_uncertainty for point in traced_to), default=0.0)
        return estimate.times(1.0, {"efficiency": math.sqrt(max(least**2 - self._known_to(name) ** 2, 0.0))})

    def _known_to(self, name: str) -> float:
        """The relative uncertainty that the fit leaves to a nuclide's efficiency."""
        decays = self._decays[name]
        return decays.budget.get("efficiency", 0.0) / max(abs(decays.value), 1e-300)

    def _activity(self, name: str, doubt: float) -> tuple[Estimate, list[str]]:
        estimate, flags = self._decay.at_reference(name, self._mean_bq(name, doubt))
        if self.request.mass_kg:
            estimate = estimate.times(1 / self.request.mass_kg, {"mass": self.request.mass_uncertainty})
        return estimate, flags

    @cached_property
    def _decay(self) -> Decay:
        spectrum, request = self.analysis.survey.spectrum, self.request
        if request.reference_time and spectrum.start is None:
            cause = "it has no start time, so nothing can be decayed to the reference time"
            raise MissingValueError(cause, "Give it with --start-time", spectrum.source)
        present = {name: self._mean_bq(name) for name in self.identified}
        real_s = spectrum.real_s or spectrum.require_live_s()
        return Decay(present, elapsed_s(request.reference_time, spectrum.start), real_s, request.separated)

    def _lines(self, name: str, per_decay: float | None) -> tuple[LineResult, ...]:
        fitted, main = self.fitted, self.fitted.main_row(name)
        lines, template, rows = fitted.model.lines, fitted.model.templates[name], fitted.rows_of(name)
        visible = fitted.areas[rows] > 2.5 * fitted.linear.noise[rows]
        visible |= template.merit[lines.row[rows]] > 0.3 * template.merit.max()
        rows = rows[(rows == main) | (visible & (lines.kind[rows] == Kind.GAMMA))][:_MOST_LINES]
        rows = rows[fitted.model.covers(lines.energy_kev[rows], 0)]
        area, sigma = fitted.measured_areas(rows)
        area += fitted.free_on_top(rows)
        return tuple(
            LineResult(
                energy_kev=float(lines.energy_kev[row]),
                net_counts=float(counts),
                uncertainty=float(spread),
                value=None if per_decay is None else float(counts / template.per_decay[lines.row[row]] * per_decay),
                summing_factor=None if per_decay is None else float(template.summing_factor[lines.row[row]]),
            )
            for row, counts, spread in zip(rows, area, sigma, strict=True)
        )

    def _positrons(self) -> list[UnexplainedPeak]:
        """An annihilation line that neither the blank nor the nuclides account for. It cannot tell its emitter."""
        if ANNIHILATION not in self.analysis.identified:
            return []
        excess, row = self.fitted.rough_estimates[ANNIHILATION], self.fitted.main_row(ANNIHILATION)
        energy_kev = self.fitted.linear.energy_kev
        if excess.value < 0.5 * self.fitted.areas[np.abs(energy_kev - energy_kev[row]) < 0.5].sum():
            return []
        return [UnexplainedPeak(float(energy_kev[row]), excess.value, excess.uncertainty, _POSITRON_SOURCES)]

    def _unexplained(self) -> tuple[UnexplainedPeak, ...]:
        fitted = self.fitted
        peaks = fitted.updated.peaks
        clear = np.flatnonzero(peaks.area > (PEAK_SIGMAS - 1) * fitted.peak_sigmas)
        if not len(clear):
            return ()
        clear, lines, names = clear[np.argsort(peaks.energy_kev[clear])], fitted.model.lines, list(fitted.model.decays)
        others = candidates(evidence_of(fitted), self.analysis.survey.catalogue, peaks.energy_kev[clear])
        found = []
        for index, strangers in zip(clear, others, strict=True):
            energy = float(peaks.energy_kev[index])
            under = np.flatnonzero(
                np.abs(lines.energy_kev - energy) < 2 * fitted.model.shape.sigma_kev(np.array(energy))
            )
            under = under[fitted.areas[under] > 0.03 * peaks.area[index]]
            own = [f"more of {names[source]}" for source in np.unique(lines.source[under])]
            likely = (*own, *strangers)
            found.append(UnexplainedPeak(energy, float(peaks.area[index]), float(fitted.peak_sigmas[index]), likely))
        return tuple(found)
