"""A measured gamma spectrum, and the one set of checks that every spectrum passes, from a file or from an array."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike

from lowcount.core.arrays import Floats
from lowcount.core.display import Displayed, Table
from lowcount.core.errors import BadValueError, MissingValueError, TooLargeError
from lowcount.core.units import parse_time

MIN_CHANNELS = 16
MAX_CHANNELS = 262_144
MAX_COUNTS = 2.0**53  # past this, a float no longer holds every whole number
MAX_TIME_S = 1e9  # 32 years

_SAMPLED = np.linspace(0, 1, 65)


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Displayed):
    """Counts per channel, with what is known of the measurement. Unknown values are None.

    Impossible counts or times raise an `InputError`. An impossible energy scale is dropped, with a note in `flags`.

    >>> spectrum = Spectrum([3] * 1024, live_s=600, energy_coefficients=(0.5, 2.0))
    >>> spectrum.channels, spectrum.require_live_s(), float(spectrum.energies_kev[10])
    (1024, 600.0, 20.5)
    """

    counts: Floats
    """One value per channel, read-only."""
    live_s: float | None = None
    real_s: float | None = None
    start: datetime | None = None
    """When the count began. It has a time zone only if the file gives one."""
    energy_coefficients: tuple[float, ...] | None = None
    """Polynomial, constant first, for the energy in keV at the centre of zero-based channel i."""
    source: str = "spectrum"
    title: str = ""
    is_blank: bool = False
    """Whether the file marks this record as a background."""
    flags: tuple[str, ...] = ()
    time_channels: int = 0
    """How many channels at the start held times in the file. They keep their place, and their counts are zero."""

    if TYPE_CHECKING:  # the constructor takes more than the fields hold

        def __init__(
            self,
            counts: ArrayLike,
            live_s: float | None = None,
            real_s: float | None = None,
            start: datetime | str | None = None,
            energy_coefficients: Sequence[float] | Floats | None = None,
            source: str = "spectrum",
            title: str = "",
            is_blank: bool = False,
            flags: Sequence[str] = (),
            time_channels: int = 0,
        ) -> None: ...

    def __post_init__(self) -> None:
        source = str(self.source)
        counts = _checked_counts(self.counts, self.time_channels, source)
        live_s = _checked_time(self.live_s, "live", source)
        real_s = _checked_time(self.real_s, "real", source)
        if live_s and real_s and exceeds_real_time(live_s, real_s):
            cause = f"the live time ({live_s:.10g} s) is longer than the real time ({real_s:.10g} s)"
            raise BadValueError(cause, "Give the right one with --live-time", source)
        coefficients, scale_flags = _checked_scale(self.energy_coefficients, len(counts))
        checked = {
            "source": source,
            "counts": counts,
            "live_s": live_s,
            "real_s": real_s,
            "start": None if self.start is None else parse_time(self.start),
            "energy_coefficients": coefficients,
            "flags": tuple(dict.fromkeys([*self.flags, *scale_flags])),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def channels(self) -> int:
        """The number of channels."""
        return len(self.counts)

    @property
    def energies_kev(self) -> Floats:
        """The energy at the centre of each channel, on the spectrum's own scale."""
        if self.energy_coefficients is None:
            raise MissingValueError("it has no energy scale", "Find one with 'lowcount gamma calibrate'", self.source)
        return np.asarray(polyval(np.arange(self.channels), self.energy_coefficients), dtype=np.float64)

    def require_live_s(self) -> float:
        """The live time, for an analysis that cannot do without it."""
        if self.live_s is None:
            raise MissingValueError("it has no live time", "Give it in seconds with --live-time", self.source)
        return self.live_s

    def require_counts(self) -> None:
        """Refuse a spectrum whose channels are all empty. As a blank, it would subtract nothing."""
        if not self.counts.any():
            raise BadValueError("it has no counts at all", "Check that the count was saved", self.source)

    def to_dict(self) -> dict[str, Any]:
        counts = self.counts.astype(np.int64) if are_whole(self.counts) else self.counts
        return super().to_dict() | {"counts": counts.tolist(), "channels": self.channels}

    def tables(self) -> list[Table]:
        total = float(self.counts.sum())
        rows = [("title", self.title)] if self.title else []
        if self.is_blank:
            rows.append(("marked as", "background"))
        rows += [
            ("start", self.start.isoformat(" ", "seconds") if self.start else "not given"),
            ("live time", f"{self.live_s:.10g} s" if self.live_s else "not given"),
            ("real time", f"{self.real_s:.10g} s" if self.real_s else "not given"),
        ]
        if self.live_s and self.real_s:
            rows.append(("dead time", f"{max(0.0, 1 - self.live_s / self.real_s):.2%}"))
        rate = f" ({total / self.live_s:,.2f} per live second)" if self.live_s else ""
        rows += [("channels", str(self.channels)), ("counts", f"{total:,.0f}{rate}"), ("energy", self._scale_text())]
        return [Table(self.source, ("", ""), rows, self.flags)]

    def _scale_text(self) -> str:
        if self.energy_coefficients is None:
            return "no scale given"
        first, last = self.energies_kev[[0, -1]]
        return f"{first:.1f} to {last:.1f} keV, {(last - first) / (self.channels - 1):.4g} keV per channel"


