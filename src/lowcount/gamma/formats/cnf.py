"""Canberra CNF (CAM): a directory of sections. The layout is not published; the offsets are those that xylib uses."""

from __future__ import annotations

import struct
from datetime import datetime

from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import start_after
from lowcount.gamma.formats.record import Record
from lowcount.gamma.formats.refusals import damaged
from lowcount.gamma.formats.scales import KEV_PER_UNIT, in_kev

_ACQUISITION, _SAMPLE, _CHANNELS = 0x12000, 0x12001, 0x12005
_DIRECTORY, _HEADER = 112, 48  # each entry of the directory, and the head of each section, has 48 bytes
_TICKS_PER_S = 10_000_000
_VMS_EPOCH = datetime(1858, 11, 17)


def matches(content: Content) -> bool:
    return content.data.startswith(b"\x00\x04") and content.data[_DIRECTORY + 1 : _DIRECTORY + 4] == b"\x20\x01\x00"


def parse(content: Content) -> list[Record]:
    sections = _sections(content)
    if not sections[_ACQUISITION] or not sections[_CHANNELS]:
        raise damaged("this CNF file holds no spectrum; it may be a calibration, library or detector file")
    acquisition = sections[_ACQUISITION][0]
    (times_offset,) = content.unpack("H", acquisition + 36)
    start, real, live = content.unpack("Qqq", acquisition + _HEADER + times_offset + 1)  # durations are negative
    (channels,) = content.unpack("I", acquisition + _HEADER + 137)
    record = Record(
        content.counts("<u4", sections[_CHANNELS][0] + 512, channels),
        -live / _TICKS_PER_S,
        -real / _TICKS_PER_S,
        start_after(_VMS_EPOCH, start / _TICKS_PER_S),
        first_centre=1.0,
    )
    scales = (_energy_scale(content, section) for section in reversed(sections[_ACQUISITION]))
    record.coefficients = next(filter(any, scales), [])
    for sample in sections[_SAMPLE][:1]:
        record.title = f"{content.label(sample + _HEADER, 64)} {content.label(sample + _HEADER + 64, 16)}"
    return [record]


def _sections(content: Content) -> dict[int, list[int]]:
    """Where the sections of each kind start."""
    found: dict[int, list[int]] = {_ACQUISITION: [], _SAMPLE: [], _CHANNELS: []}
    for entry in range(_DIRECTORY, 2048 - _HEADER, _HEADER):
        kind, offset = content.unpack("I6xI", entry)
        if kind in found and content.unpack("I", offset) == (kind,):
            found[kind].append(offset)
    return found


def _energy_scale(content: Content, section: int) -> list[float]:
    (offset,) = content.unpack("H", section + 34)
    block = section + _HEADER + offset
    coefficients = [_vax_float(*content.unpack("4s", block + 68 + 4 * power)) for power in range(4)]
    unit = content.label(block + 92, 8).lower()
    return in_kev(coefficients, unit if unit in KEV_PER_UNIT else "keV")


def _vax_float(raw: bytes) -> float:
    """A VAX F number is an IEEE one with its halves swapped and four times the value."""
    return struct.unpack("<f", raw[2:] + raw[:2])[0] / 4
