"""How long the pixels were exposed.

No shutter stops a beta, so pixels collect events during readout too. A sensor that is cleared before each frame exposes
its first row for the nominal time only, and its last row for the readout as well. One that is read without a pause
exposes every row for the whole cycle. Headers do not say which it was, but the events do: they crowd into the late rows
only in the first case.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import MissingValueError
from lowcount.tritium.faults import particle_events
from lowcount.tritium.headers import Timing
from lowcount.tritium.live_area import LiveArea
from lowcount.tritium.reduction import Reading

_UNEXPOSED = np.linspace(0, 1, 21)
"""The hypotheses: the share of the readout time that the first row misses."""


@dataclass(frozen=True)
class Exposure:
    """Live area times time in cm2 h, summed over frames, for each hypothesis."""

    sample: Floats
    blank: Floats
    probability: Floats

    def best(self, values: Floats) -> tuple[float, float]:
        """The value under the likeliest hypothesis, and its relative uncertainty from the others."""
        value = float(values[np.argmax(self.probability)])
        return value, float(np.sqrt(self.probability @ (values / value - 1) ** 2)) if value else 0.0


def with_stated_exposure(
    sample: Sequence[Reading], blank: Sequence[Reading], exposure_s: float | None
) -> tuple[list[Reading], list[Reading]]:
    """Apply the set-up's exposure to the sample, and to blank frames whose header gives no time or the sample's."""
    if exposure_s:
        replaced = {reading.timing for reading in sample} | {None}
        sample = [replace(reading, timing=Timing(exposure_s)) for reading in sample]
        blank = [replace(r, timing=Timing(exposure_s)) if r.timing in replaced else r for r in blank]
    return list(sample), list(blank)


def find_exposure(sample: Sequence[LiveArea], blank: Sequence[LiveArea], pixel_um: float) -> Exposure:
    """The exposure of both sets, which are taken to be read in the same manner."""
    areas = [*sample, *blank]
    prior = np.zeros(len(_UNEXPOSED))
    if all(_timing(area).readout_s is not None for area in areas):
        prior[[0, -1]] = 0.45, 0.55
    else:  # the header gives only a start and an end, so any share may be readout
        prior[0], prior[1:] = 0.9, 0.1 / (len(prior) - 1)

    by_amplifier: dict[int, Floats] = {}
    for area in areas:
        by_amplifier[area.reading.hdu] = by_amplifier.get(area.reading.hdu, 0.0) + _log_likelihood(area)
    # An image may be stored with its last row first.
    log_likelihood = np.sum([np.logaddexp(*both_ways) for both_ways in by_amplifier.values()], axis=0)
    probability = prior * np.exp(np.minimum(log_likelihood - log_likelihood[prior > 0].max(), 0))

    def total(side: Sequence[LiveArea]) -> Floats:
        pixel_s = np.zeros(len(prior))
        for area in side:
            forward, backward = by_amplifier[area.reading.hdu].max(axis=1)
            pixel_s += (
                area.pixels * _seconds(area, _mean_row(area) if forward >= backward else 1 - _mean_row(area))[:, 0]
            )
        return pixel_s * (pixel_um * 1e-4) ** 2 / 3600

    return Exposure(total(sample), total(blank), probability / probability.sum())


def _timing(area: LiveArea) -> Timing:
    if area.reading.timing is None:
        mend = "Give exposure_s under [readout] in a set-up file"
        raise MissingValueError("the frame has no exposure time, nor a start and an end", mend, area.reading.source)
    return area.reading.timing


def _readout_share(area: LiveArea, rows: np.ndarray) -> Floats:
    """How far the readout had come when these rows were read."""
    return (rows + area.reading.corner[0] + 0.5) / area.reading.frame_shape[0]


def _mean_row(area: LiveArea) -> Floats:
    return _readout_share(area, np.flatnonzero(area.rows).mean(keepdims=True))


def _seconds(area: LiveArea, readout_share: Floats) -> Floats:
    """The exposure by hypothesis and row."""
    timing = _timing(area)
    readout_s = timing.total_s if timing.readout_s is None else timing.readout_s
    return timing.total_s - readout_s * np.outer(_UNEXPOSED, 1 - readout_share)


def _log_likelihood(area: LiveArea) -> Floats:
    """Of the events' rows, by direction of readout and hypothesis."""
    clusters = area.reading.clusters
    shares, mean = _readout_share(area, clusters.row[area.holds & particle_events(clusters)]), _mean_row(area)
    directions = ((shares, mean), (1 - shares, 1 - mean))
    return np.array([np.log(_seconds(area, each) / _seconds(area, middle)).sum(axis=1) for each, middle in directions])
