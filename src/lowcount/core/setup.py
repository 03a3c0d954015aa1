"""Set-up files: TOML checked by pydantic models, with errors in the user's terms."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from lowcount.core.errors import SetupError, nearest
from lowcount.core.files import PathLike, decode, read_bytes

MAX_SETUP_BYTES = 1_000_000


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


def read_toml(path: PathLike) -> dict[str, Any]:
    """The tables of a TOML file."""
    text = decode(read_bytes(path, MAX_SETUP_BYTES))
    if text is None:
        raise SetupError("this is not a text file", "Give a TOML set-up file", path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        mend = "Write decimals with a point, text in quotes, and paths with forward slashes"
        raise SetupError(f"this is not valid TOML: {error}", mend, path) from error


def describe(error: ValidationError) -> str:
    """The first few problems that pydantic found, each with the key it concerns."""
    problems = []
    for problem in error.errors()[:3]:
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
        message = "is missing" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
        problems.append(f"{key}: {message}" if key else message)
    return "; ".join(problems)
