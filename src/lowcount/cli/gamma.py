"""The `lowcount gamma` commands."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import gamma_assay, gamma_check, gamma_models, gamma_planning, gamma_simulation, options
from lowcount.cli.gamma_options import LiveTime, RealTime, Record, SetupFile, StartTime
from lowcount.cli.output import Outputs, show, working

app = typer.Typer(help="Germanium (HPGe) spectra.", no_args_is_help=True)


@app.command()
def info(
    spectrum: Annotated[Path, typer.Argument(help="A spectrum file of any format.")],
    live_time: LiveTime = None,
    real_time: RealTime = None,
    start_time: StartTime = None,
    record: Record = None,
    as_json: options.Json = False,
) -> None:
    """What a spectrum file holds."""
    from lowcount import gamma

    show(
        gamma.read(
            spectrum,
            live_s=options.seconds(live_time),
            real_s=options.seconds(real_time),
            start=start_time,
            record=record,
        ),
        as_json,
    )


@app.command()
def calibrate(
    setup: SetupFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="CALIBRATION", help="The file to write.")],
    report: options.Report = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Energy scale, peak shape and efficiency, from standards and a drawing of the detector."""
    from lowcount import gamma

    outputs = Outputs.checked([setup], report=report, stored=output)
    with working("Calibrating", workers, scheduler) as (executor, advance):
        calibration = gamma.calibrate(setup, output, seed=seed, executor=executor, progress=advance)
    outputs.deliver(calibration, as_json)


app.command()(gamma_assay.assay)
app.command()(gamma_planning.plan)
app.command()(gamma_check.check)
app.command()(gamma_simulation.efficiency)
app.command()(gamma_simulation.simulate)
app.command()(gamma_models.train)
app.command()(gamma_models.compare)
