"""The classical classifier: a histogram over energy and the smaller width (arXiv:2508.00532, section IV-B)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from lowcount.core.arrays import Floats, Ints
from lowcount.tritium.calibration import HISTOGRAM_BINS
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.clustering import MAX_COMPACT_RMS_PX, Clusters
from lowcount.tritium.silicon import KEV_PER_ELECTRON, MAX_CANDIDATE_KEV

NOISE_TOLERANCE = 0.1
"""A measured histogram serves only frames whose noise is this close to its own."""
_MAX_WIDTH_SHIFT = 0.02


@dataclass(frozen=True, eq=False)
class Classical:
    """A score for each bin. Tritium's scores are uniform, so a cut at f keeps the best 1 - f of it."""

    scores: Floats
    built_from: str
    name: str = "classical"

    @classmethod
    def from_histograms(cls, tritium: Floats, background: Floats, built_from: str) -> Classical:
        """Rank the bins by their ratio of tritium to background."""
        signal = ndimage.gaussian_filter(tritium, 0.8)
        ratio = signal / (ndimage.gaussian_filter(background, (2.0, 1.5)) + 0.2 * background.mean())
        order = np.argsort(ratio, axis=None, kind="stable")
        shares = tritium.ravel()[order] / tritium.sum()
        scores = np.empty(ratio.size)
        scores[order] = np.cumsum(shares) - shares / 2
        return cls(np.clip(scores, 0, 1).reshape(ratio.shape), built_from)

    def score(self, clusters: Clusters) -> Floats:
        """The score of each cluster's bin."""
        return self.scores.ravel()[_bins(clusters)]


def build(conditions: Conditions) -> Classical:
    """From the calibration's measured clusters where they suit the frames, and otherwise from the sensor model."""
    simulated, background = histogram(conditions.tritium), histogram(conditions.background)
    measured = conditions.calibration.histogram if conditions.calibration else None
    if (
        measured is not None
        and abs(measured.noise_e / conditions.response.noise_e - 1) < NOISE_TOLERANCE
        and abs(_median_width(measured.counts) / _median_width(simulated) - 1) < _MAX_WIDTH_SHIFT
    ):
        return Classical.from_histograms(measured.counts, background, "the calibration's measured clusters")
    return Classical.from_histograms(simulated, background, "simulated clusters")


def histogram(clusters: Clusters) -> Floats:
    """The counts of clusters in electrons, by the square root of the energy and by the smaller width."""
    return np.bincount(_bins(clusters), minlength=np.prod(HISTOGRAM_BINS)).reshape(HISTOGRAM_BINS).astype(np.float64)


def _bins(clusters: Clusters) -> Ints:
    energy = np.sqrt(clusters.charge * KEV_PER_ELECTRON / MAX_CANDIDATE_KEV) * HISTOGRAM_BINS[0]
    width = np.minimum(clusters.rms_x, clusters.rms_y) / MAX_COMPACT_RMS_PX * HISTOGRAM_BINS[1]
    return np.ravel_multi_index((energy.astype(np.int64), width.astype(np.int64)), HISTOGRAM_BINS, mode="clip")


def _median_width(counts: Floats) -> float:
    """In bins, over the upper half of the energy axis, where it hardly depends on the spectrum."""
    below = np.cumsum(counts[len(counts) // 2 :].sum(axis=0))
    return float(np.interp(below[-1] / 2, below, np.arange(1, len(below) + 1)))
