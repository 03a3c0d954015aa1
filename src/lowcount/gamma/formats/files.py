"""Reading and writing spectrum files. The format of a file that is read is told by its content."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from lowcount.core.errors import BadValueError, InputError, TooLargeError, UnreadableFileError
from lowcount.core.files import PathLike, read_bytes, write_text
from lowcount.gamma.formats import (
    amptek,
    ava,
    chn,
    cnf,
    columns,
    iec,
    lis,
    n42,
    n42_writer,
    pcf,
    radware,
    s100,
    spc,
    spc_text,
    spe,
    spe_writer,
)
from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.record import Record
from lowcount.gamma.formats.refusals import NotASpectrumError, refuse_by_name
from lowcount.gamma.formats.selection import numbered, one_measurement, with_role
from lowcount.gamma.spectrum import Spectrum

MAX_FILE_BYTES = 64_000_000

# Each has matches(content) and parse(content). Binary formats come first, and plain columns last.
_PARSERS = (chn, spc, cnf, pcf, lis, s100, radware, n42, ava, amptek, spe, iec, spc_text, columns)
_WRITERS = {".n42": n42_writer.to_text, ".spe": spe_writer.to_text}
_SPECTRUM_SUFFIXES = {".ava", ".chn", ".cnf", ".iec", ".lis", ".mca", ".n42", ".pcf", ".spc", ".spe", ".tka"}
_TEXT_SUFFIXES = {".asc", ".csv", ".dat", ".tsv", ".txt", ".xml"}


def read(
    path: PathLike,
    *,
    live_s: float | None = None,
    real_s: float | None = None,
    start: datetime | str | None = None,
    record: int | None = None,
) -> Spectrum:
    """The sample's spectrum in a file. Times that are given replace the file's.

    Blanks and the instrument's own check spectra are passed over, unless the file holds nothing else. Consecutive time
    slices are summed. Of several detectors the first is read, with a flag. Separate measurements need `record`, which
    counts from one in the order of `read_records`.
    """
    with _naming(path):
        records = _parse(path)
        if record is None:
            candidates = with_role(records, "sample") or with_role(records, "blank") or with_role(records, "check")
        else:
            candidates = [numbered(records, record)]
        label, chosen = one_measurement(candidates)
        return chosen.to_spectrum(_source(path, label, records), live_s, real_s, start)


def read_blank(path: PathLike, *, record: int | None = None) -> Spectrum | None:
    """The blank that a file holds beside its sample, from the same detector as `read(path, record=record)`, or None."""
    with _naming(path):
        records = _parse(path)
        samples = with_role(records, "sample") if record is None else [numbered(records, record)]
        if not samples or samples[0][1].role == "blank":
            return None
        blanks = [blank for blank in with_role(records, "blank") if blank[1].detector == samples[0][1].detector]
        if not blanks:
            return None
        label, chosen = one_measurement(blanks)
        return chosen.to_spectrum(_source(path, label, records))


def read_records(path: PathLike) -> list[Spectrum]:
    """Every gamma spectrum in a file, in the file's order."""
    with _naming(path):
        records = _parse(path)
    return [record.to_spectrum(_source(path, f"record {n}", records)) for n, record in enumerate(records, 1)]


def is_spectrum_file(path: PathLike) -> bool:
    """Whether a file in a folder is a spectrum, sound or damaged, and not notes, a set-up, a sidecar or hidden."""
    path = Path(path)
    if path.name.startswith((".", "~$")):
        return False
    if path.suffix.lower() in _SPECTRUM_SUFFIXES:  # even if nothing is left of its content
        return True
    try:
        _parse(path)
    except NotASpectrumError:
        return False
    except InputError as error:
        if error.source or isinstance(error, TooLargeError):  # empty, locked or too large: its content cannot tell
            return path.suffix.lower() in _TEXT_SUFFIXES
    return True


def write(spectrum: Spectrum, path: PathLike) -> None:
    """Write a spectrum whole or not at all: as N42-2012 if the name ends in .n42, or as Ortec SPE if in .spe."""
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise BadValueError("its suffix names no format that can be written", f"Use {' or '.join(_WRITERS)}", path)
    write_text(path, _WRITERS[suffix](spectrum))


def _parse(path: PathLike) -> list[Record]:
    content = Content(path, read_bytes(path, MAX_FILE_BYTES))
    refuse_by_name(content.data[:256])
    parser = next((parser for parser in _PARSERS if parser.matches(content)), None)
    if parser is None:
        raise NotASpectrumError.because("it is in no known format, or its first bytes are damaged")
    records: list[Record] = parser.parse(content)
    if not records:
        raise UnreadableFileError("it holds no gamma spectrum", "Copy or export it again")
    return records


def _source(path: PathLike, label: str, records: list[Record]) -> str:
    return os.fspath(path) if len(records) == 1 else f"{os.fspath(path)} ({label})"


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    """Put the file's name into the errors of parsers, which do not know it."""
    try:
        yield
    except InputError as error:
        error.source = error.source or path
        error.args = (error.cause, error.mend, error.source)
        raise
