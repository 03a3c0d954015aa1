"""One amplifier of one frame, reduced to its clusters and the few numbers that the later steps need."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from lowcount.core.arrays import Bools
from lowcount.core.errors import BadValueError, MismatchError
from lowcount.tritium.calibration import Calibration
from lowcount.tritium.clustering import Clusters, find_clusters
from lowcount.tritium.electron_peaks import ElectronPeaks, find_electron_peaks
from lowcount.tritium.frames import MIN_SIDE_PX, Frame, Image, Pixels
from lowcount.tritium.headers import Timing
from lowcount.tritium.labelling import PROBE_STEP
from lowcount.tritium.pedestal import Pedestal, find_pedestal
from lowcount.tritium.setup import Readout

SET_UP, CALIBRATION, HEADER, ELECTRON_PEAKS = "set-up", "calibration", "header", "single-electron peaks"
PLAUSIBLE_NOISE_E = (0.03, 100.0)
_GAIN_TOLERANCE = 0.2
_MAX_ADU = 1e15


@dataclass(frozen=True, eq=False)
class Reading:
    """The reduced image. Positions count from `corner`, and charges are in ADU."""

    source: str
    hdu: int
    timing: Timing | None
    frame_shape: tuple[int, ...]
    corner: tuple[int, int]
    """The first row and column of the part that was searched."""
    stated: tuple[bool, bool]
    """Whether the set-up or the header gave the active rows, and the active columns."""
    fingerprint: bytes
    """The same for two copies of an image."""
    binned: bool
    pedestal: Pedestal
    problem: str | None = None
    """Why the amplifier cannot be used."""
    smeared: bool = False
    gain_adu_per_e: float | None = None
    gain_origin: str | None = None
    peaks: ElectronPeaks | None = None
    saturated_share: float = 0.0
    """Of the compact clusters."""
    clusters: Clusters = field(default_factory=lambda: Clusters.join([]))
    blocked_bits: NDArray[np.uint8] = field(default_factory=lambda: np.zeros((0, 0), np.uint8))

    @property
    def layout(self) -> tuple[object, ...]:
        """Equal for readings of the same pixels."""
        return self.hdu, self.frame_shape, self.corner, len(self.pedestal.rows), len(self.pedestal.columns)

    @property
    def blocked(self) -> Bools:
        """For every fifth pixel of every fifth row, whether a cluster lies too near for a new one to be isolated."""
        probes = len(self.pedestal.columns[::PROBE_STEP])
        return np.unpackbits(self.blocked_bits, axis=1, count=probes).astype(np.bool_)

    @property
    def masked_columns(self) -> tuple[int, ...]:
        """Hot and dead columns, zero-based in the whole image."""
        return tuple((np.flatnonzero(np.isnan(self.pedestal.columns)) + self.corner[1]).tolist())

    @property
    def read_noise_adu(self) -> float:
        """The noise without that of the dark charge, where single electrons can be told apart."""
        return self.peaks.read_noise_adu if self.peaks else self.pedestal.noise

    @property
    def noise_e(self) -> float:
        """The noise of a pixel, dark charge included; NaN without a gain."""
        return self.pedestal.noise / (self.gain_adu_per_e or np.nan)

    def electrons(self) -> Clusters:
        """The clusters in electrons."""
        return self.clusters.in_electrons(self.gain_adu_per_e or np.nan)


def reduce_image(frame: Frame, image: Image, readout: Readout, calibration: Calibration | None = None) -> Reading:
    """Find the pedestal, noise, masks, gain and clusters of one image."""
    rows, columns, overscan_columns = _spans(frame, image, readout)
    pixels = np.ascontiguousarray(image.pixels[slice(*rows), slice(*columns)])
    with np.errstate(invalid="ignore", over="ignore"):
        row_sums = pixels.sum(axis=1)
    if not np.isfinite(row_sums).all():
        pixels = np.where(np.abs(pixels) < _MAX_ADU, pixels, np.float32(np.nan))
    overscan = image.pixels[slice(*rows), slice(*overscan_columns)] if overscan_columns else None
    pedestal = find_pedestal(pixels, overscan)
    if pedestal and pedestal.inverted:
        pixels = -pixels
        pedestal = find_pedestal(pixels, None if overscan is None else -overscan)
    reading = Reading(
        frame.source,
        image.hdu,
        frame.timing,
        image.pixels.shape,
        corner=(rows[0], columns[0]),
        stated=(bool(readout.active_rows or image.active_rows), bool(readout.active_columns or image.active_columns)),
        fingerprint=hashlib.sha256(row_sums.tobytes()).digest(),
        binned=image.binned,
        pedestal=pedestal or Pedestal.flat(pixels.shape, np.nan),
    )
    if pedestal is None:
        return replace(reading, problem="dead: its pixels do not vary")

    reading = _with_gain(reading, image, pixels, readout, calibration)
    clusters, blocked = find_clusters(pixels, pedestal, reading.gain_adu_per_e)
    saturated = (pixels[clusters.row, clusters.column] >= image.saturation_adu)[clusters.compact]
    share = float(saturated.mean()) if len(saturated) else 0.0
    return replace(reading, clusters=clusters, blocked_bits=np.packbits(blocked, axis=1), saturated_share=share)


def _spans(
    frame: Frame, image: Image, readout: Readout
) -> tuple[tuple[int, int], tuple[int, int], tuple[int, int] | None]:
    """The rows and columns to search, and the overscan columns."""
    height, width = image.pixels.shape
    overscan = readout.overscan_columns or image.overscan_columns
    beside = max((0, overscan[0]), (overscan[1], width), key=lambda span: span[1] - span[0]) if overscan else (0, width)
    rows = readout.active_rows or image.active_rows or (0, height)
    columns = readout.active_columns or image.active_columns or beside
    for name, span, size, least in (
        ("overscan_columns", overscan or (0, 1), width, 1),
        ("active_columns", columns, width, MIN_SIDE_PX),
        ("active_rows", rows, height, MIN_SIDE_PX),
    ):
        if span[1] > size or span[1] - span[0] < least:
            cause = f"{name} = {list(span)} does not suit HDU {image.hdu}, which has {width} columns and {height} rows"
            raise BadValueError(cause, f"In the set-up, give at least {least} that lie within the image", frame.source)
    return rows, columns, overscan


def _with_gain(
    reading: Reading, image: Image, pixels: Pixels, readout: Readout, calibration: Calibration | None
) -> Reading:
    """Take the gain from the set-up, the calibration, the single-electron peaks or the header, in this order."""
    low, high = PLAUSIBLE_NOISE_E
    stated = image.gains_adu_per_e
    if len(stated) > 1:
        stated = tuple(gain for gain in stated if low < reading.pedestal.noise / gain < high)
    entry = calibration and calibration.amplifier(image.hdu)
    gains = {
        SET_UP: readout.gain_adu_per_e,
        CALIBRATION: entry.gain_adu_per_e if entry else None,
        HEADER: stated[0] if len(stated) == 1 else None,
    }
    worth_a_look = image.samples > 1 or not any(gains.values())
    peaks = find_electron_peaks(pixels, np.isfinite(reading.pedestal.columns)) if worth_a_look else None
    gains[ELECTRON_PEAKS] = peaks.gain_adu_per_e if peaks else None
    origin = next((origin for origin in (SET_UP, CALIBRATION, ELECTRON_PEAKS, HEADER) if gains[origin]), None)
    gain = gains[origin] if origin else None
    own = gains[ELECTRON_PEAKS] or (gains[HEADER] if entry and entry.gain_origin == HEADER else None)
    if origin == CALIBRATION and gain and own and abs(own / gain - 1) > _GAIN_TOLERANCE:
        cause = f"HDU {image.hdu} has a gain of {own:.4g} ADU/e-, but the calibration has {gain:.4g}"
        raise MismatchError(cause, "Use a calibration taken with the same readout settings", reading.source)
    return replace(reading, gain_adu_per_e=gain, gain_origin=origin, peaks=peaks)
