"""Plain text: one column of counts (TKA and IAEA ASC open it with two times), several columns, or wrapped rows."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from numpy.polynomial.polynomial import polyval

from lowcount.core.arrays import Floats
from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats.content import Content, counts_in, numbers, plain_integers, words
from lowcount.gamma.formats.notes import add_sidecar_times, add_times
from lowcount.gamma.formats.record import NotASpectrumError, Record, damaged
from lowcount.gamma.formats.scales import energy_unit_in, fitted, in_kev
from lowcount.gamma.formats.table import COUNTS_NAME, NumberTable, find_table
from lowcount.gamma.spectrum import are_whole, check_channel_number

MIN_ROWS = 128  # a shorter table of numbers is something else

_RATE = re.compile(r"rate|/ ?s|per s|cps")
_UNCERTAINTY = re.compile(r"err|unc|sigma")
_CHANNEL = re.compile(r"(ch|chn|n|x|bin|adc|)\W*$|.*(chan|kan[aá]a?l|canal)")
_ENERGY = re.compile(r".*(nerg|(?<![a-z])[km]?ev\b)|e\b")
_THREE_DECIMALS = re.compile(r"\d{1,3}[.,]\d{3}")
_LOWER_EDGE = re.compile(r".*(low|_lo|min|left|edge)")


def matches(content: Content) -> bool:
    return bool(content.text)


def parse(content: Content) -> list[Record]:
    is_tka = content.path.suffix.lower() == ".tka"  # it only settles what the first two values are
    plain = _plain_column(content.text)
    if plain is None:
        plain = _single_row(content.text)
    if plain is not None:
        record, notes = _single_column(plain, is_named=False, is_tka=is_tka), []
    else:
        table = find_table(content.lines)
        try:
            record, notes = _from_table(table, is_tka), table.notes
        except NotASpectrumError as error:
            if len(table.line_numbers) >= 512 and len(table.columns) <= 3:  # too like a spectrum for a folder to skip
                raise UnreadableFileError(error.cause, error.mend) from None
            raise
    if not record.time_channels:
        add_times(record, notes)
        add_sidecar_times(record, content.path)
    if not _is_usual(len(record.counts)):
        record.flags.append(f"{len(record.counts)} is an unusual number of channels: rows may be missing.")
    return [record]


def _plain_column(text: str) -> Floats | None:
    """A bare column as analysers write it, which needs no search for a table. Only the two times may have decimals."""
    opening = re.match(r"(\d+(?:\.\d\d?)?)\r?\n(\d+(?:\.\d\d?)?)\r?\n", text)
    if not opening or " " in text or "\t" in text:
        return None
    counts = plain_integers(text[opening.end() :])
    if counts is None or len(counts) + 1 != text.rstrip().count("\n"):
        return None
    return np.concatenate([numbers(opening.groups()), counts])


def _single_row(text: str) -> Floats | None:
    """All channels on one line, as a script saves a list."""
    row = text.strip().strip("[]")
    return None if "\n" in row or "\r" in row else plain_integers(" ".join(words(row)))


def _is_usual(channels: int) -> bool:
    return channels % 128 in (0, 1, 2) or channels % 100 == 0


def _names_counts(name: str) -> bool:
    return bool(COUNTS_NAME.search(name)) and not _RATE.search(name) and not _UNCERTAINTY.search(name)


def _from_table(table: NumberTable, is_tka: bool) -> Record:
    is_named = any(map(_names_counts, table.names))
    if len(table.columns) >= 5 and not is_named:
        return _wrapped_rows(table)
    if len(table.columns) > 1:
        return _columns(table)
    _refuse_rates(table.names)
    [cells] = table.columns
    values = counts_in(cells)
    has_decimal_times = any(map(_THREE_DECIMALS.fullmatch, cells[:2])) and "".join(cells[2:]).isdigit()
    if has_decimal_times:
        values[:2] = numbers(cells[:2])
    record = _single_column(values, is_named and not is_tka, is_tka)
    if has_decimal_times and record.time_channels and values[2:].max() < 1000:
        record.flags.append(f"The times {cells[0]} and {cells[1]} are read with decimals, not as thousands.")
    table.check_row_lengths()
    if not _is_usual(len(record.counts)) and (len(record.counts) + table.empty_rows) % 128 == 0:
        raise damaged(f"empty rows stand in the place of {table.empty_rows} of its channels")
    return record


def _single_column(values: Floats, is_named: bool, is_tka: bool) -> Record:
    _check_enough_rows(len(values))
    if not is_tka and values[0] == len(values) - 1 and values[0] % 128 == 0:  # it opens with its number of channels
        values = values[1:]
    if is_named or not (is_tka or _opens_with_times(values)):
        if not is_named:
            _check_looks_counted(values)
        return Record(values)
    if is_tka and values[0] > 0 and values[1] == 0:
        raise damaged("it does not open with a live and a real time, as a TKA file does")
    if is_tka:
        return Record(values, float(values[0]), float(values[1]), time_channels=2)
    _check_looks_counted(values[2:])
    live_s, real_s = sorted(values[:2].tolist())  # TKA puts the live time first, and IAEA ASC the real time
    flags = ["The first two values are read as the live and real time in seconds."]
    return Record(values, live_s, real_s, flags=flags, time_channels=2)


def _opens_with_times(values: Floats) -> bool:
    """Whether the first two values stand apart from the channels that follow, and could be a live and a real time."""
    (live, real), following = np.sort(values[:2]).tolist(), values[2:10]
    if not (live >= 0.05 * real > 0 and np.isfinite(values[:10]).all()):
        return False
    if len(values) % 128 == 2 or (are_whole(values[2:]) and not are_whole(values[:2])):
        return True
    spread = 0.5 * following.max() + 4 * np.sqrt(abs(following.max())) + 4
    return bool(np.abs(following[:, None] - values[:2]).min() > spread)


def _wrapped_rows(table: NumberTable) -> Record:
    """Channels run along each row. Printed reports open each row with the number of its first channel."""
    columns = table.columns
    if table.names or not all(column[len(column) // 2].strip().isdigit() for column in columns):
        raise NotASpectrumError.because("none of its columns is named as counts")
    steps = np.diff(numbers(columns[0], "row"))
    is_numbered = bool(np.mean(steps == len(columns) - 1) > 0.9)
    if is_numbered and (breaks := np.flatnonzero(steps != len(columns) - 1)).size:
        raise damaged(f"channels are missing or repeated at line {table.line_numbers[breaks[0] + 1]}")
    cells = [cell for row in zip(*columns[is_numbered:], strict=True) for cell in row]
    while cells and not cells[-1].strip():  # the last row may be short
        cells.pop()
    counts = numbers(cells)
    _check_enough_rows(len(counts))
    _check_looks_counted(counts)
    table.check_row_lengths()
    return Record(counts)


def _columns(table: NumberTable) -> Record:
    channel_at, energy_at, counts_at = _roles(table)
    rows = len(table.line_numbers)
    if channel_at is None:
        _check_enough_rows(rows)
    record = Record(counts_in(table.columns[counts_at]))
    has_axis = channel_at is not None or energy_at is not None
    if not (table.names and _names_counts(table.names[counts_at]) and has_axis):
        _check_looks_counted(record.counts)
    table.check_row_lengths()
    first = 0
    if channel_at is not None:
        first = _first_channel(counts_in(table.columns[channel_at], "the channel in row"), table.line_numbers)
    if first + rows < MIN_ROWS:
        raise damaged(f"it is truncated: it has only {rows} channels")
    record.counts = np.pad(record.counts, (first, 0))
    if energy_at is not None:
        name = table.names[energy_at] if table.names else ""
        energies = numbers(table.columns[energy_at], "the energy in row")
        record.coefficients = _energy_scale(energies, first, name, is_only_axis=channel_at is None)
        record.unit_is_stated = True
        is_from_interspec = table.names == ["energy", "data"] or any("EquationType:" in line for line in table.notes)
        record.first_centre = 0.5 if _LOWER_EDGE.match(name) or is_from_interspec else 0.0
    return record


def _roles(table: NumberTable) -> tuple[int | None, int | None, int]:
    """Which columns hold the channel, the energy and the counts: by their names, or else by their values."""
    names = table.names
    counts = [at for at, name in enumerate(names) if _names_counts(name)]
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
    _refuse_rates(names[counts[0] : counts[0] + 1])
    return channels[0] if channels else None, energies[0] if energies else None, counts[0]


def _axes_by_value(table: NumberTable) -> tuple[list[int], list[int]]:
    """Among the first columns, one that rises by one from 0 or 1 is the channel; another that rises, the energy."""
    channels: list[int] = []
    energies: list[int] = []
    for at, column in enumerate(table.columns[:-1][:2]):
        values = counts_in(column, f"column {at + 1} of row")
        steps = np.diff(values[np.abs(values) < 1e18], prepend=-1)
        if len(steps) and np.mean(steps > 0) > 0.7 and np.mean(steps >= 0) > 0.98:
            is_whole_steps = not channels and np.median(steps) == 1
            if is_whole_steps and values[0] > 1:  # years, days or serial numbers
                break
            (channels if is_whole_steps else energies).append(at)
    if not (energies or channels):
        raise NotASpectrumError.because("it has no rising column of channels or energies")
    if channels == [0] and not energies and len(table.columns) == 3 and _rises_evenly(table.columns[2]):
        energies = [2]  # channel, counts, energy
    return channels, energies


def _rises_evenly(cells: Sequence[str]) -> bool:
    """True of energies, and not of a running total."""
    try:
        values = numbers(cells)
    except UnreadableFileError:
        return False
    steps = np.diff(values[np.abs(values) < 1e18])
    return bool(len(steps) and 0 < steps.max() < 2 * steps.min())


def _refuse_rates(names: list[str]) -> None:
    if names and _RATE.search(names[0]) and len(names[0]) < 20:
        raise UnreadableFileError(
            f"its column '{names[0]}' holds rates", "Export the counts, which the statistics need"
        )


def _check_enough_rows(rows: int) -> None:
    if rows < MIN_ROWS:
        raise NotASpectrumError.because(f"it has only {rows} rows of numbers")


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
    if not np.isfinite(energies).all():
        raise damaged(f"the energy in row {np.argmin(np.isfinite(energies))} is not a number")
    channels = first_channel + np.arange(len(energies), dtype=np.float64)
    coefficients = fitted(channels, energies, 3)
    if is_only_axis:  # then only its even steps show that no row is missing
        misfit = np.abs(polyval(channels, coefficients) - energies) if coefficients else np.array([np.inf])
        if not coefficients or misfit.max() > 0.4 * np.ptp(energies) / len(energies):
            raise damaged("its energies do not rise evenly from row to row, so rows may be missing")
    return in_kev(coefficients, energy_unit_in(name))


def _check_looks_counted(values: Floats) -> None:
    """Without a name to go by, counts are whole numbers that go up and down, and mostly lie near their neighbours."""
    counts = values[np.isfinite(values) & (np.abs(values) < 1e18)]
    if len(counts) < 2 or np.mean(counts == np.rint(counts)) < 0.9:
        raise NotASpectrumError.because("its values are not whole numbers, and no header names them as counts")
    steps, level = np.diff(counts), np.abs(counts[1:] + counts[:-1]) / 2
    if np.mean(steps > 0) > 0.9 or np.mean(np.abs(steps) <= 3 * np.sqrt(level) + 0.1 * level) < 0.7:
        raise NotASpectrumError.because("its values do not vary from row to row as counts do")
