"""Faults that show in the clusters: hot pixels, flickering columns, dead or smeared amplifiers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from lowcount.core.arrays import Bools
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.reduction import Reading

SMEARED_RATIO = 1.15
_NARROW_PX = 0.3
_CHANCE = 1e-3
_MIN_EVENTS_TO_COMPARE = 15


def grouped(readings: Iterable[Reading], key: Callable[[Reading], Hashable]) -> list[list[Reading]]:
    """The readings in groups with equal keys, in the order of first appearance."""
    groups: dict[Hashable, list[Reading]] = {}
    for reading in readings:
        groups.setdefault(key(reading), []).append(reading)
    return list(groups.values())


def particle_events(clusters: Clusters) -> Bools:
    """The clusters that span rows and columns, which faults of the readout do not imitate."""
    return (clusters.pixels >= 3) & (clusters.rms_x > 0.1) & (clusters.rms_y > 0.1) & ~clusters.streak


def mark_faults(readings: Sequence[Reading]) -> list[Reading]:
    """The readings in their order, less the clusters of hot pixels and columns, and with faulty amplifiers marked."""
    order = {(reading.source, reading.hdu): index for index, reading in enumerate(readings)}
    amplifiers = [_mark_smeared(_drop_repeats(group)) for group in grouped(readings, lambda reading: reading.layout)]
    marked = [reading for amplifier in amplifiers for reading in amplifier]
    dead = set()
    for sensor in grouped(marked, lambda reading: reading.frame_shape):
        dead |= _without_events(grouped(sensor, lambda reading: reading.hdu))
    for frame in grouped(marked, lambda reading: (reading.source, reading.frame_shape)):
        dead |= _without_events([[reading] for reading in frame])
    marked = [
        replace(reading, problem="dead: it records no events", clusters=reading.clusters[:0])
        if reading in dead
        else reading
        for reading in marked
    ]
    return sorted(marked, key=lambda reading: order[reading.source, reading.hdu])


def _repeated(keys: np.ndarray, places: int, least: int) -> np.ndarray:
    """The keys that occur more often than chance allows, if each fell on one of `places` at random."""
    values, counts = np.unique(keys, return_counts=True)
    return values[(counts >= least) & (places * special.gammainc(counts, len(keys) / places) < _CHANCE)]


def _drop_repeats(amplifier: list[Reading]) -> list[Reading]:
    """A hot pixel keeps blocking the area around it, but is no event. A flickering column is masked."""
    height, width = len(amplifier[0].pedestal.rows), len(amplifier[0].pedestal.columns)
    places = [reading.clusters.row.astype(np.int64) * width + reading.clusters.column for reading in amplifier]
    hot = _repeated(np.concatenate(places), height * width, least=2)
    repeats = [np.isin(place, hot) for place in places]
    narrow = [
        (reading.clusters.rms_x < _NARROW_PX) & ~repeat for reading, repeat in zip(amplifier, repeats, strict=True)
    ]
    columns = [reading.clusters.column[chosen] for reading, chosen in zip(amplifier, narrow, strict=True)]
    flickering = _repeated(np.concatenate(columns), width, least=8)
    if not len(hot) and not len(flickering):
        return amplifier
    cleaned = []
    for reading, repeat, is_narrow in zip(amplifier, repeats, narrow, strict=True):
        levels = reading.pedestal.columns.copy()
        levels[flickering] = np.nan
        kept = ~repeat & ~(is_narrow & np.isin(reading.clusters.column, flickering))
        cleaned.append(
            replace(reading, clusters=reading.clusters[kept], pedestal=replace(reading.pedestal, columns=levels))
        )
    return cleaned


def elongation(readings: Sequence[Reading]) -> float:
    """The width along rows over that along columns for the widest events; 1 unless the clusters show otherwise."""
    chosen = [r.clusters.compact & (r.clusters.pixels >= 6) & (r.clusters.rms_y > 0.3) for r in readings]
    rms_x = np.concatenate([r.clusters.rms_x[which] for r, which in zip(readings, chosen, strict=True)])
    rms_y = np.concatenate([r.clusters.rms_y[which] for r, which in zip(readings, chosen, strict=True)])
    if len(rms_x) < 8:
        return 1.0
    # Smearing adds to the variance, so events of any width measure it.
    low, excess, high = np.quantile(rms_x**2 - rms_y**2, [0.16, 0.5, 0.84])
    if abs(excess) <= 4 * 1.253 * (high - low) / 2 / np.sqrt(len(rms_x)):
        return 1.0
    return float(np.sqrt(max(1 + excess / np.quantile(rms_y, 0.9) ** 2, 0.01)))


def _mark_smeared(amplifier: list[Reading]) -> list[Reading]:
    smeared = not amplifier[0].binned and not 1 / SMEARED_RATIO < elongation(amplifier) < SMEARED_RATIO
    return [replace(reading, smeared=smeared) for reading in amplifier]


def _without_events(amplifiers: list[list[Reading]]) -> set[Reading]:
    """The amplifiers that record next to nothing while another one of the sensor records many events."""
    counts = [sum(int(particle_events(reading.clusters).sum()) for reading in group) for group in amplifiers]
    per_frame = max(count / len(group) for count, group in zip(counts, amplifiers, strict=True))
    return {
        reading
        for count, group in zip(counts, amplifiers, strict=True)
        if per_frame * len(group) >= _MIN_EVENTS_TO_COMPARE and count <= 1 + 0.002 * per_frame * len(group)
        for reading in group
        if not reading.problem
    }