def are_whole(values: Floats) -> bool:
    """Whether every value is a whole number."""
    return bool((values == np.rint(values)).all())


def exceeds_real_time(live_s: float, real_s: float) -> bool:
    """Whether a live time is longer than a real time, by more than a format that keeps whole seconds explains."""
    return live_s - real_s > min(1.0, 0.01 * real_s)


def check_channel_number(channels: int, source: str | None = None) -> None:
    """Refuse a number of channels outside the limits. Readers call it before they set memory aside."""
    if channels > MAX_CHANNELS:
        cause = f"it has {channels:,} channels, and the limit is {MAX_CHANNELS:,}"
        raise TooLargeError(cause, "Check that it is one spectrum, not a list of events", source)
    if channels < MIN_CHANNELS:
        cause = f"it has {channels} channels, and a spectrum needs at least {MIN_CHANNELS}"
        raise BadValueError(cause, "Check that it is a whole spectrum", source)


def _checked_counts(given: ArrayLike, time_channels: int, source: str) -> Floats:
    try:
        counts = np.array(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise BadValueError("the counts are not numbers", "Give one number per channel", source) from error
    if counts.ndim != 1:
        raise BadValueError(f"the counts have the shape {counts.shape}", "Give one number per channel", source)
    check_channel_number(len(counts), source)
    counts[:time_channels] = 0
    possible = (counts >= 0) & (counts <= MAX_COUNTS)
    if not possible.all():
        channel = int(np.argmin(possible))
        if counts[channel] < 0:
            cause = f"channel {channel} has negative counts ({counts[channel]:g})"
            raise BadValueError(cause, "Use the spectrum as measured, with no background subtracted", source)
        cause = f"channel {channel} holds {counts[channel]:g}, which is not a number of counts"
        raise BadValueError(cause, "Export the spectrum again", source)
    counts.flags.writeable = False
    return counts


def _checked_time(given: float | None, kind: str, source: str) -> float | None:
    if given is None:
        return None
    mend = f"Give the right one in seconds with --{kind}-time"
    try:
        seconds = float(given)
    except (TypeError, ValueError) as error:
        raise BadValueError(f"the {kind} time '{given}' is not a number", mend, source) from error
    if not 1e-6 <= seconds <= MAX_TIME_S:
        cause = f"the {kind} time is zero" if seconds == 0 else f"the {kind} time ({seconds:g} s) is impossible"
        raise BadValueError(cause, mend, source)
    return seconds


def _checked_scale(given: Sequence[float] | None, channels: int) -> tuple[tuple[float, ...] | None, list[str]]:
    """The polynomial without its trailing zeros, or None and the reason."""
    coefficients = [] if given is None else [float(value) for value in given]
    while coefficients and coefficients[-1] == 0:
        coefficients.pop()
    if not coefficients:
        return None, []
    if all(math.isfinite(value) and abs(value) < 1e6 for value in coefficients) and len(coefficients) <= 8:
        energies = polyval((channels - 1) * _SAMPLED, coefficients)
        if (energies[1:] > energies[:-1]).all() and 1 <= energies[-1] <= 1e6 and energies[0] > -energies[-1]:
            return tuple(coefficients), []
    terms = ", ".join(f"{value:.6g}" for value in coefficients[:8])
    return None, [f"The energy scale ({terms}) is ignored: it does not rise through a possible range of energies."]
