"""The paper's database (its section 2.3). Each sample is made from its number, so none needs to be stored."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.parallel import generator
from lowcount.gamma.compton_net.responses import EDGES_KEV, NuclideResponse

LINES_KEV = {
    "Cs-137": (661.657,),
    "Co-60": (1173.228, 1332.492),
    "Na-22": (1274.537,),
    "Na-24": (1368.626,),
    "Al-28": (1778.987,),
    "K-40": (1460.822,),
}
CONTAMINANTS = ("Am-241", "Cd-109", "Co-57", "Eu-155", "Ce-139", "Hg-203", "Cr-51", "Ba-133", "Sn-113", "Be-7", "Sr-85")
"""The paper names only Cd-109 and Cs-137 among its own. These are common in waste and in mixed standards."""
SAMPLES, TEST_SHARE = 875_000, 0.2
PEAK_COUNTS = (50.0, 5000.0)
COUNT_GROUPS = (50, 100, 200, 300, 500, 1000, 2000, 5000)
"""The edges of the seven groups of its Fig. 6."""

_FIRST_TEST = 10**10
_MOST_CONTAMINANTS = 3
_CONTAMINANT_PEAK = (0.1, 3.0)
"""A contaminant's main peak, as a multiple of the target's."""
_STRAY_SHARE = 1e-3
"""A nuclide lies under a threshold if no more than this share of its counts is above it."""


def clean_from_kev(nuclide: str) -> float:
    """The energy above which the paper lets no other nuclide have counts."""
    return 300.0 if nuclide == "Cs-137" else 700.0


@dataclass(frozen=True, eq=False)
class Sample:
    """A noisy spectrum, the line that is asked for, and the truth."""

    nuclide: str
    energy_kev: float
    area: float
    parts: Mapping[str, Floats]
    """The mean counts in each channel from each nuclide."""
    counts: Floats


@dataclass(frozen=True, eq=False)
class Database:
    """Samples of those of the paper's six nuclides that have a response. The others are contaminants."""

    responses: Mapping[str, NuclideResponse]
    size: int = SAMPLES
    seed: int = 0

    @cached_property
    def targets(self) -> tuple[str, ...]:
        """The nuclides that it asks for."""
        return tuple(name for name in LINES_KEV if name in self.responses)

    @property
    def training(self) -> range:
        """The numbers of the training samples."""
        return range(self.size - round(TEST_SHARE * self.size))

    @property
    def test(self) -> range:
        """The numbers of the test samples, which no database of any size trains on."""
        return range(_FIRST_TEST, _FIRST_TEST + self.size - len(self.training))

    @cached_property
    def _contaminants(self) -> dict[str, list[NuclideResponse]]:
        def lies_under(response: NuclideResponse, threshold_kev: float) -> bool:
            return bool(response.counts[EDGES_KEV[:-1] >= threshold_kev].sum() <= _STRAY_SHARE * response.counts.sum())

        return {
            target: [response for response in self.responses.values() if lies_under(response, clean_from_kev(target))]
            for target in self.targets
        }

    def __getitem__(self, number: int) -> Sample:
        random = generator(self.seed, number)
        nuclide = self.targets[random.integers(len(self.targets))]
        energy_kev = float(random.choice(LINES_KEV[nuclide]))
        area = log_uniform(random, *PEAK_COUNTS)
        target, allowed = self.responses[nuclide], self._contaminants[nuclide]
        parts = {nuclide: target.counts * (area / target.area_at(energy_kev))}
        for index in random.permutation(len(allowed))[: random.integers(1, _MOST_CONTAMINANTS + 1)]:
            other = allowed[index]
            parts[other.nuclide] = other.counts * (area * log_uniform(random, *_CONTAMINANT_PEAK) / other.area[0])
        counts = random.poisson(np.sum(list(parts.values()), axis=0)).astype(np.float64)
        return Sample(nuclide, energy_kev, area, parts, counts)

    def samples(self, numbers: Iterable[int]) -> list[Sample]:
        """The samples with these numbers."""
        return [self[int(number)] for number in numbers]


def log_uniform(random: np.random.Generator, low: float, high: float, size: tuple[int, ...] | None = None) -> Any:
    """A number, or an array of that size, whose logarithm is uniform."""
    return low * (high / low) ** random.random(size)
