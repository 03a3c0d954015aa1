"""Times that the lines around a table of counts state, or the MCD file beside it."""

from __future__ import annotations

import re
from pathlib import Path

from lowcount.core.files import read_bytes
from lowcount.gamma.formats.content import Content, number
from lowcount.gamma.formats.dates import read_start
from lowcount.gamma.formats.record import Record

_OPENING = r"[\s#\"',;]*"
_DURATION = re.compile(
    rf"{_OPENING}(?:elapsed[ _]|acq\w* )?(live|real)[ _-]?time(?: when finished)?[ _]?[(\[/]? ?([a-z]*)[)\]]?"
    r"[\s\"':=,;]+(-?\d[\d:.,]*(?:e[-+]?\d+)?|nan)[\s\",;]*([a-z]*)"
)
_START = re.compile(
    rf"{_OPENING}(?:(?:acq\w*|measurement)[ _])?(?:start(?:ed)?(?:[ _]?(?:date|time))*|time started|date)"
    r"[\s\"]*[:=,;\t](.*)",
    re.IGNORECASE,
)
_SECONDS = {
    "": 1.0,
    "s": 1.0,
    "sec": 1.0,
    "secs": 1.0,
    "seconds": 1.0,
    "ms": 1e-3,
    "min": 60.0,
    "minutes": 60.0,
    "h": 3600.0,
    "hours": 3600.0,
}


def add_times(record: Record, lines: list[str]) -> None:
    """Take the live time, real time and start from lines such as `Live time (s): 600`."""
    for line in (line[:200] for line in reversed(lines[:1000])):
        if duration := _DURATION.match(line.lower()):
            kind, unit_before, value, unit_after = duration.groups()
            seconds = _seconds(value.rstrip(",."), unit_before or unit_after, kind, record)
            record.live_s, record.real_s = (seconds, record.real_s) if kind == "live" else (record.live_s, seconds)
        elif start := _START.match(line):
            record.start = read_start(start[1].strip(' \t",;'))


def add_sidecar_times(record: Record, path: Path) -> None:
    """FAST ComTec's software saves the times in an MCD file of the same name. Its total shows that the two belong."""
    sidecar = next((p for p in (path.with_suffix(".mcd"), path.with_suffix(".MCD")) if p != path and p.is_file()), None)
    if sidecar is None or record.live_s:
        return
    content = Content(sidecar, read_bytes(sidecar, 1_000_000))
    total = re.search(r"TOTALSUM: *(\d{1,18})", content.text)
    if total and int(total[1]) != record.counts.sum():
        record.flags.append(f"{sidecar.name} is ignored: its total of {total[1]} counts is not this spectrum's.")
        return
    add_times(record, content.lines)
    if start := re.search(r"REPORT-FILE from (\S+ \S+)", content.text):
        record.start = read_start(start[1], "month")
    if record.live_s:
        record.flags.append(f"The times come from {sidecar.name}.")


def _seconds(value: str, unit: str, kind: str, record: Record) -> float | None:
    """Seconds from `600`, `10 min` or `0:10:00`."""
    if (
        unit not in _SECONDS
        or value.count(":") not in (0, 2)
        or re.fullmatch(r"[1-9]\d{0,2},\d{3}|.*,.*[.,].*|.*\..*[.,].*", value)
    ):
        record.flags.append(
            f"The {kind} time '{f'{value} {unit}'.strip()}' is ignored: it can be read in more than one way."
        )
        return None
    parts = [number(part, f"the {kind} time") for part in value.split(":")]
    return parts[0] * _SECONDS[unit] if len(parts) == 1 else 3600 * parts[0] + 60 * parts[1] + parts[2]
