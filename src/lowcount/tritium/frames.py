"""CCD frames, from FITS files (plain or tile-compressed) or from arrays."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lowcount.core.errors import BadValueError, InputError, TooLargeError, UnreadableFileError
from lowcount.core.files import PathLike, expand, reading
from lowcount.tritium import rice
from lowcount.tritium.fits_layout import count_hdus, not_fits
from lowcount.tritium.headers import Keywords, Timing
from lowcount.tritium.skipper import average_samples

Pixels: TypeAlias = NDArray[np.float32]

MAX_VALUES_PER_FRAME = 500_000_000
MIN_SIDE_PX = 16
_HIGH_PEDESTAL_ADU = 2.0**22
_LARGEST_ADU = float(np.finfo(np.float32).max)
_SUFFIXES = (".fits", ".fit", ".fts", ".fz", ".fits.gz")
_NOT_AMPLIFIERS = {"MASK", "BPM", "DQ", "ERR", "ERROR", "VAR", "VARIANCE", "IVAR", "UNCERT", "WEIGHT"}


@dataclass(frozen=True, eq=False)
class Image:
    """One amplifier's pixels in ADU, as (row, column), with what the header says about them."""

    hdu: int
    pixels: Pixels
    gains_adu_per_e: tuple[float, ...] = ()
    active_columns: tuple[int, int] | None = None
    active_rows: tuple[int, int] | None = None
    overscan_columns: tuple[int, int] | None = None
    saturation_adu: float = math.inf
    samples: int = 1
    binned: bool = False


@dataclass(frozen=True, eq=False)
class Frame:
    """One exposure: an image for each amplifier."""

    source: str
    images: tuple[Image, ...]
    timing: Timing | None = None

    @classmethod
    def from_arrays(
        cls,
        *amplifiers: ArrayLike,
        exposure_s: float | None = None,
        gain_adu_per_e: float | None = None,
        source: str = "array",
    ) -> Frame:
        """A frame with one 2-D array for each amplifier. They are numbered from 1, as extensions of a file are."""
        for name, value in (("exposure_s", exposure_s), ("gain_adu_per_e", gain_adu_per_e)):
            if value is not None and not 0 < value < math.inf:
                raise BadValueError(f"{name} is {value}", "Give a positive number", source)
        arrays = [np.asarray(amplifier) for amplifier in amplifiers]
        if not arrays or any(array.ndim != 2 or min(array.shape) < MIN_SIDE_PX for array in arrays):
            mend = f"Give 2-D arrays of at least {MIN_SIDE_PX} x {MIN_SIDE_PX} pixels"
            raise BadValueError("this is not an image", mend, source)
        gains = (gain_adu_per_e,) if gain_adu_per_e else ()
        images = tuple(Image(hdu, _single_precision(array)[0], gains) for hdu, array in enumerate(arrays, 1))
        return cls(source, images, Timing(exposure_s) if exposure_s else None)


FrameLike: TypeAlias = PathLike | Frame | NDArray[Any]
Frames: TypeAlias = FrameLike | Iterable[FrameLike]
"""Files, folders, Frames or 2-D arrays, alone or several. A 3-D array is a stack of one-amplifier frames."""


def list_frames(frames: Frames, label: str = "array") -> list[Path | Frame]:
    """The frames one by one, with folders opened but no file read yet."""
    is_single = isinstance(frames, str | os.PathLike | Frame) or (isinstance(frames, np.ndarray) and frames.ndim < 3)
    members: list[Any] = [frames] if is_single else list(frames)  # type: ignore[arg-type]
    if not members:
        raise BadValueError("no frames were given", "Name at least one file or folder")
    paths = [member for member in members if isinstance(member, str | os.PathLike)]
    in_memory = [
        member if isinstance(member, Frame) else Frame.from_arrays(member, source=f"{label} {number}")
        for number, member in enumerate(members, 1)
        if not isinstance(member, str | os.PathLike)
    ]
    return [*expand(paths, is_fits), *in_memory]


def read_frame(path: PathLike, hdus: Sequence[int] | None = None) -> Frame:
    """Read the images of a FITS file, or only those in `hdus`. Raw skipper samples are averaged."""
    with reading(path), Path(path).open("rb") as stream:
        try:
            return _frame_in(stream, hdus, path)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # Astropy reports damage by many kinds of exception
            raise not_fits(path) from error


