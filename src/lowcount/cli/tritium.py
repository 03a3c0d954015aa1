"""The `lowcount tritium` commands."""

import warnings
from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options, physics, tritium_assay, tritium_models, tritium_planning, tritium_simulation
from lowcount.cli.output import Outputs, working
from lowcount.cli.tritium_options import (
    CalibrationFile,
    ClassifierName,
    FramePaths,
    ModelFile,
    SetupFile,
)

app = typer.Typer(help="CCD frames of tritiated water.", no_args_is_help=True)


@app.callback()
def _quiet_reader() -> None:
    # Astropy warns of damage before it fails, and the one message that names the file is enough.
    warnings.filterwarnings("ignore", module="astropy")


@app.command()
def clusters(
    frames: FramePaths,
    setup: SetupFile = None,
    calibration: CalibrationFile = None,
    classifier: ClassifierName = None,
    model: ModelFile = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", "--csv", help="Write the table as CSV.")] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Find the clusters in frames, and report on each amplifier."""
    from lowcount import tritium

    outputs = Outputs.checked([*frames, setup, calibration, model], output)
    with working("Frames", workers, scheduler) as (executor, advance):
        answer = tritium.clusters(
            frames,
            setup=setup,
            calibration=calibration,
            classifier=classifier,
            model=model,
            executor=executor,
            progress=advance,
        )
    outputs.deliver(answer, as_json)


@app.command()
def calibrate(
    frames: FramePaths,
    source: Annotated[str, typer.Option(metavar="fe55|tritium", help="What lit the frames.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The calibration file to write.")],
    setup: SetupFile = None,
    report: options.Report = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Measure the gain and the width of surface events from frames of a source."""
    from lowcount import tritium
    from lowcount.core.files import refuse_overwrite

    outputs = Outputs.checked([*frames, setup], report=report, stored=output)
    with working("Frames", workers, scheduler) as (executor, advance):
        answer = tritium.calibrate(frames, source, setup=setup, executor=executor, progress=advance)
    refuse_overwrite(output, answer.provenance["inputs"])
    answer.save(output)
    outputs.deliver(answer, as_json)


app.command()(tritium_assay.assay)
app.command()(tritium_simulation.efficiency)
app.command()(tritium_simulation.simulate)
app.command()(tritium_planning.plan)
app.command()(tritium_planning.design)
app.command()(tritium_models.train)
app.command()(tritium_models.compare)
app.command("physics")(physics.command)
