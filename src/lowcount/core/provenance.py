"""What a result was computed from, and with which software."""

from __future__ import annotations

import hashlib
import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lowcount.core.files import PathLike


@dataclass(frozen=True)
class Provenance:
    """Software versions, the SHA-256 of each input file, and the settings in force."""

    versions: Mapping[str, str] = field(default_factory=dict)
    inputs: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, files: Iterable[object], settings: Mapping[str, Any], **table_versions: str) -> Provenance:
        """Record a run. Members of `files` that are not paths (arrays, None) have no hash and are passed over."""
        inputs = {str(path): sha256(path) for path in files if isinstance(path, str | Path)}
        return cls({**versions(), **table_versions}, inputs, dict(settings))


def sha256(path: PathLike) -> str:
    """The hash of a file's content."""
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@cache
def versions() -> dict[str, str]:
    """The versions of lowcount and of the libraries that its numbers depend on."""
    libraries = {name: version(name) for name in ("lowcount", "numpy", "scipy", "numba")}
    return {**libraries, "python": platform.python_version()}
