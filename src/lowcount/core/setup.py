"""Set-up files: TOML checked by pydantic models, with errors in the user's terms."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from lowcount.core.errors import SetupError, nearest
from lowcount.core.files import PathLike
from lowcount.core.toml import read_toml

_TYPE_NAME = re.compile(r"str|float|int|constrained-\w+|.*\[.*\]")  # pydantic names each choice of a union
_MESSAGES = {
    "missing": "is missing",
    "model_type": "Input should be a table, like { key = value }",
    "float_type": "Input should be a number, without quotes",
    "float_parsing": "Input should be a number, without a unit",
    "datetime_from_date_parsing": "Input should be a time like 2026-03-01T14:30:00",
}


def _beside_setup(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "")) / str(path).replace("\\", "/")


SetupPath = Annotated[Path, AfterValidator(_beside_setup)]
"""A path in a set-up file, which is relative to that file."""


class SetupModel(BaseModel):
    """A table of a set-up file. Keys may be in any letter case, and an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        lowered = {str(key).lower(): value for key, value in table.items()}
        if len(lowered) < len(table):
            raise ValueError("a key is given twice, in different letter cases")
        for key in lowered:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {nearest(key, cls.model_fields)}")
        return lowered

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read and check a set-up file."""
        return cls.from_table(read_toml(path), path)

    @classmethod
    def from_table(cls, table: dict[str, Any], path: PathLike | None = None) -> Self:
        """Check the content of a set-up file; `path` anchors its relative paths and names it in errors."""
        try:
            return cls.model_validate(table, context={"folder": Path(path).parent if path else ""})
        except ValidationError as error:
            raise SetupError(describe(error), source=path) from error


def describe(error: ValidationError) -> str:
    """The first few problems that pydantic found, each with the key it concerns."""
    problems: dict[str, str] = {}
    for problem in error.errors():
        keys = [part for part in problem["loc"] if not _TYPE_NAME.fullmatch(str(part))]
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part[:40]}" for part in keys).lstrip(".")
        message = _MESSAGES.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        if message.startswith("Input should") and isinstance(problem["input"], str | int | float):
            message += f" (it is {repr(problem['input'])[:40]})"
        problems.setdefault(key, message.removeprefix("Input "))
    return "; ".join(f"{key}: {message}" if key else message for key, message in list(problems.items())[:3])
