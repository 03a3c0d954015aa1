"""From a spectrum to an entry of the history."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator
from datetime import datetime

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import MismatchError, MissingValueError
from lowcount.gamma.control.history import Entry, Line, Period, Quantity, Reading
from lowcount.gamma.control.peaks import Peak, find_peaks, net_counts
from lowcount.gamma.spectrum import Spectrum

_COUNTED = (0.02, 0.99)
"""The channels whose sum is the background, as shares of all. Noise lies below them, and overflows above."""


def start_of(spectrum: Spectrum) -> datetime:
    """By the laboratory's clock, since files of one detector may or may not name its zone."""
    if spectrum.start is None:
        cause = "it has no start time, which a history needs"
        raise MissingValueError(cause, "Give it with --start-time", spectrum.source)
    return spectrum.start.replace(tzinfo=None)


def fingerprint(spectrum: Spectrum) -> str:
    """The same for the same counts, under any name and in any format."""
    return hashlib.sha256(np.rint(spectrum.counts).astype("<i8").tobytes()).hexdigest()


def entry_of(spectrum: Spectrum, period: Period) -> Entry:
    """What a count shows of a period's lines."""
    counts, live_s = spectrum.counts, spectrum.require_live_s()
    if spectrum.channels != period.channels:
        cause = f"it has {spectrum.channels} channels, and the history's spectra have {period.channels}"
        mend = "Give the history of its own detector or, if the settings were changed, --new-baseline"
        raise MismatchError(cause, mend, spectrum.source)
    lost = []
    if period.kind == "source":
        peaks = dict(zip(period.lines, find_peaks(counts, period.lines), strict=True))
        lost = [line.name for line, peak in peaks.items() if peak is None]
        readings = [one for line, peak in peaks.items() for one in _of_source(counts, live_s, line, peak)]
    else:
        total = counts[round(_COUNTED[0] * len(counts)) : round(_COUNTED[1] * len(counts))].sum()
        readings = [_reading("background", None, total, math.sqrt(max(total, 1)), 1 / live_s)]
        readings += [_net_rate("contamination", counts, live_s, line) for line in period.lines]
    return Entry(
        source=spectrum.source.encode(errors="replace").decode(),
        fingerprint=fingerprint(spectrum),
        start=start_of(spectrum),
        live_s=live_s,
        real_s=spectrum.real_s or live_s,
        total_counts=float(counts.sum()),
        readings=tuple(readings),
        lost=tuple(lost),
    )


def _of_source(counts: Floats, live_s: float, line: Line, peak: Peak | None) -> Iterator[Reading]:
    if peak is None:
        yield _net_rate("efficiency", counts, live_s, line)
        return
    centroid = peak.centroid.value - line.channel + line.energy_kev / line.kev_per_channel
    yield _reading("centroid", line, centroid, peak.centroid.uncertainty, line.kev_per_channel)
    yield _reading("width", line, *peak.fwhm, line.kev_per_channel)
    yield _reading("efficiency", line, *peak.area, 1 / live_s)


def _net_rate(quantity: Quantity, counts: Floats, live_s: float, line: Line) -> Reading:
    net, sigma = net_counts(counts, np.array(line.channel), line.fwhm_channels)
    return _reading(quantity, line, float(net), float(sigma), 1 / live_s)


def _reading(quantity: Quantity, line: Line | None, value: float, uncertainty: float, factor: float) -> Reading:
    name = line.name if line else None
    return Reading(quantity=quantity, line=name, value=value * factor, uncertainty=uncertainty * factor)
