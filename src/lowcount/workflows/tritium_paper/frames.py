"""What the comparison takes from measured frames of a tritium source and of the background."""

from __future__ import annotations

import re
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lowcount.core.errors import MismatchError, UnreadableFileError
from lowcount.core.files import PathLike
from lowcount.tritium.classifiers.interface import Builder, Classifier
from lowcount.tritium.frames import is_fits
from lowcount.tritium.sensitivity import best_cut
from lowcount.tritium.silicon import KEV_PER_ELECTRON
from lowcount.tritium.training.examples import Examples, simulate_parts
from lowcount.tritium.training.measured import Measured

WINDOW_KEV = (2.0, 18.0)
_NAMES = {"blank": re.compile("background|blank|bkg"), "source": re.compile("tritium|source")}
_SIMULATED_CLUSTERS = 20_000


@dataclass(frozen=True)
class Accepted:
    """The shares of the candidates from 2 to 18 keV that pass a classifier's best cut."""

    name: str
    simulated_tritium: float
    source: float
    simulated_background: float
    blank: float


def sort_frames(folder: PathLike) -> tuple[list[Path], list[Path]]:
    """The frames of the source and of the background, by each file's name or else by its folder's."""
    mend = "Give a folder whose FITS files or subfolders have 'tritium' and 'background' in their names"
    if not Path(folder).is_dir():
        raise UnreadableFileError("this is not a folder", mend, folder)
    found: dict[str, list[Path]] = {"source": [], "blank": []}
    for path in sorted(path for path in Path(folder).rglob("*") if is_fits(path)):
        names = reversed(path.relative_to(folder).parts)
        if sides := [side for name in names for side, words in _NAMES.items() if words.search(name.lower())]:
            found[sides[0]].append(path)
    for side, paths in found.items():
        if not paths:
            raise UnreadableFileError(f"no frames of the {side} were found", mend, folder)
    return found["source"], found["blank"]


def in_window(examples: Examples) -> Examples:
    """The candidates from 2 to 18 keV."""
    asked = examples[examples.asked]
    kev = asked.clusters.total_charge * KEV_PER_ELECTRON
    return asked[np.flatnonzero((kev > WINDOW_KEV[0]) & (kev < WINDOW_KEV[1]))]


def fitting_classifiers(measured: Measured, builders: Mapping[str, Builder]) -> tuple[dict[str, Classifier], list[str]]:
    """The classifiers for the frames' own sensor and noise, and why any is left out."""
    found, notes = {}, []
    for name, build in builders.items():
        try:
            found[name] = build(measured.conditions)
        except MismatchError as error:
            notes.append(f"Left out: {error.cause}.")
    return found, notes


def accepted_shares(
    measured: Measured, classifiers: Mapping[str, Classifier], seed: int, executor: Executor | None
) -> list[Accepted]:
    """Choose each cut on clusters simulated for the frames' sensor, and apply it to simulated and measured ones."""
    counts = dict.fromkeys(("validation", "test"), _SIMULATED_CLUSTERS)
    validation, test = simulate_parts(measured.conditions, counts, seed, executor).values()
    sets = [*map(in_window, (test.tritium, measured.examples.tritium, test.background, measured.examples.background))]
    rows = []
    for name, classifier in classifiers.items():
        threshold = best_cut(validation.scores(classifier)).threshold
        shares = (float(np.mean(side.scores(classifier) >= threshold)) if len(side) else np.nan for side in sets)
        rows.append(Accepted(name, *shares))
    return rows
