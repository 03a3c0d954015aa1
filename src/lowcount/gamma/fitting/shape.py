"""From deposited energy to channels: the energy scale, and the width and tails of a peak."""

from __future__ import annotations

from functools import cache, cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import special

from lowcount.core.arrays import Floats, Ints
from lowcount.core.compiling import kernel
from lowcount.core.storage import Record, StoredArray
from lowcount.stats.runs import Runs

FWHM_PER_SIGMA = 2.354820045

SCALE, WIDTH, TAILS = slice(0, 6), slice(6, 9), slice(9, 15)
PARAMETERS = 15
"""The parts of `Shape.parameters`."""

TAIL_LENGTHS = (-1.6, -7.0, 2.0)
"""The exponential tails in sigmas: two below the peak (trapped charge) and one above it (pile-up)."""

_LOWEST_SIGMAS, _HIGHEST_SIGMAS, _STEPS_PER_SIGMA = -16.0, 8.0, 64
_TYPICAL_VARIANCE = (0.13, 0.36, 0.05)  # keV^2: noise, pair statistics, collection; 1.95 keV FWHM at 1332 keV


class Shape(Record):
    """The energy scale and peak shape of a spectrum, with the covariance of their `parameters`.

    With u the position along the channel axis from 0 to 1, and x the energy in MeV:

    - the energy in keV is p0 + p1 u + p2 P2 + p3 P3 + p4 P4 + p5 exp(-16 u), with Legendre polynomials of 2u - 1;
    - the variance of a peak in keV^2 is exp(p6) + exp(p7) x + exp(p8) x^2 (Debertin and Helmer 1988);
    - tail j holds the share p(9 + 2j) + p(10 + 2j) x of the peak.
    """

    channels: int = Field(gt=0)
    parameters: StoredArray
    covariance: StoredArray

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    @model_validator(mode="after")
    def _sizes(self) -> Self:
        if self.parameters.shape != (PARAMETERS,) or self.covariance.shape != (PARAMETERS, PARAMETERS):
            raise ValueError(f"a peak shape has {PARAMETERS} parameters")
        return self

    @classmethod
    def typical(cls, edges_kev: Floats) -> Shape:
        """A usual germanium detector on these channel edges, with the spread between real ones as its covariance."""
        span = (edges_kev[-1] - edges_kev[0]) / 3000
        parameters = np.concatenate([np.zeros(6), np.log(_TYPICAL_VARIANCE), [0.1, 0.05, 0.01, 0, 0.02, 0]])
        sigma = [4.0, *span * np.array([5, 1.0, 0.3, 0.15, 0.7]), 1.0, 0.6, 1.5, 0.25, 0.25, 0.04, 0.04, 0.08, 0.08]
        shape = cls(channels=len(edges_kev) - 1, parameters=parameters, covariance=np.diag(np.square(sigma)))
        return shape.with_edges(edges_kev)

    def changed(self, parameters: Floats, covariance: Floats | None = None) -> Shape:
        """The same channels with other parameters."""
        covariance = self.covariance if covariance is None else covariance
        return Shape(channels=self.channels, parameters=parameters, covariance=covariance)

    def with_edges(self, edges_kev: Floats) -> Shape:
        """The same peaks, on the scale that best gives these channel edges."""
        sampled = np.linspace(0, len(edges_kev) - 1, 33).round().astype(int)
        parameters = self.parameters.copy()
        parameters[SCALE] = np.linalg.lstsq(scale_basis(sampled / sampled[-1]), edges_kev[sampled], rcond=None)[0]
        return Shape(channels=len(edges_kev) - 1, parameters=parameters, covariance=self.covariance)

    def drifting(self) -> Shape:
        """This shape as the expectation for another count, in which gain, offset and width may have moved."""
        gain, width = np.zeros((2, PARAMETERS))
        gain[1], width[WIDTH] = 0.001 * self.parameters[1], 0.06
        alone = [0.15, 0, 0.05, 0.02, 0.01, 0.05, 0.08, 0.02, 0.2, 0.04, 0.04, 0.005, 0.005, 0.03, 0.03]
        drift = np.outer(gain, gain) + np.outer(width, width) + np.diag(np.square(alone))
        return self.changed(self.parameters, self.covariance + drift)

    def energy_kev(self, channel: Floats) -> Floats:
        """The energy at a position in channels, where the centre of channel i is i."""
        return scale_basis((channel + 0.5) / self.channels) @ self.parameters[SCALE]

    @cached_property
    def edges_kev(self) -> Floats:
        """The energies at the edges of all channels."""
        return _edge_basis(self.channels) @ self.parameters[SCALE]

    def channel(self, energy_kev: Floats) -> Floats:
        """The position in channels of an energy."""
        return np.interp(energy_kev, self.edges_kev, _edge_channels(self.channels))

    def variance_terms(self, energy_kev: Floats) -> Floats:
        """The three parts of a peak's variance, along a last axis."""
        return np.exp(self.parameters[WIDTH]) * (np.maximum(energy_kev, 0)[..., None] / 1000) ** np.arange(3)

    @cached_property
    def _variances(self) -> list[float]:
        return np.exp(self.parameters[WIDTH]).tolist()

    def sigma_kev(self, energy_kev: Floats) -> Floats:
        """The standard deviation of the Gaussian that is as wide as the peak at half its height."""
        noise, pairs, collection = self._variances
        mev = np.maximum(energy_kev, 0) / 1000
        return np.sqrt(noise + mev * (pairs + mev * collection))

    def fwhm_kev(self, energy_kev: Floats) -> Floats:
        """The full width of a peak at half its height."""
        return FWHM_PER_SIGMA * self.sigma_kev(energy_kev)

    def shares(self, energy_kev: Floats) -> Floats:
        """The shares of a peak in its Gaussian core and in each tail."""
        constant, slope = self.parameters[TAILS].reshape(3, 2).T
        tails = np.clip(constant + slope * np.clip(energy_kev[:, None] / 1000, 0, 3), -0.5, 1.5)
        return np.column_stack([1 - tails.sum(axis=1), tails])

    def draw(self, energy_kev: Floats, random: np.random.Generator) -> Floats:
        """For each energy, how many sigmas one pulse falls from it."""
        part = (random.random(len(energy_kev))[:, None] > np.cumsum(self.shares(energy_kev)[:, :-1], axis=1)).sum(
            axis=1
        )
        cumulative = _standard_shapes()[0] + np.arange(4)[:, None]
        steps = np.interp(part + random.random(len(part)), cumulative.ravel(), np.arange(cumulative.size))
        return (steps - part * cumulative.shape[1]) / _STEPS_PER_SIGMA + _LOWEST_SIGMAS

    def profiles(self, edges_kev: Floats, energy_kev: Floats, sigma_kev: Floats | None = None) -> Profiles:
        """How lines of these energies fall into the bins with these edges."""
        sigma = self.sigma_kev(energy_kev) if sigma_kev is None else sigma_kev
        last = len(edges_kev) - 1
        first = np.clip(np.searchsorted(edges_kev, energy_kev + _LOWEST_SIGMAS * sigma) - 1, 0, last)
        sizes = np.clip(np.searchsorted(edges_kev, energy_kev + _HIGHEST_SIGMAS * sigma), first, last) - first
        starts = np.concatenate([[0], np.cumsum(sizes)])
        values = _spread(edges_kev, energy_kev, sigma, self.shares(energy_kev), first, starts, *_standard_shapes())
        counts, shift, widening, *tails = (Runs(last, first, starts, row) for row in values)
        return Profiles(counts, shift, widening, tails)


