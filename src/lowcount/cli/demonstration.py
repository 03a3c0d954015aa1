"""The `lowcount demo` command."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.output import show, working


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the simulated files go.")] = Path("lowcount-demo"),
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Both assays on simulated files, beside the truth, with their reports."""
    from lowcount.workflows.demonstration import demo

    with working("Simulating (the first run also compiles)", workers, scheduler) as (executor, report):
        answer = demo(out, seed=seed, executor=executor, progress=report)
    show(answer, as_json)
