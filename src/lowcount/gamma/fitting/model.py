"""What a spectrum is taken to hold: nuclides, free peaks, the blank and a continuum, at their current values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.gamma.fitting.bins import BINS_PER_FWHM, Bins, Spline
from lowcount.gamma.fitting.blank import Blank
from lowcount.gamma.fitting.relatives import is_natural
from lowcount.gamma.fitting.search import PeakFilter
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.response.templates import LEAST_MERIT, Kind, Templates

CHANNEL_SCATTER = 0.0015
PEAK_SCATTER = 0.01
FLANK_SCATTER = 0.02
"""No fit describes single bins better than this: channels differ in width, and peaks are not quite their formula.

The flanks' share is of a peak spread over about four of its widths.
"""

MOST_PEAKS = 450
_ROOM_PEAK_PER_S = 1.0


class FreePeaks(NamedTuple):
    """Peaks that belong to no source in the model. `log_width` is relative to the detector's own peaks."""

    energy_kev: Floats
    area: Floats
    log_width: Floats
    odd: Bools
    """Whether the peak has shown a width of its own, as a pulser or a close doublet does."""

    @classmethod
    def at(cls, energy_kev: Floats, area: Floats) -> FreePeaks:
        return cls(energy_kev, area, np.zeros(len(area)), np.zeros(len(area), dtype=bool))

    def only(self, kept: Bools) -> FreePeaks:
        return FreePeaks(self.energy_kev[kept], self.area[kept], self.log_width[kept], self.odd[kept])

    def joined(self, other: FreePeaks) -> FreePeaks:
        """These peaks, and as many of the largest `other` ones as there is room for."""
        other = other.only(np.argsort(np.argsort(-other.area)) < MOST_PEAKS - len(self.area))
        return FreePeaks(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))


class SourceLines(NamedTuple):
    """The lines of the model's sources that this spectrum could show."""

    source: Ints
    row: Ints
    """In the source's template."""
    kind: Ints
    energy_kev: Floats
    per_decay: Floats
    broadening_kev: Floats
    energy_uncertainty_kev: Floats
    nuclear_uncertainty: Floats
    model_uncertainty: Floats
    modes: Floats
    """Lines by the efficiency's independent deviations: the change in log area."""