def scale_basis(u: Floats) -> Floats:
    """What each parameter of the scale adds to the energy at the positions `u`, from 0 to 1."""
    x = 2 * np.asarray(u) - 1
    legendre = (3 * x**2 - 1) / 2, x * (5 * x**2 - 3) / 2, (x**2 * (35 * x**2 - 30) + 3) / 8
    return np.stack([1 + 0 * x, u, *legendre, np.exp(-16 * u)], axis=-1)  # converters bend most at the bottom


@lru_cache(maxsize=8)
def _edge_basis(channels: int) -> Floats:
    return np.ascontiguousarray(scale_basis(np.linspace(0, 1, channels + 1)))


@lru_cache(maxsize=8)
def _edge_channels(channels: int) -> Floats:
    return np.arange(channels + 1, dtype=np.float64) - 0.5


class Profiles(NamedTuple):
    """Lines of unit area spread over bins, and how that changes with their parameters."""

    counts: Runs
    shift: Runs
    """Per sigma that a line moves up."""
    widening: Runs
    """Per unit of the logarithm of its width."""
    tails: list[Runs]
    """Per unit share that moves from the core to each tail."""


@kernel(fastmath=True)
def _spread(
    edges_kev: Floats,
    energy_kev: Floats,
    sigma_kev: Floats,
    shares: Floats,
    first: Ints,
    starts: Ints,
    cumulative: Floats,
    density: Floats,
) -> Floats:
    """The values of the runs of `Profiles`, in rows: each the difference between a bin's two edges."""
    values, below, here = np.empty((6, starts[-1])), np.zeros(6), np.zeros(6)
    for line in range(len(energy_kev)):
        for step in range(starts[line + 1] - starts[line] + 1):
            z = (edges_kev[first[line] + step] - energy_kev[line]) / sigma_kev[line]
            z = min(max(z, _LOWEST_SIGMAS), _HIGHEST_SIGMAS)
            position = (z - _LOWEST_SIGMAS) * _STEPS_PER_SIGMA
            at, core, height, here[0] = int(position), 0.0, 0.0, 0.0
            for part in range(4):
                share = cumulative[part, at] + (position - at) * (cumulative[part, at + 1] - cumulative[part, at])
                here[0] += shares[line, part] * share
                height += shares[line, part] * density[part, int(position + 0.5)]
                core = share if part == 0 else core
                here[2 + part] = share - core
            here[1], here[2] = -height, -z * height
            for row in range(6):
                if step:
                    values[row, starts[line] + step - 1] = here[row] - below[row]
                below[row] = here[row]
    return values


