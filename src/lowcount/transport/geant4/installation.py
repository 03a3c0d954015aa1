"""Finding Geant4's Python bindings and its data, without importing the bindings."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

from lowcount.core.errors import MissingExtraError
from lowcount.core.extras import install_advice


class _DataSet(NamedTuple):
    name: str
    release: str
    member: str
    """Something that the data set's folder holds."""


_DATA_SETS = {
    "G4LEDATA": _DataSet("EMLOW", "8.8", "livermore"),
    "G4ENSDFSTATEDATA": _DataSet("ENSDFSTATE", "3.0", "ENSDFSTATE.dat"),
    "G4LEVELGAMMADATA": _DataSet("PhotonEvaporation", "6.1.2", "z14.a28"),
}
_PACKAGES = " ".join(f"geant4-data-{data.name.lower()}={data.release}" for data in _DATA_SETS.values())
DATA_MEND = (
    f"Install the data with `micromamba create -p FOLDER -c conda-forge {_PACKAGES}`, and set GEANT4_DATA_DIR to FOLDER"
)


@dataclass(frozen=True)
class Installation:
    """The version of the bindings, and the folder for each of Geant4's data variables."""

    bindings_version: str
    data: dict[str, Path]

    @property
    def variables(self) -> dict[str, str]:
        """What Geant4's process needs in its environment. Without GEANT4_DATA_DIR the bindings download data."""
        folders = {**self.data, "GEANT4_DATA_DIR": self.data["G4LEDATA"].parent}
        return {name: str(folder) for name, folder in folders.items()}


def find_installation() -> Installation:
    """The Geant4 of this machine, or an error that says how to install it."""
    try:
        bindings_version = version("geant4-pybind")
    except PackageNotFoundError as error:
        mend = f"{install_advice('geant4')}. {DATA_MEND}"
        raise MissingExtraError("the engine 'geant4' needs the package geant4-pybind", mend) from error
    return Installation(bindings_version, {name: _find_data(name, data) for name, data in _DATA_SETS.items()})


def _find_data(variable: str, data: _DataSet) -> Path:
    """The folder that the data set's own variable names, or else the one in a data folder or conda environment."""
    if stated := os.environ.get(variable):
        if not (Path(stated) / data.member).exists():
            raise MissingExtraError(f"{variable} is '{stated}', which is not G4{data.name}", f"Unset it. {DATA_MEND}")
        return Path(stated).resolve()
    for root in filter(None, (os.environ.get("GEANT4_DATA_DIR"), os.environ.get("CONDA_PREFIX"), sys.prefix)):
        for parent in (Path(root), Path(root, "share", "Geant4", "data")):
            for member in parent.glob(f"*{data.name}{data.release}*/{data.member}"):
                return member.parent.resolve()
    raise MissingExtraError(f"the engine 'geant4' needs the data set G4{data.name} {data.release}", DATA_MEND)
