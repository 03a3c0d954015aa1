"""The `lowcount tritium train` and `lowcount tritium compare` commands."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.cli import options
from lowcount.cli.output import Outputs, show, working
from lowcount.cli.tritium_options import CalibrationFile, FieldName, SetupFile
from lowcount.core import defaults


def train(
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="MODEL", dir_okay=False, help="The model file to write.")
    ],
    classifier: Annotated[str, typer.Option(metavar="bdt|cnn|pfn|vae")] = defaults.TRAINED_CLASSIFIER,
    source: Annotated[
        list[Path] | None, typer.Option(metavar="FRAME_OR_FOLDER", help="Measured frames of a tritium source.")
    ] = None,
    blank: Annotated[list[Path] | None, typer.Option(metavar="FRAME_OR_FOLDER", help="Those without it.")] = None,
    setup: SetupFile = None,
    calibration: CalibrationFile = None,
    noise_e: Annotated[
        float | None, typer.Option(help=f"To simulate.  [default: the calibration's, or {defaults.NOISE_E}]")
    ] = None,
    field: Annotated[
        str | None, typer.Option(metavar="isotropic|beam", help="The photon background.  [default: isotropic]")
    ] = None,
    clusters: Annotated[
        int | None, typer.Option(help=f"To simulate of each class.  [default: {defaults.TRAINING_CLUSTERS}]")
    ] = None,
    preset: Annotated[str, typer.Option(metavar="fast|paper", help="The hyperparameters.")] = defaults.PRESET,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change one, like epochs=10; repeatable.")
    ] = None,
    sweep: Annotated[int, typer.Option(min=0, metavar="TRIALS", help="First search the hyperparameters.")] = 0,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Written after each epoch, and resumed if it exists.")
    ] = None,
    report: options.Report = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Train a classifier for your own sensor, on simulated clusters or measured frames. Needs the extra `train`."""
    from lowcount import tritium
    from lowcount.core.files import refuse_overwrite

    Outputs.checked([setup, calibration, checkpoint], report=report, stored=output)
    with working("Training", workers, scheduler) as (executor, advance):
        answer = tritium.train(
            classifier,
            source=source or None,
            blank=blank or None,
            setup=setup,
            calibration=calibration,
            noise_e=noise_e,
            field=field,
            clusters=clusters,
            preset=preset,
            settings=dict(change.partition("=")[::2] for change in changes or ()),
            trials=sweep,
            checkpoint=checkpoint,
            seed=seed,
            workers=workers,
            executor=executor,
            progress=advance,
        )
    for path in (output, report):
        refuse_overwrite(path, answer.provenance.inputs)
    answer.model.save(output)
    if report:
        from lowcount.report.training import training_page

        title = f"Training of the {answer.model.kind}"
        training_page(title, answer.tables(), answer.model.history, "MDA (mBq/µl)", answer.sweep).write(report)
    show(answer, as_json)


def compare(
    field: FieldName = defaults.FIELD,
    report: Annotated[
        Path | None, typer.Option("--report", "-o", metavar="FILE.html", help="Also write the figures as one page.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Add what needs training; takes minutes.")] = False,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add measured frames, named 'tritium' and 'background'.")
    ] = None,
    setup: SetupFile = None,
    calibration: CalibrationFile = None,
    model: Annotated[list[Path] | None, typer.Option(help="In place of the shipped one; repeatable.")] = None,
    deposits: Annotated[
        Path | None, typer.Option(metavar="FILE.npz", help="Also test on this list of tritium.")
    ] = None,
    background_deposits: Annotated[Path | None, typer.Option(metavar="FILE.npz", help="And of background.")] = None,
    clusters: Annotated[int, typer.Option(help="Test clusters of each class.")] = defaults.COMPARED_CLUSTERS,
    training_clusters: Annotated[
        int, typer.Option(help="The most that --full trains on, of each class.")
    ] = defaults.COMPARED_CLUSTERS,
    repeats: Annotated[int, typer.Option(help="Trainings for each point of --full.")] = defaults.REPEATS,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Compare the six classifiers on the same simulated clusters, beside the tritium paper's numbers."""
    from lowcount.workflows import tritium_paper

    Outputs.checked([setup, calibration, deposits, background_deposits, *(model or ())], report=report)
    with working("Comparing", workers, scheduler) as (executor, advance):
        answer = tritium_paper.compare(
            field,
            clusters=clusters,
            models=model or (),
            full=full,
            training_clusters=training_clusters,
            repeats=repeats,
            data=data,
            setup=setup,
            calibration=calibration,
            deposits=deposits,
            background_deposits=background_deposits,
            seed=seed,
            workers=workers,
            executor=executor,
            progress=advance,
        )
    if report:
        answer.write_report(report)
    show(answer, as_json)
