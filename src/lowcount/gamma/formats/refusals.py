"""Why a file is refused: it is of another kind, damaged or too large."""

from __future__ import annotations

from lowcount.core.errors import TooLargeError, UnreadableFileError

MAX_RECORDS = 10_000
MAX_TOTAL_CHANNELS = 20_000_000

_EXPORT = "Export it as N42 or SPE, for example with InterSpec"

# How the file starts, what it is, and the mend.
_HOLD_A_SPECTRUM = [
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


class NotASpectrumError(UnreadableFileError):
    """The file is something else, such as notes or a table of results. Folders pass over it."""

    @classmethod
    def because(cls, reason: str) -> NotASpectrumError:
        mend = "Use a CNF, SPE, CHN, SPC, N42, IEC, TKA, MCA or PCF file, or columns of channel or energy and counts"
        return cls(f"it is not a spectrum: {reason}", mend)


def damaged(cause: str) -> UnreadableFileError:
    """The error for a file of a known format that breaks its rules. The caller of the parser adds the file's name."""
    return UnreadableFileError(cause, "Copy or export it again")


def check_complete(found: int, declared: int) -> None:
    """Refuse channel data that is shorter or longer than its header says."""
    if found < declared:
        raise damaged(f"it is truncated: it holds {found} of the {declared} channels that it declares")
    if found > declared:
        raise damaged(f"it holds {found} values for the {declared} channels that it declares")


def check_totals(records: int, channels: int) -> None:
    """Refuse a file with too many records, or too many channels in all of them together."""
    for found, limit, what in [(records, MAX_RECORDS, "records"), (channels, MAX_TOTAL_CHANNELS, "channels in all")]:
        if found > limit:
            raise TooLargeError(f"it has more than the limit of {limit:,} {what}", "Sum or split its records first")


def too_long(cause: str) -> TooLargeError:
    """The error for a text that is longer than any spectrum's."""
    return TooLargeError(cause, "Check that it is one spectrum, not a list of events")


def refuse_by_name(head: bytes) -> None:
    """Raise if the first bytes of a file are those of a kind that is known and not read."""
    for kinds, error in [(_HOLD_A_SPECTRUM, UnreadableFileError), (_HOLD_SOMETHING_ELSE, NotASpectrumError)]:
        for opening, what, mend in kinds:
            if head.startswith(opening):
                raise error(f"it is {what}", mend)
