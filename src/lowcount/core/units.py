"""Quantities and times as users type them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime

from lowcount.core.errors import BadValueError

KG_PER_UNIT = {"kg": 1.0, "g": 1e-3, "mg": 1e-6, "t": 1e3}
_CM3 = {"l": 1e3, "ml": 1.0, "cm3": 1.0, "m3": 1e6, "ft3": 28316.846592, "gal": 3785.411784}
_SECONDS = {"": 1.0, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}


def _quantity(text: str, units: Mapping[str, float], what: str, example: str) -> float:
    match = re.fullmatch(r"\s*(\d*[.,]?\d+(?:e[+-]?\d{1,2})?)\s*([a-z]*3?)\s*", text.lower())
    if not match or match[2] not in units:
        mend = f"Give a number and one of {', '.join(filter(None, units))}, such as {example}"
        raise BadValueError(f"'{text}' is not a {what}", mend)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
        raise BadValueError(f"the comma in '{text}' could mark decimals or thousands", "Write it without a comma")
    value = float(match[1].replace(",", ".")) * units[match[2]]
    if value <= 0:
        raise BadValueError(f"the {what} '{text}' is zero", f"Give a positive {what}")
    return value


def parse_mass_kg(text: str) -> float:
    """A mass with its unit.

    >>> parse_mass_kg("500 g"), parse_mass_kg("0,5kg")
    (0.5, 0.5)
    """
    return _quantity(text, KG_PER_UNIT, "mass", "0.5kg")


def parse_volume_cm3(text: str) -> float:
    """A volume with its unit. The gallon is the US one.

    >>> parse_volume_cm3("200 L"), parse_volume_cm3("0,2 m³")
    (200000.0, 200000.0)
    """
    return _quantity(text.replace("³", "3").replace("^3", "3"), _CM3, "volume", "200L")


def parse_duration_s(text: str) -> float:
    """A duration, in seconds unless it has a unit.

    >>> parse_duration_s("1.5h"), parse_duration_s("600")
    (5400.0, 600.0)
    """
    return _quantity(text, _SECONDS, "duration", "3600 or 1h")


def parse_time(time: str | datetime) -> datetime:
    """An ISO 8601 date and time. Other spellings are refused, because day and month could be swapped."""
    try:
        return time if isinstance(time, datetime) else datetime.fromisoformat(time.strip().upper())
    except ValueError as error:
        raise BadValueError(f"'{time}' is not an ISO 8601 time", "Write it like 2026-03-01T14:30") from error


def parse_numbers(text: str) -> list[float]:
    """Numbers that are separated by commas.

    >>> parse_numbers("88, 344.3")
    [88.0, 344.3]
    """
    try:
        return [float(part) for part in text.split(",")]
    except ValueError as error:
        raise BadValueError(f"'{text}' is not a list of numbers", "Separate them by commas, like 88,344.3") from error


def parse_named_numbers(text: str) -> dict[str, float]:
    """Names with their numbers.

    >>> parse_named_numbers("Cs-137=2, Co-60 = 0.5")
    {'Cs-137': 2.0, 'Co-60': 0.5}
    """
    try:
        return {name.strip(): float(number) for name, number in (part.split("=") for part in text.split(","))}
    except ValueError as error:
        raise BadValueError(
            f"'{text}' is not a list of names and numbers", "Write it like Cs-137=2,Co-60=0.5"
        ) from error
