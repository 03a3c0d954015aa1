"""The `lowcount` command."""

from __future__ import annotations

import io
import sys

import typer

from lowcount.cli import demonstration, gamma, limits, tritium
from lowcount.core.errors import InputError
from lowcount.core.garbage import collect_garbage_seldom

app = typer.Typer(
    help="Activities of very weak radioactive samples, from HPGe spectra and CCD frames.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("demo")(demonstration.command)
app.command("limits")(limits.command)
app.add_typer(gamma.app, name="gamma")
app.add_typer(tritium.app, name="tritium")


def run() -> None:
    """Run a command. Bad input gives one message and exit status 2."""
    collect_garbage_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it has a code page that lacks most scripts
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except (OSError, MemoryError) as error:
        print(f"Error: {'there is not enough memory' if isinstance(error, MemoryError) else error}", file=sys.stderr)
        sys.exit(1)
