"""The `lowcount demo` command."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.output import progress, show


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the simulated files go.")] = Path("lowcount-demo"),
    seed: options.Seed = 0,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Both assays on simulated files, beside the truth."""
    from lowcount.core.parallel import threads
    from lowcount.workflows.demonstration import demo

    with threads(workers) as executor, progress("Simulating (the first run also compiles)") as report:
        answer = demo(out, seed=seed, executor=executor, progress=report)
    show(answer, as_json)
