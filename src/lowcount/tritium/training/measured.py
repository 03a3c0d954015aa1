"""Labelled clusters from frames of a tritium source and of a blank."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from lowcount.core.parallel import Progress
from lowcount.tritium.calibration import Calibration
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.counting import candidates, count_candidates
from lowcount.tritium.frames import Frames, list_frames
from lowcount.tritium.setup import Setup
from lowcount.tritium.survey import survey_frames
from lowcount.tritium.training.examples import Examples, Labelled
from lowcount.tritium.tuning import tune


@dataclass(frozen=True, eq=False)
class Measured:
    """The candidates of both sets of frames, and the sensor as they show it."""

    examples: Labelled
    conditions: Conditions
    rate_ratio: float
    """Of the source's candidates to the blank's."""
    hashes: Mapping[str, str]


def measured_examples(
    source: Frames,
    blank: Frames,
    setup: Setup,
    calibration: Calibration | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Measured:
    """Raise all frames to the highest noise, as an assay does, so that no classifier can tell the sets by it."""
    lit, dark = (
        survey_frames(list_frames(frames, label), setup.readout, calibration, executor, progress)
        for frames, label in ((source, "source"), (blank, "blank"))
    )
    count = count_candidates(lit.readings, dark.readings, setup)
    conditions = tune(count.used, count.noise_e, setup, calibration).conditions
    sides = [Clusters.join([candidates(area, count.noise_e) for area in side]) for side in (count.sample, count.blank)]
    tritium, background = (Examples(found, np.full(len(found), np.nan)) for found in sides)
    exposure_ratio, _ = count.exposure.best(count.exposure.sample / count.exposure.blank)
    rate_ratio = len(tritium) / (exposure_ratio * max(len(background), 1))
    return Measured(Labelled(tritium, background), conditions, rate_ratio, {**lit.hashes, **dark.hashes})
