"""One self-contained HTML page of text, tables and figures, which works offline and prints well."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.io import to_json
from plotly.offline import get_plotlyjs

from lowcount.core.display import Table
from lowcount.core.files import PathLike, write_text
from lowcount.core.provenance import versions
from lowcount.report.style import Figure


@dataclass(frozen=True)
class Plot:
    """A figure from `lowcount.report.style.figure`, and the sentence below it."""

    figure: Figure
    caption: str = ""


Part: TypeAlias = str | Table | Plot
"""A string is a paragraph."""


@dataclass(frozen=True)
class Section:
    """A heading, which may be empty, and what follows it."""

    title: str
    parts: Sequence[Part]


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
        environment.tests["plot"] = lambda part: isinstance(part, Plot)
        environment.filters["figure_json"] = _figure_json
        has_plots = any(isinstance(part, Plot) for section in self.sections for part in section.parts)
        return environment.get_template("page.html").render(
            page=self, plotly_js=get_plotlyjs() if has_plots else "", version=versions()["lowcount"]
        )

    def write(self, path: PathLike) -> None:
        """Write the page whole or not at all."""
        write_text(path, self.html())


def _figure_json(figure: Figure) -> str:
    """JSON that cannot end the script element that holds it."""
    return to_json(figure, validate=False).replace("<", "\\u003c")
