"""Many spectra through every method, and the figures that the paper takes from them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize

from lowcount.core.arrays import Floats
from lowcount.core.errors import InputError
from lowcount.core.parallel import one_blas_thread
from lowcount.gamma.compton_net.database import COUNT_GROUPS
from lowcount.gamma.spectrum import Spectrum
from lowcount.workflows.gamma_paper.methods import BOUND, Methods


class Trial(NamedTuple):
    """One spectrum, and by method, the relative error. It has none if an assay would have refused the spectrum."""

    nuclide: str
    energy_kev: float
    area: float
    errors: Mapping[str, float]

    @classmethod
    def of(
        cls, methods: Methods, spectrum: Spectrum, name: str, line_kev: float, area: float, decays: float, bound: float
    ) -> Trial:
        """`area` and `decays` are the truth, and `bound` is the least relative standard deviation."""
        try:
            with one_blas_thread():
                found = methods.estimates(spectrum, name, line_kev, decays / area)
        except InputError:
            return cls(name, line_kev, area, {})
        errors = {method: estimate.value / decays - 1 for method, estimate in found.items()}
        return cls(name, line_kev, area, errors | {BOUND: bound * math.sqrt(2 / math.pi)})


@dataclass(frozen=True)
class Trials:
    """The trials of one test. Accuracy is the paper's: one less the size of the relative error."""

    every: Sequence[Trial]

    @property
    def done(self) -> list[Trial]:
        return [trial for trial in self.every if trial.errors]

    @property
    def methods(self) -> list[str]:
        """Those that ran, and then the bound."""
        return list(self.done[0].errors) if self.done else []

    @property
    def areas(self) -> Floats:
        return np.array([trial.area for trial in self.done])

    def errors(self, method: str) -> Floats:
        return np.array([trial.errors[method] for trial in self.done])

    def only(self, kept: Callable[[Trial], bool]) -> Trials:
        return Trials([trial for trial in self.done if kept(trial)])

    def group(self, index: int) -> Trials:
        """One of the paper's seven groups of peak counts."""
        return self.only(lambda trial: COUNT_GROUPS[index] <= trial.area < COUNT_GROUPS[index + 1])

    def error(self, method: str) -> float:
        """The mean size of the relative error; NaN without trials."""
        return float(np.abs(self.errors(method)).mean()) if self.done else math.nan

    def error_uncertainty(self, method: str) -> float:
        """Its standard uncertainty from the number of trials."""
        return float(np.abs(self.errors(method)).std() / math.sqrt(len(self.done))) if self.done else math.nan

    def counts_needed(self, method: str, accuracy: float) -> float:
        """The peak counts for this mean accuracy, from a power law through the trials. NaN if it is out of reach."""
        size, log_area = np.abs(self.errors(method)), np.log(self.areas / 500)

        def cost(law: Floats) -> float:  # it is least where the law follows the mean of the sizes
            log_mean = law[0] + law[1] * log_area
            return float(np.mean(size * np.exp(-log_mean) + log_mean))

        level, slope = optimize.minimize(cost, [math.log(size.mean()), -0.5], method="Nelder-Mead").x
        reach = (math.log(1 - accuracy) - level) / slope if slope < -0.05 else math.inf
        return 500 * math.exp(reach) if abs(reach) < math.log(50) else math.nan


def cramer_rao(parts: Sequence[Floats]) -> float:
    """The least relative standard deviation of the first part's amount, where all shapes are known and no amount is."""
    columns = np.array(parts)
    total = columns.sum(axis=0)
    information = (columns[:, total > 0] / total[total > 0]) @ columns[:, total > 0].T
    return float(np.sqrt(np.linalg.inv(information)[0, 0]))
