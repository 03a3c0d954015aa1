"""Options that several `lowcount tritium` commands share."""

from pathlib import Path
from typing import Annotated

import typer

from lowcount.core import defaults

FramePaths = Annotated[list[Path], typer.Argument(metavar="FRAME...", help="FITS or .fz files, or folders of them.")]
SetupFile = Annotated[
    Path | None, typer.Option("--setup", metavar="SETUP.toml", help="The sensor, readout and sample.")
]
CalibrationFile = Annotated[Path | None, typer.Option("--calibration", help="A file from `tritium calibrate`.")]
ClassifierName = Annotated[
    str | None,
    typer.Option("--classifier", metavar="likelihood|classical|bdt|cnn|pfn|vae", help="[default: likelihood]"),
]
ModelFile = Annotated[Path | None, typer.Option("--model", help="A file from `tritium train`, as the classifier.")]
FieldName = Annotated[str, typer.Option("--field", metavar="isotropic|beam", help="The photon background.")]
Background = Annotated[float, typer.Option("--background", help="Its events below 20 keV, per cm2 and hour.")]
Air = Annotated[bool, typer.Option("--air", help="Also in pCi/m3, for water that was made from the air's H2.")]
Hydrogen = Annotated[
    float | None,
    typer.Option("--hydrogen-ug-m3", help=f"The H2 in the air; implies --air.  [default: {defaults.HYDROGEN_UG_M3}]"),
]
