"""Numbers in text, with the decimal marks and thousands separators of any country."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.formats.refusals import damaged, too_long
from lowcount.gamma.spectrum import MAX_CHANNELS

MAX_VALUES = 2 * MAX_CHANNELS  # room for a channel number beside each count

_SPACES = "'\u2019\u00a0\u202f "  # and apostrophes: these can only separate thousands
_WHOLE = re.compile(rf"0|[1-9]\d{{0,2}}(?:[.,{_SPACES}]\d{{3}})*")
_ONE_NUMBER = re.compile(r"[^,.]*,[^,.]*|[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")  # with a decimal comma, or thousands
_WITH_THOUSANDS = {  # by decimal mark
    mark: re.compile(rf"\s*-?(?:[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+|\d+)(?:[{mark}]\d*)?\s*")
    for mark, other in (".,", ",.")
}


def number(cell: str, what: str) -> float:
    """One number, with a decimal point or comma."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        found = f"{cell.strip()[:30]!a}, which is not a number" if cell.strip() else "empty"
        raise damaged(f"{what} is {found}") from None


def numbers(cells: Sequence[str], what: str = "channel") -> Floats:
    """Many numbers. They may have thousands separators if only one decimal mark suits them all.

    `what` names one of them in a message.

    >>> numbers(["998.5", "1,000"]).tolist(), numbers(["998,5", "1.000,5"]).tolist(), numbers(["1,000"]).tolist()
    ([998.5, 1000.0], [998.5, 1000.5], [1.0])
    """
    text = "".join(cells)
    if "," not in text:
        with suppress(ValueError):
            return np.array(cells, dtype=np.float64)
    marks = [mark for mark, form in _WITH_THOUSANDS.items() if mark in text and all(map(form.fullmatch, cells))]
    if len(marks) == 1:
        cells = [re.sub(rf"[^-\d{marks[0]}]", "", cell) for cell in cells]
    elif marks:
        raise damaged("its numbers have points and commas, and nothing shows which of them marks the decimals")
    return np.array([number(cell, f"{what} {index}") for index, cell in enumerate(cells)], dtype=np.float64)


def counts_in(cells: Sequence[str], what: str = "channel") -> Floats:
    """Counts, which a spreadsheet may have saved with thousands separators.

    A lone mark separates thousands if small counts have none, and it is always followed by exactly three digits.

    >>> counts_in(["12", "1.234", "1.234.567"]).tolist(), counts_in(["12.000", "1.234"]).tolist()
    ([12.0, 1234.0, 1234567.0], [12.0, 1.234])
    """
    plain = plain_integers(" ".join(cells)) if all(map(str.isdigit, cells)) else None
    if plain is not None:
        return plain
    cells = [cell.strip() for cell in cells]
    if all(map(_WHOLE.fullmatch, cells)) and any(map(str.isdigit, cells)) and not {".", ","} <= set("".join(cells)):
        return numbers([re.sub(r"\D", "", cell) for cell in cells])
    return numbers(cells, what)


def plain_integers(text: str) -> Floats | None:
    """The values of a text that holds only digits and white space, as nearly all channel data does; else None."""
    if len(text) > 32 * MAX_CHANNELS or not text.isascii() or text.encode().translate(None, b"0123456789 \t\r\n"):
        return None
    return np.zeros(0) if not text or text.isspace() else np.fromstring(text, np.int64, sep=" ").astype(np.float64)


def counts_in_block(text: str) -> Floats:
    """The counts in a block of text, however it is spaced."""
    plain = plain_integers(text)
    return counts_in(words(text)) if plain is None else plain


def words(text: str) -> list[str]:
    """The values in a block of text, split at white space, semicolons, and commas that cannot be part of a number.

    >>> words("1,5, 4,0;"), words("1.5,4,0")
    (['1,5', '4,0'], ['1.5', '4', '0'])
    """
    text = text.replace(";", " ").replace('"', " ")
    found = text.split(maxsplit=MAX_VALUES)
    if "," in text:
        found = [word.rstrip(",") for word in found if word.rstrip(",")]
        if not all(_ONE_NUMBER.fullmatch(word) for word in found if "," in word):
            found = text.replace(",", " ").split(maxsplit=MAX_VALUES)
    if len(found) > MAX_VALUES:
        raise too_long(f"it has more than {MAX_VALUES:,} values, and the limit is {MAX_CHANNELS:,} channels")
    return found
