"""The pixels in which a new event would be counted.

Prescan and overscan are told from the active area by their lack of events and of dark charge. To leave out an active
pixel costs only its counts, as its clusters go with it; so the rules lean that way.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lowcount.core.arrays import Bools, Floats
from lowcount.tritium.faults import grouped, particle_events
from lowcount.tritium.labelling import PROBE_STEP, STAMP_CENTRE, STAMP_PX
from lowcount.tritium.reduction import Reading

ROWS, COLUMNS = 0, 1
_IDLE_RATE = 0.1
"""The rate of events outside the active area, relative to that inside, against which a stretch is tested."""
_LOG_LIKELIHOOD_RATIO = 4.0
_STEP_PX, _STEP_SIGMAS = 12, 6.0


@dataclass(frozen=True, eq=False)
class LiveArea:
    """Where the brightest pixel of a counted cluster may lie, and how much of that is clear of other clusters."""

    reading: Reading
    rows: Bools
    columns: Bools
    clear_share: float

    @property
    def pixels(self) -> float:
        """The live area."""
        return float(self.rows.sum() * self.columns.sum() * self.clear_share)

    @property
    def holds(self) -> Bools:
        """Which of the reading's clusters lie in it."""
        return self.rows[self.reading.clusters.row] & self.columns[self.reading.clusters.column]


def live_areas(readings: Sequence[Reading]) -> list[LiveArea]:
    """The live area of each reading. Frames of the same format pool their evidence."""
    areas: dict[Reading, LiveArea] = {}
    for sensor in grouped(readings, lambda reading: reading.layout[1:]):
        common = [_active(sensor, axis) for axis in (ROWS, COLUMNS)]
        for amplifier in grouped(sensor, lambda reading: reading.hdu):
            rows, columns = (common[axis] & _active(amplifier, axis) for axis in (ROWS, COLUMNS))
            areas |= {reading: _live_area(reading, rows, columns) for reading in amplifier}
    return [areas[reading] for reading in readings]


def area_uncertainty(readings: Sequence[Reading]) -> float:
    """The relative uncertainty from an overscan too narrow to notice among so few events."""
    if all(reading.stated[COLUMNS] for reading in readings):
        return 0.0
    events = sum(int(particle_events(reading.clusters).sum()) for reading in readings)
    return min(_LOG_LIKELIHOOD_RATIO / np.sqrt(3) / max(events, 1), 0.1)


def _live_area(reading: Reading, active_rows: Bools, active_columns: Bools) -> LiveArea:
    rows = _whole_stamp_fits(active_rows & np.isfinite(reading.pedestal.rows))
    columns = _whole_stamp_fits(active_columns & np.isfinite(reading.pedestal.columns))
    blocked = reading.blocked[rows[::PROBE_STEP]][:, columns[::PROBE_STEP]]
    return LiveArea(reading, rows, columns, 1 - np.count_nonzero(blocked) / blocked.size if blocked.size else 0.0)


def _whole_stamp_fits(usable: Bools) -> Bools:
    padded = np.pad(usable, (STAMP_CENTRE, STAMP_PX - 1 - STAMP_CENTRE))
    return np.convolve(padded, np.ones(STAMP_PX), mode="valid") == STAMP_PX


def _active(readings: Sequence[Reading], axis: int) -> Bools:
    """Which rows or columns are exposed."""
    levels = np.array(
        [(r.pedestal.columns if axis == COLUMNS else r.pedestal.rows) / r.pedestal.noise for r in readings]
    )
    active = np.ones(levels.shape[1], np.bool_)
    if all(reading.stated[axis] for reading in readings):
        return active
    places = [(r.clusters.column if axis == COLUMNS else r.clusters.row)[particle_events(r.clusters)] for r in readings]
    counts = np.bincount(np.concatenate(places), minlength=len(active))
    active[_dark_charge_ends(levels.mean(axis=0)) :] = False
    # Rows that are read early can be short of events because their exposure is shorter, so only the end is tested.
    while (idle := _idle_stretch(counts[active], anywhere=axis == COLUMNS)) is not None:
        active[np.flatnonzero(active)[idle]] = False
    return active


def _idle_stretch(counts: np.ndarray, anywhere: bool) -> slice | None:
    """The stretch that is most clearly short of events, if there is one."""
    if not counts.any():
        return None
    evidence = np.concatenate([[0.0], np.cumsum((1 - _IDLE_RATE) * counts.mean() + np.log(_IDLE_RATE) * counts)])
    last = int(np.argmin(evidence))
    options = [(evidence[-1] - evidence[last], slice(last, len(counts)))]
    if anywhere:
        first, end = int(np.argmax(evidence)), int(np.argmax(evidence - np.minimum.accumulate(evidence)))
        start = int(np.argmin(evidence[: end + 1]))
        places_tried = np.log(counts.sum())
        options += [
            (evidence[first], slice(0, first)),
            (evidence[end] - evidence[start] - places_tried, slice(start, end)),
        ]
    best, stretch = max(options, key=lambda option: option[0])
    return stretch if best > _LOG_LIKELIHOOD_RATIO else None


def _dark_charge_ends(levels: Floats) -> int:
    """The place in the last third where the level steps down for good, or else the end."""
    places = np.flatnonzero(np.isfinite(levels))
    if len(places) < 8 * _STEP_PX:
        return len(levels)
    means = sliding_window_view(levels[places], _STEP_PX).mean(axis=1)
    drops = means[:-_STEP_PX] - means[_STEP_PX:]
    drops -= np.median(drops)
    start = 2 * len(drops) // 3
    step = start + int(np.argmax(drops[start:]))
    stays_low = means[step + _STEP_PX :].max() < means[step] - drops[step] / 3
    is_step = drops[step] > _STEP_SIGMAS * 1.4826 * np.median(np.abs(drops)) and stays_low
    return int(places[step + _STEP_PX]) if is_step else len(levels)
