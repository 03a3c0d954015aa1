"""The repeated samples of each pixel that a skipper amplifier's raw frames hold."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowcount.tritium.headers import Keywords

_MIN_GROUPS = 16


def average_samples(data: NDArray[Any], keywords: Keywords) -> NDArray[Any]:
    """Average a skipper's samples, which lie along a third axis or side by side in each row."""
    samples = keywords.samples()
    if data.ndim == 3 and samples in (data.shape[0], data.shape[2]):
        return data.mean(axis=0 if data.shape[0] == samples else 2)
    if data.ndim != 2 or samples == 1 or data.shape[1] % samples:
        return data
    grouped = data.reshape(len(data), -1, samples)
    columns = keywords.number("NCOL", "NCOLS")
    return grouped.mean(axis=2) if columns == grouped.shape[1] or _changes_between_groups(grouped) else data


def _changes_between_groups(grouped: NDArray[Any]) -> bool:
    """Whether charge changes only from one group of values to the next, as it does in raw samples."""
    if grouped.shape[1] < _MIN_GROUPS:
        return False
    between = np.abs(grouped[:, 1:, 0].astype(np.float64) - grouped[:, :-1, -1])
    within = np.abs(grouped[:, 1:, -1].astype(np.float64) - grouped[:, 1:, -2])
    large = 8 * np.nanmedian(within)
    return bool((between > large).sum() > 5 * (within > large).sum() + 10)
