"""Results that are slow to compute and safe to lose, kept in the user's cache folder."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from lowcount.core.errors import InputError
from lowcount.core.provenance import versions
from lowcount.core.storage import Stored

Kept = TypeVar("Kept", bound=Stored)


def cached(kind: type[Kept], key: str, compute: Callable[[], Kept]) -> Kept:
    """The stored result for `key`, computed and stored if there is none that can be read.

    `LOWCOUNT_CACHE` moves the folder. Files appear whole or not at all, so processes can share it.
    """
    digest = hashlib.sha256(f"{kind.FORMAT} {kind.VERSION} {versions()['lowcount']} {key}".encode()).hexdigest()
    path = (
        Path(os.environ.get("LOWCOUNT_CACHE") or user_cache_path("lowcount", appauthor=False)) / f"{digest[:32]}.json"
    )
    with suppress(InputError):
        return kind.load(path)
    result = compute()
    with suppress(InputError):  # a full or read-only cache costs time, never a result
        result.save(path)
    return result
