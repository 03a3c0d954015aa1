"""Fitting a model, and what is read off the fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from lowcount.core.arrays import Floats, Ints
from lowcount.gamma.fitting.blank import RADON_PROGENY
from lowcount.gamma.fitting.model import FreePeaks, Model
from lowcount.gamma.fitting.search import Areas
from lowcount.gamma.fitting.shape import TAILS, WIDTH, Shape
from lowcount.gamma.fitting.terms import WIDTH_SCATTER, Linearised
from lowcount.gamma.response.templates import Kind
from lowcount.stats import Estimate, Fit, fit_poisson
from lowcount.stats.estimate import BLANK_VARIATION

_IGNORED = 1e14
SETTLED = 0.04
"""A fit that moves no peak by more than this many sigmas, and no area by more than this share, needs no other."""


def settle(model: Model, passes: int = 8, tolerance: float = SETTLED, damped: bool = False) -> Fitted:
    """Fit again about each result until the parameters that are not linear stop moving.

    With `damped`, a fit may be the last although its strongest peaks were still given less weight.
    """
    fitted = Fitted.of(model)
    for _ in range(passes - 1):
        if fitted.movement < tolerance and (damped or not fitted.model.is_damped):
            break
        fitted = Fitted.of(fitted.updated)
    return fitted


@dataclass(frozen=True, eq=False)
class Fitted:
    """One fit, about the values of `model`."""

    linear: Linearised
    fit: Fit

    @classmethod
    def of(cls, model: Model) -> Fitted:
        linear = Linearised(model)
        terms, offset = linear.terms()
        dispersion = np.maximum(model.dispersion(model.unsettled), model.dispersion() * model.misfit)
        dispersion = np.where(model.ignored, _IGNORED, dispersion)
        settings = {"guess": model.expected, "floor": model.floor, "dispersion": dispersion}
        return cls(linear, fit_poisson(model.bins.counts, terms, offset=offset, tolerance=0.01, **settings))

    @property
    def model(self) -> Model:
        return self.linear.model

    @cached_property
    def rough_estimates(self) -> dict[str, Estimate]:
        """Each source's number of decays, with thresholds that are too high for the strong ones."""
        return self.estimates(list(self.model.decays), thresholds=False)

    def estimates(self, sources: Sequence[str], thresholds: bool = True) -> dict[str, Estimate]:
        """Some sources' numbers of decays."""
        model, names = self.model, list(self.model.decays)
        indices = [names.index(name) for name in sources]
        found = dict(zip(sources, self.fit.estimates("sources", indices, thresholds), strict=True))
        for name in found.keys() & RADON_PROGENY if model.blank else ():
            assert model.blank is not None
            in_blank = model.blank.rate_of(model.templates[name]) * model.live_s
            found[name] = found[name].minus(0.0, model.blank.radon_variation * in_blank, BLANK_VARIATION)
        return found

    @cached_property
    def correlations(self) -> dict[str, dict[str, float]]:
        """Between the sources' numbers of decays."""
        names, covariance = list(self.model.decays), self.fit.covariance("sources")
        rows = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
        return {name: dict(zip(names, row, strict=True)) for name, row in zip(names, rows.tolist(), strict=True)}

    @cached_property
    def predicted_areas(self) -> Floats:
        """The areas of the sources' lines, without the deviation of each line by itself."""
        lines, area = self.model.lines, self.linear.area[self.linear.spans[0]]
        return lines.per_decay * self.fit["sources"][lines.source] + area * (lines.modes @ self.fit["efficiency"])

    @cached_property
    def areas(self) -> Floats:
        """The fitted area of every peak in `linear`."""
        of_sources, loose = self.predicted_areas.copy(), self.linear.loose_lines
        of_sources[loose] += self.linear.area[loose] * self.fit["lines"]
        return np.concatenate([of_sources, self.fit["peaks"], self.fit["blank peaks"] if self.model.blank else []])

    def rows_of(self, source: str) -> Ints:
        """A source's lines among the peaks of `linear`, those that tell most about it first."""
        lines = self.model.lines
        rows = np.flatnonzero(lines.source == list(self.model.decays).index(source))
        return rows[np.argsort(-self.model.templates[source].merit[lines.row[rows]], kind="stable")]

    def main_row(self, source: str) -> int:
        """A source's main line among the peaks of `linear`."""
        return int(self._covered_rows[source][0])

    @cached_property
    def _covered_rows(self) -> dict[str, Ints]:
        covered = self.model.covers(self.linear.energy_kev)
        return {name: (rows := self.rows_of(name))[covered[rows]] for name in self.model.decays}

    def free_on_top(self, which: Ints) -> Floats:
        """The counts of the free peaks that lie right on some lines, and so may as well be theirs."""
        apart = np.abs(self.linear.energy_kev[which, None] - self.model.peaks.energy_kev)
        return (apart < 0.7 * self.linear.sigma_kev[which, None]) @ self.fit["peaks"]

    def measured_areas(self, which: Ints) -> Areas:
        """The net counts of some lines, each as its own part of the spectrum has them, and their uncertainties."""
        extra, sigma = self.leftover_at(self.linear.energy_kev[which])
        return Areas(self.areas[which] + extra, np.maximum(sigma, self._area_sigmas[which]))

    @cached_property
    def _area_sigmas(self) -> Floats:
        """The uncertainty of the areas of those of the sources' lines that can be seen, or measure their source."""
        span, sigmas = self.linear.spans[0], np.zeros(len(self.areas))
        seen = np.flatnonzero((self.areas[span] > 2 * self.linear.noise[span]) & (self.model.lines.kind == Kind.GAMMA))
        seen = np.union1d(seen, [self.main_row(name) for name in self.model.decays]).astype(np.int64)
        sigmas[seen] = np.sqrt(self.area_covariance(seen).diagonal())
        return sigmas

    def area_covariance(self, which: Ints) -> Floats:
        """The covariance of some of the sources' lines and the free peaks."""
        linear, (sources, free, _) = self.linear, self.linear.spans
        chosen = (np.arange(free.stop)[:, None] == which).astype(float)
        slopes = {
            "sources": linear.yields.T @ chosen[sources],
            "efficiency": (self.model.lines.modes.T * linear.area[sources]) @ chosen[sources],
            "lines": chosen[linear.loose_lines] * linear.area[linear.loose_lines, None],
            "peaks": chosen[free],
        }
        return self.fit.propagated(slopes)

    @cached_property
    def residual(self) -> Floats:
        return np.where(self.model.ignored, 0.0, self.model.bins.counts - self.fit.expected)

    @cached_property
    def variance(self) -> Floats:
        """The variance of each bin's residual if the model is right."""
        return np.maximum(self.fit.expected, self.model.floor) * self.model.dispersion()

    @cached_property
    def leftover(self) -> Areas:
        """The area of a further peak at each bin. Where the fit is poor, its uncertainty is that of the misfit."""
        area, sigma = self.model.peak_filter(self.residual, self.variance)
        misfit = np.sqrt(ndimage.uniform_filter1d(np.minimum((area / sigma) ** 2, 9.0), 121).clip(0))
        return Areas(area, sigma * np.where(sigma > 10, np.maximum(misfit / 1.2, 1.0), 1.0))

    def leftover_at(self, energy_kev: Floats) -> Areas:
        return Areas(*(np.interp(energy_kev, self.model.centres_kev, column) for column in self.leftover))

    @cached_property
    def peak_sigmas(self) -> Floats:
        """The uncertainty of each free peak's area."""
        return np.sqrt(self.fit.covariance("peaks").diagonal())

    @cached_property
    def shape(self) -> Shape:
        """The fitted shape, moved no further than its derivatives hold."""
        old, step, energy = self.model.shape, self.fit["shape"], self.model.edges_kev[::32]
        moved = old.changed(old.parameters + step)
        shift = (moved.energy_kev(old.channel(energy)) - energy) / old.sigma_kev(energy)
        reach = max(np.abs(shift).max() / 3, np.abs(step[WIDTH]).max() / 0.8, np.abs(step[TAILS]).max() / 0.6, 1.0)
        return old.changed(old.parameters + step / reach)

    @property
    def posterior(self) -> Shape:
        """The fitted shape with the covariance that this spectrum leaves it."""
        covariance = self.fit.covariance("shape")
        return self.shape.changed(self.shape.parameters, (covariance + covariance.T) / 2)

    @cached_property
    def updated(self) -> Model:
        """The model at the fitted values."""
        model, fit, linear, old = self.model, self.fit, self.linear, self.model.peaks
        shift = fit["peak shifts"] * np.clip(old.area / np.maximum(fit["peaks"], 1e-9), 0.2, 1.0)
        energy = old.energy_kev + np.clip(shift, -0.8, 0.8) * linear.sigma_kev[linear.spans[1]]
        log_width = np.clip(old.log_width + np.clip(fit["peak widths"], -0.3, 0.3), -1.2, 1.0)
        # A width that is pulled far against its constraint is the peak's own, once the detector's has settled.
        odd = old.odd | (np.abs(log_width - np.median(log_width if len(log_width) > 2 else 0)) > 2.5 * WIDTH_SCATTER)
        step = fit["efficiency"] / max(1.0, np.abs(self._area_changes).max(initial=0) / 0.7)
        chi_square = ndimage.uniform_filter1d(self.residual**2 / self.variance, 15)
        in_peaks = linear.profiles.counts @ self.areas
        shaped = fit.added_by("shape", "line shapes", "peak shifts", "peak widths")
        return replace(
            model,
            shape=self.shape,
            unsettled=min(0.1 * max(self.movement - 0.1, 0), 0.1),
            misfit=np.where(fit.expected > 20, np.maximum(chi_square / 2.5, 1.0), 1.0),
            expected=np.maximum(
                fit.expected, np.minimum(0.5 * model.expected, model.bins.counts) * np.logical_not(model.ignored)
            ),
            continuum=np.maximum(fit.expected - in_peaks - shaped, 0),
            peaks=FreePeaks(self.shape.energy_kev(model.shape.channel(energy)), fit["peaks"], log_width, odd),
            decays=dict(zip(model.decays, fit["sources"].tolist(), strict=True)),
            efficiency=step if model.efficiency is None else model.efficiency + step,
        )

    @cached_property
    def _area_changes(self) -> Floats:
        """How far the efficiency has moved each line that can be seen, as a logarithm."""
        span = self.linear.spans[0]
        return (self.model.lines.modes @ self.fit["efficiency"])[self.linear.area[span] > 8 * self.linear.noise[span]]

    @cached_property
    def movement(self) -> float:
        """How far the fit has moved from the values that it is linear about."""
        linear, old, new = self.linear, self.model.shape, self.shape
        energy, (_, free, _) = linear.energy_kev, linear.spans
        shift = (new.energy_kev(old.channel(energy)) - energy) / linear.sigma_kev
        widening = np.log(new.sigma_kev(energy) / old.sigma_kev(energy))
        shift[free] += self.fit["peak shifts"]
        widening[free] += self.fit["peak widths"]
        # Lines count by how well they are measured, so that one faint peak cannot keep the whole fit going.
        weight = np.minimum(self.areas**2 / (linear.noise**2 + np.abs(self.areas)), 30.0**2)
        of_shapes = np.sqrt(weight @ (shift**2 + 4 * widening**2) / (weight.sum() + 10.0**2))
        of_amounts = (self.fit["sources"] - list(self.model.decays.values())) / self._amount_scale
        moved = max(of_shapes, np.abs(np.append(of_amounts, self._area_changes)).max(initial=0) / 4)
        # What a linear step leaves out goes with its square, and matters only against the counting precision.
        return float(moved * min(weight.sum() / 60.0**2, 1.0) ** 0.25)

    @property
    def _amount_scale(self) -> Floats:
        """For each source, a number of decays against which a change is small or large."""
        linear = self.linear
        faintest = 1 / (linear.yields / (linear.noise[linear.spans[0], None] + 1)).max(axis=0, initial=1e-300)
        return np.abs(self.fit["sources"]) + 15 * faintest
