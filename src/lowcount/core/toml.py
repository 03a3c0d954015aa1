"""TOML as people type it. What is mended here has only one possible meaning; anything else is an error."""

from __future__ import annotations

import re
import tomllib
from typing import Any

from lowcount.core.errors import SetupError
from lowcount.core.files import PathLike, decode, read_bytes

MAX_SETUP_BYTES = 1_000_000

_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)
_TITLE = re.compile(r"(?:(?:[ \t]*+#.*+|[^=_\[\]\n]*+)\n)++(?=[ \t]*\[)")  # above the first table, and like no key
_PART = re.compile(
    r"""\#.*|'[^'\n]*'
    | "(?P<text>[^"\n]*)"
    | [\u201c\u201d\u201e](?P<curled>[^\u201c\u201d\u201e\n]*)[\u201c\u201d]
    | (?<==)(?P<comma>[^\S\n]*+[-+]?\d++,\d++(?:[eE][-+]?\d+)?)(?=[^\S\n]*+(?:[,}\#]|$))
    | (?P<space>[\u00a0\u202f\u3000])""",
    re.VERBOSE | re.MULTILINE,
)
_ESCAPE = re.compile(r"\\(?:\\|u[\da-fA-F]{4}|U[\da-fA-F]{8})")
_MAYBE_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}")


def read_toml(path: PathLike) -> dict[str, Any]:
    """The tables of a TOML file."""
    text = decode(read_bytes(path, MAX_SETUP_BYTES))
    if text is None:
        raise SetupError("this is not a text file", "Give a TOML set-up file", path)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(mended(text))
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
        mend = "Write each line as key = value, with text in quotes and numbers without units or thousands separators"
        raise SetupError(f"this is not valid TOML: {str(error)[:200]}: {line.strip()[:120]!r}", mend, path) from error


def mended(text: str) -> str:
    r"""The text without titles, decimal commas, curled quotes or unescaped Windows paths. Lines keep their numbers.

    >>> tomllib.loads(mended('Detector 2\n[a]\nb = { c = 1,5, d = 2 }\nfile = "new\\blank.spe"'))
    {'a': {'b': {'c': 1.5, 'd': 2}, 'file': 'new\\blank.spe'}}
    """
    text = _FENCE.sub("", text)
    if title := _TITLE.match(text):
        text = "\n" * title[0].count("\n") + text[title.end() :]
    return _PART.sub(_mended_part, text)


def _mended_part(part: re.Match[str]) -> str:
    if part["space"]:
        return " "
    if part["comma"] and not _MAYBE_THOUSANDS.fullmatch(part["comma"]):
        return part["comma"].strip().replace(",", ".")
    if text := part["text"] or part["curled"]:
        is_windows_path = "\\" in _ESCAPE.sub("", text)
        return '"' + (text.replace("\\", "\\\\") if is_windows_path else text) + '"'
    return part[0]
