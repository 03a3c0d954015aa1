"""The `lowcount gamma` commands."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.output import show, working

app = typer.Typer(help="Germanium (HPGe) spectra.", no_args_is_help=True)

SetupFile = Annotated[Path, typer.Argument(metavar="SETUP.toml", help="The set-up file.")]
LiveTime = Annotated[str | None, typer.Option(metavar="S", help="The live time, where the file lacks it.")]
RealTime = Annotated[str | None, typer.Option(metavar="S", help="The real time, where the file lacks it.")]
StartTime = Annotated[str | None, typer.Option(metavar="ISO8601", help="The count's start, where the file lacks it.")]
Record = Annotated[int | None, typer.Option(min=1, help="Which record of a file that has several.")]


def _seconds(text: str | None) -> float | None:
    from lowcount.core.units import parse_duration_s

    return None if text is None else parse_duration_s(text)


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
        gamma.read(spectrum, live_s=_seconds(live_time), real_s=_seconds(real_time), start=start_time, record=record),
        as_json,
    )


@app.command()
def calibrate(
    setup: SetupFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="CALIBRATION", help="The file to write.")],
    seed: options.Seed = 0,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Energy scale, peak shape and efficiency, from standards and a drawing of the detector."""
    from lowcount import gamma

    with working("Calibrating", workers) as (executor, report):
        calibration = gamma.calibrate(setup, output, seed=seed, executor=executor, progress=report)
    show(calibration, as_json)


@app.command()
def assay(
    spectra: Annotated[list[Path], typer.Argument(metavar="SPECTRUM...", help="Spectrum files, or folders of them.")],
    calibration: Annotated[Path | None, typer.Option(help="From 'gamma calibrate'. Without it: net counts.")] = None,
    background: Annotated[
        Path | None, typer.Option(help="The blank.  [default: the file's or the calibration's]")
    ] = None,
    no_background: Annotated[bool, typer.Option("--no-background", help="Subtract no blank.")] = False,
    sample: Annotated[Path | None, typer.Option(help="A TOML file of the [sample] keys that differ.")] = None,
    nuclides: Annotated[str | None, typer.Option(help="Such as Cs-137,Co-60.  [default: those identified]")] = None,
    mass: Annotated[str | None, typer.Option(help="Such as 0.5kg, for results in Bq/kg.")] = None,
    mass_uncertainty_percent: Annotated[float, typer.Option(help="The mass's standard uncertainty.")] = 0.0,
    reference_time: Annotated[str | None, typer.Option(metavar="ISO8601", help="[default: the count's start]")] = None,
    separated: Annotated[str | None, typer.Option(help="Chain members without their parents, such as Rn-222.")] = None,
    method: Annotated[str | None, typer.Option(help="spectrum or peak.  [default: spectrum, where possible]")] = None,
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
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """The activity of each nuclide, with its uncertainty and limits."""
    from lowcount import gamma, stats
    from lowcount.core.units import parse_numbers

    if background and no_background:
        raise typer.BadParameter("give --background or --no-background, not both")
    with working("Assaying", workers) as (executor, report):
        answer = gamma.assay(
            spectra,
            calibration,
            background=False if no_background else background,
            sample=sample,
            nuclides=nuclides,
            mass=mass,
            mass_uncertainty_percent=mass_uncertainty_percent,
            reference_time=reference_time,
            separated=separated,
            method=method,
            live_s=_seconds(live_time),
            real_s=_seconds(real_time),
            start=start_time,
            record=record,
            energy_coefficients=parse_numbers(energy_scale) if energy_scale else None,
            background_live_s=_seconds(background_live_time),
            confidence=stats.Confidence(alpha, beta, coverage_factor),
            executor=executor,
            progress=report,
        )
    if csv:
        answer.write_csv(csv)
    show(answer, as_json)


@app.command()
def efficiency(
    setup: SetupFile,
    energies: Annotated[str | None, typer.Option(help="Photon energies in keV, such as 88,344.")] = None,
    nuclides: Annotated[str | None, typer.Option(help="Whole decays, such as Co-60,Eu-152.")] = None,
    events: Annotated[int, typer.Option(min=1, help="For each energy and each nuclide.")] = 2_000_000,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Simulated efficiencies of a set-up, with coincidence summing for nuclides."""
    from lowcount import gamma
    from lowcount.core.units import parse_numbers

    energies_kev = parse_numbers(energies) if energies else None
    with working("Simulating", workers) as (executor, report):
        answer = gamma.efficiency(
            setup, energies_kev, nuclides, events=events, seed=seed, executor=executor, progress=report
        )
    show(answer, as_json)


@app.command()
def simulate(
    setup: SetupFile,
    activities: Annotated[str, typer.Option(help="In Bq at the count's start, such as Cs-137=2,Co-60=0.5.")],
    live_time: Annotated[str, typer.Option(metavar="S", help="Seconds, or like 2h.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The spectrum to write: .n42 or .spe.")],
    start_time: Annotated[str, typer.Option(metavar="ISO8601", help="The count's start.")] = "2000-01-01T12:00",
    channels: Annotated[int, typer.Option(help="The number of channels.")] = 8192,
    top_kev: Annotated[float, typer.Option(help="The energy at the end of the last channel.")] = 3000.0,
    fwhm_kev: Annotated[float, typer.Option(help="The width of a peak at 1332 keV.")] = 1.95,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """A spectrum file of known activities, with its truth beside it."""
    from lowcount import gamma
    from lowcount.core.units import parse_duration_s, parse_named_numbers

    with working("Simulating", workers) as (executor, report):
        answer = gamma.simulate(
            setup,
            parse_named_numbers(activities),
            parse_duration_s(live_time),
            output,
            start=start_time,
            channels=channels,
            top_kev=top_kev,
            fwhm_1332_kev=fwhm_kev,
            seed=seed,
            executor=executor,
            progress=report,
        )
    show(answer, as_json)