@dataclass(frozen=True, eq=False)
class Model:
    """The state of an analysis. Each fit starts from one model and ends in the next."""

    spline: Spline
    shape: Shape
    expected_shape: Shape
    peak_filter: PeakFilter
    live_s: float
    templates: Templates
    expected: Floats
    continuum: Floats
    """The counts in each bin, in all and outside peaks."""
    peaks: FreePeaks
    decays: Mapping[str, float] = field(default_factory=dict)
    """By source: how many of its decays fell in the live time."""
    efficiency: Floats | None = None
    """The values of the efficiency's independent deviations."""
    blank: Blank | None = None
    continuum_uncertainty: float | None = None
    """How far the sources' continua are trusted. With None they are left out, and only peaks count."""
    faint: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Sources that their peaks do not establish, with the decays and uncertainty that these give. A continuum alone
    never speaks for a source, because too many other things make one."""
    unsettled: float = 0.0
    """How far peaks may still be from their right place and size, as a fraction. It damps the first fits."""
    misfit: Floats | float = 1.0
    """By how many times the last fit's residuals exceeded their variance, where they clearly did."""
    ignored: Bools | bool = False
    """The bins around a pulser's peak."""
    pile_up: Floats | None = None
    """The counts in each bin if every pulse were the chance sum of two, and of three."""

    @property
    def bins(self) -> Bins:
        return self.spline.bins

    @cached_property
    def edges_kev(self) -> Floats:
        return self.shape.edges_kev[self.bins.edges]

    @cached_property
    def centres_kev(self) -> Floats:
        return (self.edges_kev[1:] + self.edges_kev[:-1]) / 2

    @property
    def blank_continuum(self) -> Floats:
        """The counts that the blank's continuum predicts in each bin; zeros without a blank."""
        per_kev_s = self.blank.continuum(self.centres_kev) if self.blank else 0.0
        return per_kev_s * np.diff(self.edges_kev) * self.live_s

    def dispersion(self, unsettled: float = 0.0) -> Floats:
        """The variance of each bin over its Poisson variance."""
        if not unsettled:
            return self._settled_dispersion
        nearby = ndimage.maximum_filter1d(self._in_peaks, 3) * unsettled * (self.expected > 20)
        return self._settled_dispersion + nearby**2 / np.maximum(self.expected, 20)

    @cached_property
    def _in_peaks(self) -> Floats:
        return np.clip(self.expected - self.continuum, 0, np.maximum(self.expected, 0))

    @cached_property
    def _settled_dispersion(self) -> Floats:
        expected = np.maximum(self.expected, 1e-9)
        in_peaks = self._in_peaks
        flanks = FLANK_SCATTER * ndimage.gaussian_filter1d(in_peaks, 1.7 * BINS_PER_FWHM, truncate=3)
        # At low energies, backscatter peaks and Compton edges are as sharp as peaks, and no spline follows them.
        rough = CHANNEL_SCATTER * (expected + self.continuum * (160 / np.maximum(self.centres_kev, 30)) ** 2)
        excess = rough**2 + (PEAK_SCATTER * in_peaks) ** 2
        return 1 + excess / expected + flanks**2 / (expected + 20)

    @property
    def is_guided(self) -> bool:
        """Whether the shapes of the sources' continua are known."""
        return bool(self.decays) and self.templates.response.continuum is not None

    @property
    def is_damped(self) -> bool:
        """Whether `unsettled` takes real weight from any peak."""
        return self.unsettled**2 * self.expected.max() > 0.3 and self.unsettled > PEAK_SCATTER

    @cached_property
    def floor(self) -> Floats:
        """The least variance that a bin is given, however low the fit runs."""
        return 0.4 * np.minimum(self.bins.rough_continuum, 1.0)

    def noise(self, energy_kev: Floats) -> Floats:
        """The scatter that the continuum gives to the area of a peak at each energy."""
        per_kev = np.interp(
            energy_kev, self.centres_kev, np.maximum(self.continuum, self.floor) / np.diff(self.edges_kev)
        )
        return np.sqrt(per_kev * 4.5 * self.shape.sigma_kev(energy_kev))

    def covers(self, energy_kev: Floats, margin_sigmas: float = 2.0) -> Bools:
        """Whether peaks at these energies lie within the fitted range."""
        margin = margin_sigmas * self.shape.sigma_kev(energy_kev)
        return (energy_kev > self.edges_kev[0] + margin) & (energy_kev < self.edges_kev[-1] - margin)

    def main_line(self, source: str) -> int | None:
        """The row of the source's best line in the fitted range: a gamma ray wherever there is a fair one."""
        template = self.templates[source]
        if template.best_line is None or self.covers(template.energy_kev[template.best_line]):
            return template.best_line
        merit = template.merit * self.covers(template.energy_kev)
        return int(np.argmax(merit)) if merit.max() > LEAST_MERIT else None

    def with_sources(self, decays: Mapping[str, float]) -> Model:
        """This model with further sources, at these first values."""
        added = {
            name: value
            for name, value in decays.items()
            if name not in self.decays and self.main_line(name) is not None
        }
        return replace(self, decays={**self.decays, **added})

    def without(self, sources: Iterable[str]) -> Model:
        gone = set(sources)
        return replace(self, decays={name: value for name, value in self.decays.items() if name not in gone})

    @cached_property
    def lines(self) -> SourceLines:
        """The lines that are strong enough to matter here, or are among the best that their source has."""
        templates, decays = self.templates, np.abs(np.fromiter(self.decays.values(), float))
        every, starts = _all_lines(templates, tuple(self.decays))
        main = starts + np.array([self.main_line(name) or 0 for name in self.decays], dtype=np.int64)
        merit = every.per_decay / self.noise(every.energy_kev) * self.covers(every.energy_kev, -2)
        best = np.maximum.reduceat(merit * (every.kind == Kind.GAMMA), starts)
        best = np.where(best > 0, best, np.maximum.reduceat(merit, starts))
        kept = (merit * decays[every.source] > 0.15) | (merit > 0.03 * best[every.source])
        kept[main] = True
        rows = np.flatnonzero(kept)
        lines = SourceLines._make(column[rows] for column in every)

        of_main, others = every.modes[main][lines.source], rows != main[lines.source]
        modes, nuclear, own = lines.modes, lines.nuclear_uncertainty, lines.model_uncertainty
        if templates.relative:  # the main line's area is the measure, and the others are tied to it
            modes, nuclear, own = modes - of_main, nuclear * others, own * others
        elif self.blank is None:
            # Lines from the room come in other proportions than the sample's, and must not bend its efficiency.
            share = np.minimum(_ROOM_PEAK_PER_S * self.live_s / np.maximum(decays * every.per_decay[main], 1.0), 1.0)
            from_room = (share * [is_natural(name) for name in self.decays])[lines.source]
            modes, own = modes + from_room[:, None] * (of_main - modes), np.hypot(own, 0.4 * from_room * others)
        factor = 1.0 if self.efficiency is None else np.exp(np.clip(modes @ self.efficiency, -12, 6))
        return lines._replace(
            per_decay=lines.per_decay * factor, nuclear_uncertainty=nuclear, model_uncertainty=own, modes=modes
        )


@lru_cache(maxsize=8)
def _all_lines(templates: Templates, sources: tuple[str, ...]) -> tuple[SourceLines, Ints]:
    """Every line of these sources, and where those of each source start."""
    whole, real = np.empty(0, dtype=np.int64), np.empty(0)
    parts = [SourceLines(whole, whole, whole, real, real, real, real, real, real, templates.modes[:0])]
    for index, name in enumerate(sources):
        template = templates[name]
        parts.append(
            SourceLines(
                source=np.full(len(template.kind), index),
                row=np.arange(len(template.kind)),
                kind=template.kind,
                energy_kev=template.energy_kev,
                per_decay=template.per_decay,
                broadening_kev=template.broadening_kev,
                energy_uncertainty_kev=template.energy_uncertainty_kev,
                nuclear_uncertainty=template.nuclear_uncertainty,
                model_uncertainty=np.hypot(template.model_uncertainty, templates.line_uncertainty),
                modes=templates.line_modes(name),
            )
        )
    lines = SourceLines(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    return lines, np.flatnonzero(lines.row == 0)
