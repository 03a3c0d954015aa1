"""Reading users' files within a size limit, and writing outputs whole or not at all."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from lowcount.core.errors import TooLargeError, UnreadableFileError, UnwritableFileError

PathLike: TypeAlias = str | os.PathLike[str]


def read_bytes(path: PathLike, max_bytes: int) -> bytes:
    """The content of a file that exists, is not empty and is no larger than `max_bytes`."""
    try:
        size = Path(path).stat().st_size
        if size > max_bytes:
            cause = f"the file has {size / 1e6:,.0f} MB, and the limit for its kind is {max_bytes / 1e6:,.0f} MB"
            raise TooLargeError(cause, "Check that it is the right file", path)
        content = Path(path).read_bytes()
    except OSError as error:
        raise UnreadableFileError(f"cannot be opened ({error.strerror})", "Check the path", path) from error
    if not content:
        raise UnreadableFileError("the file is empty", "Save or copy it again", path)
    return content


def decode(content: bytes) -> str | None:
    """The text in `content`, or None if it is not text."""
    from charset_normalizer import from_bytes

    best = from_bytes(content).best()
    return None if best is None else str(best)


def expand(paths: Iterable[PathLike], is_data: Callable[[Path], bool]) -> list[Path]:
    """Replace each folder by its data files, sorted by name. A file named twice is kept once."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        members = sorted(p for p in path.iterdir() if p.is_file() and is_data(p)) if path.is_dir() else [path]
        if not members:
            raise UnreadableFileError("the folder holds no data files", "Name the folder that holds them", path)
        for member in members:
            found.setdefault(member.resolve(), member)
    return list(found.values())


def refuse_overwrite(output: PathLike | None, inputs: Iterable[PathLike | None]) -> None:
    """Stop before an output replaces one of the files it is made from."""
    if output is not None and Path(output).resolve() in {Path(path).resolve() for path in inputs if path}:
        raise UnwritableFileError("the output would replace an input file", "Choose another name", output)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only if the block finishes."""
    target = Path(path)
    temporary = target.parent / f".{uuid.uuid4().hex[:12]}.part{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        mend = "Close it if it is open, free some space or choose another place"
        raise UnwritableFileError(f"cannot be written ({error.strerror})", mend, path) from error


def write_text(path: PathLike, text: str, encoding: str = "utf-8") -> None:
    """Write a text file whole or not at all."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding=encoding, newline="")
