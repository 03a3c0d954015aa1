"""The table of numbers in a text file, as a spreadsheet or an export saves it, and the lines around it."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.formats.content import Content, lines_of
from lowcount.gamma.formats.numerals import counts_in, numbers
from lowcount.gamma.formats.refusals import NotASpectrumError, damaged
from lowcount.gamma.spectrum import MAX_CHANNELS, MIN_CHANNELS, check_channel_number

COUNTS_NAME = re.compile(r"count|\bcts\b|impuls|coups|cuentas|conteggi|contagens|ereignis|\bdata\W*$")

_DATE = r"\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.\d{2,4}\b"
_NO_NUMBER = r"(?i:nan|inf|#?n/a|#[a-z/0]+!)"  # these hold a channel's place, so they are reported, not passed over
_ROW = re.compile(rf"[\s\"',;|]*+(?!{_DATE})[-+]?(?:[.,]?\d|{_NO_NUMBER})(?:[-+\d\s\"'\u2019.,;:|eE]++|{_NO_NUMBER})*+")
_HAS_NUMBER = re.compile(rf"(?:^|[\s\",;|:])(?:[-+]?\d[\d.eE+-]{{0,30}}|{_NO_NUMBER})(?:$|[\s\",;|])")
_FOOTER = re.compile(r"[\s\"#`]*(total|sum|end|$)", re.IGNORECASE)
_FILLER = " \t\"',;|\u00a0"
_MAX_LINE = 2000
_MAX_NOTES = 1000
_MAX_CELLS = 3_000_000
_TOP = re.compile(r"(?:[^\r\n]*+\r?\n){40}((?:[^\r\n]*+\r?\n){20})")  # room for a header, and then some rows
_PLAIN_ROW = re.compile(rb"\.?(?:([\t ,;])\.?(?:\1\.?){0,2})?\r?\n")  # up to four numbers, without their digits


@dataclass
class NumberTable:
    """Columns of cells that are still text. A cell that its row lacks is empty."""

    columns: list[Sequence[str]]
    names: list[str]  # in lower case; empty if no header fits the columns
    line_numbers: Sequence[int]
    notes: list[str]  # the lines above and below
    is_delimited: bool  # by something other than spaces
    overflow: list[Sequence[str]]  # cells beyond the last column
    empty_rows: int
    rest: Floats | None = None  # further rows, which were plain enough to need no splitting into cells

    def counts(self, at: int, what: str = "channel") -> Floats:
        """A column of whole numbers."""
        return self._with_rest(counts_in(self.columns[at], what), at)

    def numbers(self, at: int, what: str = "row") -> Floats:
        """A column of any numbers."""
        return self._with_rest(numbers(self.columns[at], what), at)

    def _with_rest(self, values: Floats, at: int) -> Floats:
        return values if self.rest is None else np.concatenate([values, self.rest[:, at]])

    def check_row_lengths(self) -> None:
        """Refuse a row with too many cells: its values could be in the wrong columns."""
        for column in self.overflow:
            for cell, line_number in zip(column, self.line_numbers, strict=True):
                if cell.strip():
                    raise damaged(f"line {line_number} has more than the {len(self.columns)} values of the other rows")


def find_table(content: Content) -> NumberTable:
    """The table starts below a header that names the counts, or else at the first row of numbers."""
    return _plain_table(content.text) or _table_in(content.lines)


def _plain_table(text: str) -> NumberTable | None:
    """As analysers write it, with all rows alike but for their digits. Only the top then needs a search."""
    top = _TOP.match(text)
    rows = _plain_rows(text[top.start(1) :]) if top else None
    if top is None or rows is None:
        return None
    with suppress(NotASpectrumError):
        table = _table_in(lines_of(top[0]))
        first, searched = table.line_numbers[0], top[1].count("\n")
        is_unbroken = table.line_numbers == list(range(first, top[0].count("\n") + 1))
        if is_unbroken and len(table.columns) == rows.shape[1] and not table.overflow:
            rest = rows[searched:]
            return replace(table, line_numbers=range(first, table.line_numbers[-1] + 1 + len(rest)), rest=rest)
    return None


def _plain_rows(text: str) -> Floats | None:
    if len(text) > 32 * MAX_CHANNELS:
        return None
    data = text.encode(errors="replace").rstrip(b"\r\n")
    marks = data.translate(None, b"0123456789")
    if not (row := _PLAIN_ROW.match(marks)):
        return None
    marks += row[0].lstrip(b".\t ,;")
    rows, separator = len(marks) // len(row[0]), row[1] or b" "
    if (
        rows > MAX_CHANNELS
        or marks != row[0] * rows
        or ((has_decimals := b"." in row[0]) and re.search(rb"\.(?!\d)", data))
    ):
        return None
    values = np.fromstring(data.replace(separator, b" "), np.float64 if has_decimals else np.int64, sep=" ")
    width = row[0].count(separator) + 1
    return values.astype(np.float64).reshape(rows, width) if len(values) == rows * width else None  # or one is empty


def _table_in(lines: list[str]) -> NumberTable:
    filled = [index for index, line in enumerate(lines) if line.strip(_FILLER)]
    head = [lines[index][:_MAX_LINE] for index in filled[:_MAX_NOTES]]
    header, first = _header_that_names_counts(head)
    is_row = _ROW.fullmatch if header is None else _HAS_NUMBER.search
    if header is None:
        first = next((at for at, line in enumerate(head) if is_row(line)), len(filled))
    end = len(filled)
    while end > first and (not is_row(line := lines[filled[end - 1]][:_MAX_LINE]) or _FOOTER.match(line)):
        end -= 1
    indexes = [index for index in filled[first:end] if lines[index][0] != "#" or _ROW.match(lines[index])]
    rows = [lines[index] for index in indexes]
    samples = [row for row in rows[:: len(rows) // 32 + 1] if len(row) < _MAX_LINE and is_row(row)]
    if len(rows) < MIN_CHANNELS or len(samples) < 0.8 * len(rows[:: len(rows) // 32 + 1]):
        raise NotASpectrumError.because("it is in no known format, and holds no column of counts")
    if len(rows) > MAX_CHANNELS + 1:  # a column may open with its number of channels
        check_channel_number(len(rows))
    if header is None and first and filled[first - 1] == filled[first] - 1 and ":" not in head[first - 1]:
        header = first - 1
    heading = "" if header is None else head[header].strip(" #").lower()
    typical = sorted(samples, key=lambda row: len(re.split(r"[\s,;|]+", row.strip(_FILLER))))[len(samples) // 2]
    separator = _separator(typical, heading)
    places, names = _places_and_names(typical, heading, separator)
    cells = _cells_by_column(rows, separator, places[-1] + 1)
    top = filled[first - 1] + 1 if first else indexes[0]
    return NumberTable(
        [cells[place] for place in places],
        names,
        [index + 1 for index in indexes],
        head[:first] + [lines[index][:_MAX_LINE] for index in filled[end : end + _MAX_NOTES]],
        separator is not None,
        cells[places[-1] + 1 :],
        filled[end - 1] + 1 - top - (end - first),
    )


def _header_that_names_counts(lines: list[str]) -> tuple[int | None, int]:
    """Where that header is, and where the rows start. A row of units or a ruler may lie between the two."""
    header = None
    for at, line in enumerate(lines):
        if not _HAS_NUMBER.search(line):
            header = at if COUNTS_NAME.search(line.lower()) and ":" not in line else header
            continue
        is_close = header is not None and (at == header + 1 or (at <= header + 3 and _ROW.fullmatch(line)))
        if is_close and all(map(_HAS_NUMBER.search, lines[at + 2 : at + 8])):
            return header, at
        if at >= 50 and at % 50 == 0 and all(map(_ROW.fullmatch, lines[at - 50 : at])):
            break  # this is the table itself
    return None, 0


def _separator(row: str, heading: str) -> str | None:
    """What separates the cells of a row. None stands for spaces, and for a single column."""
    unquoted = re.sub(r'"[^"]*"', "0", row).strip()
    for mark in ";\t|":
        if mark in unquoted:
            return mark
    is_one_name = COUNTS_NAME.search(heading) and len(heading.split()) == 1 and "," not in heading
    return "," if "," in unquoted and not is_one_name and not re.search(r"\d +[-\d]", unquoted) else None


def _split(lines: list[str], separator: str | None, width: int = -1) -> list[list[str]]:
    if separator is None:
        return [line.split(None, width) for line in "\n".join(lines).replace('"', " ").replace(":", " ").split("\n")]
    if '"' in "".join(lines):  # a lone quote would join its line to the next
        lines = [line.replace('"', "") if line.count('"') % 2 else line for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _places_and_names(row: str, heading: str, separator: str | None) -> tuple[list[int], list[str]]:
    """Which cells of a typical row are columns, and their names if the heading has one for each."""
    [cells] = _split([row], separator)
    places = [place for place, cell in enumerate(cells) if cell.strip()] or [0]
    if separator and separator in heading:
        names = [name.strip() for name in _split([heading], separator)[0]]
        named = [place for place, name in enumerate(names) if name]
        if COUNTS_NAME.search(heading) and named:  # a named column counts even where it is empty
            places = sorted({*named, *(place for place in places if place < len(names))})
        has_all = places[-1] < len(names) and len(named) > 1
        return places, [names[place] for place in places] if has_all else []
    if len(places) == 1:
        return places, [heading.strip(_FILLER)] if heading else []
    names = re.sub(r" +(?=[(\[])", "", heading).replace('"', " ").split()
    return places, names if len(names) == len(places) and COUNTS_NAME.search(heading) else []


def _cells_by_column(rows: list[str], separator: str | None, width: int) -> list[Sequence[str]]:
    text = "\n".join(rows)
    separators = text.count(separator) if separator else 0
    if max(map(len, rows)) > _MAX_LINE or max(width * len(rows), separators) > _MAX_CELLS:
        raise NotASpectrumError.because("its rows are too long")
    if separator is None and width == 1:  # unsplit, since a space may separate thousands
        return [[row.strip(_FILLER) for row in rows]]
    split = _split(rows, separator, width)
    if max(map(len, split)) > width:  # all that is too much goes into one further column
        split = [[*row[:width], "".join(row[width:])] for row in split]
    columns: list[Sequence[str]] = list(zip_longest(*split, fillvalue=""))
    return columns + [[""] * len(rows)] * (width - len(columns))
