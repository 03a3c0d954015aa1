"""The sample sheet: each file's mass, density and reference time."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from lowcount.core.files import PathLike
from lowcount.core.sheets import Row, Sheet, read_sheet
from lowcount.core.units import KG_PER_UNIT
from lowcount.gamma.formats.dates import Order, read_start
from lowcount.transport.setups import Sample

COLUMNS = {
    "file": ("file name", "path", "file path", "spectrum", "spectrum file"),
    "mass": ("sample mass", "net mass", "weight", "sample weight", "net weight"),
    "density": ("sample density", "bulk density"),
    "reference time": ("reference", "ref time", "reference date time", "reference date and time"),
    "reference date": ("ref date",),
    "mass unit": ("mass units", "weight unit", "weight units", "unit", "units"),
    "mass uncertainty": (),
    "sample identifier": ("sample id", "id"),
    "sample designation": ("sample", "sample name", "name"),
}
_G_CM3 = dict.fromkeys(["g/cm3", "", "gcm3", "g/cc", "g/ml", "kg/l", "kg/dm3", "t/m3"], 1.0) | {"kg/m3": 1e-3}
_DAY_ZERO = datetime(1899, 12, 30)
"""Spreadsheets count days from here, and save that number for a cell that is not formatted as a date."""


class Details(NamedTuple):
    """What a row says of its sample. None stands for an empty cell."""

    mass_kg: float | None = None
    mass_uncertainty: float | None = None
    """As a fraction."""
    density_g_cm3: float | None = None
    reference_time: datetime | None = None
    name: str | None = None


@dataclass(frozen=True, eq=False)
class SampleSheet:
    """A row's cells are read when they are needed, so that a mistake in one concerns only its own file."""

    sheet: Sheet

    @classmethod
    def load(cls, path: PathLike) -> SampleSheet:
        return cls(read_sheet(path, COLUMNS, ["file"]))

    def details(self, row: Row, sample: Sample | None) -> Details:
        """A row's values. `sample` is the geometry, which tells kilograms from grams where the sheet does not."""
        density = row.quantity("density", _G_CM3)
        if density is not None and not 0.001 <= density <= 25:
            raise row.error(f"no sample has a density of {density:g} g/cm3", "Give it in g/cm3, or name its unit")
        mass_kg = row.quantity("mass", KG_PER_UNIT | self._unnamed_unit(row, sample, density), row.text("mass unit"))
        if mass_kg is not None and mass_kg <= 0:
            raise row.error(f"the mass is {row.text('mass')}", "Give a positive mass")
        shares = {"%": 0.01} | {unit: kg / mass_kg for unit, kg in KG_PER_UNIT.items() if mass_kg}
        uncertainty = row.quantity("mass uncertainty", shares)
        if uncertainty is not None and not 0 <= uncertainty <= 1:
            raise row.error(f"the mass uncertainty is {uncertainty:.0%}", "Give from 0 to 100 %")
        name = f"{row.text('sample identifier')} {row.text('sample designation')}".strip()
        return Details(mass_kg, uncertainty, density, self._reference_time(row), name or None)

    @staticmethod
    def _unnamed_unit(row: Row, sample: Sample | None, density: float | None) -> dict[str, float]:
        """Kilograms or grams, if one of them makes the mass that of the fill to within a factor of five."""
        mass, _ = row.number_and_unit("mass")
        if not (mass and sample and sample.substance):
            return {}
        fill_kg = sample.volume_cm3 * (density or sample.substance.density_g_cm3) / 1000
        return next(({"": kg} for kg in (1.0, 1e-3) if 0.2 < mass * kg / fill_kg < 5), {})

    def _reference_time(self, row: Row) -> datetime | None:
        if not (text := f"{row.text('reference date')} {row.text('reference time')}".strip()):
            return None
        mend = "Write it like 2026-03-01 14:30"
        if text.isdigit() and self.sheet.headings.get("reference time", "").lower().strip(" .:#") == "reference":
            rename = "Name the column 'reference time' if it holds one, and otherwise 'order'"
            raise row.error(f"the reference '{text[:40]}' could be a date or an order's number", rename)
        if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):
            return _DAY_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
        text = self._as_headed(text)
        if re.match(r"\d\d?-\d\d?-\d\d\b", text):
            raise row.error(f"the year in '{text}' could come first or last", mend)
        if zone := re.search(r"\d ?(?:[ap]m )?\(?(?!utc|gmt)([a-z]{2,3}t|mes?z)\)?$", text.lower()):
            raise row.error(f"the time zone '{zone[1].upper()}' is not known", f"{mend}, with +01:00 for a zone")
        text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
        if time := read_start(text).time or (self._order and read_start(text, self._order, certain=True).time):
            return time
        if read_start(text, "day").time is None:
            raise row.error(f"the reference time '{text[:40]}' is not a date", mend)
        mend += ", or give the order in the heading: 'reference time (dd/mm/yyyy)' or 'reference time (mm/dd/yyyy)'"
        raise row.error(f"day and month in '{text}' could be swapped", mend)

    def _as_headed(self, text: str) -> str:
        """Where a heading puts the year first, or the month before dots, which no date would be taken to do."""
        stated = self.sheet.units.get("reference date") or self.sheet.units.get("reference time", "")
        if re.match(r"yy\Wm", stated):
            return re.sub(r"^(\d\d)[-/.](\w+)[-/.](\d\d?)\b", r"20\1-\2-\3", text)
        return re.sub(r"^(\d\d?)\.(\d\d?)\.", r"\1/\2/", text) if re.match(r"mm?\.d", stated) else text

    @cached_property
    def _order(self) -> Order | None:
        """Whether the day or the month comes first, if the heading and the dates that show it all agree."""
        shown: set[Order] = set()
        for key in ("reference date", "reference time"):
            if stated := re.match(r"(d|m)\1?\W(?!\1)[dm]", self.sheet.units.get(key, "")):
                shown.add("day" if stated[1] == "d" else "month")
            for row in self.sheet.rows:
                if parts := re.search(r"\b(\d\d?)[-/](\d\d?)[-/]\d{2,4}\b", row.cells.get(key, "")):
                    first, second = map(int, parts.groups())
                    if min(first, second) <= 12 < max(first, second):
                        shown.add("day" if first > 12 else "month")
        return shown.pop() if len(shown) == 1 else None