@cache
def _standard_shapes() -> tuple[Floats, Floats]:
    """The cumulative distributions and densities of the core and the tails.

    All have their maximum at zero and the same width at half of it, so that the tails move neither.
    """
    z = np.arange(_LOWEST_SIGMAS, _HIGHEST_SIGMAS + 1.5 / _STEPS_PER_SIGMA, 1 / _STEPS_PER_SIGMA)

    def tailed(length: float) -> Floats:  # a Gaussian convolved with a one-sided exponential
        density = np.exp(-z / length + special.log_ndtr(np.sign(length) * z - 1 / abs(length)))
        stretch = np.sum(density > density.max() / 2) / _STEPS_PER_SIGMA / FWHM_PER_SIGMA
        x = z * stretch + z[np.argmax(density)]
        return np.exp(-x / length + special.log_ndtr(np.sign(length) * x - 1 / abs(length)))

    fade = np.clip(np.minimum(z - _LOWEST_SIGMAS, 2 * (_HIGHEST_SIGMAS - z)) / 4, 0, 1)
    tails = [fade * tailed(length) for length in TAIL_LENGTHS]
    density = np.array([np.exp(-(z**2) / 2), *tails])
    cumulative = np.cumsum(density, axis=1) - density / 2
    return cumulative / cumulative[:, -1:], density * _STEPS_PER_SIGMA / cumulative[:, -1:]
