"""The `lowcount tritium efficiency` and `lowcount tritium simulate` commands."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.output import show, working
from lowcount.cli.tritium_options import (
    Background,
    FieldName,
    SetupFile,
)
from lowcount.core import defaults


def efficiency(
    ice_um: Annotated[float | None, typer.Option(help="[default: the set-up's, or 3]")] = None,
    dead_layer_nm: Annotated[float | None, typer.Option(help="[default: the set-up's, or 10]")] = None,
    partial_layer_nm: Annotated[float | None, typer.Option(help="[default: the set-up's, or 0]")] = None,
    source: Annotated[str, typer.Option(metavar="ice|surface|vacuum", help="Where the tritium is.")] = defaults.SOURCE,
    area_cm2: Annotated[float, typer.Option(help="The area that the deposition factor is for.")] = defaults.AREA_CM2,
    events: Annotated[int, typer.Option(min=1, help="Betas to simulate.")] = defaults.TRITIUM_EVENTS,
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


def simulate(
    out: Annotated[Path, typer.Option("-o", "--out", "--output", metavar="DIR", help="A new or empty folder.")],
    activity: Annotated[float | None, typer.Option(help="In mBq/ul, for ice.  [default: a blank]")] = None,
    source: Annotated[str, typer.Option(metavar="ice|surface|vacuum|fe55")] = defaults.SOURCE,
    events_per_frame: Annotated[float | None, typer.Option(help="The source's mean, in place of an activity.")] = None,
    frames: Annotated[int, typer.Option(min=1, help="Files to write.")] = 1,
    exposure: Annotated[
        str | None,
        typer.Option(metavar="S", help=f"Of each frame: seconds, or like 1h.  [default: {defaults.EXPOSURE_S:g}]"),
    ] = None,
    field: FieldName = defaults.FIELD,
    background: Background = defaults.BACKGROUND_PER_CM2_H,
    noise_e: Annotated[float, typer.Option(help="Read noise in electrons.")] = defaults.NOISE_E,
    amplifiers: Annotated[int, typer.Option(min=1)] = defaults.AMPLIFIERS,
    rows: Annotated[int, typer.Option(help="Of each amplifier.")] = defaults.ROWS,
    columns: Annotated[int, typer.Option(help="Of each amplifier, without its overscan.")] = defaults.COLUMNS,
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

    with working("Frames", workers, scheduler) as (executor, advance):
        answer = tritium.simulate(
            out,
            activity_mbq_ul=activity,
            source=source,
            events_per_frame=events_per_frame,
            frames=frames,
            exposure_s=options.seconds(exposure),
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
