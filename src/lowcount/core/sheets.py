"""Tables with named columns, as spreadsheets save them to CSV."""

from __future__ import annotations

import csv
import difflib
import io
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from lowcount.core.errors import BadValueError, MissingValueError, UnreadableFileError
from lowcount.core.files import PathLike, decode, read_bytes

MAX_SHEET_BYTES = 20_000_000

_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 50
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NOTHING = {"", "-", "--", "\u2013", "\u2014", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"([-+]?[.,]?\d(?:[\d.,'\u2019]| (?=\d{3}))*)(e[-+]?\d{1,3})? ?([^\d\s.,].*)?", re.IGNORECASE)
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_PLAIN = re.compile(r"[-+]?\d*([.,]?)\d*")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '\u2019])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d*)?")
_BRACKETED = re.compile(r"(.*?) ?[(\[](.*)[)\]]:?")
_UNIT_WORDS = {"%", "percent", "mg", "g", "kg", "t", "s", "min", "h", "nm", "um", "mm", "bq", "kbq", "mbq", "ci", "nci"}


@dataclass(frozen=True)
class Row:
    """One row of a sheet. Columns go by their keys, and a column that the sheet lacks is empty."""

    sheet: Sheet = field(repr=False)
    line: int
    cells: Mapping[str, str]
    is_overfull: bool

    def error(self, cause: str, mend: str) -> BadValueError:
        """An error to raise, which names the file and this line."""
        return BadValueError(f"line {self.line}: {cause}", mend, self.sheet.path)

    def text(self, key: str) -> str:
        """A cell's text. A dash or N/A is empty."""
        if self.is_overfull:
            raise self.error("it has more cells than the heading", "Put quotes round each cell that holds a comma")
        cell = self.cells.get(key, "")
        return "" if cell.lower() in _NOTHING else cell

    def path(self, key: str, *, from_sheet: bool = True) -> Path:
        """A cell that names a file, with either kind of slash. It is relative to the sheet's folder."""
        written = Path(PureWindowsPath(self.cells.get(key, "").strip('"')).as_posix())
        return Path(self.sheet.path).parent / written if from_sheet else written

    def number(self, key: str) -> float | None:
        """A cell that holds only a number, or None if it is empty."""
        value, unit = self.number_and_unit(key)
        if unit:
            raise self.error(f"the {key} '{self.text(key)}' is not a plain number", "Give the number alone")
        return value

    def quantity(self, key: str, units: Mapping[str, float], otherwise: str = "") -> float | None:
        """A number times the factor of its unit, which follows it or stands in the heading; None if the cell is empty.

        `units` is keyed as `unit_key` spells them. With the key "", a number needs no unit. `otherwise` is the unit
        where neither names one.
        """
        value, unit = self.number_and_unit(key)
        unit = unit or self.sheet.units.get(key) or unit_key(otherwise)
        if value is not None and unit not in units:
            known = [name for name in units if name]
            cause = f"the {key} '{self.text(key)}' " + (f"is in the unknown unit '{unit}'" if unit else "has no unit")
            raise self.error(cause, f"Name one of {', '.join(known)} in the heading, like '{key} ({known[0]})'")
        return None if value is None else value * units[unit]

    def number_and_unit(self, key: str) -> tuple[float | None, str]:
        """A cell's number, and the unit that follows it in the cell."""
        if not (text := normalize("NFKC", self.text(key)).replace("\u2212", "-")):
            return None, ""
        match = _NUMBER.fullmatch(text)
        mark = _decimal_mark(match[1]) if match else None
        if match is None or mark is None:
            raise self.error(f"the {key} '{text[:40]}' is not a number", "Correct it")
        is_doubtful = not match[2] and _EITHER_MARK.fullmatch(match[1]) and mark != self.sheet.decimal_mark
        if is_doubtful and self.sheet.decimal_mark and (key, mark) in self.sheet.thousands_marks:
            mark = ""
        elif is_doubtful:
            mend = "Write numbers without thousands separators, and all with the same decimal mark"
            raise self.error(f"the '{mark}' in the {key} '{text}' could mark decimals or thousands", mend)
        value = float(re.sub(rf"[^-+\d{mark}]", "", match[1]).replace(",", ".") + (match[2] or ""))
        if not math.isfinite(value):
            raise self.error(f"the {key} '{text[:40]}' is too large", "Correct it")
        return value, unit_key(match[3] or "")


