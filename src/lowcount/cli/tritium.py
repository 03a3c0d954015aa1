"""The `lowcount tritium` commands."""

import warnings
from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options, physics, tritium_models, tritium_planning
from lowcount.cli.output import Outputs, show, working
from lowcount.cli.tritium_options import (
    Air,
    Background,
    CalibrationFile,
    ClassifierName,
    FieldName,
    FramePaths,
    Hydrogen,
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
    if output:
        answer.write_csv(output)
    show(answer, as_json)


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

    outputs = Outputs.checked([*frames, setup, output], report=report)
    with working("Frames", workers, scheduler) as (executor, advance):
        answer = tritium.calibrate(frames, source, setup=setup, executor=executor, progress=advance)
    refuse_overwrite(output, answer.provenance["inputs"])
    answer.save(output)
    outputs.write(answer)
    show(answer, as_json)


@app.command()
def assay(
    frames: FramePaths,
    blank: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FRAME_OR_FOLDER", help="Frames without tritium; may be repeated. A detection needs them."
        ),
    ] = None,
    setup: SetupFile = None,
    calibration: CalibrationFile = None,
    classifier: ClassifierName = None,
    model: ModelFile = None,
    air: Air = False,
    hydrogen_ug_m3: Hydrogen = None,
    alpha: options.Alpha = 0.05,
    beta: options.Beta = 0.05,
    coverage_factor: options.CoverageFactor = options.COVERAGE_95,
    csv: options.Csv = None,
    report: options.Report = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """The tritium activity of one sample, in mBq/ul of liquid water."""
    from lowcount import stats, tritium

    outputs = Outputs.checked([*frames, *(blank or ()), setup, calibration, model], csv, report)
    with working("Frames", workers, scheduler) as (executor, advance):
        answer = tritium.assay(
            frames,
            blank=blank or None,
            setup=setup,
            calibration=calibration,
            classifier=classifier,
            model=model,
            air=air,
            hydrogen_ug_m3=hydrogen_ug_m3,
            confidence=stats.Confidence(alpha, beta, coverage_factor),
            executor=executor,
            progress=advance,
        )
    outputs.write(answer)
    show(answer, as_json)


@app.command()
def efficiency(
    ice_um: Annotated[float | None, typer.Option(help="[default: the set-up's, or 3]")] = None,
    dead_layer_nm: Annotated[float | None, typer.Option(help="[default: the set-up's, or 10]")] = None,
    partial_layer_nm: Annotated[float | None, typer.Option(help="[default: the set-up's, or 0]")] = None,
    source: Annotated[str, typer.Option(metavar="ice|surface|vacuum", help="Where the tritium is.")] = "ice",
    area_cm2: Annotated[float, typer.Option(help="The area that the deposition factor is for.")] = 15.84,
    events: Annotated[int, typer.Option(min=1, help="Betas to simulate.")] = 1_000_000,
    engine: options.Engine = "builtin",
    setup: SetupFile = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Simulate how many tritium decays deposit energy in the sensor."""
    from lowcount import tritium

    with working("Decays", workers, scheduler) as (executor, advance):
        answer = tritium.efficiency(
            ice_um=ice_um,
            dead_layer_nm=dead_layer_nm,
            partial_layer_nm=partial_layer_nm,
            source=source,
            area_cm2=area_cm2,
            events=events,
            engine=engine,
            setup=setup,
            seed=seed,
            executor=executor,
            progress=advance,
        )
    show(answer, as_json)


@app.command()
def simulate(
    out: Annotated[Path, typer.Option("-o", "--out", "--output", metavar="DIR", help="A new or empty folder.")],
    activity: Annotated[float | None, typer.Option(help="In mBq/ul, for ice.  [default: a blank]")] = None,
    source: Annotated[str, typer.Option(metavar="ice|surface|vacuum|fe55")] = "ice",
    events_per_frame: Annotated[float | None, typer.Option(help="The source's mean, in place of an activity.")] = None,
    frames: Annotated[int, typer.Option(min=1, help="Files to write.")] = 1,
    exposure: Annotated[
        str | None, typer.Option(metavar="S", help="Of each frame: seconds, or like 1h.  [default: 1080]")
    ] = None,
    field: FieldName = "isotropic",
    background: Background = 15.15,
    noise_e: Annotated[float, typer.Option(help="Read noise in electrons.")] = 3.5,
    amplifiers: Annotated[int, typer.Option(min=1)] = 4,
    rows: Annotated[int, typer.Option(help="Of each amplifier.")] = 550,
    columns: Annotated[int, typer.Option(help="Of each amplifier, without its overscan.")] = 3200,
    engine: options.Engine = "builtin",
    deposits: Annotated[
        Path | None, typer.Option(metavar="FILE.npz", help="Draw the source's events from this deposit list.")
    ] = None,
    background_deposits: Annotated[
        Path | None, typer.Option(metavar="FILE.npz", help="Draw the background's events from this deposit list.")
    ] = None,
    setup: SetupFile = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Write simulated FITS frames of a sample, a blank or a calibration source, with their truth."""
    from lowcount import tritium
    from lowcount.core.units import parse_duration_s

    with working("Frames", workers, scheduler) as (executor, advance):
        answer = tritium.simulate(
            out,
            activity_mbq_ul=activity,
            source=source,
            events_per_frame=events_per_frame,
            frames=frames,
            exposure_s=None if exposure is None else parse_duration_s(exposure),
            field=field,
            background_per_cm2_h=background,
            noise_e=noise_e,
            amplifiers=amplifiers,
            rows=rows,
            columns=columns,
            engine=engine,
            deposits=deposits,
            background_deposits=background_deposits,
            setup=setup,
            seed=seed,
            executor=executor,
            progress=advance,
        )
    show(answer, as_json)


app.command()(tritium_planning.plan)
app.command()(tritium_planning.design)
app.command()(tritium_models.train)
app.command()(tritium_models.compare)
app.command("physics")(physics.command)
