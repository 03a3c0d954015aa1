"""The `lowcount gamma assay` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lowcount.cli import gamma_planning, options
from lowcount.cli import watch as watching
from lowcount.cli.gamma_options import EnergyScale, LiveTime, RealTime, Record, StartTime
from lowcount.cli.output import Outputs, working
from lowcount.core import defaults


def assay(
    spectra: Annotated[
        list[Path] | None, typer.Argument(metavar="SPECTRUM", help="Spectrum files, or folders of them.")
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
    waste: gamma_planning.Waste = None,
    waste_limits: gamma_planning.WasteLimits = None,
    hard_to_measure: gamma_planning.HardToMeasure = None,
    waste_volume: gamma_planning.WasteVolume = None,
    activated_metal: gamma_planning.ActivatedMetal = False,
    live_time: LiveTime = None,
    real_time: RealTime = None,
    start_time: StartTime = None,
    record: Record = None,
    energy_scale: EnergyScale = None,
    background_live_time: Annotated[str | None, typer.Option(metavar="S", help="Where the blank lacks it.")] = None,
    alpha: options.Alpha = defaults.ALPHA,
    beta: options.Beta = defaults.BETA,
    coverage_factor: options.CoverageFactor = defaults.COVERAGE_FACTOR,
    watch: watching.Watch = False,
    precision_percent: watching.Precision = None,
    detection_limit: watching.DetectionLimit = None,
    level: watching.Level = None,
    interval: watching.Interval = None,
    idle_timeout: watching.IdleTimeout = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    csv: options.Csv = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """The activity of each nuclide, with its uncertainty and limits."""
    from lowcount import gamma, stats

    if background and no_background:
        raise typer.BadParameter("give --background or --no-background, not both")
    inputs = [*(spectra or ()), calibration, background, sample, sheet, model, waste_limits, hard_to_measure]
    outputs = Outputs.checked(inputs, csv, report)
    follow = watching.follower(watch, precision_percent, detection_limit, level, interval, idle_timeout)
    if follow and (sheet or scheduler):
        raise typer.BadParameter("--watch follows one count on this machine, so it takes no --sheet or --scheduler")
    settings: dict[str, Any] = {
        "calibration": calibration,
        "background": False if no_background else background,
        "sample": sample,
        "nuclides": nuclides,
        "mass": mass,
        "mass_uncertainty_percent": mass_uncertainty_percent,
        "reference_time": reference_time,
        "separated": separated,
        "method": method,
        "model": model,
        "waste": gamma_planning.waste_rules(waste, waste_limits, hard_to_measure, waste_volume, activated_metal),
        "live_s": options.seconds(live_time),
        "real_s": options.seconds(real_time),
        "start": start_time,
        "record": record,
        "energy_coefficients": options.numbers(energy_scale),
        "background_live_s": options.seconds(background_live_time),
        "confidence": stats.Confidence(alpha, beta, coverage_factor),
    }
    if follow:
        look = follow.spectrum(spectra, settings, workers)
        outputs.deliver(look.assay, as_json, look)
        return
    with working("Assaying", workers, scheduler) as (executor, advance):
        answer = gamma.assay(spectra or (), sheet=sheet, **settings, executor=executor, progress=advance)
    outputs.deliver(answer, as_json)
