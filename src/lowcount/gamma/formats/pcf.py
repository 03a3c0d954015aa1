"""GADRAS PCF: records of 256 bytes; each spectrum has one for its header and more for its counts."""

from __future__ import annotations

import re

import numpy as np

from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import read_start
from lowcount.gamma.formats.record import Record, role_named
from lowcount.gamma.formats.refusals import check_totals, damaged
from lowcount.gamma.formats.scales import NONLINEARITY_FLAG, from_full_range_fraction
from lowcount.gamma.spectrum import MIN_CHANNELS

_RECORD = 256
_AFTER_DEVIATION_PAIRS = 82 * _RECORD
_DETECTOR = re.compile(r"(?<=Det=)\S+|\b[A-D][a-h][1-8]\b")  # GADRAS names detectors by column, panel and analyser


def matches(content: Content) -> bool:
    """Old files have three spaces for their version, and so need a length that fits as well."""
    data = content.data
    if data[2:5] == b"   ":
        return data[1] < 0x09 and len(data) % _RECORD == 0  # in text, the second byte is a tab or above
    return data[2:5] == b"DHS" and data[1] < 0x20


def parse(content: Content) -> list[Record]:
    (records_per_spectrum,) = content.unpack("H", 0)
    if records_per_spectrum < 2:
        raise damaged("its PCF header leaves no room for channels")
    first = _AFTER_DEVIATION_PAIRS if content.data.startswith(b"DeviationPairs", _RECORD) else _RECORD
    offsets = range(first, len(content.data), records_per_spectrum * _RECORD)
    check_totals(len(offsets), 0)
    records: list[Record] = []
    for offset in offsets:
        (channels,) = content.unpack("i", offset + 252)
        if 0 <= channels < MIN_CHANNELS:  # an unused place, or a neutron counter
            continue
        if channels > (records_per_spectrum - 1) * _RECORD // 4:
            raise damaged(f"record {len(records) + 1} declares {channels} channels, more than it has room for")
        records.append(_record(content, offset, channels))
    if np.frombuffer(content.data[2 * _RECORD : first], np.uint8).any():
        for record in records:
            record.flags.append(NONLINEARITY_FLAG)
    if records and _lists_energies(records[0]):
        edges = records.pop(0).counts
        for record in records:
            with record.ignoring_a_bad_scale():
                record.fit_edges(edges)
    if not all(record.detector for record in records):  # then a lone "Ba1" is part of a sample's name
        for record in records:
            record.detector = record.detector if "Det=" in record.title else ""
    return records


def _record(content: Content, offset: int, channels: int) -> Record:
    live_s, real_s, multiplier, *coefficients, low_energy_term = content.unpack("2f8x6f", offset + 204)
    is_delimited = content.data[offset] == 0xFF
    title = content.label(offset + 1, 179).partition("\xff")[0] if is_delimited else content.label(offset, 60)
    detector = _DETECTOR.search(title)
    record = Record(
        content.counts("<f4", offset + _RECORD, channels),
        float(f"{live_s:.7g}"),
        float(f"{real_s:.7g}"),
        read_start(content.label(offset + 180, 23)),
        from_full_range_fraction(coefficients, channels),
        first_centre=0.5,
        title=title,
        role=role_named(title),
        detector=detector[0] if detector else "",
        flags=[NONLINEARITY_FLAG] if low_energy_term else [],
    )
    if 1 < multiplier < np.inf:
        record.counts *= multiplier
        record.flags.append(
            f"The counts are multiplied by {multiplier:g}, as the file asks. Their uncertainties are then too small."
        )
    return record


def _lists_energies(record: Record) -> bool:
    """A first record called "Energy" holds the lower edges of the other records' channels."""
    return record.title.strip().lower() == "energy" and bool((record.counts[1:] >= record.counts[:-1]).all())
