"""Canberra System 100 MCA: a 128-byte header and the counts."""

from __future__ import annotations

from datetime import datetime

from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import start_after
from lowcount.gamma.formats.record import Record
from lowcount.gamma.formats.scales import in_kev


def matches(content: Content) -> bool:
    return content.data[:4] in (b"\x02\x00\x00\x00", b"\x02\x00\x01\x00") and content.data[126:127] == b"\x00"


def parse(content: Content) -> list[Record]:
    start_s, live_ticks, real_ticks = content.unpack("I6xII", 38)
    quadratic, gain, offset = content.unpack("3f", 68)
    (channels,) = content.unpack("H", 126)
    return [
        Record(
            content.counts("<i4", 128, channels),
            live_ticks / 100,
            real_ticks / 100,
            start_after(datetime(1970, 1, 1), start_s),
            in_kev([offset, gain, quadratic], content.label(80, 5)),
            title=content.label(10, 26),
        )
    ]
