"""What commands print: an answer on stdout, progress on stderr."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from lowcount.core.jsonable import plain

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from lowcount.stats.result import FailedFile

_NAMED_FAILURES = 5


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
    sys.stdout.flush()  # so that a full disk is reported


@dataclass(frozen=True)
class Outputs:
    """The files that a command writes beside what it prints."""

    csv: Path | None
    report: Path | None

    @classmethod
    def checked(
        cls,
        inputs: Sequence[Path | None],
        csv: Path | None = None,
        report: Path | None = None,
        stored: Path | None = None,
    ) -> Outputs:
        """Refuse, before any long work, a name that would replace an input, other data or another output.

        `stored` is a calibration or a model, which the command saves itself.
        """
        from lowcount.core.files import refuse_overwrite
        from lowcount.workflows.overwriting import refuse_to_replace_data

        refuse_overwrite(stored, inputs)
        refuse_overwrite(csv, [*inputs, stored])
        refuse_overwrite(report, [*inputs, stored, csv])
        refuse_to_replace_data(csv)
        refuse_to_replace_data(stored, is_stored=True)
        if report:
            from lowcount.report import check_name

            check_name(report)
        return cls(csv, report)

    def deliver(self, answer: Any, as_json: bool, shown: Answer | None = None) -> None:
        """Write the files, and print the answer or else `shown`. If some of many inputs failed, the status is 2."""
        if self.csv:
            answer.write_csv(self.csv)
        if self.report:
            from lowcount.report import write

            write(answer, self.report)
        show(answer if shown is None else shown, as_json)
        if hasattr(answer, "failed"):
            _finish_batch(answer.provenance.settings.get("unused_columns"), answer.failed)


def _finish_batch(unused_columns: Sequence[str] | None, failed: Sequence[FailedFile]) -> None:
    if unused_columns:
        print(f"Note: these columns of the sheet were not used: {', '.join(unused_columns)}.", file=sys.stderr)
    for failure in failed[:_NAMED_FAILURES]:
        print(f"Error: {failure.source}: {failure.message}", file=sys.stderr)
    if len(failed) > _NAMED_FAILURES:
        print(f"Error: {len(failed)} files failed in all.", file=sys.stderr)
    if failed:
        sys.exit(2)


@contextmanager
def working(
    label: str, workers: int | None, scheduler: str | None = None
) -> Iterator[tuple[Executor, Callable[[int, int], None]]]:
    """Yield a command's executor, and a callback that draws a progress bar on stderr, where that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    from lowcount.core.clusters import cluster
    from lowcount.core.parallel import threads

    console = Console(stderr=True)
    with (
        threads(workers) if scheduler is None else cluster(scheduler, workers=workers) as executor,
        Progress(console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        task = bar.add_task(label, total=None)
        yield executor, lambda done, total: bar.update(task, completed=done, total=total)
