"""Running the paper's network, on spectra that meet the conditions that the paper sets (its section 3)."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat, field_validator

from lowcount.core.arrays import Floats
from lowcount.core.errors import MismatchError
from lowcount.core.storage import Record
from lowcount.gamma.compton_net.cells import CENTRES_KEV, cells_of
from lowcount.gamma.compton_net.database import LINES_KEV, PEAK_COUNTS, clean_from_kev
from lowcount.gamma.compton_net.prompts import prompted
from lowcount.gamma.compton_net.responses import EDGES_KEV
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.forward import rebinned
from lowcount.learn.model_file import Model
from lowcount.stats import Estimate
from lowcount.stats.estimate import BLANK_COUNTING, COUNTING, Variance

_FOREIGN_SHARE = 0.03
"""Of the nuclide's own counts: more than this from anything else contaminates its Compton region."""
_DISAGREEING_SIGMAS = 3.0


class Details(Record):
    """The `settings` of its model file."""

    origin: str
    training: dict[str, Any]
    clean_counts: dict[str, PositiveFloat]
    """For each nuclide that it knows: the counts above its threshold, per count in its first line."""
    range_kev: tuple[float, float]
    scatter: tuple[tuple[PositiveFloat, PositiveFloat], ...] = Field(min_length=1)
    """Peak counts, and the RMS relative error there on test samples."""

    @field_validator("clean_counts")
    @classmethod
    def _known(cls, by_nuclide: dict[str, float]) -> dict[str, float]:
        if by_nuclide.keys() - LINES_KEV.keys():
            raise ValueError("it names a nuclide that the paper lacks")
        return by_nuclide


def on_channels(counts: Floats, edges_kev: Floats, range_kev: tuple[float, float]) -> Floats:
    """Counts between any edges on the paper's channels, within the range that a model was trained on."""
    return rebinned(counts, edges_kev, EDGES_KEV.clip(*range_kev))


def line_row(fitted: Fitted, name: str, energy_kev: float) -> int:
    """A nuclide's line nearest to an energy, among the peaks of a fit."""
    rows = fitted.rows_of(name)
    return int(rows[np.argmin(np.abs(fitted.linear.energy_kev[rows] - energy_kev))])


def _background(fitted: Fitted, name: str) -> float:
    """The counts in a nuclide's Compton region from the blank or, without one, at least those that show above it."""
    cells = cells_of(fitted, name)
    region = (clean_from_kev(name) < CENTRES_KEV) & (EDGES_KEV[-1] > CENTRES_KEV)
    if fitted.model.blank:
        return float(cells.blank @ region)
    above = cells.covered * (max(LINES_KEV[name]) + 30 < CENTRES_KEV)
    doubt = np.hypot(np.sqrt((cells.own + cells.peaks) @ above + 1), cells.trust * (cells.own @ above))
    return float((cells.excess @ above - 2 * doubt) * (cells.unshielded @ region) / (cells.unshielded @ above + 1e-300))


@dataclass(frozen=True, eq=False)
class PaperNetwork:
    """A model of the preset `paper`."""

    KIND: ClassVar[str] = "gamma compton-net-paper"

    model: Model
    details: Details

    @classmethod
    def of(cls, model: Model) -> PaperNetwork:
        return cls(model, Details.model_validate(model.settings))

    def estimate(self, counts: Floats, edges_kev: Floats, energy_kev: float) -> Estimate:
        """The counts that the network finds in a peak, with its error on such test samples. No condition is checked."""
        inputs = prompted([on_channels(counts, edges_kev, self.details.range_kev)], [energy_kev])
        area = float(self.model.run(inputs)[0][0])
        areas, errors = np.array(self.details.scatter).T
        nearest = float(np.clip(area, *PEAK_COUNTS))
        error = float(np.interp(np.log(nearest), np.log(areas), errors * areas**0.5)) * nearest**0.5
        return Estimate(area, {COUNTING: error}, Variance(0.0, error**2, 0.0))

    def refine(
        self, fitted: Fitted, by_peaks: Mapping[str, Estimate], asked: Collection[str] | None, source: str
    ) -> tuple[dict[str, Estimate], dict[str, str]]:
        """Refuse the spectrum if a nuclide that is asked for breaks a condition or, with none asked for, if all do."""
        estimates, reasons = dict(by_peaks), {}
        for name, peaks in by_peaks.items():
            if not (reason := self.objection(fitted, name)):
                estimate = self._decays(fitted, name, peaks)
                if abs(estimate.value - peaks.value) < _DISAGREEING_SIGMAS * peaks.counting_uncertainty:
                    estimates[name] = estimate
                    continue
                reason = f"the network finds {estimate.value / peaks.value:.2f} times what the peaks hold"
            reasons[name] = reason
        refused = [name for name in reasons if name in asked] if asked else [*reasons] * (len(reasons) == len(by_peaks))
        if refused or not by_peaks:
            why = "; ".join(f"for {name}, {reasons[name]}" for name in refused[:3]) or "it shows no nuclide"
            mend = "Use the default network (no --model), or --method spectrum"
            raise MismatchError(f"the paper's network does not apply: {why}", mend, source)
        return estimates, {name: f"Measured by its peaks alone, because {reason}." for name, reason in reasons.items()}

    def objection(self, fitted: Fitted, name: str) -> str | None:
        """Which of the paper's three conditions a nuclide breaks, or what else its training did not hold."""
        if name not in self.details.clean_counts:
            return f"the network knows only {', '.join(self.details.clean_counts)}"
        model, line_kev, clean_kev = fitted.model, LINES_KEV[name][0], clean_from_kev(name)
        if model.edges_kev[-1] < 0.97 * self.details.range_kev[1]:
            return f"the spectrum ends at {model.edges_kev[-1]:.0f} keV, short of {self.details.range_kev[1]:.0f} keV"
        area, noise, energy_kev = fitted.areas, fitted.linear.noise, fitted.linear.energy_kev
        own = area[line_row(fitted, name, line_kev)]
        if not 0.7 * PEAK_COUNTS[0] < own < 1.1 * PEAK_COUNTS[1]:
            return "its peak holds {:.0f} counts, outside {:.0f} to {:.0f}".format(own, *PEAK_COUNTS)

        foreign = (energy_kev > clean_kev) & (area > np.maximum(_FOREIGN_SHARE * own, 3 * noise + 3))
        foreign &= np.abs(energy_kev[:, None] - energy_kev[fitted.rows_of(name)]).min(axis=1) > 1.0
        if foreign.any() and (highest := energy_kev[foreign].max()) > line_kev:
            return f"another nuclide has a line of higher energy, at {highest:.0f} keV"
        if foreign.any():
            return f"a peak at {energy_kev[foreign].max():.0f} keV lies in its Compton region"
        if (share := _background(fitted, name) / (own * self.details.clean_counts[name])) > _FOREIGN_SHARE:
            return f"the background adds {share:.0%} to its Compton region"
        return None

    def _decays(self, fitted: Fitted, name: str, by_peaks: Estimate) -> Estimate:
        """The peak fit only converts counts to decays, and gives the uncertainty of that and the limits."""
        model, line_kev = fitted.updated, LINES_KEV[name][0]
        per_count = by_peaks.value / fitted.predicted_areas[line_row(fitted, name, line_kev)]
        found = self.estimate(model.bins.counts, model.edges_kev, line_kev).times(per_count)
        scale = abs(found.value / by_peaks.value)
        budget = {cause: part * scale for cause, part in by_peaks.budget.items() if cause != BLANK_COUNTING}
        return Estimate(found.value, budget | dict(found.budget), by_peaks.variance)
