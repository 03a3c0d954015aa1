"""Hot loops, compiled by Numba and kept on disk: beside the package or, if that is read-only, in the user's cache."""

from __future__ import annotations

import inspect
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`njit(cache=True, nogil=True, **options)`, with a cache whose faults cost time and never a result."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher = njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # there is no folder to write to
            dispatcher._cache = _Cache(function)
        return dispatcher

    return compiled


class _Files(IndexDataCacheFile):  # type: ignore[misc]
    def _data_name(self, number: int) -> str:
        """Numba writes its index before the code. A name used again would point to old code if that write failed."""
        return self._data_name_pattern.format(number=uuid.uuid4().int >> 80)


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba compares only the function's own file. Its time shows a new installation, where a callee may differ.
        source = Path(inspect.getfile(function)).stat()
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, (source.st_mtime, source.st_size))

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # damage shows as many kinds of exception
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk
            super().save_overload(signature, compiled)
