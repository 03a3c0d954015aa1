"""How much likelier a list of peaks becomes if a source is present."""

from __future__ import annotations

import math

import numpy as np

from lowcount.core.arrays import Floats, Ints
from lowcount.core.compiling import kernel

_ANCHORS = 4


@kernel()
def score_sources(
    lines: Floats, seen: Floats, peak: Ints, peaks: Floats, crowding: float, largest: float, anchors: Floats
) -> Floats:
    """For each source: twice the log-likelihood that it gains over leaving its peaks unexplained, and its decays.

    `lines` are (energy, its uncertainty, counts per decay, tolerance) by sources by lines. `seen` is (area, sigma,
    position's uncertainty) of the spectrum at each line, and counts where `peak` is negative; otherwise that row of
    `peaks`, which are (energy, area, sigma, position's uncertainty) by peaks, counts. `crowding` is the number of
    unexplained peaks per keV. The lines that may set a source's activity are those of highest `anchors`, or with none
    given, its best-measured ones and all together.
    """
    sources, size = peak.shape
    scores = np.zeros((2, sources))
    area, sigma, unexplained, misplaced, merit = np.zeros((5, size))
    for source in range(sources):
        per_decay, tolerance = lines[2, source], lines[3, source]
        weighted_area = weighted_yield = 0.0
        for line in range(size):
            at, energy = peak[source, line], lines[0, source, line]
            merit[line] = -np.inf
            if per_decay[line] <= 0:
                continue
            if at < 0:
                centre, area[line], sigma[line], position = (
                    energy,
                    seen[0, source, line],
                    seen[1, source, line],
                    seen[2, source, line],
                )
            else:
                centre, area[line], sigma[line], position = peaks[0, at], peaks[1, at], peaks[2, at], peaks[3, at]
            position = math.hypot(position, lines[1, source, line])
            misplaced[line] = 5 * math.log1p(((centre - energy) / position) ** 2 / 4)  # Student's t
            # A peak is evidence only up to the odds against an unknown line at that very place and of about that size.
            # Weak peaks have many causes outside any library; one of the spectrum's strongest hardly ever has.
            prominence = math.log1p(min(max(area[line] / (0.003 * largest), 0.0), 20.0)) if energy > 45 else 0.0
            odds = 2 * prominence - 2 * math.log(2.5 * position * crowding * tolerance[line] / 0.15)
            unexplained[line] = min(_chi_square(area[line], sigma[line] ** 2), max(odds, 2.0))
            merit[line] = anchors[source, line] if len(anchors) else per_decay[line] / sigma[line]
            weighted_area += per_decay[line] * area[line] / sigma[line] ** 2
            weighted_yield += (per_decay[line] / sigma[line]) ** 2

        scores[0, source] = -np.inf if weighted_yield > 0 else 0.0
        for trial in range(1 if len(anchors) else _ANCHORS + 1):
            best = np.argmax(merit)
            if trial == _ANCHORS and weighted_yield > 0:
                decays = weighted_area / weighted_yield
            elif merit[best] > -np.inf:
                decays, merit[best] = area[best] / per_decay[best], -np.inf
            else:
                continue
            decays, total = max(decays, 0.0), 0.0
            for line in range(size):
                if per_decay[line] > 0:
                    predicted = decays * per_decay[line]
                    variance = sigma[line] ** 2 + predicted + (tolerance[line] * predicted) ** 2
                    gain = unexplained[line] - (area[line] - predicted) ** 2 / variance
                    gain -= misplaced[line] if predicted > sigma[line] else 0.0
                    # A line may hide in a larger peak, a dip is no evidence, and a peak counts once.
                    gain = max(gain, 0.0) if area[line] >= predicted else gain
                    repeated = False
                    for earlier in range(line):
                        repeated |= peak[source, line] >= 0 and peak[source, earlier] == peak[source, line]
                    total += min(gain, 0.0) if repeated or area[line] <= 0 else gain
            if total > scores[0, source]:
                scores[0, source], scores[1, source] = total, decays
    return scores


@kernel()
def _chi_square(area: float, background: float) -> float:
    """The square of `search.significance`."""
    return 2 * ((background + area) * math.log1p(area / background) - area) if area > 0 else area**2 / background
