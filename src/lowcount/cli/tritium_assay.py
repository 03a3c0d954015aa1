"""The `lowcount tritium assay` command."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from lowcount.cli import options
from lowcount.cli import watch as watching
from lowcount.cli.output import Outputs, working
from lowcount.cli.tritium_options import (
    Air,
    CalibrationFile,
    ClassifierName,
    Hydrogen,
    ModelFile,
    SetupFile,
)
from lowcount.core import defaults


def assay(
    frames: Annotated[
        list[Path] | None, typer.Argument(metavar="FRAME", help="FITS or .fz files, or folders of them.")
    ] = None,
    blank: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FRAME_OR_FOLDER", help="Frames without tritium; may be repeated. A detection needs them."
        ),
    ] = None,
    each: Annotated[bool, typer.Option("--each", help="Each folder is a sample of its own, in one table.")] = False,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Samples: each one's folder, blank and ice.")
    ] = None,
    setup: SetupFile = None,
    calibration: CalibrationFile = None,
    classifier: ClassifierName = None,
    model: ModelFile = None,
    air: Air = False,
    hydrogen_ug_m3: Hydrogen = None,
    alpha: options.Alpha = defaults.ALPHA,
    beta: options.Beta = defaults.BETA,
    coverage_factor: options.CoverageFactor = defaults.COVERAGE_FACTOR,
    csv: options.Csv = None,
    report: options.Report = None,
    watch: watching.Watch = False,
    precision_percent: watching.Precision = None,
    detection_limit: watching.DetectionLimit = None,
    level: watching.Level = None,
    interval: watching.Interval = None,
    idle_timeout: watching.IdleTimeout = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """The tritium activity of a sample, in mBq/ul of liquid water."""
    from lowcount import stats, tritium

    outputs = Outputs.checked([*(frames or ()), *(blank or ()), sheet, setup, calibration, model], csv, report)
    follow = watching.follower(watch, precision_percent, detection_limit, level, interval, idle_timeout)
    if follow and (each or sheet or scheduler):
        raise typer.BadParameter("--watch follows one count here, so it takes no --each, --sheet or --scheduler")
    settings: dict[str, Any] = {
        "blank": blank or None,
        "setup": setup,
        "calibration": calibration,
        "classifier": classifier,
        "model": model,
        "air": air,
        "hydrogen_ug_m3": hydrogen_ug_m3,
        "confidence": stats.Confidence(alpha, beta, coverage_factor),
    }
    if follow:
        look = follow.frames(frames, settings, workers)
        outputs.deliver(look.assay, as_json, look)
        return
    run = partial(tritium.assay_each, sheet=sheet) if each or sheet else tritium.assay
    with working("Samples" if each or sheet else "Frames", workers, scheduler) as (executor, advance):
        answer = run(frames or (), **settings, executor=executor, progress=advance)
    outputs.deliver(answer, as_json)
