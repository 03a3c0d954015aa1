"""`clusters`: the table of every cluster in some frames."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowcount.core.display import Displayed, Table
from lowcount.core.errors import MismatchError
from lowcount.core.files import PathLike, refuse_overwrite
from lowcount.core.jsonable import plain
from lowcount.core.parallel import Progress, ordered_map
from lowcount.core.provenance import Provenance
from lowcount.core.spreadsheet import write_csv
from lowcount.tritium import classifiers
from lowcount.tritium.calibration import Calibration, calibrated_setup
from lowcount.tritium.faults import grouped
from lowcount.tritium.frames import Frames, Pixels, list_frames
from lowcount.tritium.reduction import PLAUSIBLE_NOISE_E, Reading
from lowcount.tritium.selection import Selection
from lowcount.tritium.setup import Setup
from lowcount.tritium.shapes import fit_shapes
from lowcount.tritium.silicon import KEV_PER_ELECTRON
from lowcount.tritium.survey import Amplifier, amplifier_table, provenance, survey_frames
from lowcount.tritium.tuning import tune

_NOISE_STEP = 1.25
_MAX_FIT_CHI_SQUARE = 200
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Catalogue(Displayed):
    """The clusters of some frames. `catalogue["energy_kev"]` is a column; `catalogue.table` suits a DataFrame."""

    amplifiers: tuple[Amplifier, ...]
    table: Mapping[str, NDArray[Any]]
    provenance: Provenance
    readings: Sequence[Reading]

    def __len__(self) -> int:
        return len(self.table["x"])

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.table[column]

    @property
    def stamps(self) -> Pixels:
        """The 10 x 10 pixels around each cluster in ADU, less the pedestal, in the order of the table."""
        return np.concatenate([reading.clusters.stamps for reading in self.readings])

    def write_csv(self, path: PathLike) -> None:
        """Write one row for each cluster. What is unknown is left empty."""
        refuse_overwrite(path, self.provenance.inputs)
        write_csv(path, list(self.table), self._rows())

    def _rows(self) -> Iterator[tuple[object, ...]]:
        for start in range(0, len(self), _ROWS_AT_ONCE):
            parts = [column[start : start + _ROWS_AT_ONCE] for column in self.table.values()]
            parts = [part.astype(np.float64).round(4) if part.dtype.kind == "f" else part for part in parts]
            yield from zip(*(part.tolist() for part in parts), strict=True)

    def to_dict(self) -> dict[str, Any]:
        return plain({"amplifiers": self.amplifiers, "clusters": len(self), "provenance": self.provenance})

    def tables(self) -> Sequence[Table]:
        kinds, counts = np.unique(self.table["kind"], return_counts=True)
        by_kind = ", ".join(f"{count} {kind}" for kind, count in zip(kinds, counts, strict=True))
        notes = [f"{len(self)} clusters" + (f": {by_kind}." if by_kind else ".")]
        if any(amplifier.usable and not amplifier.gain_adu_per_e for amplifier in self.amplifiers):
            notes.append(
                "Without a gain, charges are in ADU only. Give a calibration, or gain_adu_per_e in the set-up."
            )
        return [amplifier_table(self.amplifiers, notes)]


def clusters(
    frames: Frames,
    *,
    setup: Setup | PathLike | None = None,
    calibration: Calibration | PathLike | None = None,
    classifier: str | None = None,
    model: PathLike | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Catalogue:
    """Find the clusters in files, folders or arrays, with their positions, energies, widths and scores.

    Without a gain there are no energies or scores, and charges are in ADU only.
    """
    settings, known = calibrated_setup(setup, calibration)
    build = classifiers.builder(classifier, model)
    survey = survey_frames(list_frames(frames), settings.readout, known, executor, progress)

    scorable = [r for r in survey.readings if len(r.clusters) and not r.binned and _is_plausible(r.noise_e)]
    quietest = min((reading.noise_e for reading in scorable), default=1.0)
    scorers: dict[Reading, Selection] = {}
    for alike in grouped(scorable, lambda r: (r.smeared, int(np.log(r.noise_e / quietest) / np.log(_NOISE_STEP)))):
        tuning = tune(alike, float(np.median([reading.noise_e for reading in alike])), settings, known)
        try:
            scorers |= dict.fromkeys(alike, Selection.build(build, tuning))
        except MismatchError:  # a trained model may suit all but the smeared amplifiers, which then get no scores
            if not alike[0].smeared or all(reading.smeared for reading in scorable):
                raise

    parts = list(ordered_map(_columns, ((reading, scorers.get(reading)) for reading in survey.readings), executor))
    names = (selection.classifier.name for selection in scorers.values())
    return Catalogue(
        tuple(map(Amplifier.of, survey.readings)),
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
        provenance([survey], [setup, calibration, model], {"classifier": next(names, None), "setup": settings}),
        survey.readings,
    )


def _is_plausible(noise_e: float) -> bool:
    return PLAUSIBLE_NOISE_E[0] < noise_e < PLAUSIBLE_NOISE_E[1]


def _columns(job: tuple[Reading, Selection | None]) -> dict[str, NDArray[Any]]:
    reading, selection = job
    found, compact = reading.clusters, reading.clusters.compact
    shapes = fit_shapes(found[compact], reading.gain_adu_per_e)
    charge, sigma_x, sigma_y = found.total_charge.copy(), found.rms_x.copy(), found.rms_y.copy()
    sigma_x[compact], sigma_y[compact] = shapes.sigma_x_px, shapes.sigma_y_px
    charge[compact] = np.where(shapes.chi_square < _MAX_FIT_CHI_SQUARE, shapes.charge, charge[compact])

    score = np.full(len(found), np.nan, np.float32)
    if selection:
        electrons = reading.electrons()
        candidates = electrons.candidates()
        score[found.isolated | ~compact] = 0.0
        score[candidates] = selection.score(electrons[candidates], reading.hdu)
    return {
        "source": np.full(len(found), reading.source, object),
        "hdu": np.full(len(found), reading.hdu, np.int32),
        "x": found.x + reading.corner[1],
        "y": found.y + reading.corner[0],
        "energy_kev": charge * (KEV_PER_ELECTRON / (reading.gain_adu_per_e or np.nan)),
        "sigma_x_px": sigma_x,
        "sigma_y_px": sigma_y,
        "score": score,
        "charge_adu": charge,
        "charge_above_threshold_adu": found.charge,
        "rms_x_px": found.rms_x,
        "rms_y_px": found.rms_y,
        "pixels": found.pixels,
        "kind": np.array(["track", "compact", "streak"], object)[compact + 2 * found.streak],
        "isolated": found.isolated,
    }
