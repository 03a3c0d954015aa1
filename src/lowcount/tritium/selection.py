"""Candidates, scored for the amplifier that read them and reduced to what the assay needs of each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.tritium.classifiers.interface import Builder, Classifier
from lowcount.tritium.classifiers.likelihood import Likelihood
from lowcount.tritium.classifiers.trained import Trained
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.silicon import KEV_PER_ELECTRON
from lowcount.tritium.tuning import Tuning

MIN_KEV = 0.3
"""Below this, hot pixels and dark charge make clusters that a blank of another exposure would not match."""
NEVER_COUNTED = -1.0
_PILE_UP_WIDTH = 1.08
_BULK_WIDTH, _BULK_KEV, _BULK_SIGMAS = 0.85, 1.0, 100


@dataclass(frozen=True, eq=False)
class Tally:
    """Arrays with one entry for each candidate."""

    score: Floats
    """NEVER_COUNTED for bulk events, for the faintest, and for those so wide that they are two events in one."""
    kev: Floats
    bulk: Bools
    """Too narrow to come from the surface, yet wider than a fault of the readout. These show the background's rate."""
    hdu: Ints

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, which: Bools | Ints) -> Tally:
        return Tally(*(getattr(self, field.name)[which] for field in fields(self)))

    @classmethod
    def join(cls, parts: Sequence[Tally]) -> Tally:
        """Several tallies as one."""
        parts = parts or [cls(np.empty(0), np.empty(0), np.empty(0, np.bool_), np.empty(0, np.int64))]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


@dataclass(frozen=True, eq=False)
class Selection:
    """A classifier, and the amplifiers that it was built for."""

    classifier: Classifier
    tuning: Tuning

    @classmethod
    def build(cls, builder: Builder, tuning: Tuning) -> Selection:
        """Build the classifier for the mean of the amplifiers."""
        return cls(builder(tuning.conditions), tuning)

    def score(self, candidates: Clusters, hdu: int) -> Floats:
        """The classifier's scores for candidates from this amplifier."""
        if isinstance(self.classifier, Likelihood | Trained):
            return self.classifier.with_widths(self.tuning.widths[hdu]).score(candidates)
        return self.classifier.score(candidates)

    def tally(self, candidates: Clusters, hdu: int) -> Tally:
        """Score the candidates that could be tritium, and mark the bulk events."""
        kev = candidates.total_charge.astype(np.float64) * KEV_PER_ELECTRON
        surface_x, surface_y = (np.sqrt(px**2 + 1 / 12) for px in self.tuning.widths[hdu].at(kev))
        x, y = candidates.rms_x / surface_x, candidates.rms_y / surface_y
        scatter = self.tuning.conditions.blurred_response.width_scatter

        bright = (kev > _BULK_KEV) & (candidates.charge > _BULK_SIGMAS * candidates.noise)
        spread = (candidates.rms_x > 0.1) & (candidates.rms_y > 0.1)
        bulk = (
            bright
            & spread
            & (x + y < 2 * _BULK_WIDTH * np.exp(-3 * scatter) - 20 * candidates.noise / candidates.charge)
        )
        single = np.maximum(x, y) < _PILE_UP_WIDTH + 2 * scatter
        scored = single & ~bulk & (candidates.charge * KEV_PER_ELECTRON >= MIN_KEV)
        score = np.full(len(candidates), NEVER_COUNTED)
        score[scored] = self.score(candidates[scored], hdu)
        return Tally(score, kev, bulk, np.full(len(candidates), hdu))
