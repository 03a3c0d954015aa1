"""`lowcount gamma plan`, and the options for waste verdicts that it shares with `gamma assay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lowcount.cli import options
from lowcount.cli.output import show, working
from lowcount.core import defaults

if TYPE_CHECKING:
    from lowcount.gamma import WasteRules

Waste = Annotated[
    str | None,
    typer.Option(metavar="iaea|nrc|FILE.csv", help="Clearance, the class of 10 CFR 61.55, or your own levels."),
]
WasteLimits = Annotated[
    Path | None, typer.Option(metavar="FILE.csv", help="Levels that add to or replace some of the IAEA's.")
]
HardToMeasure = Annotated[
    Path | None, typer.Option(metavar="FILE.csv", help="Values or scaling factors for H-3, Ni-63, Sr-90 and the like.")
]
WasteVolume = Annotated[
    str | None, typer.Option(metavar="VOLUME", help="What the mass fills, such as 200L.  [default: the sample's]")
]
ActivatedMetal = Annotated[bool, typer.Option("--activated-metal", help="Use those rows of 10 CFR 61.55.")]


def waste_rules(
    waste: str | None, limits: Path | None, hard_to_measure: Path | None, volume: str | None, activated_metal: bool
) -> "WasteRules | None":
    """The rules that the options describe, or None if no verdict was asked for."""
    if waste is None:
        if limits or hard_to_measure or volume or activated_metal:
            raise typer.BadParameter("the options for waste need --waste iaea, --waste nrc or --waste FILE.csv")
        return None
    from lowcount.gamma import WasteRules

    return WasteRules(
        waste, limits=limits, hard_to_measure=hard_to_measure, volume=volume, activated_metal=activated_metal
    )


def plan(
    calibration: Annotated[Path, typer.Option(help="From 'gamma calibrate'.")],
    first: Annotated[Path | None, typer.Argument(metavar="[SPECTRUM]", help="A first short count.")] = None,
    precision_percent: Annotated[
        float | None, typer.Option(help="The counting uncertainty to reach, at 1 sigma.")
    ] = None,
    detection_limit: Annotated[
        float | None, typer.Option(help="The limit to reach, in Bq (Bq/kg with --mass).")
    ] = None,
    waste: Waste = None,
    time: Annotated[str | None, typer.Option(metavar="S", help="In place of a goal: seconds, or like 2h.")] = None,
    activities: Annotated[
        str | None, typer.Option(help="Expected, in Bq (Bq/kg with --mass), such as Cs-137=2,Co-60=0.5.")
    ] = None,
    nuclides: Annotated[str | None, typer.Option(help="Such as Cs-137,Co-60.  [default: those expected]")] = None,
    background: Annotated[Path | None, typer.Option(help="The blank.  [default: the calibration's]")] = None,
    sample: Annotated[Path | None, typer.Option(help="A TOML file of the [sample] keys that differ.")] = None,
    mass: Annotated[str | None, typer.Option(help="Such as 0.5kg, for Bq/kg.")] = None,
    method: Annotated[str | None, typer.Option(help="spectrum or peak.  [default: spectrum, where possible]")] = None,
    waste_limits: WasteLimits = None,
    hard_to_measure: HardToMeasure = None,
    waste_volume: WasteVolume = None,
    activated_metal: ActivatedMetal = False,
    alpha: options.Alpha = defaults.ALPHA,
    beta: options.Beta = defaults.BETA,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """How long to count for a precision, a detection limit or a waste verdict."""
    from lowcount import gamma, stats
    from lowcount.core.units import parse_named_numbers

    with working("Planning", workers, scheduler) as (executor, _):
        answer = gamma.plan(
            calibration,
            first,
            precision_percent=precision_percent,
            detection_limit=detection_limit,
            waste=waste_rules(waste, waste_limits, hard_to_measure, waste_volume, activated_metal),
            live_s=options.seconds(time),
            activities=parse_named_numbers(activities) if activities else None,
            nuclides=nuclides,
            background=background,
            sample=sample,
            mass=mass,
            method=method,
            confidence=stats.Confidence(alpha, beta),
            executor=executor,
        )
    show(answer, as_json)
