"""`lowcount tritium plan` and `design`."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.output import show, working
from lowcount.cli.tritium_options import Air, CalibrationFile, ClassifierName, FieldName, Hydrogen, ModelFile, SetupFile
from lowcount.core import defaults

Duration = Annotated[str | None, typer.Option(metavar="S", help="Seconds, or like 24h.  [default: 24h]")]
Range = Annotated[str, typer.Option(metavar="LEAST,MOST")]
_THICKNESS_UM, _BIAS_V, _PIXEL_UM, _DESIGN_NOISE_E, _DEAD_LAYER_NM = (
    f"{least:g},{most:g}"
    for least, most in (
        defaults.THICKNESS_UM,
        defaults.BIAS_V,
        defaults.PIXEL_UM,
        defaults.DESIGN_NOISE_E,
        defaults.DEAD_LAYER_NM,
    )
)


def plan(
    target: Annotated[float | None, typer.Option(help="The detection limit to reach, in mBq/ul.")] = None,
    time: Duration = None,
    blank_time: Annotated[str | None, typer.Option(metavar="S", help="[default: as long as the count]")] = None,
    blank_ratio: Annotated[float | None, typer.Option(help="The blank's time over the count's.")] = None,
    blank: Annotated[
        list[Path] | None,
        typer.Option(metavar="FRAME_OR_FOLDER", help="Take the area, noise and background from these frames."),
    ] = None,
    setup: SetupFile = None,
    calibration: CalibrationFile = None,
    classifier: ClassifierName = None,
    model: ModelFile = None,
    area_cm2: Annotated[float | None, typer.Option(help=f"The live area.  [default: {defaults.AREA_CM2}]")] = None,
    noise_e: Annotated[float | None, typer.Option(help=f"[default: the calibration's, or {defaults.NOISE_E}]")] = None,
    field: Annotated[str | None, typer.Option(metavar="isotropic|beam", help="[default: isotropic]")] = None,
    background: Annotated[
        float | None,
        typer.Option(help=f"Events below 20 keV, per cm2 and hour.  [default: {defaults.BACKGROUND_PER_CM2_H}]"),
    ] = None,
    air: Air = False,
    hydrogen_ug_m3: Hydrogen = None,
    alpha: options.Alpha = defaults.ALPHA,
    beta: options.Beta = defaults.BETA,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """The counting time for a target detection limit, or the limit for a time."""
    from lowcount import stats, tritium

    with working("Frames", workers, scheduler) as (executor, advance):
        answer = tritium.plan(
            target,
            hours=_hours(time),
            blank_hours=_hours(blank_time),
            blank_ratio=blank_ratio,
            blank=blank or None,
            setup=setup,
            calibration=calibration,
            classifier=classifier,
            model=model,
            area_cm2=area_cm2,
            noise_e=noise_e,
            field=field,
            background_per_cm2_h=background,
            air=air,
            hydrogen_ug_m3=hydrogen_ug_m3,
            confidence=stats.Confidence(alpha, beta),
            executor=executor,
            progress=advance,
        )
    show(answer, as_json)


def design(
    thickness_um: Range = _THICKNESS_UM,
    bias_v: Range = _BIAS_V,
    pixel_um: Range = _PIXEL_UM,
    noise_e: Range = _DESIGN_NOISE_E,
    dead_layer_nm: Range = _DEAD_LAYER_NM,
    veto_efficiency: Range = "0",
    doping: Annotated[float, typer.Option(help="The silicon's, over that of the set-up's sensor.")] = 1.0,
    field: FieldName = defaults.FIELD,
    time: Duration = None,
    events: Annotated[
        int, typer.Option(min=2000, help="Of each class, to measure the winner.")
    ] = defaults.DESIGN_EVENTS,
    setup: SetupFile = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Search for the sensor with the lowest limit. One number in place of a range fixes that quantity."""
    from lowcount import tritium

    with working("Search", workers, scheduler) as (executor, advance):
        answer = tritium.design(
            thickness_um=_range(thickness_um),
            bias_v=_range(bias_v),
            pixel_um=_range(pixel_um),
            noise_e=_range(noise_e),
            dead_layer_nm=_range(dead_layer_nm),
            veto_efficiency=_range(veto_efficiency),
            doping=doping,
            field=field,
            hours=_hours(time) or defaults.HOURS,
            events=events,
            setup=setup,
            seed=seed,
            executor=executor,
            progress=advance,
        )
    show(answer, as_json)


def _hours(duration: str | None) -> float | None:

    seconds = options.seconds(duration)
    return seconds and seconds / 3600


def _range(text: str) -> tuple[float, float]:
    from lowcount.core.errors import BadValueError
    from lowcount.core.units import parse_numbers

    numbers = parse_numbers(text)
    if len(numbers) > 2 or numbers[0] > numbers[-1]:
        raise BadValueError(f"'{text}' is not a range", "Give the least and the most, like 7.5,30, or one number")
    return numbers[0], numbers[-1]
