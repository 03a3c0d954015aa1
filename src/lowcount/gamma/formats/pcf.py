"""GADRAS PCF: records of 256 bytes; each spectrum has one for its header and more for its counts."""

from __future__ import annotations

from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import read_start
from lowcount.gamma.formats.record import Record, check_totals, damaged, role_named
from lowcount.gamma.formats.scales import NONLINEARITY_FLAG, from_full_range_fraction
from lowcount.gamma.spectrum import MIN_CHANNELS

_RECORD = 256
_AFTER_DEVIATION_PAIRS = 82 * _RECORD


def matches(content: Content) -> bool:
    return content.data[2:5] == b"DHS" and content.data[1] < 0x20


def parse(content: Content) -> list[Record]:
    (records_per_spectrum,) = content.unpack("H", 0)
    if records_per_spectrum < 2:
        raise damaged("its PCF header leaves no room for channels")
    has_pairs = content.data.startswith(b"DeviationPairsInFile", _RECORD)
    first = _AFTER_DEVIATION_PAIRS if has_pairs else _RECORD
    is_corrected = any(content.data[2 * _RECORD : first])
    offsets = range(first, len(content.data), records_per_spectrum * _RECORD)
    check_totals(len(offsets), 0)
    records: list[Record] = []
    for offset in offsets:
        live_s, real_s, *coefficients, low_energy_term, channels = content.unpack("2f12x5f8xi", offset + 204)
        if 0 <= channels < MIN_CHANNELS:  # an unused place, or a neutron counter
            continue
        if channels > (records_per_spectrum - 1) * _RECORD // 4:
            raise damaged(f"record {len(records) + 1} declares {channels} channels, more than it has room for")
        title = (
            content.label(offset + 1, 179).partition("\xff")[0]
            if content.data[offset] == 0xFF
            else content.label(offset, 60)
        )
        records.append(
            Record(
                content.counts("<f4", offset + _RECORD, channels),
                float(f"{live_s:.7g}"),
                float(f"{real_s:.7g}"),
                read_start(content.label(offset + 180, 23)),
                from_full_range_fraction(coefficients, channels),
                first_centre=0.5,
                title=title,
                role=role_named(title),
                detector=title.partition("Det=")[2].partition(" ")[0],
                flags=[NONLINEARITY_FLAG] if is_corrected or low_energy_term else [],
            )
        )
    return records
