"""Whether an excess is tritium, and what else the analyst must know before signing it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from lowcount.core.arrays import Floats, Ints
from lowcount.stats import Term, fit_poisson
from lowcount.tritium.counting import Count
from lowcount.tritium.faults import grouped
from lowcount.tritium.score_fit import ScoreFit
from lowcount.tritium.selection import Tally
from lowcount.tritium.templates import Templates
from lowcount.tritium.tuning import Tuning

_MAX_WIDTH_CHANGE = 0.02
_MAX_SPECTRUM_DISTANCE = 0.15
_LINE_KEV = np.geomspace(0.5, 19, 140)
_LINE_CHI_SQUARE = 13.0
"""Chance reaches it somewhere in the spectrum in under 1 % of samples."""
_SPECTRUM_TOLERANCE = 0.3
"""Tritium's share of a narrow window may be this much above the largest simulated one within 14 % of its energy."""
_AMPLIFIER_TOLERANCE, _AMPLIFIER_CHANCE = 3.0, 1e-4


@dataclass(frozen=True)
class Line:
    """A narrow peak in the net spectrum, and the tritium events that it passes for."""

    kev: float
    events: float
    uncertainty: float


@dataclass(frozen=True, eq=False)
class Counted:
    """The candidates that carry a fit's answer: the sample's, the blank's, and simulated tritium's."""

    sample: Tally
    blank: Tally
    tritium: Tally
    """In each, `score` is the number of events that the candidate stands for."""
    ratio: float

    @classmethod
    def of(cls, sample: Tally, blank: Tally, fit: ScoreFit, templates: Templates) -> Counted:
        """Those whose weight is at least a quarter of the largest."""
        weights = np.append(fit.weights, 0.0)

        def weighty(tally: Tally) -> Tally:
            weight = weights[templates.bins.index(tally)]
            return Tally(weight, tally.kev, tally.bulk, tally.hdu)[weight >= weights.max() / 4]

        return cls(weighty(sample), weighty(blank), weighty(templates.simulated), fit.ratio)

    @property
    def net(self) -> float:
        """The sample's candidates less the blank's."""
        return len(self.sample) - self.ratio * len(self.blank)

    def _below(self, kev: Floats) -> tuple[Ints, Ints, Floats]:
        sample, blank, tritium = (np.searchsorted(np.sort(t.kev), kev) for t in (self.sample, self.blank, self.tritium))
        return sample, blank, tritium / len(self.tritium)

    def without(self, line: Line | None) -> Counted:
        """The candidates outside a line."""
        if line is None:
            return self
        tallies = (self.sample, self.blank, self.tritium)
        sample, blank, tritium = (tally[np.abs(tally.kev - line.kev) > _half_window_kev(line.kev)] for tally in tallies)
        return Counted(sample, blank, tritium, self.ratio)

    def unlike_tritium(self) -> bool:
        """Whether the net spectrum departs from the simulated one, by Kolmogorov's distance."""
        sigma = np.sqrt(len(self.sample) + self.ratio**2 * len(self.blank))
        if self.net <= sigma:
            return False
        sample, blank, shares = self._below(_LINE_KEV)
        distance = np.abs((sample - self.ratio * blank) / self.net - shares).max()
        return bool(distance > _MAX_SPECTRUM_DISTANCE + 1.5 * sigma / self.net)

    def line(self) -> Line | None:
        """The window of energy that holds most clearly more than tritium and the blank can explain, if one does."""
        half_kev = _half_window_kev(_LINE_KEV)
        sample, blank, share = (
            end - start
            for start, end in zip(*(self._below(_LINE_KEV + way * half_kev) for way in (-1, 1)), strict=True)
        )
        most = np.minimum((1 + _SPECTRUM_TOLERANCE) * ndimage.maximum_filter1d(share, 11) + 0.002, 0.5)
        net = sample - self.ratio * blank
        variance = sample + self.ratio**2 * blank + 1
        best = int(np.argmax((net - most * max(self.net, 0)) / np.sqrt(variance)))
        if net[best] <= most[best] * max(self.net, 0):
            return None

        counts = np.array([sample[best], len(self.sample) - sample[best], blank[best], len(self.blank) - blank[best]])
        terms = [
            Term("tritium", np.array([[most[best]], [1 - most[best]], [0], [0]])),
            Term("background", np.vstack([np.eye(2), np.eye(2) / self.ratio])),
        ]
        if fit_poisson(counts.astype(np.float64), terms).chi_square < _LINE_CHI_SQUARE:
            return None
        inside = self.sample[np.abs(self.sample.kev - _LINE_KEV[best]) <= half_kev[best]]
        tritium = max(self.net - net[best], 0) * share[best] / (1 - share[best])
        uncertainty = np.hypot(np.sqrt(variance[best]), _SPECTRUM_TOLERANCE * tritium)
        weight = float(inside.score.mean())
        return Line(float(np.median(inside.kev)), weight * float(net[best] - tritium), weight * float(uncertainty))

    def lone_amplifier(self, exposure_shares: Mapping[int, float]) -> int | None:
        """The amplifier whose excess is far above that of the others, as no layer of ice would make it."""
        background = min(self.ratio * len(self.blank) / max(len(self.sample), 1), 1.0)
        for hdu, share in exposure_shares.items():
            most = _AMPLIFIER_TOLERANCE * share / (_AMPLIFIER_TOLERANCE * share + 1 - share)
            expected = min(background * share + (1 - background) * most, 1.0)
            counts = int(np.sum(self.sample.hdu == hdu))
            if counts and special.bdtrc(counts - 1, len(self.sample), expected) < _AMPLIFIER_CHANCE:
                return hdu
        return None


def _half_window_kev(kev: Floats | float) -> Floats:
    return 0.15 + 0.04 * np.asarray(kev)


def frame_flags(count: Count, tuning: Tuning) -> Iterator[str]:
    """Flags about the amplifiers and the widths."""
    for left_out in grouped(
        (reading for reading in count.readings if reading.problem), lambda reading: reading.problem
    ):
        hdus = ", ".join(map(str, sorted({reading.hdu for reading in left_out})))
        frames = len({reading.source for reading in left_out})
        yield f"HDU {hdus} left out of {frames} frame{'s' * (frames > 1)} ({left_out[0].problem})."
    if count.used[0].smeared:
        yield "Every amplifier is smeared, which the sensor model describes only roughly."
    if not any(len(reading.clusters) for reading in count.used):
        yield "The frames hold no events at all. Check that the sensor was working."
    if abs(np.log(tuning.factor)) > max(_MAX_WIDTH_CHANGE, 3 * tuning.conditions.width_uncertainty):
        expected_by = "calibration" if tuning.conditions.calibration else "set-up"
        yield f"The width of clusters is {tuning.factor:.2f} times the {expected_by}'s. The measured width was used."
