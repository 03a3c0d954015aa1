"""The `lowcount tritium physics` command."""

from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.output import Outputs, show, working


def command(
    report: options.Report = None,
    events: Annotated[
        int | None, typer.Option(help="Betas for each layer.  [default: 200000, or 10000 in Geant4]")
    ] = None,
    engine: options.Engine = "builtin",
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Simulate electron ranges, the loss in the dead layer and the yield of the ice, beside the tritium paper."""
    from lowcount.workflows.physics import physics_studies

    Outputs.checked([], report=report)
    with working("Studies", workers, scheduler) as (executor, advance):
        answer = physics_studies(events=events, engine=engine, seed=seed, executor=executor, progress=advance)
    if report:
        answer.write_report(report)
    show(answer, as_json)
