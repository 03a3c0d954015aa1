"""The user's own clearance levels and hard-to-measure nuclides, from a spreadsheet's CSV."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from lowcount.core.errors import InputError
from lowcount.core.files import PathLike
from lowcount.core.sheets import Row, read_sheet, unit_key
from lowcount.gamma.waste.concentrations import BY_MASS, BY_VOLUME
from lowcount.gamma.waste.hard_to_measure import Inferred, any_nuclide, checked

_SHARED = {"nuclide": ("radionuclide", "isotope", "name"), "unit": ("units",)}
_LEVELS = {**_SHARED, "limit": ("level", "clearance level", "value", "activity concentration", "concentration")}
_INFERRED = {
    **_SHARED,
    "value": ("concentration", "activity", "activity concentration"),
    "factor": ("scaling factor", "ratio"),
    "key": ("key nuclide", "scaled from", "relative to"),
    "uncertainty": ("relative uncertainty",),
}


def read_levels(path: PathLike) -> dict[str, float]:
    """Clearance levels in Bq/g, from the columns `nuclide` and `limit`. The file must name the limits' unit."""
    levels: dict[str, float] = {}
    for row in read_sheet(path, _LEVELS, required=["nuclide", "limit"]).rows:
        limit, unit = _with_unit(row, "limit", BY_MASS)
        with _at(row):
            name = any_nuclide(row.text("nuclide"))
        if limit is None or limit <= 0:
            raise row.error(f"{name} has no positive limit", "Give one, or remove the row")
        if levels.setdefault(name, limit * BY_MASS[unit]) != limit * BY_MASS[unit]:
            raise row.error(f"{name} has a second limit", "Keep one")
    return levels


def read_inferred(path: PathLike) -> tuple[Inferred, ...]:
    """From the columns `nuclide`, then `value` or else `factor` and `key`, and optionally `uncertainty (%)`."""
    rows, entries = read_sheet(path, _INFERRED, required=["nuclide"]).rows, []
    for row in rows:
        # A laboratory's "< 0.5" counts at its limit, as every non-detection does.
        row = replace(row, cells={**row.cells, "value": row.cells.get("value", "").lstrip("<\u2264 ")})
        value, unit = _with_unit(row, "value", BY_MASS | BY_VOLUME)
        factor, percent = row.quantity("factor", {"": 1.0, "%": 0.01}), row.quantity("uncertainty", {"%": 1.0})
        name, key = row.text("nuclide"), row.text("key") or None
        with _at(row):
            entries.append(Inferred(name, value, unit, factor, key, percent or 0.0))
            checked(entries)
    return tuple(entries)


def _with_unit(row: Row, key: str, units: Collection[str]) -> tuple[float | None, str]:
    """A concentration, whose unit follows it, has a column of its own or stands in the heading."""
    value, in_cell = row.number_and_unit(key)
    if value is None:
        return None, "bq/g"
    unit = in_cell or unit_key(row.text("unit")) or row.sheet.units[key]
    if unit not in units:
        cause = f"the {key} '{row.text(key)}' " + (f"cannot be in '{unit}'" if unit else "has no unit")
        raise row.error(cause, f"Name Bq/g or Bq/kg in the heading, like '{key} (Bq/g)'")
    return value, unit


@contextmanager
def _at(row: Row) -> Iterator[None]:
    """Put the file and the line into an error that does not know them."""
    try:
        yield
    except InputError as error:
        raise error if error.source else row.error(error.cause, error.mend) from None
