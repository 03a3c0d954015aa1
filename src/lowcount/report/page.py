"""One self-contained HTML page of text, tables and figures, which works offline and prints well."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Literal, TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.io import to_json
from plotly.offline import get_plotlyjs

from lowcount.core.display import Table
from lowcount.core.files import PathLike, write_text
from lowcount.core.provenance import versions
from lowcount.report.style import Figure

_PRINTED_CHARACTERS = 100
_SHORT = 22
"""A cell of up to this many characters stays on one line."""


@dataclass(frozen=True)
class Plot:
    """A figure from `lowcount.report.style.figure`, and the sentence below it."""

    figure: Figure
    caption: str = ""
    hint: str = ""
    """How to use it, which is left off paper."""

    @cached_property
    def json(self) -> str:
        """The figure as JSON that cannot end the script element that holds it."""
        return to_json(self.figure, validate=False).replace("<", "\\u003c")


@dataclass(frozen=True)
class Callout:
    """A statement that must not be overlooked."""

    text: str
    tone: Literal["plain", "good", "doubt", "bad"] = "plain"


@dataclass(frozen=True)
class Gallery:
    """Small pictures in rows, each a data URI and its caption."""

    title: str
    pictures: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Signatures:
    """Lines for the name, date and signature of each of these people."""

    roles: Sequence[str]


Part: TypeAlias = str | Table | Plot | Callout | Gallery | Signatures
"""A string is a paragraph."""


@dataclass(frozen=True)
class Section:
    """A heading, which may be empty, and what follows it."""

    title: str
    parts: Sequence[Part]
    style: Literal["", "answer", "fine", "chapter"] = ""
    """An answer has the second column of its first table in bold, fine print is small, and a chapter starts a page."""


@dataclass(frozen=True)
class Page:
    """A document. All its strings are shown as text, never as markup; inside figures, `style.label` sees to that."""

    title: str
    sections: Sequence[Section]
    subtitle: str = ""

    def html(self) -> str:
        """The whole page. Plotly's script is inlined once, and only where there is a figure.

        >>> "<h1>a &lt; b</h1>" in Page("a < b", []).html()
        True
        """
        environment = Environment(
            loader=PackageLoader("lowcount.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        environment.tests["a"] = lambda part, kind: kind in (one.__name__ for one in type(part).__mro__)
        environment.tests["crowded"] = _is_crowded
        environment.filters["breaking"] = _breaking
        environment.filters["typeset"] = lambda text: str(text).replace(" +/- ", " ± ")
        has_plots = any(isinstance(part, Plot) for section in self.sections for part in section.parts)
        return environment.get_template("page.html").render(
            page=self, plotly_js=get_plotlyjs() if has_plots else "", version=versions()["lowcount"]
        )

    def write(self, path: PathLike) -> None:
        """Write the page whole or not at all."""
        write_text(path, self.html().encode(errors="replace").decode())  # a file's name need not be valid Unicode


def _longest_word(cell: str) -> int:
    return max(map(len, cell.split()), default=0)


def _is_crowded(table: Table) -> bool:
    """Whether the table fits on paper only in smaller type, and with its short cells wrapped too."""
    widths = (
        [len(cell) if len(cell) <= _SHORT else _longest_word(cell) for cell in map(str, row)] for row in table.rows
    )
    return sum(max(column) + 2 for column in zip_longest(*widths, fillvalue=0)) > _PRINTED_CHARACTERS


def _breaking(cell: object, crowded: bool) -> str:
    """A cell's class. Only a word as long as a path may be broken, so that no number ever is."""
    if _longest_word(str(cell)) > _SHORT:
        return " class=path" * crowded
    return " class=short" * (len(str(cell)) <= _SHORT and not crowded)
