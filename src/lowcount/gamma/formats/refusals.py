"""Files that users mistake for a spectrum, or whose format has no reader, refused by name."""

from __future__ import annotations

from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats.record import NotASpectrumError

_EXPORT = "Export it as N42 or SPE, for example with InterSpec"

# How the file starts, what it is, and the mend.
_HOLD_A_SPECTRUM = [
    (
        b"\xf3\xff\xff\xff",
        "an Ortec list-mode file, which holds single events",
        "Open it in Maestro or GammaVision and save it as SPE",
    ),
    (
        b"version https://git-lfs",
        "a Git LFS pointer, which only stands in for the real file",
        "Fetch that with 'git lfs pull'",
    ),
    (b"BEGIN IMS", "an IMS (PHD) message", _EXPORT),
    (b"SHIFR=", "an LSRM SpectraLine spectrum", _EXPORT),
]
_HOLD_SOMETHING_ELSE = [
    (b"PK\x03\x04", "a ZIP archive or an Excel workbook", "Unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel or Word document", "Save the counts as CSV"),
    (b"\x1f\x8b", "compressed with gzip", "Unpack it"),
    (b"%PDF", "a PDF document", "Name the spectrum file itself"),
    (b"SIMPLE  =", "a FITS image", "CCD frames go to 'lowcount tritium'"),
    (b"REPORT-FILE from", "an MCD file, which holds only times and settings", "Name the data file beside it"),
]


def refuse_by_name(head: bytes) -> None:
    """Raise if the first bytes of a file are those of a kind that is known and not read."""
    for kinds, error in [(_HOLD_A_SPECTRUM, UnreadableFileError), (_HOLD_SOMETHING_ELSE, NotASpectrumError)]:
        for opening, what, mend in kinds:
            if head.startswith(opening):
                raise error(f"it is {what}", mend)
    if b"<mcadata" in head[:200]:
        raise UnreadableFileError("it is a Canberra Lynx AVA file", "Export it as CNF or TKA")
