"""Results as plain JSON values."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from datetime import datetime
from pathlib import PurePath
from typing import Any

NOT_IN_JSON = {"json": False}
"""The metadata of a dataclass field that `plain` leaves out, such as the arrays behind a figure."""


def plain(value: Any) -> Any:
    """`value` as dicts, lists, text and finite numbers. A number that is not finite is unknown, and becomes None.

    >>> plain({"limit": float("inf"), "range": (1, 2.5)})
    {'limit': None, 'range': [1, 2.5]}
    """
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value) if field.metadata.get("json", True))
        return {name: plain(getattr(value, name)) for name in names}
    if isinstance(value, Mapping):
        return {str(key): plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if hasattr(value, "model_dump"):
        return plain(value.model_dump())
    if isinstance(value, datetime):
        return value.isoformat()
    return str(value) if isinstance(value, PurePath) else value
