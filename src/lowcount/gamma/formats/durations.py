"""Live and real times as files spell them."""

from __future__ import annotations

import math
import re

_SECONDS = {
    **dict.fromkeys(["ms", "msec"], 1e-3),
    **dict.fromkeys(["", "s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600.0),
    **dict.fromkeys(["d", "day", "days"], 86400.0),
}
_GROUP_MARK = re.compile(r"[ '\u2019\u00a0\u202f](?=\d{3}(?!\d))")
_PART = re.compile(
    rf"\s*(-?\d(?:[\d:.,]|{_GROUP_MARK.pattern})*(?:e[-+]?\d+)?|nan)"
    r"[\s\",;]*(?:[(\[]?(?!live|real|true|dead|elapsed)([a-z]+)[)\]]?)?"
)


def leading_duration(text: str, unit: str = "") -> tuple[float | None, str]:
    """The seconds that open a text in lower case, or None if they are in doubt, and the rest of the text.

    >>> leading_duration("1 h 30 min, real time"), leading_duration("0:10:00"), leading_duration("1,800")
    ((5400.0, ', real time'), (600.0, ''), (None, ''))
    """
    total, last_factor = 0.0, math.inf
    while part := _PART.match(text):
        value, own_unit, text = _GROUP_MARK.sub("", part[1]).rstrip(",."), part[2] or "", text[part.end() :]
        if ":" in value:
            amount, factor = _clock_seconds(value), 1.0
        else:
            amount = _amount(value)
            factor = _SECONDS.get(own_unit if own_unit and own_unit in _SECONDS else unit or own_unit, math.inf)
        if amount is None or factor >= last_factor or (not own_unit and re.match(r"[\d%]", text)):
            return None, text
        total, last_factor = total + amount * factor, factor
    return (None if last_factor == math.inf else total), text


def _amount(value: str) -> float | None:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", value):  # thousands, or three decimals
        return None
    try:
        return float(value.replace(",", "."))
    except ValueError:
        return None


def _clock_seconds(value: str) -> float | None:
    clock = re.fullmatch(r"(\d+):(\d+):(\d+(?:[.,]\d+)?)", value)
    return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3].replace(",", ".")) if clock else None
