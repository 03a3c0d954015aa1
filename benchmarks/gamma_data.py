"""Set-ups for the measured germanium data sets in the folder that LOWCOUNT_DATA names."""

import os
import re
from datetime import datetime
from pathlib import Path

import numpy as np

from lowcount import gamma
from lowcount.gamma.thinning import halves

HPGE = Path(os.environ.get("LOWCOUNT_DATA", ".")) / "hpge"

# Neither laboratory gives a drawing or a certificate. The activities are those of each set's own analysis, and the
# detector sizes are round guesses for the calibration to tune.
QUITO_BQ = {"Am-241": 37210.71, "Eu-152": 29118.16, "Cs-137": 8291.76, "Co-60": 20030.49}
QUITO_REFERENCE = datetime(2019, 8, 15, 12)
LBNL_REFERENCE = datetime(2009, 1, 1, 12)
LBNL_BQ = {"Ba-133": 39890, "Cs-137": 38550, "Eu-152": 39290}


def point(distance_cm):
    return {"shape": "point", "distance_mm": 10.0 * distance_cm}


def quito_file(nuclide, distance_cm):
    return next((HPGE / "epn_quito").glob(f"{nuclide.replace('-', '')}-{distance_cm}cm*"))


def lbnl_file(nuclide, distance_cm):
    return next((HPGE / "lbnl_2017").glob(f"*_{distance_cm}cm_{nuclide.replace('-', '')}.Spe"))


def quito_start(path):
    """The date in a file's name, such as 22-10-2019 or 23ago2019."""
    day, month = re.search(r"(\d\d)-?(\d\d|ago)-?2019", path.name).groups()
    return datetime(2019, 8 if month == "ago" else int(month), int(day), 12)


def quito_setup(distances_cm):
    certificate = {"reference_time": QUITO_REFERENCE, "uncertainty_percent": 3.0}
    standards = [
        {"file": quito_file(name, cm), "activity_bq": {name: bq}, "sample": point(cm), **certificate}
        | {"start_time": quito_start(quito_file(name, cm))}
        for cm in distances_cm
        for name, bq in QUITO_BQ.items()
    ]
    blank = {"file": HPGE / "epn_quito/afondo20min07nov2018.TKA"}
    return {"detector": {"relative_efficiency_percent": 10}, "background": blank, "standard": standards}


def lbnl_setup(distances_cm):
    certificate = {"reference_time": LBNL_REFERENCE, "uncertainty_percent": 1.0}
    standards = [
        {"file": lbnl_file(name, cm), "activity_bq": {name: bq}, "sample": point(cm), **certificate}
        for cm in distances_cm
        for name, bq in LBNL_BQ.items()
    ]
    blank = {"file": HPGE / "lbnl_2017/BC170825_background.Spe"}
    return {"detector": {"relative_efficiency_percent": 20}, "background": blank, "standard": standards}


def calibration(name, table, folder):
    """The calibration of a set-up, kept in `folder` for the next run."""
    path = Path(folder) / f"{name}.cal"
    if not path.exists():
        gamma.calibrate(gamma.Setup.from_table(table) if isinstance(table, dict) else table, path)
    return gamma.Calibration.load(path)


def quito_halves(folder):
    """A calibration from half of the counts at 0 cm; by nuclide, that half, and the other one to test on."""
    table, used, tested, random = quito_setup([0]), {}, {}, np.random.default_rng(0)
    for standard in table["standard"]:
        (name,) = standard["activity_bq"]
        used[name], tested[name] = halves(gamma.read(standard["file"]), random)
        standard["file"] = Path(folder) / f"{name}.n42"
        gamma.write(used[name], standard["file"])
    return calibration("quito-0cm", table, folder), used, tested