def _frame_in(stream: BinaryIO, hdus: Sequence[int] | None, path: PathLike) -> Frame:
    from astropy.io import fits

    whole_hdus = count_hdus(stream, path)
    with fits.open(stream, memmap=False) as file:
        numbers = chosen_hdus([number for number in range(whole_hdus) if _is_amplifier(file[number])], hdus, path)
        values = sum(math.prod(file[number].shape) for number in numbers)
        if values > MAX_VALUES_PER_FRAME:
            cause = f"the frame has {values:,} values, and the limit is {MAX_VALUES_PER_FRAME:,}"
            raise TooLargeError(cause, "Average its samples, or choose fewer hdus in the set-up", path)
        keywords = [Keywords(file[number].header, file[0].header) for number in numbers]
        arrays = (
            rice.decompressed(file, n, stream) if isinstance(file[n], fits.CompImageHDU) else file[n].data
            for n in numbers
        )
        images = tuple(_image(*parts, path) for parts in zip(numbers, arrays, keywords, strict=True))
        return Frame(str(path), images, next(filter(None, (keys.timing() for keys in keywords)), None))


def chosen_hdus(present: Sequence[int], wanted: Sequence[int] | None, source: PathLike) -> list[int]:
    """The HDUs to analyse, all of which must be there."""
    if not present:
        raise UnreadableFileError("the file holds no image", "Give a CCD frame", source)
    if missing := sorted(set(wanted or ()) - set(present)):
        raise BadValueError(
            f"HDU {missing[0]} is not an image", f"Choose the set-up's hdus from {list(present)}", source
        )
    return [number for number in present if wanted is None or number in wanted]


def is_fits(path: Path) -> bool:
    """Whether a file in a folder is taken for a frame."""
    return path.name.lower().endswith(_SUFFIXES) and not path.name.startswith(".")


def original_of(path: PathLike) -> Path | None:
    """The file that a compressed frame was made from. Its pixels may differ, since fpack rounds those that are floats.

    >>> original_of("a.fits.fz").name, original_of("a.fits")
    ('a.fits', None)
    """
    return Path(path).with_suffix("") if Path(path).suffix.lower() in (".fz", ".gz") else None


def _is_amplifier(hdu: Any) -> bool:
    sides = sorted(hdu.shape) if hdu.is_image else []
    return len(sides) >= 2 and sides[-2] >= MIN_SIDE_PX and hdu.name.upper() not in _NOT_AMPLIFIERS


def _image(hdu: int, data: NDArray[Any], keywords: Keywords, path: PathLike) -> Image:
    full_scale = np.iinfo(data.dtype).max if data.dtype.kind in "iu" else math.inf
    saturation = keywords.number("SATURATE") or math.inf
    active, overscan = keywords.section("DATASEC", "TRIMSEC"), keywords.section("BIASSEC")
    pixels = average_samples(np.squeeze(data), keywords)
    if pixels.ndim != 2 or min(pixels.shape) < MIN_SIDE_PX:
        cause = f"HDU {hdu} has the shape {data.shape}, which is neither an image nor NSAMP samples of one"
        raise UnreadableFileError(cause, "Save one frame in each file", path)
    if active and (active[0][1] > pixels.shape[1] or active[1][1] > pixels.shape[0]):
        active = overscan = None  # left over from before the image was trimmed
    beside_active = overscan and overscan[0][1] <= pixels.shape[1] and not (active and overscan[0] == active[0])
    pixels, level = _single_precision(pixels)
    return Image(
        hdu,
        pixels,
        keywords.gains_adu_per_e(),
        active_columns=active[0] if active else None,
        active_rows=active[1] if active else None,
        overscan_columns=overscan[0] if overscan and beside_active else None,
        saturation_adu=(saturation if 0 < saturation < _LARGEST_ADU else full_scale) - level,
        samples=keywords.samples(),
        binned=keywords.binned(),
    )


def _single_precision(pixels: NDArray[Any]) -> tuple[Pixels, float]:
    """The pixels, and the level taken off them: that of a pedestal so high that rounding would swallow the noise."""
    probe = np.sort(pixels[len(pixels) // 2, :: pixels.shape[1] // MIN_SIDE_PX].astype(np.float64))
    level = float(probe[len(probe) // 2])
    level = level if _HIGH_PEDESTAL_ADU < abs(level) < _LARGEST_ADU else 0.0
    with np.errstate(over="ignore", invalid="ignore"):  # what does not fit becomes infinite, and is masked
        return np.ascontiguousarray(pixels.astype(np.float64) - level if level else pixels, dtype=np.float32), level
