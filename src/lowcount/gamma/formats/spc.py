"""Ortec binary SPC: records of 128 bytes, of which the first points to the rest."""

from __future__ import annotations

import numpy as np

from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import read_start
from lowcount.gamma.formats.record import Record, damaged

_INTEGER, _FLOAT = b"\x01\x00\x01\x00", b"\x01\x00\x05\x00"


def matches(content: Content) -> bool:
    return content.data.startswith((_INTEGER, _FLOAT))


def parse(content: Content) -> list[Record]:
    def pointed_at(word: int) -> int | None:
        """The byte at which the record starts that a word of the first record names. Both count from one."""
        (record_number,) = content.unpack("H", 2 * (word - 1))
        return 128 * (record_number - 1) if record_number > 1 else None

    acquisition, description, calibration, spectrum = map(pointed_at, (5, 6, 18, 31))
    if spectrum is None:
        raise damaged("this SPC file holds no channel data")
    channels, first_channel = content.unpack("HH", 64)
    real_s, live_s = content.unpack("ff", 90)
    counts = content.counts("<i4" if content.data.startswith(_INTEGER) else "<f4", spectrum, channels)
    record = Record(np.pad(counts, (first_channel, 0)), float(f"{live_s:.7g}"), float(f"{real_s:.7g}"))
    if acquisition:
        date, clock = (
            content.label(acquisition + 16, 12),
            content.label(acquisition + 28, 10),
        )  # DD-MMM-YY, then 1 for 20YY
        record.start = read_start(f"{date[:7]}{'20' if date[9:10] == '1' else ''}{date[7:9]} {clock}")
    if description:
        record.title = content.label(description, 128)
    if calibration:
        record.coefficients = content.unpack("3f", calibration + 20)
    return [record]
