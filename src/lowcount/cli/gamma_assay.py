"""The `lowcount gamma assay` command."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.gamma_options import LiveTime, RealTime, Record, StartTime
from lowcount.cli.output import Outputs, finish_batch, show, working


def assay(
    spectra: Annotated[
        list[Path] | None, typer.Argument(metavar="SPECTRUM...", help="Spectrum files, or folders of them.")
    ] = None,
    calibration: Annotated[Path | None, typer.Option(help="From 'gamma calibrate'. Without it: net counts.")] = None,
    background: Annotated[
        Path | None, typer.Option(help="The blank.  [default: the file's or the calibration's]")
    ] = None,
    no_background: Annotated[bool, typer.Option("--no-background", help="Subtract no blank.")] = False,
    sample: Annotated[Path | None, typer.Option(help="A TOML file of the [sample] keys that differ.")] = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Each file's mass, density and reference time.")
    ] = None,
    nuclides: Annotated[str | None, typer.Option(help="Such as Cs-137,Co-60.  [default: those identified]")] = None,
    mass: Annotated[str | None, typer.Option(help="Such as 0.5kg, for results in Bq/kg.")] = None,
    mass_uncertainty_percent: Annotated[float, typer.Option(help="The mass's standard uncertainty.")] = 0.0,
    reference_time: Annotated[str | None, typer.Option(metavar="ISO8601", help="[default: the count's start]")] = None,
    separated: Annotated[str | None, typer.Option(help="Chain members without their parents, such as Rn-222.")] = None,
    method: Annotated[
        str | None, typer.Option(metavar="spectrum|peak|compton-net", help="[default: spectrum, where possible]")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A file from 'gamma train', for compton-net.")] = None,
    live_time: LiveTime = None,
    real_time: RealTime = None,
    start_time: StartTime = None,
    record: Record = None,
    energy_scale: Annotated[str | None, typer.Option(help="keV at channel 0 and per channel, such as 0,0.5.")] = None,
    background_live_time: Annotated[str | None, typer.Option(metavar="S", help="Where the blank lacks it.")] = None,
    alpha: options.Alpha = 0.05,
    beta: options.Beta = 0.05,
    coverage_factor: options.CoverageFactor = options.COVERAGE_95,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    csv: options.Csv = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """The activity of each nuclide, with its uncertainty and limits."""
    from lowcount import gamma, stats
    from lowcount.core.units import parse_numbers

    if background and no_background:
        raise typer.BadParameter("give --background or --no-background, not both")
    outputs = Outputs.checked([*(spectra or ()), calibration, background, sample, sheet, model], csv, report)
    with working("Assaying", workers, scheduler) as (executor, advance):
        answer = gamma.assay(
            spectra or (),
            calibration,
            background=False if no_background else background,
            sample=sample,
            sheet=sheet,
            nuclides=nuclides,
            mass=mass,
            mass_uncertainty_percent=mass_uncertainty_percent,
            reference_time=reference_time,
            separated=separated,
            method=method,
            model=model,
            live_s=options.seconds(live_time),
            real_s=options.seconds(real_time),
            start=start_time,
            record=record,
            energy_coefficients=parse_numbers(energy_scale) if energy_scale else None,
            background_live_s=options.seconds(background_live_time),
            confidence=stats.Confidence(alpha, beta, coverage_factor),
            executor=executor,
            progress=advance,
        )
    outputs.write(answer)
    show(answer, as_json)
    finish_batch(answer)
