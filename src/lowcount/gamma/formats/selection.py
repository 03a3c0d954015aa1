"""Which of a file's records is the sample, and which the blank."""

from __future__ import annotations

import dataclasses
from itertools import pairwise

import numpy as np

from lowcount.core.errors import BadValueError
from lowcount.gamma.formats.record import Record, Role

Numbered = tuple[int, Record]  # records count from one


def with_role(records: list[Record], role: Role) -> list[Numbered]:
    return [(number, record) for number, record in enumerate(records, 1) if record.role == role]


def numbered(records: list[Record], number: int) -> Numbered:
    """The record that the user asked for."""
    if not 1 <= number <= len(records):
        raise BadValueError(f"it has no record {number}", f"Choose from 1 to {len(records)}")
    return number, records[number - 1]


def one_measurement(candidates: list[Numbered]) -> tuple[str, Record]:
    """The first detector's count, with its time slices summed, and a label such as "record 2"."""
    detector = candidates[0][1].detector
    own = [(number, record) for number, record in candidates if record.detector == detector]
    numbers, slices = [number for number, _ in own], [record for _, record in own]
    if not all(_continues(earlier, later) for earlier, later in pairwise(slices)):
        listed = "; ".join(f"{number}: {_described(record)}" for number, record in own[:6])
        cause = f"it holds {len(own)} separate measurements ({listed}{'; ...' if len(own) > 6 else ''})"
        raise BadValueError(cause, "Choose one by its number with --record")
    record = _summed(slices) if len(slices) > 1 else slices[0]
    if others := {record.detector for _, record in candidates} - {detector}:
        note = f"Only detector '{detector}' of the file's {len(others) + 1} is read. --record chooses another."
        record = dataclasses.replace(record, flags=[*record.flags, note])
    return (
        f"record {numbers[0]}" if len(own) == 1 else f"{len(own)} records from {numbers[0]} to {numbers[-1]}"
    ), record


def _continues(earlier: Record, later: Record) -> bool:
    """Whether two records are slices of one count: alike in all else, and the second starts as the first ends."""
    begin, end = earlier.start.time, later.start.time
    if begin is None or end is None or begin.tzinfo != end.tzinfo or not earlier.real_s:
        return False
    alike = [(len(r.counts), list(r.coefficients), r.title) for r in (earlier, later)]
    return alike[0] == alike[1] and abs((end - begin).total_seconds() - earlier.real_s) <= min(2.0, earlier.real_s / 2)


def _summed(slices: list[Record]) -> Record:
    checked = [record.to_spectrum("") for record in slices]  # so that no damaged slice hides in the sum
    live_s, real_s = [spectrum.live_s for spectrum in checked], [spectrum.real_s for spectrum in checked]
    return dataclasses.replace(
        slices[0],
        counts=np.sum([spectrum.counts for spectrum in checked], axis=0),
        live_s=sum(filter(None, live_s)) if all(live_s) else None,
        real_s=sum(filter(None, real_s)) if all(real_s) else None,
        flags=[*slices[0].flags, f"{len(slices)} consecutive time slices are summed. --record chooses a single one."],
    )


def _described(record: Record) -> str:
    parts = [
        ascii(record.title[:40]) if record.title else "",
        f"{record.start.time or ''}"[:19],
        f"{record.live_s or 0:g} s",
    ]
    return ", ".join(filter(None, parts))
