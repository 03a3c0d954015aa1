"""What the analyst must know about an assay before signing it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import special

from lowcount.core.arrays import Floats
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.counting import Count
from lowcount.tritium.faults import grouped
from lowcount.tritium.silicon import KEV_PER_ELECTRON

_CHANCE = 1e-3
_MIN_CLEAR_SHARE = 0.5
_MAX_WIDTH_CHANGE = 0.05
_MAX_SPECTRUM_DISTANCE = 0.15


def background_change(count: Count, ratio: float, conditions: Conditions) -> float:
    """The relative change of the background from blank to sample, where it is beyond chance; otherwise 0.

    It shows in the events that are too narrow to come from the surface.
    """
    sample, blank = (_bulk_events(clusters, conditions) for clusters in (count.sample, count.blank))
    share = ratio / (1 + ratio)
    tail = min(special.bdtr(sample, sample + blank, share), special.bdtr(blank, sample + blank, 1 - share))
    return sample / (ratio * max(blank, 1)) - 1 if tail < _CHANCE / 2 else 0.0


def _bulk_events(clusters: Clusters, conditions: Conditions) -> int:
    kev = clusters.total_charge.astype(np.float64) * KEV_PER_ELECTRON
    bright = (kev > 3) & (clusters.charge > 100 * clusters.noise)
    return int(np.sum(bright & (clusters.rms_y < 0.6 * conditions.response.widths.at(kev)[1])))


def unlike_tritium(sample_e: Floats, blank_e: Floats, ratio: float, expected_e: Floats) -> bool:
    """Whether the net spectrum of the counted clusters departs from the simulated one, by Kolmogorov's distance."""
    net, sigma = len(sample_e) - ratio * len(blank_e), np.sqrt(len(sample_e) + ratio**2 * len(blank_e))
    if net <= 3 * sigma:
        return False
    shares = np.linspace(0.02, 0.98, 49)
    sample, blank = (np.searchsorted(np.sort(e), np.quantile(expected_e, shares)) for e in (sample_e, blank_e))
    return bool(np.abs((sample - ratio * blank) / net - shares).max() > _MAX_SPECTRUM_DISTANCE + 1.5 * sigma / net)


def frame_flags(count: Count, conditions: Conditions, width_factor: float) -> Iterator[str]:
    """Flags about the amplifiers, the crowding and the widths."""
    for left_out in grouped(
        (reading for reading in count.readings if reading.problem), lambda reading: reading.problem
    ):
        hdus = ", ".join(map(str, sorted({reading.hdu for reading in left_out})))
        frames = len({reading.source for reading in left_out})
        yield f"HDU {hdus} left out of {frames} frame{'s' * (frames > 1)} ({left_out[0].problem})."
    if count.used[0].smeared:
        yield "Every amplifier is smeared, which the sensor model describes only roughly."
    if not any(len(reading.clusters) for reading in count.used):
        yield "The frames hold no events at all. Check that the sensor was working."
    if count.clear_share < _MIN_CLEAR_SHARE:
        yield f"Clusters cover {1 - count.clear_share:.0%} of the sensor. The live area allows for it."
    if abs(np.log(width_factor)) > max(_MAX_WIDTH_CHANGE, 3 * conditions.width_uncertainty):
        expected_by = "calibration" if conditions.calibration else "set-up"
        yield f"The width of clusters is {width_factor:.2f} times the {expected_by}'s. The measured width was used."
