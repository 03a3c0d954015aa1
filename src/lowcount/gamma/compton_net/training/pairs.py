"""The pairs of the paper's section 2.1: a short count, and what the long count that it was thinned from shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lowcount.core.errors import UnusableDataError
from lowcount.gamma.compton_net.cells import Continuum, cells_of
from lowcount.gamma.compton_net.database import PEAK_COUNTS, Sample, log_uniform
from lowcount.gamma.compton_net.long_counts import RESPONSE_COUNTS, main_area
from lowcount.gamma.compton_net.paper import on_channels
from lowcount.gamma.compton_net.responses import EDGES_KEV
from lowcount.gamma.compton_net.training.scenes import Examples
from lowcount.gamma.detectors import Detector
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.whole import established
from lowcount.gamma.response.templates import Kind
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.thinning import thinned

ACCELERATIONS = (3.0, 10.0)
_INDEPENDENT_SHARE = 0.05
"""A short count with no more of the pulses has an error that hardly depends on the long one's."""


@dataclass(frozen=True, eq=False)
class LongCount:
    """A spectrum, and the peaks in it that are strong enough to serve as the truth."""

    spectrum: Spectrum
    fitted: Fitted
    rows: Sequence[int]

    @classmethod
    def of(cls, detector: Detector, spectrum: Spectrum) -> LongCount:
        fitted = detector.fit(spectrum)
        lines = fitted.model.lines
        strong = (fitted.predicted_areas > RESPONSE_COUNTS) & (lines.kind == Kind.GAMMA)
        rows = np.flatnonzero(strong & (lines.energy_kev < EDGES_KEV[-1])).tolist()
        if not rows:
            cause = f"no gamma peak in it holds {RESPONSE_COUNTS:,} counts"
            raise UnusableDataError(cause, "Give longer counts to --pairs", spectrum.source)
        return cls(spectrum, fitted, rows)

    def nuclide(self, row: int) -> str:
        return list(self.fitted.model.decays)[self.fitted.model.lines.source[row]]


def paper_pair(counts: Sequence[LongCount], range_kev: tuple[float, float], random: np.random.Generator) -> Sample:
    """Half are 3 to 10 times shorter, as the paper's, if the network reads such peaks. The rest reach 50 counts."""
    long = counts[int(random.integers(len(counts)))]
    row = int(random.choice(long.rows))
    area = float(long.fitted.areas[row])
    share = 1 / random.uniform(*ACCELERATIONS)
    if share * area > PEAK_COUNTS[1] or random.random() < 0.5:
        share = log_uniform(random, PEAK_COUNTS[0], min(PEAK_COUNTS[1], area / ACCELERATIONS[0])) / area
    short = on_channels(thinned(long.spectrum, share, random).counts, long.fitted.shape.edges_kev, range_kev)
    return Sample(long.nuclide(row), float(long.fitted.linear.energy_kev[row]), share * area, {}, short)


def fast_pairs(
    counts: Sequence[LongCount],
    number: int,
    detector: Detector,
    measured: Mapping[str, Continuum],
    random: np.random.Generator,
) -> Examples:
    """So many short counts, each put through the peak fit as an assay would."""
    inputs, truths = [], []
    for index in range(number):
        long = counts[index % len(counts)]
        name = long.nuclide(int(random.choice(long.rows)))
        area = main_area(long.fitted, name)
        share = log_uniform(random, 20, min(PEAK_COUNTS[1], _INDEPENDENT_SHARE * area)) / area
        fitted = detector.fit(thinned(long.spectrum, share, random), (name,))
        if established(fitted, name):
            found, true = fitted.rough_estimates[name], share * long.fitted.rough_estimates[name].value
            inputs.append(cells_of(fitted, name, measured.get(name)).stacked())
            truths.append((true - found.value) / found.counting_uncertainty)
    return Examples(np.concatenate(inputs), np.array(truths, dtype=np.float32))
