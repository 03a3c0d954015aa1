"""The `lowcount limits` command."""

from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.output import Outputs
from lowcount.core import defaults


def command(
    gross: Annotated[float, typer.Option(metavar="N", help="Counts of the sample.")],
    time: Annotated[str, typer.Option(metavar="S", help="Its counting time: seconds, or like 2h.")],
    blank: Annotated[float, typer.Option(metavar="N", help="Counts of the blank.")],
    blank_time: Annotated[str, typer.Option(metavar="S", help="The blank's counting time.")],
    factor: Annotated[float | None, typer.Option(help="Turns a net rate in 1/s into the result.")] = None,
    factor_uncertainty_percent: Annotated[float, typer.Option(help="Its standard uncertainty.")] = 0.0,
    unit: Annotated[str | None, typer.Option(help="The result's unit, such as Bq/L.")] = None,
    alpha: options.Alpha = defaults.ALPHA,
    beta: options.Beta = defaults.BETA,
    coverage_factor: options.CoverageFactor = defaults.COVERAGE_FACTOR,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """ISO 11929 limits of one count and its blank."""
    from lowcount import stats
    from lowcount.core.units import parse_duration_s

    outputs = Outputs.checked([], csv)
    answer = stats.limits(
        gross,
        parse_duration_s(time),
        blank,
        parse_duration_s(blank_time),
        factor=factor,
        factor_uncertainty_percent=factor_uncertainty_percent,
        unit=unit,
        confidence=stats.Confidence(alpha, beta, coverage_factor),
    )
    outputs.deliver(answer, as_json)
