"""One column of counts. TKA and IAEA ASC files open it with two times."""

from __future__ import annotations

import re

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.formats.counted import check_enough_rows, check_looks_counted, is_usual
from lowcount.gamma.formats.numerals import numbers
from lowcount.gamma.formats.record import Record
from lowcount.gamma.formats.refusals import damaged
from lowcount.gamma.formats.table import NumberTable
from lowcount.gamma.spectrum import are_whole

_THREE_DECIMALS = re.compile(r"\d{1,3}[.,]\d{3}")


def from_column(table: NumberTable, is_named: bool, is_tka: bool) -> Record:
    """The spectrum in a table of one column, which a header may name as counts."""
    values, opening = table.counts(0), table.columns[0][:2]
    has_decimal_times = any(map(_THREE_DECIMALS.fullmatch, opening)) and "".join(table.columns[0][2:]).isdigit()
    if has_decimal_times:
        values[:2] = numbers(opening)
    record = from_values(values, is_named and not is_tka, is_tka)
    if has_decimal_times and record.time_channels and values[2:].max() < 1000:
        record.flags.append(f"The times {opening[0]} and {opening[1]} are read with decimals, not as thousands.")
    table.check_row_lengths()
    if not is_usual(len(record.counts)) and (len(record.counts) + table.empty_rows) % 128 == 0:
        raise damaged(f"empty rows stand in the place of {table.empty_rows} of its channels")
    return record


def from_values(values: Floats, is_named: bool, is_tka: bool) -> Record:
    """The spectrum in a list of numbers, with its times if the list opens with them."""
    check_enough_rows(len(values))
    if not is_tka and values[0] == len(values) - 1 and values[0] % 128 == 0:  # it opens with its number of channels
        values = values[1:]
    if is_named or not (is_tka or _opens_with_times(values)):
        if not is_named:
            check_looks_counted(values)
        return Record(values)
    if is_tka and values[0] > 0 and values[1] == 0:
        raise damaged("it does not open with a live and a real time, as a TKA file does")
    if is_tka:
        return Record(values, float(values[0]), float(values[1]), time_channels=2)
    check_looks_counted(values[2:])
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
