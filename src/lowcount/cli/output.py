"""What commands print: an answer on stdout, progress on stderr."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from lowcount.core.jsonable import plain

if TYPE_CHECKING:
    from concurrent.futures import Executor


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
def working(label: str, workers: int | None) -> Iterator[tuple[Executor, Callable[[int, int], None]]]:
    """Yield a command's threads, and a callback that draws a progress bar on stderr, where that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    from lowcount.core.parallel import threads

    console = Console(stderr=True)
    with (
        threads(workers) as executor,
        Progress(console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        task = bar.add_task(label, total=None)
        yield executor, lambda done, total: bar.update(task, completed=done, total=total)
