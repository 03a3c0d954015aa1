"""A walk over a FITS file's headers, which refuses damage and excess before any pixel is unpacked.

Astropy would unpack a whole gzip stream to find its headers, and drops the HDUs behind a damaged one with only a
warning. The sizes are those of the FITS standard 4.0, section 4.4.1.
"""

from __future__ import annotations

import gzip
import math
import os
import re
from typing import IO

from lowcount.core.errors import TooLargeError, UnreadableFileError
from lowcount.core.files import PathLike

MAX_HDUS = 1000
MAX_HEADER_BYTES = 10_000_000  # of all the headers together
MAX_UNZIPPED_BYTES = 500_000_000

_BLOCK, _CARD = 2880, 80
_MAX_INDEX = 999
_FILLER, _MAX_PADDING = b"\0 \r\n\x1a", 1_000_000
_END = re.compile(rb"(?:.{80})*?END {5}", re.DOTALL)
_SIZE = re.compile(rb"(Z?BITPIX|Z?NAXIS\d{0,3}|PCOUNT|GCOUNT|TFIELDS) *= *([-+]?\d+)")


def not_fits(path: PathLike) -> UnreadableFileError:
    """The error for any damage."""
    cause = "this is not a FITS file, or it is cut short or damaged"
    return UnreadableFileError(cause, "Give a whole .fits or .fz frame", path)


def count_hdus(file: IO[bytes], path: PathLike) -> int:
    """The number of HDUs in a file, plain or gzipped, all of which are whole. It is left at its start."""
    if not (opening := file.read(2)):
        raise UnreadableFileError("the file is empty", "Give a whole .fits or .fz frame", path)
    if opening == b"\x1f\x8b":
        # A gzip file ends with its unpacked size. That spares a slow walk; in a small one, it is more likely damage.
        if file.seek(-4, os.SEEK_END) > MAX_UNZIPPED_BYTES / 10:
            _check_unzipped(int.from_bytes(file.read(), "little"), path)
        file.seek(0)
        with gzip.GzipFile(fileobj=file) as unzipped:
            hdus = _walk(unzipped, path)
    else:
        file.seek(0)
        hdus = _walk(file, path)
    file.seek(0)
    return hdus


def _walk(stream: IO[bytes] | gzip.GzipFile, path: PathLike) -> int:
    header_bytes = 0
    for number in range(MAX_HDUS + 1):
        blocks = [stream.read(_BLOCK)]
        if number and not blocks[0].strip(_FILLER):  # the end, to which some writers add a little padding
            if stream.read(_MAX_PADDING).strip(_FILLER) or stream.read(1):
                raise not_fits(path)
            return number
        if not blocks[0].startswith(b"XTENSION" if number else b"SIMPLE"):
            raise not_fits(path)
        while not _END.match(blocks[-1]):
            if len(blocks[-1]) < _BLOCK or header_bytes + len(blocks) * _BLOCK > MAX_HEADER_BYTES:
                raise not_fits(path)
            blocks.append(stream.read(_BLOCK))
        header_bytes += len(blocks) * _BLOCK
        size = _data_bytes(b"".join(blocks), path)
        if isinstance(stream, gzip.GzipFile):
            _check_unzipped(stream.tell() + size, path)
        if size and not (stream.seek(size - 1, os.SEEK_CUR) and stream.read(1)):
            raise not_fits(path)
        stream.read(-size % _BLOCK)  # the last HDU may lack its padding
    raise TooLargeError(f"it has more than the limit of {MAX_HDUS:,} HDUs", "Save one frame in each file", path)


def _check_unzipped(size: int, path: PathLike) -> None:
    if size > MAX_UNZIPPED_BYTES:
        cause = f"it states that it unpacks to more than the limit of {MAX_UNZIPPED_BYTES / 1e6:,.0f} MB"
        raise TooLargeError(cause, "Unpack it first, or compress it with fpack", path)


def _data_bytes(header: bytes, path: PathLike) -> int:
    pairs = [(card[1].decode(), int(card[2])) for card in _SIZE.finditer(header) if card.start() % _CARD == 0]
    sizes = dict(pairs)
    if max(sizes.get(key, 0) for key in ("NAXIS", "ZNAXIS", "TFIELDS")) > _MAX_INDEX:  # Astropy would count up to it
        raise not_fits(path)
    sides = [sizes.get(f"NAXIS{axis + 1}", -1) for axis in range(sizes.get("NAXIS", 0))]
    counts = [sizes.get("NAXIS", -1), *sides, *(value for key, value in pairs if "BITPIX" not in key)]
    if sizes.get("BITPIX") not in (8, 16, 32, 64, -32, -64) or min(counts) < 0 or len(set(pairs)) > len(sizes):
        raise not_fits(path)
    values = sizes.get("GCOUNT", 1) * (sizes.get("PCOUNT", 0) + math.prod(sides)) if sides else 0
    return abs(sizes["BITPIX"]) // 8 * values
