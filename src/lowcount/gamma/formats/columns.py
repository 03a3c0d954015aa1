"""Plain text: one column of counts (TKA and IAEA ASC open it with two times), several columns, or wrapped rows."""

from __future__ import annotations

import re

import numpy as np
from numpy.polynomial.polynomial import polyval

from lowcount.core.arrays import Floats
from lowcount.gamma.formats.content import Content, counts_in, numbers
from lowcount.gamma.formats.notes import add_sidecar_times, add_times
from lowcount.gamma.formats.record import NotASpectrumError, Record, damaged
from lowcount.gamma.formats.scales import fitted, in_kev
from lowcount.gamma.formats.table import NumberTable, find_table
from lowcount.gamma.spectrum import are_whole, check_channel_number

MIN_ROWS = 128  # a shorter table of numbers is something else

_COUNTS = re.compile(
    r"(?!.*(rate|/ ?s|per s|cps|err|unc|sigma))(.*(count|cts|impuls|coups|cuentas|conteggi|contagens|ereignis)|data$|y$)"
)
_RATE = re.compile(r".*(rate|/ ?s|per s|cps)")
_CHANNEL = re.compile(r"(ch|chn|n|no|nr|i|x|bin|index|adc|)\W*$|.*(chan|kan[aá]a?l|canal)")
_ENERGY = re.compile(r".*([eé]nerg|(?<![a-z])[km]?ev\b)|e\b")
_LOWER_EDGE = re.compile(r".*(low|_lo|min|left|edge)")


def matches(content: Content) -> bool:
    return bool(content.text)


