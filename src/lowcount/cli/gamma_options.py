"""Options that several `lowcount gamma` commands share."""

from pathlib import Path
from typing import Annotated

import typer

SetupFile = Annotated[Path, typer.Argument(metavar="SETUP.toml", help="The set-up file.")]
LiveTime = Annotated[str | None, typer.Option(metavar="S", help="The live time, where the file lacks it.")]
RealTime = Annotated[str | None, typer.Option(metavar="S", help="The real time, where the file lacks it.")]
StartTime = Annotated[str | None, typer.Option(metavar="ISO8601", help="The count's start, where the file lacks it.")]
Record = Annotated[int | None, typer.Option(min=1, help="Which record of a file that has several.")]
EnergyScale = Annotated[str | None, typer.Option(help="keV at channel 0 and per channel, such as 0,0.5.")]
