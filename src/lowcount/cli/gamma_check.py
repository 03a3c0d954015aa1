"""The `lowcount gamma check` command."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.gamma_options import EnergyScale, LiveTime, Record, StartTime
from lowcount.cli.output import Outputs, working


def check(
    history: Annotated[Path, typer.Option(metavar="FILE", help="The detector's history; made if it does not exist.")],
    spectra: Annotated[
        list[Path] | None, typer.Argument(metavar="SPECTRUM", help="Counts of the check source, or folders.")
    ] = None,
    blank: Annotated[
        list[Path] | None,
        typer.Option("--blank", "--background", metavar="SPECTRUM", help="A count of the empty shield; repeatable."),
    ] = None,
    calibration: Annotated[Path | None, typer.Option(help="For the energy scale of the first count.")] = None,
    nuclides: Annotated[str | None, typer.Option(help="The source's, to follow.  [default: those identified]")] = None,
    new_baseline: Annotated[bool, typer.Option("--new-baseline", help="After a repair, or for a new source.")] = False,
    live_time: LiveTime = None,
    start_time: StartTime = None,
    record: Record = None,
    energy_scale: EnergyScale = None,
    csv: Annotated[Path | None, typer.Option(help="Also write the whole history to this CSV file.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write the control charts.")] = None,
    as_json: options.Json = False,
) -> None:
    """Add the day's source or blank to a history. The exit status is 1 if the detector is out of control."""
    from lowcount import gamma

    outputs = Outputs.checked([history, *(spectra or ()), *(blank or ()), calibration], csv, report)
    with working("Checking", 1) as (_, advance):
        answer = gamma.check(
            history,
            spectra or (),
            blank=blank or (),
            calibration=calibration,
            nuclides=nuclides,
            new_baseline=new_baseline,
            live_s=options.seconds(live_time),
            start=start_time,
            record=record,
            energy_coefficients=options.numbers(energy_scale),
            progress=advance,
        )
    outputs.deliver(answer, as_json)
    raise typer.Exit(0 if answer.in_control else 1)
