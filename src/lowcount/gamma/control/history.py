"""The stored history of a detector's checks. It holds what was measured; limits and verdicts follow from that."""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import NaiveDatetime, NonNegativeFloat, PositiveFloat, PositiveInt

from lowcount.core.storage import Record, Stored

Kind: TypeAlias = Literal["source", "blank"]
Quantity: TypeAlias = Literal["centroid", "width", "efficiency", "background", "contamination"]


class Line(Record):
    """A peak that is followed, and where it lay when its period began. Channel i runs from i - 0.5 to i + 0.5."""

    nuclide: str
    energy_kev: PositiveFloat
    channel: NonNegativeFloat
    fwhm_channels: PositiveFloat
    kev_per_channel: PositiveFloat
    half_life_s: PositiveFloat

    @property
    def name(self) -> str:
        return f"{self.nuclide} {self.energy_kev:.1f} keV"


class Reading(Record):
    """In keV, or else in counts per live second with no correction for decay."""

    quantity: Quantity
    line: str | None
    value: float
    uncertainty: PositiveFloat
    """From counting alone."""


class Entry(Record):
    """One count."""

    source: str
    fingerprint: str
    """The SHA-256 of its counts."""
    start: NaiveDatetime
    live_s: PositiveFloat
    real_s: PositiveFloat
    total_counts: NonNegativeFloat
    readings: tuple[Reading, ...]
    lost: tuple[str, ...] = ()
    """The lines that were not found."""

    def is_part_of(self, other: Entry) -> bool:
        """Whether this is the same count as the other, saved no later."""
        is_earlier = (
            self.start == other.start and self.live_s < other.live_s and self.total_counts <= other.total_counts
        )
        return is_earlier or (
            self.fingerprint == other.fingerprint and (self.total_counts > 0 or self.start == other.start)
        )


class Period(Record):
    """Counts of one source, or blanks, that share a baseline. They are in the order of their start times."""

    kind: Kind
    channels: PositiveInt
    lines: tuple[Line, ...]
    entries: tuple[Entry, ...]

    def with_entry(self, entry: Entry) -> Period:
        """With a count added, in the place of any earlier save of it."""
        entries = sorted([*(old for old in self.entries if not old.is_part_of(entry)), entry], key=lambda e: e.start)
        return self.model_copy(update={"entries": tuple(entries)})


class History(Stored):
    """One detector's checks."""

    FORMAT = "lowcount gamma check history"
    VERSION = 1

    periods: tuple[Period, ...] = ()

    def of_kind(self, kind: Kind) -> list[Period]:
        return [period for period in self.periods if period.kind == kind and period.entries]

    def period_at(self, kind: Kind, time: datetime) -> Period | None:
        """The period that a count at this time belongs to."""
        periods = self.of_kind(kind)
        return next((p for p in reversed(periods) if p.entries[0].start <= time), periods[0] if periods else None)

    def without(self, kind: Kind, fingerprints: Collection[str]) -> History:
        """With these counts of one kind taken out."""
        periods = []
        for period in self.periods:
            if kept := tuple(e for e in period.entries if period.kind != kind or e.fingerprint not in fingerprints):
                periods.append(period.model_copy(update={"entries": kept}))
        return History(periods=tuple(periods))

    def replacing(self, old: Period | None, new: Period) -> History:
        """With a period changed, or with a new one at the end."""
        periods = [*self.periods, new] if old is None else [new if p is old else p for p in self.periods]
        return History(periods=tuple(periods))
