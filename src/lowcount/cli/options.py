"""Options that several commands share.

Command modules import the library inside each command, so that `--help` loads no numerical code.
"""

from pathlib import Path
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Csv = Annotated[Path | None, typer.Option("--csv", help="Also write the results to this CSV file.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Cores to use.  [default: all]")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler, not on local cores; an extra.")
]
Report = Annotated[Path | None, typer.Option("--report", metavar="FILE.html", help="Also write a page with plots.")]
Engine = Annotated[str, typer.Option(metavar="builtin|geant4", help="The transport program; geant4 is an extra.")]
Alpha = Annotated[float, typer.Option(help="Probability of a false detection.")]
Beta = Annotated[float, typer.Option(help="Probability of missing a sample that is at the detection limit.")]
CoverageFactor = Annotated[float, typer.Option(help="Half-width of the interval in sigmas; 1.96 is 95 %.")]


def seconds(text: str | None) -> float | None:
    """The value of an option that is a duration."""
    from lowcount.core.units import parse_duration_s

    return None if text is None else parse_duration_s(text)


def numbers(text: str | None) -> list[float] | None:
    """The value of an option that is a list of numbers."""
    from lowcount.core.units import parse_numbers

    return parse_numbers(text) if text else None
