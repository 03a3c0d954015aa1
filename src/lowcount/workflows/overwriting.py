"""Keeping an output from taking the place of data, as it would if its own name were forgotten."""

from __future__ import annotations

from pathlib import Path

from lowcount.core.errors import InputError, UnwritableFileError
from lowcount.core.files import reading

_OWN_TABLES = (b"source,", b"start,source,")
_STORED = b'{"format": "lowcount'


def refuse_to_replace_data(output: Path | None, is_stored: bool = False) -> None:
    """Stop if `output` is a spectrum, a frame, a set-up, a sample sheet, a history or another of lowcount's own files.

    An output that `is_stored`, such as a calibration, may replace an earlier calibration or model.
    """
    if output is not None and output.is_file() and (kind := _kind_of_data(output, is_stored)):
        mend = "Check that the output's own name follows its option. To replace this file, delete it first"
        raise UnwritableFileError(f"the output would replace {kind}", mend, output)


def _kind_of_data(path: Path, is_stored: bool) -> str | None:
    with reading(path), path.open("rb") as stream:
        head = stream.read(80).removeprefix(b"\xef\xbb\xbf")
    if not head or head.startswith(_OWN_TABLES):
        return None
    if head.startswith(_STORED):
        return "a history" if b"history" in head else None if is_stored else "a calibration or a model"
    if path.suffix.lower() == ".toml":
        return "a set-up file"

    from lowcount.gamma.formats import is_spectrum_file
    from lowcount.gamma.sample_sheets import SampleSheet
    from lowcount.tritium.frames import is_fits

    if is_fits(path) or is_spectrum_file(path):
        return "a measurement"
    try:
        SampleSheet.load(path)
    except InputError:
        return None
    return "a sample sheet"
