"""Beta spectra of allowed shape."""

from __future__ import annotations

import math

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.nuclear.schemes import ELECTRON_MASS_KEV
from lowcount.nuclear.stopping import FINE_STRUCTURE, momentum_squared

TRITIUM_END_POINT_KEV = 18.59


def beta_spectrum(kev: Floats, end_point_kev: float | Floats, daughter_z: int | Floats) -> Floats:
    """F p W (Q - T)^2, not normalised. `daughter_z` is negative for positrons.

    F is the non-relativistic Fermi function times the relativistic factor of Bethe and Bacher (1936), unscreened.
    """
    total, momentum = 1 + kev / ELECTRON_MASS_KEV, np.sqrt(momentum_squared(kev))
    coupling = FINE_STRUCTURE * daughter_z
    x = np.maximum(2 * math.pi * coupling * total / momentum, -500)
    fermi = x / -np.expm1(-x) * (total**2 * (1 + 4 * coupling**2) - 1) ** (np.sqrt(1 - coupling**2) - 1)
    return fermi * momentum * total * np.maximum(end_point_kev - kev, 0) ** 2


def beta_quantiles_kev(end_point_kev: float, daughter_z: int, count: int) -> Floats:
    """The `count + 1` energies, from 0 to the end point, that cut a beta spectrum into equally likely parts.

    >>> round(float(beta_quantiles_kev(TRITIUM_END_POINT_KEV, 2, 4096).mean()), 1)
    5.7
    """
    edges = np.linspace(0, end_point_kev, count + 1)
    cumulative = np.cumsum([0, *beta_spectrum((edges[1:] + edges[:-1]) / 2, end_point_kev, daughter_z)])
    return np.interp(np.linspace(0, cumulative[-1], count + 1), cumulative, edges)
