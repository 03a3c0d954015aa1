"""The mistakes a user can make. The command line prints each as one message and exits with status 2."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from os import PathLike


class InputError(ValueError):
    """Bad input. The message names the file (where there is one), the cause and the mend.

    >>> str(InputError("it has no live time", "Give it with --live-time", source="a.txt"))
    'a.txt: it has no live time. Give it with --live-time.'
    """

    def __init__(self, cause: str, mend: str = "", source: str | PathLike[str] | None = None) -> None:
        super().__init__(cause, mend, source)
        self.cause, self.mend, self.source = cause, mend, source

    def __str__(self) -> str:
        sentences = " ".join(part if part.endswith((".", "?")) else f"{part}." for part in self.args[:2] if part)
        return f"{self.source}: {sentences}" if self.source else sentences


class UnreadableFileError(InputError):
    """The file is absent, empty, damaged or of another kind."""


class UnwritableFileError(InputError):
    """The output cannot be written where it was asked for."""


class TooLargeError(InputError):
    """The input is past a stated limit of size."""


class MissingValueError(InputError):
    """Neither the file nor the options give a value that the analysis needs."""


class BadValueError(InputError):
    """A value is impossible, ambiguous or unknown."""


class SetupError(InputError):
    """A set-up file has an unknown key, a missing key or impossible values."""


class MismatchError(InputError):
    """Two inputs do not belong together, such as a spectrum and another detector's calibration."""


class UnusableDataError(InputError):
    """The data was read, but does not hold what the job needs, such as peaks to calibrate on."""


class MissingExtraError(InputError):
    """The job needs an optional dependency that is not installed."""


def nearest(word: str, known: Iterable[str]) -> str:
    """Suggest the known word closest to a mistyped one.

    >>> nearest("diamter_mm", ["diameter_mm", "length_mm"])
    "Did you mean 'diameter_mm'?"
    """
    by_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_case, n=1, cutoff=0.5)
    return f"Did you mean '{by_case[close[0]]}'?" if close else f"Choose from: {', '.join(by_case.values())}"
