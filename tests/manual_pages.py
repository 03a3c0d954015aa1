"""The README and the pages under docs/, as the tests in tests/docs read them."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]

_FENCED = re.compile(r"^```([^\n`]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    """A fenced block. The name of a file that it stands for follows its language."""

    language: str
    file: str
    text: str

    def commands(self):
        """The arguments of each `lowcount` command."""
        lines = self.text.splitlines() if self.language in ("sh", "") else ()
        return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("lowcount ")]


@dataclass(frozen=True)
class Page:
    """A page by its path from the repository's root."""

    name: str

    @property
    def path(self):
        return ROOT / self.name

    @property
    def text(self):
        return self.path.read_text(encoding="utf-8")

    @property
    def prose(self):
        return _FENCED.sub("", self.text)

    def blocks(self):
        return [Block(*opening.partition(" ")[::2], text) for opening, text in _FENCED.findall(self.text)]

    def sections(self):
        """Each heading, with the prose up to the next one."""
        _, *parts = _HEADING.split(self.prose)
        return list(zip(parts[::2], parts[1::2], strict=True))


PAGES = [
    Page(path.relative_to(ROOT).as_posix())
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
]


def in_code(text):
    """What stands between backticks."""
    return re.findall(r"`([^`\n]+)`", text)


def first_cells(text):
    """The first cell of each table row, as one text."""
    return " ".join(re.findall(r"^\|([^|]*)\|", text, re.MULTILINE))
