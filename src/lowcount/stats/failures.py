"""The errors of a run over many files."""

from __future__ import annotations

from collections.abc import Sequence

from lowcount.core.errors import InputError
from lowcount.stats.result import FailedFile


def failed_files(errors: Sequence[tuple[str, Exception]], others_succeeded: bool) -> tuple[FailedFile, ...]:
    """Each file's name and error as part of an answer. If no file gave anything, the first error is raised."""
    if errors and not others_succeeded:
        name, error = errors[0]
        if len(errors) == 1 or not isinstance(error, InputError):
            raise error
        cause = f"{error.cause} (the first of {len(errors)} that all failed)"
        raise type(error)(cause, error.mend, error.source or name) from error
    return tuple(FailedFile(name, _message(name, error)) for name, error in errors)


def _message(name: str, error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error).removeprefix(f"{name}: ")
    return f"lowcount failed on it ({error!r}). Assay it alone to see where."
