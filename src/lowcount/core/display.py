"""Answers that print well in a terminal and a notebook, from one description of their tables."""

from __future__ import annotations

import html
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from typing import Any

from lowcount.core.jsonable import plain


@dataclass(frozen=True)
class Table:
    """Text in rows and columns, with a title above and notes below. All of it is shown as text, never as markup."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()


class Displayed:
    """An answer that describes itself as tables. A dataclass that derives from it sets `repr=False`."""

    def tables(self) -> Sequence[Table]:
        """What a person reads."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """What a program reads: the object that `--json` prints."""
        return plain(self)

    def __rich_console__(self, console: object, options: object) -> Iterator[object]:
        from rich import box, table
        from rich.text import Text

        for shown in self.tables():
            yield Text(shown.title, style="bold")
            if shown.rows:
                grid = table.Table(
                    box=box.SIMPLE_HEAD, show_header=any(shown.header), show_edge=False, padding=(0, 1, 0, 0)
                )
                for name in shown.header:
                    grid.add_column(Text(name), overflow="fold")
                for row in shown.rows:
                    grid.add_row(*map(Text, row))
                yield grid
            yield from map(Text, [*shown.notes, ""])

    def __repr__(self) -> str:
        from rich.console import Console

        console = Console(width=120, color_system=None, force_jupyter=False)
        with console.capture() as capture:
            console.print(self)
        return "\n".join(line.rstrip() for line in capture.get().rstrip().splitlines())

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: Sequence[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        return "".join(
            f"{tagged('h4', [shown.title])}<table><tr>{tagged('th', shown.header)}</tr>"
            + "".join(f"<tr>{tagged('td', row)}</tr>" for row in shown.rows)
            + f"</table>{tagged('p', shown.notes)}"
            for shown in self.tables()
        )


def rounded(value: float | None, uncertainty: float | None = None) -> str:
    """A number to the second digit of its uncertainty, or to three digits without one.

    >>> rounded(15.4907, 3.4755), rounded(28100.5, 694.6), rounded(0.0123456), rounded(None)
    ('15.5', '28100', '0.0123', '-')
    """
    if value is None or not math.isfinite(value):
        return "-"
    scale, digits = (uncertainty, 2) if uncertainty and math.isfinite(uncertainty) else (abs(value) or 100, 3)
    decimals = digits - 1 - math.floor(math.log10(scale))
    return f"{round(value, decimals) + 0.0:.{max(decimals, 0)}f}"


def with_uncertainty(value: float, uncertainty: float) -> str:
    """A value and its uncertainty, rounded together.

    >>> with_uncertainty(15.4907, 3.4755)
    '15.5 +/- 3.5'
    """
    if not math.isfinite(value):
        return "-"
    return f"{rounded(value, uncertainty)} +/- {rounded(uncertainty, uncertainty)}"


def upper_limit(value: float) -> str:
    """A limit, rounded up to two digits so that it still holds.

    >>> upper_limit(0.01201), upper_limit(0.12), upper_limit(1234.0), upper_limit(float("nan"))
    ('< 0.013', '< 0.12', '< 1300', '-')
    """
    if not math.isfinite(value):
        return "-"
    return f"< {Context(prec=2, rounding=ROUND_CEILING).create_decimal(f'{value:.11e}'):f}"


def duration(seconds: float | None) -> str:
    """A time in seconds and, if it is long, in hours.

    >>> duration(86400), duration(59.5), duration(None)
    ('86400 s (24 h)', '59.5 s', '-')
    """
    if seconds is None:
        return "-"
    return f"{seconds:.0f} s ({seconds / 3600:.3g} h)" if seconds >= 3600 else f"{seconds:.5g} s"
