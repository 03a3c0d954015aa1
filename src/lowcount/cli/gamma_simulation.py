"""The `lowcount gamma efficiency` and `lowcount gamma simulate` commands."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.gamma_options import SetupFile
from lowcount.cli.output import show, working
from lowcount.core import defaults


def efficiency(
    setup: SetupFile,
    energies: Annotated[str | None, typer.Option(help="Photon energies in keV, such as 88,344.")] = None,
    nuclides: Annotated[str | None, typer.Option(help="Whole decays, such as Co-60,Eu-152.")] = None,
    events: Annotated[int, typer.Option(min=1, help="For each energy and each nuclide.")] = defaults.GAMMA_EVENTS,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Simulated efficiencies of a set-up, with coincidence summing for nuclides."""
    from lowcount import gamma

    energies_kev = options.numbers(energies)
    with working("Simulating", workers, scheduler) as (executor, advance):
        answer = gamma.efficiency(
            setup, energies_kev, nuclides, events=events, seed=seed, executor=executor, progress=advance
        )
    show(answer, as_json)


def simulate(
    setup: SetupFile,
    activities: Annotated[str, typer.Option(help="In Bq at the count's start, such as Cs-137=2,Co-60=0.5.")],
    live_time: Annotated[str, typer.Option(metavar="S", help="Seconds, or like 2h.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The spectrum to write: .n42 or .spe.")],
    start_time: Annotated[str, typer.Option(metavar="ISO8601", help="The count's start.")] = defaults.START,
    channels: Annotated[int, typer.Option(help="The number of channels.")] = defaults.CHANNELS,
    top_kev: Annotated[float, typer.Option(help="The energy at the end of the last channel.")] = defaults.TOP_KEV,
    fwhm_kev: Annotated[float, typer.Option(help="The width of a peak at 1332 keV.")] = defaults.FWHM_1332_KEV,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """A spectrum file of known activities, with its truth beside it."""
    from lowcount import gamma
    from lowcount.core.units import parse_duration_s, parse_named_numbers

    with working("Simulating", workers, scheduler) as (executor, advance):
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
            progress=advance,
        )
    show(answer, as_json)
