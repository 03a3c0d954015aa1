"""Times that the lines around a table of counts state, or the MCD file beside it."""

from __future__ import annotations

import re
from pathlib import Path

from lowcount.core.files import read_bytes
from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import read_start
from lowcount.gamma.formats.durations import leading_duration
from lowcount.gamma.formats.record import Record

_OPENING = r"[\s#\"',;]*"
_DURATION = re.compile(
    rf"{_OPENING}(?:elapsed[ _]|acq\w* )?(live|real|true)[ _-]?time(?: when finished)?[ _]?[(\[/]? ?([a-z]*)[)\]]?"
    r"[\s\"':=,;]+(?=-?\d|nan)"
)
_START = re.compile(
    rf"{_OPENING}((?:(?:acq\w*|measurement)[ _])?(?:start(?:ed)?(?:[ _/]?(?:date|time))*|time started|date)|time)"
    r"[\s\"]*[:=,;\t](.*)",
    re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(?::[\d.,]+)? ?(?:[ap]m)?", re.IGNORECASE)


def add_times(record: Record, lines: list[str]) -> None:
    """Take the live time, real time and start from lines such as `Live time (s): 600`."""
    lines = [line[:200] for line in lines[:1000]]
    for line in reversed(lines):
        _add_durations(record, line.lower())
    if start := _start_text(lines):
        record.start = read_start(start)


def _add_durations(record: Record, line: str) -> None:
    """A line may hold one time after another."""
    while label := _DURATION.match(line):
        kind, unit, value = label[1], label[2], line[label.end() :]
        seconds, line = leading_duration(value, unit)
        if seconds is None:
            shown = f"{value} {unit}".strip(' \t",;')[:40]
            record.flags.append(f"The {kind} time '{shown}' is ignored: it can be read in more than one way.")
        record.live_s, record.real_s = (seconds, record.real_s) if kind == "live" else (record.live_s, seconds)


def _start_text(lines: list[str]) -> str:
    """The date and the time of day may have a line each. A bare `Date` may be the report's, so it comes last."""
    found = [(match[1].lower(), match[2].strip(' \t",;')) for match in map(_START.match, lines) if match]
    found.sort(key=lambda pair: pair[0] in ("date", "time"))
    clocks = [value for _, value in found if _TIME_OF_DAY.fullmatch(value)]
    dates = [value for label, value in found if label != "time" and value and value not in clocks]
    if not dates:
        return ""
    return dates[0] if ":" in dates[0] else " ".join([dates[0], *clocks[:1]])


def add_sidecar_times(record: Record, path: Path) -> None:
    """FAST ComTec's software saves the times in an MCD file of the same name. Its total shows that the two belong."""
    candidates = () if record.live_s else map(path.with_suffix, (".mcd", ".MCD"))
    sidecar = next((other for other in candidates if other != path and other.is_file()), None)
    if sidecar is None:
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
