"""RadWare binary SPE: two Fortran records, with a name and the counts. It keeps no times and no energy scale."""

from __future__ import annotations

from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.record import Record

_HEADER_LENGTH = (24).to_bytes(4, "little")


def matches(content: Content) -> bool:
    return content.data[:4] == content.data[28:32] == _HEADER_LENGTH


def parse(content: Content) -> list[Record]:
    (channels,) = content.unpack("I", 12)
    return [Record(content.counts("<f4", 36, channels), title=content.label(4, 8))]
