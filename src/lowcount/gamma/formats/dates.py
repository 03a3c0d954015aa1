"""Start times as the formats spell them. A wrong date gives a wrong decay correction, so none is guessed silently."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

Order = Literal["day", "month"]

# How the months' names start in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = [
    re.compile(names)
    for names in (
        "jan|jän|ene|gen",
        "feb|f[eé]v",
        "mar|mär|mrz|mrt",
        "apr|avr|abr",
        "ma[yig]|mei",
        "jun|juin|giu",
        "jul|juil|lug",
        "aug|ao[uû]|ago",
        "se[pt]",
        "o[cktu]t",
        "nov",
        "d[eéi]c|dez",
    )
]
_CLOCK = re.compile(
    r"(\d{1,2}): ?(\d{1,2})(?:: ?(\d{1,2}(?:[.,]\d+)?))? ?(?:[ap]\.? ?m\.?)? ?"
    r"(?:utc|gmt)?(z|[+-]\d\d(?::?\d\d)?|(?<=utc|gmt))?"
)
_HALF_DAY = re.compile(r"(?<![a-z])(?:(a\.? ?m|上午|午前|오전)|p\.? ?m|下午|午後|오후)(?![a-z])")
_MEND = "A wrong date gives a wrong decay correction: --start-time sets it."


class Start(NamedTuple):
    """A start time, or None, and what the user should know of how it was read."""

    time: datetime | None = None
    flags: Sequence[str] = ()


def read_start(text: str, first: Order | None = None, *, certain: bool = False) -> Start:
    """A date and time. `first` is what the format puts first; `certain` says that the file's writer keeps to that.

    >>> read_start("10/07/19 11:59:56", "day", certain=True)
    Start(time=datetime.datetime(2019, 7, 10, 11, 59, 56), flags=[])
    >>> read_start("10/07/19 11:59:56").time is None
    True
    """
    text = " ".join(text[:80].split())
    if not re.search(r"[1-9]", text):
        return Start(None, [])
    try:
        return _read(text, first, certain)
    except _SwappableError as error:
        return Start(None, [str(error)])
    except (ValueError, OverflowError):
        return Start(None, [f"The start time '{ascii(text)[1:-1]}' is not a date, and is ignored. {_MEND}"])


def start_after(epoch: datetime, seconds: float) -> Start:
    """A start time that a binary format counts from an epoch. Zero stands for "not recorded"."""
    if seconds == 0:
        return Start(None, [])
    try:
        return _plausible(epoch + timedelta(seconds=round(seconds, 3)), [])
    except (ValueError, OverflowError):
        return Start(None, [f"The start time is not a date, and is ignored. {_MEND}"])


def _read(text: str, first: Order | None, certain: bool) -> Start:
    lower = re.sub(r"^(\d{4})(\d\d)(\d\d)[t _]?(\d\d)(\d\d)(\d\d)", r"\1-\2-\3 \4:\5:\6", text.lower())
    if ":" not in lower:  # Finnish and Italian settings write the time with dots
        lower = re.sub(r"(?<=\d )(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3", lower)
    clock = _CLOCK.search(lower)
    date_text = re.sub(r"(?<=\d)t$", "", lower[: clock.start()]) + " " + lower[clock.end() :] if clock else lower
    year, month, day, flags = _date(date_text, first, certain)
    time = datetime(year, month, day)
    if clock is None:
        return _plausible(time, [*flags, f"The start '{text}' has no time of day, so midnight is used. {_MEND}"])
    hour = int(clock[1])
    if (half := _HALF_DAY.search(lower, max(0, clock.start() - 5), clock.end())) and hour <= 12:
        hour = hour % 12 + (0 if half[1] else 12)
    zone = None if clock[4] is None else datetime.fromisoformat(f"2000-01-01T00:00{clock[4].upper() or 'Z'}").tzinfo
    seconds = float((clock[3] or "0").replace(",", "."))
    if seconds >= 61:
        raise ValueError(text)
    return _plausible(time.replace(hour=hour, minute=int(clock[2]), tzinfo=zone) + timedelta(seconds=seconds), flags)


def _date(text: str, first: Order | None, certain: bool) -> tuple[int, int, int, list[str]]:
    digits = re.findall(r"\d+", text)
    named = [
        month for word in re.findall(r"[^\W\d_]+", text) for month, names in enumerate(_MONTHS, 1) if names.match(word)
    ]
    if named:
        [month] = set(named)  # if two words could be months, as in "mar. 4 juin", no date is read
        day, year = reversed(digits) if digits and len(digits[0]) == 4 else digits
        return _full_year(year), month, int(day), []
    one, two, three = digits
    if len(one) == 4:
        return int(one), int(two), int(three), []
    if re.search(r"\d\.\d+\.\d", text):  # whoever writes dots puts the day first
        certain = first != "month"
        first = "day"
    a, b, year_number, shown = int(one), int(two), _full_year(three), text.strip(' ,;"')
    flags = []
    if max(a, b) > 12:
        found: Order = "day" if a > 12 else "month"
        if first not in (None, found):
            flags = [f"The date '{shown}' can only be read {found} first, against its format's rule. {_MEND}"]
        first = found
    elif a != b and first is None:
        raise _SwappableError(f"The date '{shown}' is ignored: day and month could be swapped. {_MEND}")
    elif a != b and not certain:
        flags = [f"The date '{shown}' is read {first} first, but day and month could be swapped. {_MEND}"]
    return (year_number, b, a, flags) if first == "day" else (year_number, a, b, flags)


class _SwappableError(Exception):
    """Nothing says whether the day or the month comes first."""


def _full_year(digits: str) -> int:
    """Two-digit years run from 1970 to 2069."""
    year = int(digits)
    return year if len(digits) > 2 else year + (1900 if year >= 70 else 2000)


def _plausible(time: datetime, flags: list[str]) -> Start:
    if time.replace(tzinfo=None) < datetime(1970, 1, 2) or time.year > 2099:
        return Start(None, [f"The start time {time.date()} is a placeholder or damaged, and is ignored. {_MEND}"])
    return Start(time, flags)
