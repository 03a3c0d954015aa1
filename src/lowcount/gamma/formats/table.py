"""The block of numbers in a text file, as a spreadsheet or an export saves it, and the lines around it."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass

from lowcount.gamma.formats.record import NotASpectrumError, damaged
from lowcount.gamma.spectrum import MIN_CHANNELS

_NUMERIC_LINE = re.compile(r"[\s\"',;|]*[-+]?[.,]?\d(?:[-+\d\s\"'\u2019.,;:|eE]|(?i:nan|inf))*")
_FILLER = " \t\"',;|"
_MAX_COLUMNS = 64
_MAX_CELLS = 4_000_000


@dataclass
class NumberTable:
    """Rows of cells that are still text."""

    rows: list[list[str]]
    line_numbers: list[int]
    names: list[str]  # in lower case; empty if no header fits the columns
    notes: list[str]  # the lines above and below
    is_delimited: bool  # by something other than spaces
    stray: str  # what interrupts the numbers, if anything does

    def check_regular(self, rows: int | None = None) -> None:
        """Refuse text among the numbers, and rows of another width than the first."""
        if self.stray:
            raise damaged(self.stray)
        width = len(self.rows[0])
        for row, line_number in zip(self.rows[:rows], self.line_numbers, strict=False):
            if len(row) != width:
                raise damaged(f"line {line_number} has {len(row)} values, where the first row has {width}")


def find_table(lines: list[str]) -> NumberTable:
    """The table runs from the first to the last line that is made of numbers."""
    filled = [index for index, line in enumerate(lines) if line.strip(_FILLER)]
    numeric = [index for index in filled if _NUMERIC_LINE.fullmatch(lines[index], 0, 2000)]
    if len(numeric) < MIN_CHANNELS:
        raise NotASpectrumError.because("it is in no known format, and holds no column of counts")
    numeric = _without_numbers_in_the_preamble(numeric, filled)
    first, last = numeric[0], numeric[-1]
    separator = _separator(lines[numeric[len(numeric) // 2]])
    above = [lines[index] for index in filled if index < first]
    below = [lines[index] for index in filled if index > last]
    rows = _split([lines[index] for index in numeric], separator)
    names = [name.lower() for name in _header(above, separator, len(rows[0]))]
    inside = set(filled[len(above) : len(filled) - len(below)]).difference(numeric)
    strays = sorted(index for index in inside if not lines[index].lstrip().startswith("#"))
    stray = f"line {strays[0] + 1} is not a row of numbers: {ascii(lines[strays[0]].strip()[:40])}" if strays else ""
    if len(strays) > len(numeric) / 4:
        raise NotASpectrumError.because("it mixes text and numbers")
    return NumberTable(rows, [index + 1 for index in numeric], names, above + below[:100], separator is not None, stray)


def _without_numbers_in_the_preamble(numeric: list[int], filled: list[int]) -> list[int]:
    """A date or a sample number above the header is no part of the table. The header names the counts."""
    return numeric


def _separator(line: str) -> str | None:
    """What separates the cells of a row of numbers. None stands for spaces, and for a single column."""
    unquoted = re.sub(r'"[^"]*"', "0", line)
    for mark in ";\t|":
        if mark in unquoted.strip():
            return mark
    return "," if "," in unquoted and not re.search(r"\d +[-\d]", unquoted) else None


def _split(lines: list[str], separator: str | None) -> list[list[str]]:
    """Cells without quotes and padding. Columns that are empty in the middle row are left out."""
    if max(map(len, lines)) > 2000 or len(lines[len(lines) // 2].split(separator)) * len(lines) > _MAX_CELLS:
        raise NotASpectrumError.because("its rows are too long")
    if separator is None:
        return [line.replace('"', " ").replace(":", " ").split() for line in lines]
    rows = csv.reader(
        (line if line.count('"') % 2 == 0 else line.replace('"', "") for line in lines),
        delimiter=separator,
        skipinitialspace=True,
    )
    return [[cell for cell in map(str.strip, row) if cell] for row in rows]


def _header(above: list[str], separator: str | None, width: int) -> list[str]:
    """The last line above the numbers that has one name per column. A ruler or a row of units may follow it."""
    for line in reversed([line for line in above[-3:] if re.search(r"\w", line)]):
        text = line[:2000].strip(" #")
        names = [name.strip() for name in next(csv.reader([text], delimiter=separator))] if separator else []
        while names and not names[-1]:
            names.pop()
        if len(names) != width:
            names = (
                re.sub(r" +(?=[(\[])", "", text).replace('"', " ").split()
                if separator in (None, "\t")
                else names[-width:]
            )
        if len(names) == width:
            return names
    return []
