"""Reading users' files within a size limit, and writing outputs whole or not at all."""

from __future__ import annotations

import codecs
import locale
import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from lowcount.core.errors import TooLargeError, UnreadableFileError, UnwritableFileError

PathLike: TypeAlias = str | os.PathLike[str]

_SYSTEM = codecs.lookup(locale.getencoding()).name
_CODE_PAGE = _SYSTEM if _SYSTEM.startswith(("cp", "gbk")) else "cp1252"
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", _CODE_PAGE, "latin_1"]


def read_bytes(path: PathLike, max_bytes: int) -> bytes:
    """The content of a file that exists, is not empty and is no larger than `max_bytes`."""
    with reading(path), open(path, "rb") as stream:  # noqa: PTH123  (a Path costs as much as the read)
        size = os.fstat(stream.fileno()).st_size
        content = stream.read(size or max_bytes + 1) if size <= max_bytes else b""  # a pipe states no size
    if max(size, len(content)) > max_bytes:
        cause = (
            f"the file has {(size or max_bytes) / 1e6:,.0f} MB, and the limit for its kind is {max_bytes / 1e6:,.0f} MB"
        )
        raise TooLargeError(cause, "Check that it is the right file", path)
    if not content:
        raise UnreadableFileError("the file is empty", "Save or copy it again", path)
    return content


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Report a file or folder that the system cannot open as the user's mistake."""
    if "\0" in os.fspath(path):
        raise UnreadableFileError("cannot be opened (its name holds a zero byte)", "Check the path", path)
    try:
        yield
    except OSError as error:
        raise UnreadableFileError(f"cannot be opened ({error.strerror})", "Check the path", path) from error


def decode(content: bytes) -> str | None:
    """The text in `content`, or None if it is not text.

    A few accents cannot show their code page, so the choice is left among Unicode, this computer's and the Western one.

    >>> [decode("März;5 µg".encode(coding)) for coding in ("cp1252", "utf-8")]
    ['März;5 µg', 'März;5 µg']
    """
    from charset_normalizer import from_bytes

    best = from_bytes(content, steps=1, threshold=10, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    return None if best is None else str(best)


def expand(paths: Iterable[PathLike], is_data: Callable[[Path], bool]) -> list[Path]:
    """Replace each folder by its data files, sorted by name. A file named twice is kept once."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        with reading(path):
            members = sorted(p for p in path.iterdir() if p.is_file() and is_data(p)) if path.is_dir() else [path]
        if not members:
            raise UnreadableFileError("the folder holds no data files", "Name the folder that holds them", path)
        for member in members:
            found.setdefault(member.resolve(), member)
    return list(found.values())


def refuse_overwrite(output: PathLike | None, inputs: Iterable[PathLike | None]) -> None:
    """Stop before an output replaces one of the files it is made from."""
    if output is not None and any(_are_one(Path(output), Path(path)) for path in inputs if path):
        raise UnwritableFileError("the output would replace an input file", "Choose another name", output)


def _are_one(path: Path, other: Path) -> bool:
    """Only the files themselves show whether names in different letter cases are one."""
    return path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only if the block finishes."""
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{uuid.uuid4().hex[:12]}.part{Path(path).suffix}"
    try:
        if target.exists() and not target.is_file():
            raise UnwritableFileError("this is a folder or a device", "Name a file", path)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        mend = "Close it if it is open, free some space or choose another place"
        raise UnwritableFileError(f"cannot be written ({error.strerror or error})", mend, path) from error


def write_text(path: PathLike, text: str, encoding: str = "utf-8") -> None:
    """Write a text file whole or not at all."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding=encoding, newline="")
