"""The `lowcount tritium` commands."""

import typer

app = typer.Typer(help="CCD frames of tritiated water.", no_args_is_help=True)
