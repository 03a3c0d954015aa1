"""Whether a list of numbers looks like a spectrum, where no format says so."""

from __future__ import annotations

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.formats.refusals import NotASpectrumError

MIN_ROWS = 128  # a shorter table of numbers is something else


def is_usual(channels: int) -> bool:
    return channels % 128 in (0, 1, 2) or channels % 100 == 0


def check_enough_rows(rows: int) -> None:
    if rows < MIN_ROWS:
        raise NotASpectrumError.because(f"it has only {rows} rows of numbers")


def check_looks_counted(values: Floats) -> None:
    """Without a name to go by, counts are whole numbers that go up and down, and mostly lie near their neighbours."""
    counts = values[np.isfinite(values) & (np.abs(values) < 1e18)]
    if len(counts) < 2 or np.mean(counts == np.rint(counts)) < 0.9:
        raise NotASpectrumError.because("its values are not whole numbers, and no header names them as counts")
    steps, level = np.diff(counts), np.abs(counts[1:] + counts[:-1]) / 2
    if np.mean(steps > 0) > 0.9 or np.mean(np.abs(steps) <= 3 * np.sqrt(level) + 0.1 * level) < 0.7:
        raise NotASpectrumError.because("its values do not vary from row to row as counts do")
