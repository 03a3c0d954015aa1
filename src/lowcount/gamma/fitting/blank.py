"""What a fitted blank predicts for a sample's spectrum, per live second."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lowcount.core.arrays import Bools, Floats
from lowcount.gamma.fitting.bins import Spline
from lowcount.gamma.fitting.search import Areas
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.response.templates import Template

RADON_PROGENY = ("Pb-214", "Bi-214")
RADON_VARIATION = 1.0
"""Radon in a laboratory's air commonly doubles or halves from one day to the next."""
OTHER_VARIATION = 0.07
"""The rest of the blank changes little, but a sample shields some of it."""


@dataclass(frozen=True, eq=False)
class Blank:
    """The peaks and the continuum of a blank, with the uncertainty that its counts leave."""

    live_s: float
    energy_kev: Floats
    broadening_kev: Floats
    rate: Floats
    rate_covariance: Floats
    source: tuple[str, ...]
    """What each peak is from, or an empty name."""
    shape: Shape
    spline: Spline
    coefficients: Floats
    coefficient_covariance: Floats
    steps: Floats
    """The rate per keV that the steps below peaks add to the spline, in each of the blank's bins."""
    leftover: Areas
    """The rate of a further peak at each of the blank's bins."""
    radon_variation: float

    @cached_property
    def change_covariance(self) -> Floats:
        """How the peaks' rates really differ in another count, radon apart."""
        number = np.unique(np.array(self.source, dtype=str), return_inverse=True)[1]
        shared = np.sqrt(0.7) * OTHER_VARIATION * self.rate * [bool(name) for name in self.source]
        covariance = np.outer(shared, shared) * (number[:, None] == number)
        np.fill_diagonal(covariance, (OTHER_VARIATION * self.rate) ** 2)
        return covariance

    def rate_of(self, template: Template) -> float:
        """The decays per second of a nuclide in the sample that would give the blank's main line of it."""
        row = np.argmax(template.merit)
        main = np.abs(self.energy_kev - template.energy_kev[row]) < 0.3
        return float(max(self.rate[main].sum(), 0) / template.per_decay[row])

    def continuum(self, energy_kev: Floats) -> Floats:
        """The rate per keV outside peaks."""
        channel = self.shape.channel(energy_kev)
        steps = np.interp(channel, self.spline.bins.centres, self.steps)
        return self.spline.value(channel, self.coefficients) / self._kev_per_channel(channel) + steps

    def continuum_covariance(self, energy_kev: Floats) -> Floats:
        """Its covariance from the blank's counts. Outside the blank's range the continuum is as good as unknown."""
        channel = self.shape.channel(energy_kev)
        basis = self.spline.basis(channel) / self._kev_per_channel(channel)[:, None]
        low, high = self.shape.energy_kev(self.spline.knots[[0, -1]])
        outside = (energy_kev < low - 5) | (energy_kev > high + 5)
        return basis @ (basis @ self.coefficient_covariance).T + np.diag(outside * (basis @ self.coefficients) ** 2)

    def _kev_per_channel(self, channel: Floats) -> Floats:
        return np.diff(self.shape.edges_kev)[np.clip(channel.astype(int), 0, self.shape.channels - 1)]

    def with_traces(self, energy_kev: Floats, likely: Bools) -> Blank:
        """Add peaks at these energies, too weak for a blind search: the `likely` ones, and those that it hints at."""
        channel = self.shape.channel(energy_kev)
        rate, sigma = (np.interp(channel, self.spline.bins.centres, column) for column in self.leftover)
        known = np.abs(energy_kev[:, None] - self.energy_kev).min(axis=1, initial=np.inf) < self.shape.sigma_kev(
            energy_kev
        )
        new = np.flatnonzero(((rate > 2 * sigma) | likely) & ~known)
        if not len(new):
            return self
        covariance = np.pad(self.rate_covariance, (0, len(new)))
        covariance[-len(new) :, -len(new) :] = np.diag(sigma[new] ** 2)
        return replace(
            self,
            energy_kev=np.append(self.energy_kev, energy_kev[new]),
            broadening_kev=np.append(self.broadening_kev, np.zeros(len(new))),
            rate=np.append(self.rate, rate[new]),
            rate_covariance=covariance,
            source=self.source + ("",) * len(new),
        )
