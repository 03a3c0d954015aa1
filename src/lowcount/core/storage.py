"""Files that users keep, such as calibrations: JSON that names its format and version, with a checksum."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, ValidationError

from lowcount.core.arrays import Floats
from lowcount.core.errors import UnreadableFileError
from lowcount.core.files import PathLike, read_bytes, write_text
from lowcount.core.setup import describe

MAX_STORED_BYTES = 100_000_000


def _finite_array(values: Any) -> Floats:
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, OverflowError) as error:
        raise ValueError("expected numbers") from error
    if not np.isfinite(array).all():
        raise ValueError("expected finite numbers")
    array.flags.writeable = False
    return array


StoredArray = Annotated[Floats, PlainValidator(_finite_array), PlainSerializer(np.ndarray.tolist)]
"""A read-only array of finite numbers, stored as nested lists."""


def _checksum(content: Mapping[str, Any]) -> str:
    """Of the values alone, so that a file may be indented or given other line ends."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


class Record(BaseModel):
    """An immutable part of a stored file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Stored(Record):
    """A stored file. To change a released layout, raise VERSION and add a migration from the old version."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int]
    MIGRATIONS: ClassVar[Mapping[int, Callable[[dict[str, Any]], dict[str, Any]]]] = {}

    def save(self, path: PathLike) -> None:
        """Write the file whole or not at all."""
        content = self.model_dump(mode="json")
        heading = {"format": self.FORMAT, "version": self.VERSION, "checksum": _checksum(content)}
        write_text(path, json.dumps(heading | content))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a file of this or any earlier version."""
        stored = read_bytes(path, MAX_STORED_BYTES)
        mend = f"Give a {cls.FORMAT} file, or make it again"
        try:
            content = json.loads(stored if b'"format"' in stored else "")  # other JSON may be huge, and is not parsed
            kind, version = content.pop("format"), int(content.pop("version"))
            is_whole = "checksum" not in content or content.pop("checksum") == _checksum(content)
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            raise UnreadableFileError(f"this is not a {cls.FORMAT}, or it is damaged", mend, path) from error
        if kind != cls.FORMAT:
            raise UnreadableFileError(f"this is a {ascii(str(kind)[:60])[1:-1]}", mend, path)
        if version > cls.VERSION:
            raise UnreadableFileError(f"it has the newer format version {version}", "Upgrade lowcount", path)
        if not is_whole:
            cause = "the file is damaged or was edited: its content does not match its checksum"
            raise UnreadableFileError(cause, "Copy it again, or make it again", path)
        for old in range(version, cls.VERSION):
            if old not in cls.MIGRATIONS:
                raise UnreadableFileError(f"there is no format version {old}", mend, path)
            content = cls.MIGRATIONS[old](content)
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            raise UnreadableFileError(f"the file is damaged ({describe(error)})", mend, path) from error
