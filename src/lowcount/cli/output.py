"""What commands print: an answer on stdout, progress on stderr."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from lowcount.core.jsonable import plain


class Answer(Protocol):
    """What a command's Python function returns; `lowcount.core.display.Displayed` provides it."""

    def to_dict(self) -> dict[str, Any]: ...


def show(answer: Answer, as_json: bool) -> None:
    """Print an answer for a program or for a person."""
    if as_json:
        print(json.dumps(plain(answer.to_dict()), allow_nan=False))
    else:
        from rich.console import Console

        console = Console()
        console.width = console.width if console.is_terminal else 160
        console.print(answer)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a callback that draws a progress bar on stderr, where that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
