"""What a parser finds in a file, before it is checked, and how that becomes a `Spectrum`."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np
from numpy.polynomial.polynomial import polyval

from lowcount.core.arrays import Floats
from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats.dates import Start
from lowcount.gamma.formats.refusals import damaged
from lowcount.gamma.formats.scales import NONLINEARITY_FLAG, fitted, shifted
from lowcount.gamma.spectrum import Spectrum, are_whole, exceeds_real_time

Role = Literal["sample", "blank", "check"]  # a check is the instrument's own calibration or intrinsic spectrum


@dataclass
class Record:
    """One spectrum as its file states it."""

    counts: Floats
    live_s: float | None = None
    real_s: float | None = None
    start: Start = field(default_factory=Start)
    coefficients: Sequence[float] = ()  # keV, constant first, on the format's own channel axis
    first_centre: float = 0.0  # where the centre of the first channel lies on that axis
    unit_is_stated: bool = False  # so that the scale is no placeholder, however round
    title: str = ""
    role: Role = "sample"
    detector: str = ""
    flags: list[str] = field(default_factory=list)
    time_channels: int = 0

    def to_spectrum(
        self, source: str, live_s: float | None = None, real_s: float | None = None, start: datetime | str | None = None
    ) -> Spectrum:
        """The checked spectrum. Times that are given replace the file's."""
        flags = [*self.flags, *(self.start.flags if start is None else [])]
        own_live_s = self.live_s if self.live_s or self.real_s else None  # two zeros stand for "not recorded"
        own_real_s = self.real_s or None
        if (
            live_s
            and real_s is None
            and own_real_s
            and (exceeds_real_time(live_s, own_real_s) or math.isnan(own_real_s))
        ):
            flags.append(
                f"The file's real time ({own_real_s:.10g} s) is ignored: it cannot go with the given live time."
            )
            own_real_s = None
        time_channels = self.time_channels or (2 if self._opens_with_times() else 0)
        if not are_whole(self.counts[time_channels:]):
            flags.append("Some counts are not whole numbers. Uncertainties hold only for counts as measured.")
        if not self.counts[time_channels:].any():
            flags.append("Every channel is empty.")
        return Spectrum(
            self.counts,
            own_live_s if live_s is None else live_s,
            own_real_s if real_s is None else real_s,
            self.start.time if start is None else start,
            () if self._scale_is_placeholder() else shifted(self.coefficients, self.first_centre),
            source,
            one_line(self.title[:500]),
            self.role == "blank",
            flags,
            time_channels,
        )

    @contextmanager
    def ignoring_a_bad_scale(self) -> Iterator[None]:
        """A damaged energy scale costs a flag, and not the counts: a calibration can replace it."""
        try:
            yield
        except UnreadableFileError as error:
            self.coefficients = ()
            self.flags.append(f"The energy scale is ignored: {error.cause}.")

    def fit_edges(self, edges: Floats) -> None:
        """Take the scale from each channel's lower edge. The outermost edges are left out: they may be open ends."""
        if len(edges) < len(self.counts):
            raise damaged(f"it gives {len(edges)} edges for {len(self.counts)} channels")
        channels, inner = np.arange(1.0, len(self.counts)), edges[1 : len(self.counts)]
        self.coefficients = fitted(channels, inner, 3)
        misfit = np.abs(polyval(channels, self.coefficients) - inner).max() if self.coefficients else math.inf
        if misfit == math.inf or misfit > 0.01 * np.ptp(inner):
            raise damaged("no cubic follows the edges of its channels")
        if misfit > 0.5 * np.ptp(inner) / len(inner):
            self.flags.append(NONLINEARITY_FLAG)

    def _scale_is_placeholder(self) -> bool:
        """Uncalibrated analysers write "energy = channel", and some converters spread 0 to 3 MeV over the channels."""
        offset, gain, *higher = [*self.coefficients, 0.0, 0.0]
        if offset != 0 or any(higher) or self.unit_is_stated:
            return False
        return gain == 1 or math.isclose(gain * (len(self.counts) - 1), 3000, rel_tol=3e-6)

    def _opens_with_times(self) -> bool:
        """Canberra analysers keep the two times in the first two channels, and converters carry them along."""
        if not (self.live_s and self.real_s) or len(self.counts) < 2 or self.counts[:2].min() < 5:
            return False
        return bool((np.abs(np.sort(self.counts[:2]) - [self.live_s, self.real_s]) <= 1).all())


def from_channel(first: int, counts: Floats) -> Floats:
    """Counts that start at a later channel than zero, in their place."""
    return np.concatenate([np.zeros(first), counts])


def one_line(title: str) -> str:
    """A title without line breaks or control characters."""
    return " ".join((title if title.isprintable() else "".join(c if c.isprintable() else " " for c in title)).split())


def role_named(label: str) -> Role:
    """The role that an N42 class code or a PCF title gives its record."""
    words = set(re.findall("[a-z]+", label.lower()))
    if "foreground" in words:
        return "sample"
    if "background" in words:
        return "blank"
    return "check" if words & {"calibration", "intrinsicactivity", "stabilization"} else "sample"
