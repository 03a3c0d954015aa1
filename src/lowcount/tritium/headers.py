"""What FITS headers say about exposure, gain and layout, in the spellings of common CCD controllers."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from lowcount.tritium.silicon import PAIR_ENERGY_EV

_EXPOSURE = ("EXPTIME", "EXPOSURE", "EXP_TIME", "XPOSURE", "TEXP", "ITIME")
_READOUT = ("READOUT_SEC", "READTIME", "RDTIME", "READOUT")
_START = ("DATESTART", "DATEINI", "DATE-BEG", "DATE-OBS", "DATE_OBS", "UTSTART")
_END = ("DATEEND", "DATE-END", "DATE_END", "UTEND")
_BINNING = ("NBINCOL", "NBINROW", "NPBIN", "NSBIN", "XBINNING", "YBINNING", "CCDBIN1", "CCDBIN2")
_SECONDS = {"ms": 1e-3, "msec": 1e-3, "milliseconds": 1e-3, "min": 60.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0}
_ADU = r"(?:adus?|dn|counts?)"
_ELECTRON = r"(?:e-?|electrons?)"
_PER = r"\s*(?:/|per)\s*"


@dataclass(frozen=True)
class Timing:
    """The time from a frame's start to the end of its readout, and how much of it the readout took (None: unknown)."""

    total_s: float
    readout_s: float | None = 0.0


class Keywords:
    """The keywords of an image, with those of the primary header behind them."""

    def __init__(self, *headers: Any) -> None:
        self._headers = headers

    def text(self, key: str) -> str:
        """A keyword's value as text; empty where it is absent."""
        return next((str(header[key]).strip() for header in self._headers if key in header), "")

    def comment(self, key: str) -> str:
        """A keyword's comment, in lower case."""
        return next((header.comments[key].lower() for header in self._headers if key in header), "")

    def number(self, *keys: str) -> float | None:
        """The first of these keywords that holds a number, as such or in a string."""
        for key in keys:
            try:
                value = float(self.text(key))
            except ValueError:
                continue
            if math.isfinite(value):
                return value
        return None

    def timing(self) -> Timing | None:
        """The exposure and readout times, from their keywords or from the start and end of the frame."""
        exposure, readout = self._seconds(_EXPOSURE), self._seconds(_READOUT)
        start, end = self._moment(_START, "TIME-OBS"), self._moment(_END, "TIME-END")
        elapsed = max((end - start).total_seconds(), 0.0) if start and end else 0.0
        if exposure is None:
            return Timing(elapsed, readout and min(readout, elapsed)) if elapsed else None
        if readout is None:
            # Times are stamped to the second. A span shorter than the exposure can only be that of the readout.
            readout = elapsed if elapsed < exposure - 1 else max(elapsed - exposure, 0.0)
        return Timing(exposure + readout, readout) if exposure + readout > 0 else None

    def gains_adu_per_e(self) -> tuple[float, ...]:
        """The gain; or both readings of a GAIN keyword that does not state its unit; or nothing."""
        unit = self.text("BUNIT").lower()
        if re.fullmatch(rf"{_ELECTRON}(?:{_PER}pix(?:el)?)?", unit):
            return (1.0,)
        if unit in ("ev", "kev"):
            return (PAIR_ENERGY_EV * (1e-3 if unit == "kev" else 1),)
        for key in ("EGAIN", "GAIN", "CCDGAIN"):
            value = self.number(key)
            if value is None or value <= 0:
                continue
            if re.search(rf"\b{_ADU}{_PER}{_ELECTRON}", self.comment(key)):
                return (value,)
            if key == "EGAIN" or re.search(rf"\b{_ELECTRON}{_PER}{_ADU}", self.comment(key)):
                return (1 / value,)
            return tuple(sorted({value, 1 / value}))
        return ()

    def section(self, *keys: str) -> tuple[tuple[int, int], tuple[int, int]] | None:
        """The zero-based column and row spans of an IRAF section such as DATASEC = '[9:3080,1:550]'."""
        for key in keys:
            if match := re.fullmatch(r"\[(\d+):(\d+),(\d+):(\d+)\]", self.text(key).replace(" ", "")):
                left, right = sorted(map(int, match.groups()[:2]))
                bottom, top = sorted(map(int, match.groups()[2:]))
                if left and bottom:
                    return (left - 1, right), (bottom - 1, top)
        return None

    def samples(self) -> int:
        """How many times a skipper amplifier measured each pixel."""
        return max(int(self.number("NSAMP", "NDCM", "NDCMS", "NSKIPS") or 1), 1)

    def binned(self) -> bool:
        """Whether several pixels were summed on the chip."""
        return any((self.number(key) or 1) > 1 for key in _BINNING) or bool(re.search("[2-9]", self.text("CCDSUM")))

    def _seconds(self, keys: Iterable[str]) -> float | None:
        found = []
        for key in keys:
            value = self.number(key)
            if value is not None and value >= 0:
                units = [_SECONDS[word] for word in re.findall("[a-z]+", self.comment(key)) if word in _SECONDS]
                found.append(value * (units[0] if units else 1.0))
        return next((value for value in found if value), 0.0) if found else None

    def _moment(self, keys: Iterable[str], time_key: str) -> datetime | None:
        for key in keys:
            text = self.text(key)
            try:
                moment = datetime.fromisoformat(text if ":" in text else f"{text}T{self.text(time_key)}")
            except ValueError:
                continue
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        return None
