"""A file's content, as text or as binary fields."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.files import PathLike, decode
from lowcount.gamma.formats.refusals import check_complete, damaged, too_long
from lowcount.gamma.spectrum import MAX_CHANNELS, check_channel_number

MAX_TEXT_BYTES = 16_000_000
MAX_LINES = 3 * MAX_CHANNELS  # room for a header, and an empty line after each channel


def lines_of(text: str) -> list[str]:
    """Lines that end in any system's way. Unlike `str.splitlines`, it takes no other character for an end."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


@dataclass
class Content:
    """What the parsers are given."""

    path: PathLike
    data: bytes

    @cached_property
    def text(self) -> str:
        """The file as text, up to a DOS end-of-file mark. It is empty for a binary file."""
        if len(self.data) > MAX_TEXT_BYTES and b"InstrumentData" not in self.data[:16384]:  # N42 may be larger
            size, limit = len(self.data) / 1e6, MAX_TEXT_BYTES / 1e6
            raise too_long(f"it has {size:.0f} MB, and the limit for text is {limit:.0f} MB")
        return (decode(self.data) or "").partition("\x1a")[0].lstrip("\ufeff").rstrip("\0")

    @cached_property
    def lines(self) -> list[str]:
        if max(self.text.count("\n"), self.text.count("\r")) > MAX_LINES:
            raise too_long(f"it has more than {MAX_LINES:,} lines, and the limit is {MAX_CHANNELS:,} channels")
        return lines_of(self.text)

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
