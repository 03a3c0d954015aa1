"""IEC 61455 (IEEE 1214): 58 header lines and then five channels a line, all opened by `A004`."""

from __future__ import annotations

import re

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import Start, read_start
from lowcount.gamma.formats.numerals import counts_in_block, number
from lowcount.gamma.formats.record import Record
from lowcount.gamma.formats.refusals import check_complete, damaged
from lowcount.gamma.formats.scales import fitted
from lowcount.gamma.spectrum import check_channel_number

_HEADER_LINES = 58
_DATE_AND_TIME = re.compile(r"\d{1,4}[/.-] ?\w{1,3}[/.-] ?\d{1,4}[ T]+\d{1,2}: ?\d{1,2}(?:: ?\d{1,2})?(?: ?[AP]M)?")


def matches(content: Content) -> bool:
    return len(re.findall(r"(?:^|[\r\n])[ \t]*A004", content.text[:4096])) > 1


def parse(content: Content) -> list[Record]:
    lines = [rest for _, mark, rest in (line.partition("A004") for line in content.lines) if mark]
    if len(lines) <= _HEADER_LINES:
        raise damaged("it is truncated: it ends before the channel data")
    live, real, channels = _values(_spaced_times(lines[1]), "the line of times", 3)
    if not channels.is_integer():
        raise damaged(f"it declares {channels} channels")
    check_channel_number(int(channels))
    if not re.match(r"\s*[01]\s", lines[_HEADER_LINES]):
        raise damaged(f"its first channel does not follow its {_HEADER_LINES} header lines")
    counts = _counts(lines[_HEADER_LINES:], int(channels))
    # Genie 2000, the usual writer, lists channels from zero but keeps its own scale, which counts them from one.
    record = Record(counts, live, real, _start(lines[2]), first_centre=1.0, title=" ".join(lines[5:9]))
    with record.ignoring_a_bad_scale():
        record.coefficients = _energy_scale(lines)
    return [record]


def _spaced_times(line: str) -> str:
    """Each time has 14 characters, which a count of a million seconds fills."""
    return line if len(line.split()) >= 3 or len(line.rstrip()) != 34 else f"{line[:14]} {line[14:28]} {line[28:]}"


def _energy_scale(lines: list[str]) -> list[float]:
    """The polynomial, or else a line through the pairs of energy and channel."""
    coefficients = _values(lines[3], "the energy scale", 0)[:4]
    if any(coefficients):
        return coefficients
    rows = [_values(line, "a calibration point", 0) for line in lines[10:22]]
    pairs = np.array([row[at : at + 2] for row in rows for at in range(0, len(row) - 1, 2)]).reshape(-1, 2)
    energies, positions = pairs[pairs[:, 0] > 0].T
    return fitted(positions, energies, 1)


def _values(line: str, what: str, needed: int) -> list[float]:
    """The fields have fixed widths, so a minus sign may touch the number before it."""
    cells = re.sub(r"(?<=\d)(?=[-+])", " ", line[:200]).split()
    if len(cells) < needed:
        raise damaged(f"{what} has {len(cells)} of its {needed} values")
    return [number(cell, f"a value in {what}") for cell in cells[: needed or None]]


def _start(line: str) -> Start:
    """The standard puts the day first. The date of sampling, beside the start, can show a writer that does not."""
    start, *others = _DATE_AND_TIME.findall(line[:200]) or [line]
    sampled = re.match(r"(\d\d?)/ ?(\d\d?)/", others[0]) if others else None
    if sampled and int(sampled[2]) > 12:
        time, flags = read_start(start, "month", certain=True)
        return Start(time, [*flags, f"The start '{start}' is read month first, as the file's other date must be."])
    return read_start(start, "day", certain=bool(sampled and int(sampled[1]) > 12))


def _counts(lines: list[str], channels: int) -> Floats:
    values = counts_in_block(" ".join(lines))
    positions = values[::6]
    out_of_step = np.flatnonzero(positions != positions[:1] + 5 * np.arange(len(positions)))
    if len(out_of_step):
        raise damaged(f"values are missing or repeated before channel {5 * out_of_step[0]}")
    counts = np.delete(values, np.s_[::6])
    padding = min(max(len(counts) - channels, 0), 4)  # zeros fill the last line
    check_complete(len(counts) - padding, channels)
    return counts[:channels]