@dataclass(frozen=True, eq=False)
class Sheet:
    """The rows below a heading."""

    path: PathLike
    separator: str
    units: dict[str, str]
    """For each column that is there: the unit that its heading gives, or ""."""
    headings: dict[str, str]
    """And that heading, as it is written."""
    unused: Sequence[str]
    """The headings of the other columns."""
    rows: list[Row]

    @cached_property
    def decimal_mark(self) -> str | None:
        """The mark that the numbers show, or else the one that goes with the separator; None if they use both."""
        found = (_NUMBER.fullmatch(cell) for row in self.rows for cell in row.cells.values())
        telling = [m[1] for m in found if m and "." not in (m[3] or "") and not _EITHER_MARK.fullmatch(m[1])]
        marks = {mark for mark in map(_decimal_mark, telling) if mark} or {"," if self.separator == ";" else "."}
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def thousands_marks(self) -> set[tuple[str, str]]:
        """Each column with the mark that one of its numbers, such as 1,234.5, shows to separate thousands."""
        found = ((key, _GROUPED.match(cell)) for row in self.rows for key, cell in row.cells.items())
        return {(key, match[1]) for key, match in found if match and match[2]}


def read_sheet(path: PathLike, columns: Mapping[str, Sequence[str]], required: Collection[str]) -> Sheet:
    """Read a table in any encoding and with any separator, passing over titles, comments, totals and empty rows.

    `columns` gives each column's key and the other names that its heading may have. Case, spaces and punctuation do
    not matter, and a unit may follow, as in `Mass (kg)` or `mass_kg`, or stand below it. A heading that looks like a
    misspelling of a column that is absent is an error.
    """
    content = read_bytes(path, MAX_SHEET_BYTES)
    text = None if content.startswith(_WORKBOOKS) else decode(content)
    if text is None:
        raise UnreadableFileError("this is not a CSV file", "In the spreadsheet, use Save As and choose CSV", path)
    names = {_letters(name): key for key, others in columns.items() for name in (key, *others)}
    candidates = (
        (separator, line, cells, _columns(cells, names))
        for separator in _SEPARATORS
        for line, cells in islice(_filled_rows(text, separator, path), _MOST_TITLE_ROWS)
    )
    best = max(candidates, key=lambda c: (len({key for key, _ in c[3].values()}), -c[1]), default=(",", 0, [], {}))
    separator, first, heading, found = best
    keys = [key for key, _ in found.values()]
    if missing := [key for key in required if key not in keys]:
        mend = f"Put the columns' names in a row above them, such as {', '.join(islice(columns, 4))}"
        raise MissingValueError(f"it has no column named '{missing[0]}'", mend, path)
    if twice := [key for key in keys if keys.count(key) > 1]:
        both = " and ".join(f"'{heading[place]}'" for place, (key, _) in found.items() if key == twice[0])
        raise BadValueError(f"the columns {both} both give the {twice[0]}", "Rename or remove one", path)
    unused = [name for place, name in enumerate(heading) if name and place not in found]
    _refuse_misspelt(unused, [key for key in columns if key not in keys], path)

    headings = {key: heading[place] for place, (key, _) in found.items()}
    sheet = Sheet(path, separator, dict(found.values()), headings, unused, [])
    for line, cells in _filled_rows(text, separator, path):
        if line > first and cells != heading and not _is_remark(cells):
            named = {key: cells[place] for place, (key, _) in found.items() if place < len(cells)}
            sheet.rows.append(Row(sheet, line, named, any(cells[len(heading) :])))
    if sheet.rows and _holds_units(sheet.rows[0], required):
        units = {key: unit_key(cell.strip("()[]")) for key, cell in sheet.rows.pop(0).cells.items() if cell != "-"}
        sheet.units.update({key: unit for key, unit in units.items() if not sheet.units[key]})
    if not sheet.rows:
        raise MissingValueError("it has a heading, but no rows", "Fill it in and save it again", path)
    return sheet


