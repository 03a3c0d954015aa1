"""Checks of the names and numbers that users give as options."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from lowcount.core.errors import BadValueError, nearest


def known_name(name: str, known: Collection[str], what: str) -> str:
    """The one of `known` that is meant, in any letter case and with or without hyphens.

    >>> known_name(" Fe-55", ["ice", "fe55"], "source"), known_name("ComptonNet", ["compton-net"], "method")
    ('fe55', 'compton-net')
    """
    typed = name.strip().lower().replace("-", "")
    for choice in known:
        if choice.replace("-", "") == typed:
            return choice
    raise BadValueError(f"there is no {what} '{name}'", nearest(typed, known))


def require_positive(numbers: Mapping[str, float | None], or_zero: bool = False) -> None:
    """Refuse any of these named settings that is given and is not a positive, finite number."""
    for name, value in numbers.items():
        if value is not None and not (0 <= value < math.inf and (value or or_zero)):
            raise BadValueError(f"the {name} is {value:g}", "Give a positive number")
