"""From deposited energy to channels: the energy scale, and the width and tails of a peak."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.polynomial import legendre
from pydantic import Field, model_validator
from scipy import sparse, special

from lowcount.core.arrays import Floats, Ints
from lowcount.core.storage import Record, StoredArray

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
        sigma = [1.0, *span * np.array([5, 1.0, 0.3, 0.15, 0.7]), 1.0, 0.6, 1.5, 0.25, 0.25, 0.04, 0.04, 0.08, 0.08]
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
        return self.energy_kev(np.arange(self.channels + 1) - 0.5)

    def channel(self, energy_kev: Floats) -> Floats:
        """The position in channels of an energy."""
        return np.interp(energy_kev, self.edges_kev, np.arange(self.channels + 1) - 0.5)

    def variance_terms(self, energy_kev: Floats) -> Floats:
        """The three parts of a peak's variance, along a last axis."""
        return np.exp(self.parameters[WIDTH]) * (np.maximum(energy_kev, 0)[..., None] / 1000) ** np.arange(3)

    def sigma_kev(self, energy_kev: Floats) -> Floats:
        """The standard deviation of the Gaussian that is as wide as the peak at half its height."""
        noise, pairs, collection = np.exp(self.parameters[WIDTH])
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

    def profiles(self, edges_kev: Floats, energy_kev: Floats, sigma_kev: Floats | None = None) -> Profiles:
        """How lines of these energies fall into the bins with these edges."""
        sigma = self.sigma_kev(energy_kev) if sigma_kev is None else sigma_kev
        last = len(edges_kev) - 1
        first = np.clip(np.searchsorted(edges_kev, energy_kev + _LOWEST_SIGMAS * sigma) - 1, 0, last)
        sizes = np.clip(np.searchsorted(edges_kev, energy_kev + _HIGHEST_SIGMAS * sigma), first, last) - first + 1
        starts = np.concatenate([[0], np.cumsum(sizes)])
        line = np.repeat(np.arange(len(energy_kev)), sizes)
        edge = np.arange(starts[-1]) - (starts[:-1] - first)[line]
        z = np.clip((edges_kev[edge] - energy_kev[line]) / sigma[line], _LOWEST_SIGMAS, _HIGHEST_SIGMAS)
        return Profiles(last, starts, edge, z, np.repeat(self.shares(energy_kev).T, sizes, axis=1))


def scale_basis(u: Floats) -> Floats:
    """What each parameter of the scale adds to the energy at the positions `u`, from 0 to 1."""
    basis = legendre.legvander(2 * u - 1, 5)
    basis[..., 1] = u
    basis[..., 5] = np.exp(-16 * u)  # converters bend most at the bottom of their range
    return basis


@dataclass(frozen=True)
class Profiles:
    """Lines spread over bins. Each property is a sparse array of bins by lines, for lines of unit area."""

    bins: int
    starts: Ints
    edge: Ints
    z: Floats
    shares: Floats

    @cached_property
    def counts(self) -> Any:
        """The share of each line in each bin."""
        return self._by_bin(np.einsum("ij,ij->j", self._cumulative, self.shares))

    @cached_property
    def shift(self) -> Any:
        """The change when a line moves up by one sigma."""
        return self._by_bin(-self._density)

    @cached_property
    def widening(self) -> Any:
        """The change per unit of the logarithm of a line's width."""
        return self._by_bin(-self.z * self._density)

    @cached_property
    def tails(self) -> list[Any]:
        """The change per unit share that moves from the core to each tail."""
        return [self._by_bin(tail - self._cumulative[0]) for tail in self._cumulative[1:]]

    @cached_property
    def _cumulative(self) -> Floats:
        position = (self.z - _LOWEST_SIGMAS) * _STEPS_PER_SIGMA
        index = position.astype(np.int64)
        cumulative, _ = _standard_shapes()
        below = cumulative.take(index, axis=1)
        return below + (position - index) * (cumulative.take(index + 1, axis=1) - below)

    @cached_property
    def _density(self) -> Floats:
        index = np.rint((self.z - _LOWEST_SIGMAS) * _STEPS_PER_SIGMA).astype(np.int64)
        return np.einsum("ij,ij->j", _standard_shapes()[1].take(index, axis=1), self.shares)

    def _by_bin(self, at_edges: Floats) -> Any:
        values = np.diff(at_edges, append=0.0)
        values[self.starts[1:] - 1] = 0.0  # a line's last edge opens no bin
        rows = np.minimum(self.edge, self.bins - 1)
        return sparse.csc_array((values, rows, self.starts), shape=(self.bins, len(self.starts) - 1))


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
