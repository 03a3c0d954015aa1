"""The members of a batch: each spectrum, with the row of the sample sheet that names it."""

from __future__ import annotations

import filecmp
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple
from unicodedata import normalize

from lowcount.core.errors import BadValueError, InputError, MissingValueError, UnreadableFileError
from lowcount.core.files import reading
from lowcount.core.sheets import Row
from lowcount.gamma.formats import is_spectrum_file
from lowcount.gamma.inputs import SpectrumLike, each_spectrum, name_of
from lowcount.gamma.sample_sheets import Details, SampleSheet
from lowcount.gamma.spectrum import Spectrum
from lowcount.transport.setups import Sample


class Member(NamedTuple):
    """One spectrum of a run, or the reason why it cannot be assayed."""

    name: str
    given: SpectrumLike | None
    details: Details = Details()
    error: InputError | None = None


def members_of(
    given: Sequence[SpectrumLike], blank: Spectrum | None, sheet: SampleSheet | None, sample: Sample | None
) -> list[Member]:
    """The spectra in the order in which they were given, or else in the sheet's.

    A file with no row is an error. So is a row with no file, unless single files were picked.
    """
    if sheet is None:
        spectra = each_spectrum(given, blank)
        return [
            Member(name_of(one, f"spectrum {n}" if len(spectra) > 1 else "spectrum"), one)
            for n, one in enumerate(spectra, 1)
        ]
    if not all(isinstance(one, str | os.PathLike) for one in given):
        raise BadValueError("a sample sheet names files, and these spectra are arrays", "Give files, or no sheet")
    home, rows = Path(sheet.sheet.path).parent, sheet.sheet.rows
    picked = [Path(name_of(one)) for one in each_spectrum(given, blank, sheet.sheet.path)] if given else []
    files = _Files(picked or _listed({row.path("file").parent for row in rows}), home)

    rows_of: dict[Path, list[Row]] = {path: [] for path in picked}
    lost = []
    for row in rows:
        named = files.named(row.path("file", from_sheet=False))
        if len(named) > 1 and not picked:
            named = list(filter(is_spectrum_file, named)) or named
        if len(named) == 1:
            rows_of.setdefault(named[0], []).append(row)
        elif named or not picked or any(Path(name_of(one)).is_dir() for one in given):
            lost.append(Member(row.cells.get("file") or f"line {row.line}", None, error=_unmatched(row, named)))
    return [_member(path, sheet, own, sample) for path, own in rows_of.items()] + lost


def _listed(folders: Iterable[Path]) -> Iterator[Path]:
    for folder in sorted(filter(os.path.isdir, folders)):
        yield from sorted(path for path in folder.iterdir() if path.is_file())


class _Files:
    """Files by the names that a sheet may give them: in any case, and without their folder or their suffix."""

    def __init__(self, paths: Iterable[Path], home: Path) -> None:
        self._home = home
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in paths:
            for name in {_plain(path.name), _plain(path.stem)}:
                self._by_name[name].append(path)

    def named(self, written: Path) -> list[Path]:
        """The file at that path from the sheet's folder, or else all whose paths end so."""
        alike = self._by_name.get(_plain(written.name), []) if written.name else []
        folder = (self._home / written).parent.resolve()
        beside = [path for path in alike if path.parent.resolve() == folder]
        found = beside or [path for path in alike if _ends_with(path.absolute().parent, written.parent)]
        return [path for path in found if path.name == written.name] or found


def _plain(name: str) -> str:
    """A spreadsheet drops the leading zeros of a name that is a number."""
    return name.lstrip("0") if name.isdigit() else normalize("NFC", name).casefold()


def _ends_with(folder: PurePath, end: PurePath) -> bool:
    return not end.parts or [*map(str.casefold, folder.parts[-len(end.parts) :])] == [*map(str.casefold, end.parts)]


def _unmatched(row: Row, named: Sequence[Path]) -> InputError:
    if not row.cells.get("file"):
        return row.error("it names no file", "Fill in the name, or delete the row")
    if named:
        return row.error(f"it could mean {named[0]} or {named[1]}", "Give the file's folder and suffix")
    mend = "Check its name, or delete the row"
    return UnreadableFileError(f"line {row.line}: '{row.cells['file']}' is not among the spectra", mend, row.sheet.path)


def _means_a_namesake(row: Row, path: Path) -> bool:
    """Whether the row's own path leads to another count of this name, as where files are numbered afresh each day."""
    there = row.path("file").with_name(path.name)
    with reading(path):
        return there.is_file() and not (there.samefile(path) or filecmp.cmp(there, path, shallow=False))


def _member(path: Path, sheet: SampleSheet, rows: Sequence[Row], sample: Sample | None) -> Member:
    try:
        if not rows:
            mend = "Add one, or take the file out of the batch"
            raise MissingValueError(f"it has no row in {sheet.sheet.path}", mend, path)
        if not (own := [row for row in rows if not _means_a_namesake(row, path)]):
            cause = f"it names {rows[0].path('file')}, and {path} is another file"
            raise rows[0].error(cause, "Give that file's own sheet, or put its folder in the row")
        details, *others = {sheet.details(row, sample) for row in own}
        if others:
            raise own[-1].error(f"it names the file of line {own[0].line}, with other values", "Keep one of them")
    except InputError as error:
        return Member(str(path), path, error=error)
    return Member(str(path), path, details)