def parse(content: Content) -> list[Record]:
    table = find_table(content.lines)
    width = len(table.rows[len(table.rows) // 2])
    if width == 1:
        record = _single_column(table, is_tka=content.path.suffix.lower() == ".tka")
    elif width >= 5 and not any(map(_COUNTS.match, table.names)):
        record = _wrapped_rows(table)
    else:
        record = _columns(table, width)
    if len(record.counts) < MIN_ROWS:
        raise NotASpectrumError.because(f"it has only {len(record.counts)} rows of numbers")
    if not record.time_channels:
        add_times(record, table.notes)
        add_sidecar_times(record, content.path)
    if (len(record.counts) + 1) % 128 > 3 and len(record.counts) % 100:
        record.flags.append(f"{len(record.counts)} is an unusual number of channels: the file may be cut short.")
    return [record]


def _single_column(table: NumberTable, is_tka: bool) -> Record:
    table.check_regular()
    values = counts_in([row[0] for row in table.rows])
    is_named = any(map(_COUNTS.match, table.names))
    if is_named or not (is_tka or _opens_with_times(values)):
        _check_looks_counted(values, is_named)
        return Record(values)
    _check_looks_counted(values[2:], is_tka)
    if is_tka:
        return Record(values, float(values[0]), float(values[1]), time_channels=2)
    live_s, real_s = sorted(values[:2].tolist())  # TKA puts the live time first, and IAEA ASC the real time
    flags = ["The first two values are read as the live and real time in seconds."]
    return Record(values, live_s, real_s, flags=flags, time_channels=2)


def _opens_with_times(values: Floats) -> bool:
    """Whether the first two values stand apart from the channels that follow, and could be a live and a real time."""
    (live, real), following = np.sort(values[:2]).tolist(), values[2:10]
    if not (live >= 0.05 * real > 0 and np.isfinite(values[:10]).all()):
        return False
    if are_whole(values[2:]) and not are_whole(values[:2]):
        return True
    spread = 0.5 * following.max() + 4 * np.sqrt(abs(following.max())) + 4
    return bool(np.abs(following[:, None] - values[:2]).min() > spread)


def _wrapped_rows(table: NumberTable) -> Record:
    """Channels run along each row. Printed reports open each row with the number of its first channel."""
    rows, width = table.rows, len(table.rows[0])
    if (table.names and table.is_delimited) or not all(cell.isdigit() for cell in rows[len(rows) // 2]):
        raise NotASpectrumError.because("none of its columns is named as counts")
    table.check_regular(len(rows) - 1)
    steps = np.diff(numbers([row[0] for row in rows], "row"))
    is_numbered = bool(np.median(steps) == width - 1 and np.mean(steps == width - 1) > 0.9)
    if is_numbered and (steps != width - 1).any():
        raise damaged(
            f"channels are missing or repeated at line {table.line_numbers[np.argmax(steps != width - 1) + 1]}"
        )
    counts = numbers([cell for row in rows for cell in row[is_numbered:]])
    _check_looks_counted(counts, is_named=False)
    return Record(counts)


def _columns(table: NumberTable, width: int) -> Record:
    regular = [row for row in table.rows if len(row) == width]
    cells = [list(column) for column in zip(*regular, strict=True)]
    channel_at, energy_at, counts_at = _roles(table, cells)
    if len(regular) < MIN_ROWS and channel_at is None:
        raise NotASpectrumError.because(f"it has only {len(regular)} rows of numbers")
    record = Record(counts_in(cells[counts_at]))
    _check_looks_counted(record.counts, is_named=bool(table.names and _COUNTS.match(table.names[counts_at])))
    table.check_regular()
    first = 0 if channel_at is None else _first_channel(counts_in(cells[channel_at]), table.line_numbers)
    if energy_at is not None:
        name = table.names[energy_at] if table.names else ""
        record.coefficients = _energy_scale(
            numbers(cells[energy_at], "the energy in row"), first, name, channel_at is None
        )
        record.unit_is_stated = True
        # "Energy, Data" is the header of InterSpec and Cambio, which list lower edges.
        record.first_centre = 0.5 if _LOWER_EDGE.match(name) or table.names == ["energy", "data"] else 0.0
    record.counts = np.pad(record.counts, (first, 0))
    if len(record.counts) < MIN_ROWS:
        raise damaged(f"it is truncated: it has only {len(record.counts)} channels")
    return record


def _roles(table: NumberTable, cells: list[list[str]]) -> tuple[int | None, int | None, int]:
    """Which columns hold the channel, the energy and the counts: by their names, or else by their values."""
    names = table.names
    counts = [at for at, name in enumerate(names) if _COUNTS.match(name)]
    energies = [at for at, name in enumerate(names) if _ENERGY.match(name) and at not in counts]
    channels = [at for at, name in enumerate(names) if _CHANNEL.match(name) and at not in counts + energies]
    if not (energies or channels):
        if names and (table.is_delimited or counts):
            raise NotASpectrumError.because(f"it has no column of channels or energies ({', '.join(names)[:80]})")
        for at, column in enumerate(cells[:2]):
            values = counts_in(column)
            if (
                np.isfinite(values).all()
                and np.mean(np.diff(values) > 0) > 0.7
                and np.mean(np.diff(values) >= 0) > 0.98
            ):
                is_channel = not channels and values[0] in (0, 1) and np.median(np.diff(values)) == 1
                (channels if is_channel else energies).append(at)
        if not (energies or channels):
            raise NotASpectrumError.because("it has no rising column of channels or energies")
    counts = counts or [at for at in range(len(cells)) if at not in channels + energies]
    if len(counts) != 1:
        raise NotASpectrumError.because(f"it has {len(counts)} columns that could be the counts")
    if names and _RATE.match(names[counts[0]]):
        raise damaged(f"its column '{names[counts[0]]}' holds rates, and the statistics need counts")
    return channels[0] if channels else None, energies[0] if energies else None, counts[0]


def _first_channel(channels: Floats, line_numbers: list[int]) -> int:
    """The zero-based channel of the first row. Numbers that start at one count from one."""
    with np.errstate(invalid="ignore"):
        breaks = np.flatnonzero(np.diff(channels) != 1)
    if len(breaks) > len(channels) / 2 or not channels[0].is_integer() or channels[0] < 0:
        raise NotASpectrumError.because("its channel numbers do not rise one by one")
    if len(breaks):
        before, after = channels[breaks[0] : breaks[0] + 2]
        raise damaged(f"channel {before:g} is followed by {after:g} at line {line_numbers[breaks[0] + 1]}")
    check_channel_number(int(channels[0]) + len(channels) - (channels[0] == 1))
    return int(channels[0]) if channels[0] > 1 else 0


def _energy_scale(energies: Floats, first_channel: int, name: str, is_only_axis: bool) -> list[float]:
    channels = first_channel + np.arange(len(energies), dtype=np.float64)
    coefficients = fitted(channels, energies, 3)
    if is_only_axis:  # then only its even steps show that no row is missing
        misfit = np.abs(polyval(channels, coefficients) - energies) if coefficients else np.array([np.inf])
        if not coefficients or misfit.max() > 0.4 * np.ptp(energies) / len(energies):
            raise damaged("its energies do not rise evenly from row to row, so rows may be missing")
    unit = re.search(r"(?<![a-z])[km]?ev(?![a-z])", name)
    return in_kev(coefficients, unit[0] if unit else "")


def _check_looks_counted(values: Floats, is_named: bool) -> None:
    """Without a name to go by, counts are whole numbers that go up and down, and mostly lie near their neighbours."""
    counts = values[np.isfinite(values) & (np.abs(values) < 1e18)]
    if is_named:
        return
    if len(counts) < 2 or np.mean(counts == np.rint(counts)) < 0.9:
        raise NotASpectrumError.because("its values are not whole numbers, and no header names them as counts")
    steps, level = np.diff(counts), np.abs(counts[1:] + counts[:-1]) / 2
    if np.mean(steps > 0) > 0.9 or np.mean(np.abs(steps) <= 3 * np.sqrt(level) + 0.1 * level) < 0.7:
        raise NotASpectrumError.because("its values do not vary from row to row as counts do")
