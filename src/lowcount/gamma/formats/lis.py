"""Ortec list mode in the PRO List style (DSPEC Pro, DSPEC 50, IDM): a 256-byte header, then words of 32 bits.

The two highest bits of a word say whether it is an event, or a reading of the live or the real clock.
"""

from __future__ import annotations

from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import start_after
from lowcount.gamma.formats.record import Record
from lowcount.gamma.formats.refusals import damaged
from lowcount.gamma.formats.scales import in_kev
from lowcount.gamma.spectrum import check_channel_number

_PRO_LIST = 2
_HEADER_BYTES = 256
_LIVE, _REAL, _EVENT = 1, 2, 3
_TICK_S = 0.01
_OLE_EPOCH = datetime(1899, 12, 30)
_MEND = "Open it in Maestro or GammaVision and save it as SPE"


def matches(content: Content) -> bool:
    return content.data.startswith(b"\xf3\xff\xff\xff")


def parse(content: Content) -> list[Record]:
    (style,) = content.unpack("i", 4)
    if style != _PRO_LIST:
        raise UnreadableFileError("it is an Ortec list-mode file in another style than PRO List", _MEND)
    (start_days,) = content.unpack("d", 8)
    has_scale, *coefficients, channels, stated_real_s = content.unpack("?4x3f13xi4xf13x", 201)
    check_channel_number(channels)
    words = np.frombuffer(content.data, "<u4", (len(content.data) - _HEADER_BYTES) // 4, _HEADER_BYTES)
    kinds = (words >> 30).astype(np.uint8)
    live_s, real_s = (_elapsed_s(words[kinds == clock]) for clock in (_LIVE, _REAL))
    if not real_s > stated_real_s - 1:
        raise damaged(f"it is truncated: its events cover {real_s:g} of the {stated_real_s:g} s that it declares")
    counts = np.bincount((words[kinds == _EVENT] >> 16) & 0x3FFF, minlength=channels)
    if len(counts) > channels:
        raise damaged(f"it has events beyond its {channels} channels")
    scale = in_kev(coefficients, content.label(202, 4)) if has_scale else []
    start = start_after(_OLE_EPOCH, 86400 * start_days)
    return [Record(counts.astype(np.float64), live_s, real_s, start, scale, title=content.label(121, 80))]


def _elapsed_s(readings: NDArray[np.uint32]) -> float:
    """Both clocks are written at every tick of the real one, so a jump shows that events were lost."""
    steps = np.diff(readings)
    if not len(steps) or steps.max() > 2:
        raise UnreadableFileError("the clock of this list-mode file jumps or is absent, so events were lost", _MEND)
    return round(float(steps.sum()) * _TICK_S, 2)
