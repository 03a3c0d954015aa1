"""The `lowcount gamma` commands."""

import typer

app = typer.Typer(help="Germanium (HPGe) spectra.", no_args_is_help=True)