def unit_key(unit: str) -> str:
    """One spelling of a unit: in lower case, with a slash for "per".

    >>> unit_key("g cm-3"), unit_key("G_PER_CM³"), unit_key("Bq / kg"), unit_key("µm")
    ('g/cm3', 'g/cm3', 'bq/kg', 'um')
    """
    unit = unit.lower().translate(str.maketrans("³\u00b5\u03bc_\u00b7", "3uu  ", "^\u207b"))
    parts = [part for part in re.split(r"[\s/]+", re.sub(r"-1\b|-(?=3)", "", unit)) if part not in ("", "per", "in")]
    return "/".join(parts).replace("percent", "%")


def _filled_rows(text: str, separator: str, path: PathLike) -> Iterator[tuple[int, list[str]]]:
    """The number and the cells of each line that is not empty."""
    lines = io.StringIO(text.lstrip("\ufeff").partition("\x1a")[0], newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            # An apostrophe keeps a spreadsheet from taking text for a formula.
            cells = [re.sub(r"^'(?=[-=+@])", "", re.sub(r"[\s\0-\x1f]", " ", cell).strip()) for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        cause = f"line {reader.line_num} cannot be read ({error})"
        raise UnreadableFileError(cause, "Check its quotes, or save it again as CSV", path) from error


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _columns(heading: Sequence[str], names: Mapping[str, str]) -> dict[int, tuple[str, str]]:
    """By place: the key and the unit of each column that is known."""
    found = {}
    for place, cell in enumerate(normalize("NFKC", cell) for cell in heading[:200]):
        bracketed, words = _BRACKETED.fullmatch(cell[:100]), re.split(r"[\s_/,]+|-(?!\d)", cell[:100])
        splits = [(" ".join(words[:at]), unit_key(" ".join(words[at:]))) for at in range(len(words), 0, -1)]
        splits = [(name, unit) for name, unit in splits if not unit or unit.split("/")[0] in _UNIT_WORDS]
        for name, unit in [(bracketed[1], unit_key(bracketed[2]))] if bracketed else splits:
            if _letters(name) in names:
                found[place] = names[_letters(name)], unit
    return found


def _refuse_misspelt(headings: Sequence[str], absent: Sequence[str], path: PathLike) -> None:
    for heading in headings:
        name = re.split(r"[(\[]", heading.lower())[0]
        for key in absent:
            is_close = difflib.SequenceMatcher(None, _letters(name), _letters(key)).ratio() >= 0.8
            if is_close or f" {key} " in " {} ".format(re.sub(r"[\W_]+", " ", name)):
                mend = f"Name it '{key}' if that is what it holds, or else give it a name unlike that"
                raise BadValueError(f"the column '{heading}' is not known", mend, path)


def _is_remark(cells: Sequence[str]) -> bool:
    first, *others = filter(None, cells)
    return first.lower().rstrip(":") in ("total", "totals", "sum") or first.startswith("# " if others else "#")


def _holds_units(row: Row, required: Collection[str]) -> bool:
    is_unnamed = row.cells.get(next(iter(required)), "") in _NOTHING
    return is_unnamed and not any(map(_NUMBER.match, row.cells.values()))


def _decimal_mark(digits: str) -> str | None:
    """A number's decimal mark: "" if it has none, and None if it is no number."""
    if match := _PLAIN.fullmatch(digits):
        return match[1]
    return (match[2] or "") if (match := _GROUPED.fullmatch(digits)) else None
