"""Clusters: connected pixels above 4 sigma, with their stamps and features (arXiv:2508.00532, sections II and IV-B).

Measured and simulated images go through the same search.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.tritium import labelling
from lowcount.tritium.frames import Pixels
from lowcount.tritium.labelling import PROBE_STEP, STAMP_PX
from lowcount.tritium.pedestal import Pedestal
from lowcount.tritium.silicon import MAX_CANDIDATE_KEV, PAIR_ENERGY_EV

THRESHOLD_SIGMAS = 4.0
EVENT_SIGMAS = 5.5
"""A cluster that stays below this, in its best pixel and in a weighted 3 x 3 sum, is a noise hit."""
MIN_EVENT_E = 10.0
"""Less charge than this in 3 x 3 pixels is dark current, which a skipper amplifier resolves."""
MAX_COMPACT_RMS_PX = STAMP_PX / 4
_STREAK_LENGTH_PX, _STREAK_ROW_SHARE = 4, 0.8
_MARGIN_PX = 3


@dataclass(frozen=True, eq=False)
class Clusters:
    """Arrays with one entry for each cluster. Charges and noise share one unit: ADU, or electrons once scaled."""

    column: NDArray[np.int32]
    """The brightest pixel, zero-based."""
    row: NDArray[np.int32]
    x: Pixels
    """The centroid."""
    y: Pixels
    charge: Pixels
    """The sum of the pixels above threshold, which is the paper's energy."""
    total_charge: Pixels
    """The same with the ring of pixels around them."""
    rms_x: Pixels
    """The standard deviation of the pixels above threshold, which is the paper's width."""
    rms_y: Pixels
    pixels: NDArray[np.int32]
    streak: Bools
    """Lies along one row: a hit in the serial register."""
    isolated: Bools
    """The stamp holds no other cluster, no mask and no edge."""
    noise: Pixels
    stamps_in_sigmas: NDArray[np.float16]
    """Kept at half precision, in units of the noise, so that a day of frames fits in memory."""

    def __len__(self) -> int:
        return len(self.charge)

    def __getitem__(self, which: Bools | Ints | slice) -> Clusters:
        return Clusters(*(getattr(self, field.name)[which] for field in fields(self)))

    @classmethod
    def join(cls, parts: Sequence[Clusters]) -> Clusters:
        """Several sets as one."""
        parts = parts or [find_clusters(np.zeros((1, 1), np.float32), Pedestal.flat((1, 1), 1.0))[0]]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def stamps(self) -> Pixels:
        """The 10 x 10 pixels around each brightest pixel, which is at [4, 4]."""
        return self.stamps_in_sigmas.astype(np.float32) * self.noise[:, None, None]

    @property
    def compact(self) -> Bools:
        """Small enough for a stamp, and no streak."""
        return (np.maximum(self.rms_x, self.rms_y) < MAX_COMPACT_RMS_PX) & ~self.streak

    def in_electrons(self, gain_adu_per_e: float) -> Clusters:
        """The same clusters with their charges divided by the gain."""
        gain = np.float32(gain_adu_per_e)
        return replace(self, charge=self.charge / gain, total_charge=self.total_charge / gain, noise=self.noise / gain)

    def candidates(self, pair_energy_ev: float = PAIR_ENERGY_EV) -> Bools:
        """Of clusters in electrons, those that a classifier is asked about: compact, isolated and below 20 keV."""
        return self.compact & self.isolated & (self.charge * pair_energy_ev < 1000 * MAX_CANDIDATE_KEV)


def find_clusters(pixels: Pixels, pedestal: Pedestal, gain_adu_per_e: float | None = None) -> tuple[Clusters, Bools]:
    """The clusters of an image, and for every fifth pixel whether a new event there would fail to be isolated."""
    noise, levels = pedestal.noise, (pixels, pedestal.rows, pedestal.columns)
    threshold = np.float32(THRESHOLD_SIGMAS * noise)
    least_charge = MIN_EVENT_E * gain_adu_per_e if gain_adu_per_e else 0.0
    limits = np.array([EVENT_SIGMAS * noise, EVENT_SIGMAS * pedestal.smoothed_noise, least_charge])
    blocked = np.zeros([-(-side // PROBE_STEP) for side in pixels.shape], np.bool_)

    bright = labelling.bright_pixels(*levels, threshold, blocked)
    labels = labelling.empty_labels(pixels.shape, bright)
    table = labelling.grow_clusters(*levels, threshold, limits, bright, *labels, blocked)
    stamps, isolated = labelling.cut_stamps(*levels, *labels, table)

    found: dict[str, Any] = dict(zip(labelling.FIELDS, table.T, strict=True))
    with np.errstate(over="ignore"):
        clusters = Clusters(
            **{name: found[name].astype(np.int32) for name in ("column", "row", "pixels")},
            **{name: found[name].astype(np.float32) for name in ("x", "y", "charge", "total_charge", "rms_x", "rms_y")},
            streak=(found["length"] >= _STREAK_LENGTH_PX) & (found["row_share"] > _STREAK_ROW_SHARE),
            isolated=isolated,
            noise=np.full(len(table), noise, np.float32),
            stamps_in_sigmas=np.clip(stamps / np.float32(noise), -6e4, 6e4).astype(np.float16),
        )
    return clusters, blocked


def clusters_in_tiles(tiles: Pixels, noise_e: float) -> tuple[Clusters, Ints]:
    """The clusters in a stack of small images in electrons, and the index of the image that each came from."""
    column = tiles.reshape(-1, tiles.shape[2])
    clusters, _ = find_clusters(column, Pedestal.flat(column.shape, noise_e), 1.0)
    return clusters, clusters.row.astype(np.int64) // tiles.shape[1]


def with_noise(clusters: Clusters, noise_e: float, rng: np.random.Generator) -> Clusters:
    """Compact clusters in electrons as a noisier amplifier would have found them. Faint ones are lost."""
    side, inner = STAMP_PX + 2 * _MARGIN_PX, slice(_MARGIN_PX, -_MARGIN_PX)
    tiles = rng.standard_normal((len(clusters), side, side), np.float32) * np.float32(noise_e)
    missing_share: Floats = np.sqrt(np.maximum(1 - (clusters.noise / noise_e) ** 2, 0))
    tiles[:, inner, inner] = tiles[:, inner, inner] * missing_share[:, None, None] + clusters.stamps
    found, origin = clusters_in_tiles(tiles, noise_e)
    old = clusters[origin]
    return replace(found, column=old.column, row=old.row, x=old.x, y=old.y, isolated=found.isolated & old.isolated)
