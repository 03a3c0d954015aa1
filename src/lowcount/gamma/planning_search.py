"""The search for the time that reaches a goal, by assays of forecast spectra."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from lowcount.core.errors import BadValueError
from lowcount.gamma.planning_spectra import Forecast
from lowcount.gamma.results import GammaAssay, GammaResult
from lowcount.gamma.waste.judging import WasteRules
from lowcount.gamma.waste.sums import Proof
from lowcount.stats import Confidence, Estimate, Result, Variance
from lowcount.stats.goals import Goal, estimates_of
from lowcount.stats.iso11929 import quantile
from lowcount.stats.projection import longer, times_needed

SHORTEST_S, LONGEST_S = 1.0, 100 * 86400.0
_MOST_FITS = 12
_CLOSE = 1.02
_LONGEST_STEP = 30.0
_DRAWS = 36


@dataclass(frozen=True)
class Rehearsal:
    """A forecast, and the assay that the real count will get."""

    forecast: Forecast
    measure: Callable[..., GammaAssay]
    rows: Sequence[str]
    present: Sequence[str]
    """Those of the rows that the sample is expected to hold."""
    named: Sequence[str] | None
    rules: WasteRules | None
    confidence: Confidence

    def of_mean(self, live_s: float) -> GammaAssay:
        """The assay of the mean spectrum."""
        spectrum = self.forecast.spectrum(live_s)
        judged = self.measure(spectrum, nuclides=self.named or (None if self.rules else self.rows), waste=self.rules)
        if self.rules and self.rows and not self.named:
            return replace(self.measure(spectrum, nuclides=self.rows), waste=judged.waste)
        return judged

    def on_average(self, live_s: float) -> GammaAssay:
        """The same, with the mean uncertainties of some random counts where those differ."""
        mean = self.of_mean(live_s)
        if not self._is_marginal(mean):
            return mean
        draws = [estimates_of(self.measure(one, nuclides=self.rows)) for one in self.forecast.draws(live_s, _DRAWS)]
        results = (
            self._averaged(result, [d[result.nuclide] for d in draws if result.nuclide in d]) for result in mean.results
        )
        return replace(mean, results=tuple(results))

    def reaching(self, goal: Goal) -> tuple[float | None, GammaAssay]:
        """The time for a goal and for a settled verdict, or None; and what it gives."""
        live_s, expected = self._search(goal)
        if live_s is None or not (goal and self._is_marginal(expected)):
            return live_s, expected
        live_s *= self._factor_needed(goal, self.on_average(live_s)) or 1.0
        expected = self.on_average(live_s)
        factor, estimates = self._factor_needed(goal, expected) or 1.0, estimates_of(expected)
        results = (
            self._averaged(result, [longer(estimates[result.nuclide or ""], factor)]) for result in expected.results
        )
        return live_s * factor, replace(self.of_mean(live_s * factor), results=tuple(results))

    def _search(self, goal: Goal) -> tuple[float | None, GammaAssay]:
        """Scale the time by what each assay lacks, within the bracket that the assays so far have set."""
        seconds, too_short, enough, best = 3600.0, 0.0, math.inf, None
        for _ in range(_MOST_FITS):
            expected = self.of_mean(seconds)
            factor = self._factor_needed(goal, expected) or math.inf
            if factor <= 1:
                enough, best = seconds, expected
            else:
                too_short = seconds
            if 1 / _CLOSE < factor <= 1 or enough < _CLOSE * max(too_short, SHORTEST_S) or too_short >= LONGEST_S:
                break
            seconds = min(max(seconds * min(factor * _CLOSE**0.5, _LONGEST_STEP), SHORTEST_S), LONGEST_S)
            if not too_short < seconds < enough:
                seconds = math.sqrt(too_short * enough)
        return (None, expected) if best is None else (enough, best)

    def _factor_needed(self, goal: Goal, expected: GammaAssay) -> float | None:
        estimates, proof = estimates_of(expected), Proof(margin=quantile(self.confidence.beta))
        if goal and (unknown := [result for result in expected if result.nuclide not in estimates]):
            raise BadValueError(f"{unknown[0].nuclide} cannot be planned for. {unknown[0].flags[-1]}", "Leave it out")

        def is_enough(times: float) -> bool:
            settled = all(verdict.case.is_settled(proof, times) for verdict in expected.waste)
            return settled and goal.is_met(estimates, self.present, self.confidence, times)

        return times_needed(is_enough, least=1 / _LONGEST_STEP)

    def _is_marginal(self, mean: GammaAssay) -> bool:
        """Whether only some real counts would establish a nuclide, and so gain from its continuum."""
        results = [result for result in mean.results if result.nuclide in self.present and result.method == "spectrum"]
        return any(0.12 * result.value < result.counting_uncertainty < 0.5 * result.value for result in results)

    def _averaged(self, result: GammaResult, drawn: Sequence[Estimate]) -> GammaResult:
        if not drawn:
            return result
        budget = {cause: fmean(own.budget.get(cause, 0.0) for own in drawn) for one in drawn for cause in one.budget}
        parts = "gross", "background", "per_unit", "relative"
        gross, background, per_unit, relative = (fmean(getattr(one.variance, part) for one in drawn) for part in parts)
        estimate = Estimate(result.value, budget, Variance(gross, background, per_unit, relative))
        labels: dict[str, Any] = {key: getattr(result, key) for key in ("source", "nuclide", "unit", "flags")}
        return replace(result, **vars(Result.of(estimate, self.confidence, **labels)))
