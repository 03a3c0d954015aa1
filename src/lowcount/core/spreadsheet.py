"""CSV output that a spreadsheet opens as it was meant."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Sequence

from lowcount.core.files import PathLike, replacing

_FORMULA = ("=", "+", "-", "@")


def _cell(value: object) -> object:
    if isinstance(value, str) and (value.startswith(("\t", "\r")) or value.lstrip().startswith(_FORMULA)):
        return f"'{value}"  # a spreadsheet would run it as a formula
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table whole or not at all. Text stays text, and unknown numbers are empty cells."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(_cell, header))
        writer.writerows([_cell(value) for value in row] for row in rows)
