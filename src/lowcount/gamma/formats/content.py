"""A file's content, and the fields and numbers in it."""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import TooLargeError
from lowcount.core.files import decode
from lowcount.gamma.formats.record import check_complete, damaged
from lowcount.gamma.spectrum import MAX_CHANNELS, check_channel_number

MAX_TEXT_BYTES = 16_000_000
MAX_LINES = 3 * MAX_CHANNELS  # room for a header, and an empty line after each channel
MAX_VALUES = 2 * MAX_CHANNELS  # room for a channel number beside each count

_GROUP_MARK = re.compile(r"[.,'\u2019\u00a0\u202f ]")
_GROUPED = re.compile(rf"0|[1-9]\d{{0,2}}(?:{_GROUP_MARK.pattern}\d{{3}})*")
_ONE_NUMBER = re.compile(r"[^,.]*,[^,.]*|[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")  # with a decimal comma, or thousands


@dataclass
class Content:
    """What the parsers are given."""

    path: Path
    data: bytes

    @cached_property
    def text(self) -> str:
        """The file as text, up to a DOS end-of-file mark. It is empty for a binary file."""
        if len(self.data) > MAX_TEXT_BYTES and b"InstrumentData" not in self.data[:16384]:  # N42 may be larger
            cause = f"it has {len(self.data) / 1e6:.0f} MB, and the limit for text is {MAX_TEXT_BYTES / 1e6:.0f} MB"
            raise TooLargeError(cause, "Check that it is one spectrum, not a list of events")
        return (decode(self.data) or "").partition("\x1a")[0].lstrip("\ufeff").rstrip("\0")

    @cached_property
    def lines(self) -> list[str]:
        if max(self.text.count("\n"), self.text.count("\r")) > MAX_LINES:
            cause = f"it has more than {MAX_LINES:,} lines, and the limit is {MAX_CHANNELS:,} channels"
            raise TooLargeError(cause, "Check that it is one spectrum, not a list of events")
        return self.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")

    def unpack(self, layout: str, offset: int) -> tuple[Any, ...]:
        """Little-endian binary fields, in the notation of `struct`."""
        if not 0 <= offset <= len(self.data) - struct.calcsize(f"<{layout}"):
            raise damaged(f"it is truncated or damaged: it has {len(self.data)} bytes, and needs data at byte {offset}")
        return struct.unpack_from(f"<{layout}", self.data, offset)

    def label(self, offset: int, length: int) -> str:
        """A text field of a binary file. These formats are written by Windows programs."""
        return self.data[offset : offset + length].partition(b"\0")[0].decode("cp1252", "replace").strip()

    def counts(self, dtype: str, offset: int, channels: int) -> Floats:
        """Binary channel data of four bytes per channel."""
        check_channel_number(channels)
        check_complete(min(channels, max(0, len(self.data) - offset) // 4), channels)
        with np.errstate(invalid="ignore"):
            return np.frombuffer(self.data, dtype, channels, offset).astype(np.float64)


def number(cell: str, what: str) -> float:
    """One number, with a decimal point or comma."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        found = f"{cell.strip()[:30]!a}, which is not a number" if cell.strip() else "empty"
        raise damaged(f"{what} is {found}") from None


def numbers(cells: Sequence[str], what: str = "channel") -> Floats:
    """Many numbers, with decimal points or commas. `what` names one of them in a message."""
    try:
        return np.array(cells, dtype=np.float64)
    except ValueError:
        return np.array([number(cell, f"{what} {index}") for index, cell in enumerate(cells)], dtype=np.float64)


def counts_in(cells: Sequence[str], what: str = "channel") -> Floats:
    """Counts, which a spreadsheet may have saved with thousands separators.

    A mark separates thousands if small counts have none, and every mark is followed by exactly three digits.

    >>> counts_in(["12", "1.234", "1.234.567"]).tolist(), counts_in(["12.000", "1.234"]).tolist()
    ([12.0, 1234.0, 1234567.0], [12.0, 1.234])
    """
    plain = plain_integers(" ".join(cells)) if all(map(str.isdigit, cells)) else None
    if plain is not None:
        return plain
    cells = [cell.strip() for cell in cells]
    if all(map(_GROUPED.fullmatch, cells)) and any(map(str.isdigit, cells)):
        return numbers([_GROUP_MARK.sub("", cell) for cell in cells])
    return numbers(cells, what)


def plain_integers(text: str) -> Floats | None:
    """The values of a text that holds only digits and white space, as nearly all channel data does; else None."""
    if len(text) > 32 * MAX_CHANNELS or not text.isascii() or text.encode().translate(None, b"0123456789 \t\r\n"):
        return None
    return np.fromstring(text, np.int64, sep=" ").astype(np.float64) if text.strip() else np.zeros(0)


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
        cause = f"it has more than {MAX_VALUES:,} values, and the limit is {MAX_CHANNELS:,} channels"
        raise TooLargeError(cause, "Check that it is one spectrum, not a list of events")
    return found
