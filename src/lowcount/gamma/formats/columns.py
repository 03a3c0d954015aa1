"""Plain text: a column of counts, several columns, or counts that run along the rows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.polynomial.polynomial import polyval

from lowcount.core.arrays import Floats
from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats.column_roles import names_counts, refuse_rates, roles
from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.counted import MIN_ROWS, check_enough_rows, check_looks_counted, is_usual
from lowcount.gamma.formats.notes import add_sidecar_times, add_times
from lowcount.gamma.formats.numerals import numbers, plain_integers, words
from lowcount.gamma.formats.record import Record, from_channel
from lowcount.gamma.formats.refusals import NotASpectrumError, damaged
from lowcount.gamma.formats.scales import energy_unit_in, fitted, in_kev
from lowcount.gamma.formats.single_column import from_column, from_values
from lowcount.gamma.formats.table import NumberTable, find_table
from lowcount.gamma.spectrum import check_channel_number

_LOWER_EDGE = re.compile(r".*(low|_lo|min|left|edge)")


def matches(content: Content) -> bool:
    return bool(content.text)


def parse(content: Content) -> list[Record]:
    path = Path(content.path)
    is_tka = path.suffix.lower() == ".tka"  # it only settles what the first two values are
    if (row := _single_row(content.text)) is not None:
        record, notes = from_values(row, is_named=False, is_tka=is_tka), []
    else:
        table = find_table(content)
        try:
            record, notes = _from_table(table, is_tka), table.notes
        except NotASpectrumError as error:
            if len(table.line_numbers) >= 512 and len(table.columns) <= 3:  # too like a spectrum for a folder to skip
                raise UnreadableFileError(error.cause, error.mend) from None
            raise
    if not record.time_channels:
        add_times(record, notes)
        add_sidecar_times(record, path)
    if not is_usual(len(record.counts)):
        record.flags.append(f"{len(record.counts)} is an unusual number of channels: rows may be missing.")
    return [record]


def _single_row(text: str) -> Floats | None:
    """All channels on one line, as a script saves a list."""
    row = text.strip().strip("[]")
    return None if "\n" in row or "\r" in row else plain_integers(" ".join(words(row)))


def _from_table(table: NumberTable, is_tka: bool) -> Record:
    is_named = any(map(names_counts, table.names))
    if len(table.columns) >= 5 and not is_named:
        return _wrapped_rows(table)
    if len(table.columns) > 1:
        return _columns(table)
    refuse_rates(table.names)
    return from_column(table, is_named, is_tka)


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
    check_enough_rows(len(counts))
    check_looks_counted(counts)
    table.check_row_lengths()
    return Record(counts)


def _columns(table: NumberTable) -> Record:
    channel_at, energy_at, counts_at = roles(table)
    rows = len(table.line_numbers)
    if channel_at is None:
        check_enough_rows(rows)
    record = Record(table.counts(counts_at))
    has_axis = channel_at is not None or energy_at is not None
    if not (table.names and names_counts(table.names[counts_at]) and has_axis):
        check_looks_counted(record.counts)
    table.check_row_lengths()
    first = 0
    if channel_at is not None:
        first = _first_channel(table.counts(channel_at, "the channel in row"), table.line_numbers)
    if first + rows < MIN_ROWS:
        raise damaged(f"it is truncated: it has only {rows} channels")
    record.counts = from_channel(first, record.counts)
    if energy_at is not None:
        name = table.names[energy_at] if table.names else ""
        energies = table.numbers(energy_at, "the energy in row")
        record.coefficients = _energy_scale(energies, first, name, is_only_axis=channel_at is None)
        record.unit_is_stated = True
        is_from_interspec = table.names == ["energy", "data"] or any("EquationType:" in line for line in table.notes)
        record.first_centre = 0.5 if _LOWER_EDGE.match(name) or is_from_interspec else 0.0
    return record


def _first_channel(channels: Floats, line_numbers: Sequence[int]) -> int:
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
