"""Ortec binary SPC: records of 128 bytes, of which the first points to the rest."""

from __future__ import annotations

import re
from datetime import datetime

from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import Start, read_start, start_after
from lowcount.gamma.formats.record import Record, from_channel
from lowcount.gamma.formats.refusals import damaged

_INTEGER, _FLOAT = b"\x01\x00\x01\x00", b"\x01\x00\x05\x00"
_HOLDS_ZDT = 0b10
_DECDAY_EPOCH = datetime(1979, 1, 1)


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
    record = Record(from_channel(first_channel, counts), float(f"{live_s:.7g}"), float(f"{real_s:.7g}"))
    record.start = _start(content, acquisition)
    if content.unpack("H", 4)[0] & _HOLDS_ZDT:
        record.flags.append(
            "It was counted in zero-dead-time mode, and only the first of its two spectra is read. "
            "If that is the corrected one, give the real time as --live-time; its uncertainties are then too small."
        )
    if description:
        record.title = content.label(description, 128)
    if calibration:
        record.coefficients = content.unpack("3f", calibration + 20)
    return [record]


def _start(content: Content, acquisition: int | None) -> Start:
    """The written date, or else the header's count of days. In measured files the two differ by up to two hours."""
    if acquisition:
        date = re.sub(r"-(\d\d)1$", r"-20\1", content.label(acquisition + 16, 12))  # DD-MMM-YY, then 1 for 20YY
        date = re.sub(r"(-\d\d)0$", r"\1", date)
        written = read_start(f"{date} {content.label(acquisition + 28, 10)}")
        if written.time or written.flags:
            return written
    time, flags = start_after(_DECDAY_EPOCH, 86400 * content.unpack("d", 72)[0])
    return Start(time, ["The start comes from a count of days, which may be in another time zone."] if time else flags)
