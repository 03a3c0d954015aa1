"""Rice-compressed integer images with one row in each tile, which is what `fpack` writes by default.

Astropy spends more on each of the thousands of tiles than on its pixels, and holds the interpreter's lock meanwhile.
The format is that of the FITS standard 4.0, sections 10.1 and 10.4.1.
"""

from __future__ import annotations

from typing import Any, BinaryIO

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numpy.typing import NDArray

from lowcount.core.compiling import kernel

_PADDING = 8


def decompressed(file: Any, number: int, stream: BinaryIO) -> NDArray[Any]:
    """The pixels of a tile-compressed HDU of an open file. Astropy reads every other kind."""
    from astropy.io import fits

    place = file.fileinfo(number)
    stream.seek(place["hdrLoc"])
    header = fits.Header.fromfile(stream) if stream.read(8) == b"XTENSION" and stream.seek(-8, 1) else {}
    if not _is_plain_rice(header):
        return file[number].data

    rows, bits = header["ZNAXIS2"], header["ZBITPIX"]
    stream.seek(place["datLoc"])
    tiles = np.frombuffer(stream.read(8 * rows), ">i4").reshape(rows, 2).astype(np.int64)
    heap = np.frombuffer(stream.read(min(header["PCOUNT"], place["datSpan"])) + bytes(_PADDING), np.uint8)
    pixels = np.empty((rows, header["ZNAXIS1"]), np.uint32)
    if tiles.min() < 0 or tiles.sum(axis=1).max() > len(heap) - _PADDING or not _decode(heap, tiles, bits, pixels):
        raise ValueError("the compressed pixels are damaged")
    size = bits // 8
    stored = pixels.astype(f"u{size}", copy=False)
    return stored ^ np.array(2 ** (bits - 1), stored.dtype) if header.get("BZERO") else stored.view(f"i{size}")


def _is_plain_rice(header: Any) -> bool:
    bits = header.get("ZBITPIX")
    if header.get("ZCMPTYPE") != "RICE_1" or bits not in (16, 32):
        return False
    stated = {"BLOCKSIZE": 32, "BYTEPIX": 4} | {header.get(f"ZNAME{n}"): header.get(f"ZVAL{n}") for n in (1, 2)}
    required = {
        "ZNAXIS": 2,
        "TFIELDS": 1,
        "NAXIS1": 8,
        "NAXIS2": header.get("ZNAXIS2"),
        "ZTILE1": header.get("ZNAXIS1"),
    }
    return (
        all(header.get(key) == value for key, value in required.items())
        and (stated["BLOCKSIZE"], stated["BYTEPIX"], header.get("BSCALE", 1)) == (32, bits // 8, 1)
        and header.get("BZERO", 0) in (0, 2 ** (bits - 1))
        and not any(key in header for key in ("THEAP", "BLANK", "ZBLANK"))
    )


@kernel()
def _peek(heap: NDArray[np.uint8], bit: int) -> np.uint64:
    """At least 57 bits from this one on, at the top of a word."""
    first, word = np.uint64(bit >> 3), np.uint64(0)
    for step in range(8):
        word = (word << np.uint64(8)) | np.uint64(heap[first + np.uint64(step)])
    return word << np.uint64(bit & 7)


@kernel()
def _top(word: np.uint64, count: int) -> int:
    """The first `count` bits of a word, of which there may be none."""
    return np.int64((word >> np.uint64(1)) >> np.uint64(63 - count))  # type: ignore[return-value]


@kernel()
def _decode(heap: NDArray[np.uint8], tiles: NDArray[np.int64], bits: int, pixels: NDArray[np.uint32]) -> bool:
    """Fill each row from its tile's length and offset. False if a tile ends too early."""
    code_bits, raw_code = (4, 14) if bits == 16 else (5, 25)
    for row in range(len(pixels)):
        out, bit, end = pixels[row], 8 * tiles[row, 1], 8 * (tiles[row, 1] + tiles[row, 0])
        value, bit = _top(_peek(heap, bit), bits), bit + bits
        for start in range(0, len(out), 32):
            if bit > end:
                return False
            low_bits, bit = _top(_peek(heap, bit), code_bits) - 1, bit + code_bits
            word, unread = np.uint64(0), 0
            for column in range(start, min(start + 32, len(out))):
                # A difference is a run of zeros for its high bits, a one, and its low bits.
                folded, zeros = 0, int(np.int64(leading_zeros(word)))
                while low_bits >= 0 and zeros + 1 + low_bits > unread:
                    folded, bit = folded + min(zeros, unread), bit + min(zeros, unread)
                    if bit > end:
                        return False
                    word, unread = _peek(heap, bit), 57
                    zeros = 0 if low_bits == raw_code else int(np.int64(leading_zeros(word)))
                if low_bits == raw_code:
                    folded, bit, unread = _top(word, bits), bit + bits, 0
                elif low_bits >= 0:
                    word <<= np.uint64(zeros + 1)
                    folded, word = (folded + zeros) << low_bits | _top(word, low_bits), word << np.uint64(low_bits)
                    bit, unread = bit + zeros + 1 + low_bits, unread - (zeros + 1 + low_bits)
                value += (folded >> 1) ^ -(folded & 1)
                out[np.uint64(column)] = value
        if bit > end:
            return False
    return True
