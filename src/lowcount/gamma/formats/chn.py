"""Ortec CHN: a 32-byte header, the counts, and a 512-byte trailer."""

from __future__ import annotations

from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import read_start
from lowcount.gamma.formats.record import Record, from_channel
from lowcount.gamma.formats.refusals import damaged
from lowcount.gamma.formats.scales import from_full_range_fraction

_TICK_S = 0.02
_LINEAR_TRAILER, _QUADRATIC_TRAILER = -101, -102
_HEADER_BYTES, _TRAILER_BYTES = 32, 512
_LEAST_FULL_RANGE_KEV = 1000  # no analyser has channels this wide


def matches(content: Content) -> bool:
    return content.data.startswith(b"\xff\xff")


def parse(content: Content) -> list[Record]:
    real_ticks, live_ticks, first_channel, channels = content.unpack("II12xHH", 8)
    room = len(content.data) - _HEADER_BYTES - _TRAILER_BYTES
    if channels == 0 and room > 0 and room % 512 == 0:  # some converters leave the number out
        channels = room // 4
    counts = content.counts("<i4", _HEADER_BYTES, channels)
    day, month, year = content.label(16, 2), content.label(18, 3), content.label(21, 2)
    century = "20" if content.label(23, 1) == "1" else ""
    clock = f"{content.label(24, 2)}:{content.label(26, 2)}:{content.label(6, 2)}"
    record = Record(
        from_channel(first_channel, counts),
        round(live_ticks * _TICK_S, 2),
        round(real_ticks * _TICK_S, 2),
        read_start(f"{day} {month} {century}{year} {clock}"),
    )
    trailer = _HEADER_BYTES + 4 * channels
    if len(content.data) > trailer:
        kind, *coefficients = content.unpack("h2x3f", trailer)
        # Some writers mark the trailer in their own way, or not at all. Then only the file's length vouches for it.
        is_marked = kind in (_LINEAR_TRAILER, _QUADRATIC_TRAILER)
        if not (is_marked or room == 4 * channels or not any(content.data[trailer:])):
            raise damaged(f"its {channels} channels are not followed by the trailer of a CHN file")
        record.coefficients = coefficients[: 3 if kind == _QUADRATIC_TRAILER else 2]
        if coefficients[1] > _LEAST_FULL_RANGE_KEV:
            record.coefficients, record.first_centre = from_full_range_fraction(record.coefficients, channels), 0.5
        title_length = int.from_bytes(content.data[trailer + 320 : trailer + 321])
        record.title = content.label(trailer + 321, min(title_length, 63))
    return [record]
