"""Which columns of a table hold the channel, the energy and the counts."""

from __future__ import annotations

import re

import numpy as np

from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats.refusals import NotASpectrumError
from lowcount.gamma.formats.table import COUNTS_NAME, NumberTable

_RATE = re.compile(r"rate|/ ?s|per s|cps")
_UNCERTAINTY = re.compile(r"err|unc|sigma")
_CHANNEL = re.compile(r"(ch|chn|n|x|bin|adc|)\W*$|.*(chan|kan[aá]a?l|canal)")
_ENERGY = re.compile(r".*(nerg|(?<![a-z])[km]?ev\b)|e\b")


def names_counts(name: str) -> bool:
    return bool(COUNTS_NAME.search(name)) and not _RATE.search(name) and not _UNCERTAINTY.search(name)


def roles(table: NumberTable) -> tuple[int | None, int | None, int]:
    """Which columns hold the channel, the energy and the counts: by their names, or else by their values."""
    names = table.names
    counts = [at for at, name in enumerate(names) if names_counts(name)]
    energies = [at for at, name in enumerate(names) if _ENERGY.match(name) and at not in counts]
    channels = [at for at, name in enumerate(names) if _CHANNEL.match(name) and at not in counts + energies]
    if not (energies or channels):
        if len(counts) == 1 and len(table.line_numbers) % 128 == 0:
            return None, None, counts[0]
        if names and table.is_delimited:
            raise NotASpectrumError.because(f"it has no column of channels or energies ({', '.join(names)[:80]})")
        channels, energies = _axes_by_value(table)
    counts = counts or [at for at in range(len(table.columns)) if at not in channels + energies]
    if len(counts) != 1:
        raise NotASpectrumError.because(f"it has {len(counts)} columns that could be the counts")
    refuse_rates(names[counts[0] : counts[0] + 1])
    return channels[0] if channels else None, energies[0] if energies else None, counts[0]


def _axes_by_value(table: NumberTable) -> tuple[list[int], list[int]]:
    """Among the first columns, one that rises by one from 0 or 1 is the channel; another that rises, the energy."""
    channels: list[int] = []
    energies: list[int] = []
    for at in range(min(2, len(table.columns) - 1)):
        values = table.counts(at, f"column {at + 1} of row")
        steps = np.diff(values[np.abs(values) < 1e18], prepend=-1)
        if len(steps) and np.mean(steps > 0) > 0.7 and np.mean(steps >= 0) > 0.98:
            is_whole_steps = not channels and np.median(steps) == 1
            if is_whole_steps and values[0] > 1:  # years, days or serial numbers
                break
            (channels if is_whole_steps else energies).append(at)
    if not (energies or channels):
        raise NotASpectrumError.because("it has no rising column of channels or energies")
    if channels == [0] and not energies and len(table.columns) == 3 and _last_rises_evenly(table):
        energies = [2]  # channel, counts, energy
    return channels, energies


def _last_rises_evenly(table: NumberTable) -> bool:
    """True of energies, and not of a running total."""
    try:
        values = table.numbers(-1)
    except UnreadableFileError:
        return False
    steps = np.diff(values[np.abs(values) < 1e18])
    return bool(len(steps) and 0 < steps.max() < 2 * steps.min())


def refuse_rates(names: list[str]) -> None:
    if names and _RATE.search(names[0]) and len(names[0]) < 20:
        raise UnreadableFileError(
            f"its column '{names[0]}' holds rates", "Export the counts, which the statistics need"
        )
