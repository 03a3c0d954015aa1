"""What the BDT and the networks are given of a cluster, and how their outputs become a score."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

from lowcount.core.arrays import Floats
from lowcount.tritium.clustering import THRESHOLD_SIGMAS, Clusters
from lowcount.tritium.frames import Pixels

Feature: TypeAlias = Literal[
    "energy", "sigma_x", "sigma_y", "sigma_min", "sigma_max", "pixels", "energy_per_pixel", "extent_x", "extent_y"
]
PAPER_FEATURES: tuple[Feature, ...] = ("energy", "sigma_x", "sigma_y")


def _extent(clusters: Clusters, across: int) -> Pixels:
    return (clusters.stamps_in_sigmas > THRESHOLD_SIGMAS).any(axis=across).sum(axis=1)


_FEATURES: dict[Feature, Callable[[Clusters], NDArray[Any]]] = {  # arXiv:2508.00532, section IV-C
    "energy": lambda c: c.charge,
    "sigma_x": lambda c: c.rms_x,
    "sigma_y": lambda c: c.rms_y,
    "sigma_min": lambda c: np.minimum(c.rms_x, c.rms_y),
    "sigma_max": lambda c: np.maximum(c.rms_x, c.rms_y),
    "pixels": lambda c: c.pixels,
    "energy_per_pixel": lambda c: c.charge / c.pixels,
    "extent_x": lambda c: _extent(c, 1),
    "extent_y": lambda c: _extent(c, 2),
}


def model_inputs(clusters: Clusters, features: Sequence[Feature]) -> Pixels:
    """A row of these features for each cluster, or its stamp if there are none."""
    if not features:
        return clusters.stamps
    return np.column_stack([_FEATURES[name](clusters) for name in features]).astype(np.float32)


@dataclass(frozen=True)
class Scorer:
    """Trees or a network, in training or exported, as a classifier of clusters like those it was trained on."""

    name: str
    run: Callable[[Pixels], Sequence[NDArray[Any]]]
    """Trees give the labels and each class's probability. A network gives the logit of tritium first."""
    features: Sequence[Feature] = ()
    built_from: str = ""

    def score(self, clusters: Clusters) -> Floats:
        """From 0 to 1."""
        outputs = self.run(model_inputs(clusters, self.features))
        if self.features:
            return outputs[1][:, 1].astype(np.float64).clip(0, 1)
        return special.expit(outputs[0].astype(np.float64))
