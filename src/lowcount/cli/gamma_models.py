"""The `lowcount gamma train` and `lowcount gamma compare` commands."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.output import Outputs, show, working


def train(
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="MODEL", dir_okay=False, help="The model file to write.")
    ],
    calibration: Annotated[
        Path | None, typer.Option(help="From 'gamma calibrate'.  [default: the demo detector]")
    ] = None,
    preset: Annotated[str, typer.Option(metavar="fast|paper", help="The network.")] = "fast",
    response: Annotated[
        list[Path] | None, typer.Option(metavar="FILE_OR_FOLDER", help="Long counts of one nuclide each; repeatable.")
    ] = None,
    pairs: Annotated[
        list[Path] | None, typer.Option(metavar="FILE_OR_FOLDER", help="Long counts to thin into short ones.")
    ] = None,
    background: Annotated[Path | None, typer.Option(help="The blank.  [default: the calibration's]")] = None,
    start_from: Annotated[Path | None, typer.Option("--from", metavar="MODEL", help="Fine-tune this model.")] = None,
    samples: Annotated[
        int | None, typer.Option(help="In the database; a fifth is for testing.  [default: 875000]")
    ] = None,
    passes: Annotated[float | None, typer.Option(help="Through the training samples.  [default: the preset's]")] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Written after each round, and resumed if it exists.")
    ] = None,
    report: options.Report = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Train a network for --method compton-net on your own detector. Needs the extra `train`."""
    from lowcount import gamma

    Outputs.checked([calibration, background, start_from, checkpoint], report=report, stored=output)
    with working("Training", workers) as (executor, advance):
        answer = gamma.train(
            calibration,
            output,
            preset=preset,
            responses=response or (),
            pairs=pairs or (),
            background=background,
            start_from=start_from,
            samples=samples,
            passes=passes,
            checkpoint=checkpoint,
            seed=seed,
            workers=workers,
            executor=executor,
            progress=advance,
        )
    if report:
        from lowcount.report.training import training_page

        title = f"Training of the {answer.model.kind}"
        training_page(title, answer.tables(), answer.model.history, answer.figure_name).write(report)
    show(answer, as_json)


def compare(
    report: Annotated[
        Path | None, typer.Option("--report", "-o", metavar="FILE.html", help="Also write the figures as one page.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Add the paper's network; training it takes hours.")] = False,
    data: Annotated[
        list[Path] | None, typer.Option(metavar="FILE_OR_FOLDER", help="Add long counts of one nuclide each.")
    ] = None,
    calibration: Annotated[Path | None, typer.Option(help="That of --data, to add the spectrum method.")] = None,
    model: Annotated[list[Path] | None, typer.Option(help="A trained network of either preset; repeatable.")] = None,
    samples: Annotated[int | None, typer.Option(help="Test spectra.  [default: 500]")] = None,
    passes: Annotated[float | None, typer.Option(help="Of the training of --full.  [default: the preset's]")] = None,
    checkpoint: Annotated[Path | None, typer.Option(metavar="FILE", help="Of the training of --full.")] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Compare peak fits, the spectrum fit and the networks on the gamma paper's protocol."""
    from lowcount.workflows import gamma_paper

    Outputs.checked([calibration, checkpoint, *(model or ())], report=report)
    with working("Comparing", workers, scheduler) as (executor, advance):
        answer = gamma_paper.compare(
            samples=samples,
            models=model or (),
            full=full,
            passes=passes,
            checkpoint=checkpoint,
            data=data or (),
            calibration=calibration,
            seed=seed,
            workers=workers,
            executor=executor,
            progress=advance,
        )
    if report:
        answer.write_report(report)
    show(answer, as_json)
