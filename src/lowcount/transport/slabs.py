"""A silicon sensor under a layer of ice, and the sources that shine on it.

The slabs are unbounded sideways. z is depth from the silicon's entrance surface, so the ice lies at negative z.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from lowcount.core.arrays import Floats
from lowcount.core.errors import BadValueError, nearest
from lowcount.nuclear.atoms import check_energies

LOWEST_ELECTRON_KEV = 0.05
MAX_SPECTRUM_BINS = 100_000


@dataclass(frozen=True)
class Slab:
    """The layers. The dead layer and then the partial layer are the first parts of `thickness_um`.

    Across the partial layer, the share of charge that is collected rises evenly from none to all.
    """

    ice_um: float = 3.0
    dead_layer_nm: float = 10.0
    partial_layer_nm: float = 0.0
    thickness_um: float = 625.0
    ice_density_g_cm3: float = 0.92

    def __post_init__(self) -> None:
        limits = {"ice_um": 1e5, "dead_layer_nm": 1e7, "partial_layer_nm": 1e7, "thickness_um": 1e4}
        for name, most in {**limits, "ice_density_g_cm3": 2}.items():
            if not 0 <= getattr(self, name) <= most:
                raise BadValueError(f"{name} is {getattr(self, name):g}", f"Give a value from 0 to {most:,.0f}")
        if self.dead_layer_nm + self.partial_layer_nm >= 1000 * self.thickness_um:
            cause = "dead_layer_nm and partial_layer_nm leave no active silicon inside thickness_um"
            raise BadValueError(cause, "Check their units")


def _check_choice(name: str, value: str, *known: str) -> None:
    if value not in known:
        raise BadValueError(f"'{value}' is not a known {name}", nearest(value, known))


@dataclass(frozen=True)
class Tritium:
    """Tritium betas.

    - `ice`: evenly through the ice, into 4 pi. A primary is a decay.
    - `surface`: at the silicon's surface, into the hemisphere that faces it. A primary is two decays.
    - `distant`: from far away in vacuum, along the axis onto the front of the ice. A primary is a beta that arrives.
    """

    where: Literal["ice", "surface", "distant"] = "ice"

    def __post_init__(self) -> None:
        _check_choice("place for tritium", self.where, "ice", "surface", "distant")


@dataclass(frozen=True)
class Electrons:
    """Electrons of one energy on the front of the ice: along the axis, or with the cosine even from 0 to 1."""

    energy_kev: float
    incidence: Literal["normal", "isotropic"] = "normal"

    def __post_init__(self) -> None:
        check_energies(self.energy_kev, LOWEST_ELECTRON_KEV)
        _check_choice("incidence", self.incidence, "normal", "isotropic")


@dataclass(frozen=True)
class PhotonSpectrum:
    """Bins of energy, each filled evenly and with its share of the photons. A line is a bin without width."""

    low_kev: tuple[float, ...] = field(repr=False)
    high_kev: tuple[float, ...] = field(repr=False)
    weights: tuple[float, ...] = field(repr=False)

    def __post_init__(self) -> None:
        if not 0 < len(self.low_kev) == len(self.high_kev) == len(self.weights) <= MAX_SPECTRUM_BINS:
            mend = f"Give one weight for each of 1 to {MAX_SPECTRUM_BINS:,} lines or bins"
            raise BadValueError(f"the spectrum has {len(self.low_kev)} energies and {len(self.weights)} weights", mend)
        if (check_energies(self.low_kev) > check_energies(self.high_kev)).any():
            raise BadValueError("the spectrum's edges do not rise", "Sort them")
        if min(self.weights) < 0 or not 0 < sum(self.weights) < math.inf:
            raise BadValueError("the spectrum's weights are negative, not numbers or all zero", "Check them")

    @classmethod
    def lines(cls, energies_kev: ArrayLike, weights: ArrayLike | None = None) -> PhotonSpectrum:
        """Lines, equally strong unless weights are given."""
        energies = _numbers(energies_kev)
        return cls(energies, energies, (1.0,) * len(energies) if weights is None else _numbers(weights))

    @classmethod
    def histogram(cls, edges_kev: ArrayLike, weights: ArrayLike) -> PhotonSpectrum:
        """A continuum, with one more edge than weights."""
        edges = _numbers(edges_kev)
        return cls(edges[:-1], edges[1:], _numbers(weights))

    def __add__(self, other: PhotonSpectrum) -> PhotonSpectrum:
        return PhotonSpectrum(
            self.low_kev + other.low_kev, self.high_kev + other.high_kev, self.weights + other.weights
        )

    @property
    def shares(self) -> Floats:
        """The weights, scaled to add up to 1."""
        return np.array(self.weights) / sum(self.weights)


def _numbers(values: ArrayLike) -> tuple[float, ...]:
    return tuple(np.asarray(values, dtype=np.float64).ravel().tolist())


ROOM_BACKGROUND = PhotonSpectrum.histogram(np.geomspace(60, 1500, 141), np.full(140, 0.7 / 140)) + PhotonSpectrum.lines(
    [1461, 2615], [0.2, 0.1]
)
"""A stand-in for a room's photons, not a measurement: 70 % falling as 1/E from 60 to 1500 keV, and two lines."""

FE55 = PhotonSpectrum.lines([5.88765, 5.89875, 6.49045], [8.45, 16.57, 3.40])
"""The manganese K X-rays of Fe-55."""


@dataclass(frozen=True)
class Photons:
    """Photons: a beam along the axis onto the front, or an isotropic field through both faces.

    A primary is a photon that enters. A fluence rate F sends F / 2 of them through each cm2, both faces together.
    """

    spectrum: PhotonSpectrum
    field: Literal["beam", "isotropic"] = "beam"

    def __post_init__(self) -> None:
        _check_choice("field", self.field, "beam", "isotropic")


Source: TypeAlias = Tritium | Electrons | Photons


class SlabJob(NamedTuple):
    """One batch for an engine: `n` primaries, of which it lists those whose deposit is above 0 and below `max_kev`."""

    slab: Slab
    source: Source
    n: int
    max_kev: float | None
    seed: np.random.SeedSequence
