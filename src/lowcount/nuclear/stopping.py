"""How electrons lose energy and scatter in a material. Energies are kinetic, and all results are per g/cm2."""

from __future__ import annotations

import math

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.nuclear.atoms import atom
from lowcount.nuclear.materials import AVOGADRO, Material
from lowcount.nuclear.schemes import ELECTRON_MASS_KEV

FINE_STRUCTURE = 1 / 137.035999
ELECTRON_RADIUS_CM = 2.8179403e-13


def speed_squared(kev: Floats) -> Floats:
    """(v / c) squared."""
    return 1 - 1 / (1 + kev / ELECTRON_MASS_KEV) ** 2


def momentum_squared(kev: Floats) -> Floats:
    """(p / mc) squared."""
    return (1 + kev / ELECTRON_MASS_KEV) ** 2 - 1


def _electron_mean_z(material: Material) -> float:
    return sum(z * z * atoms for z, atoms in material.atoms_per_g.items()) / material.electrons_per_g


def _collision_scale_kev(material: Material, kev: Floats) -> Floats:
    return 2 * math.pi * ELECTRON_RADIUS_CM**2 * ELECTRON_MASS_KEV * material.electrons_per_g / speed_squared(kev)


def _density_effect(material: Material, kev: Floats) -> Floats:
    """The general formula for solids and liquids: Sternheimer and Peierls, Phys. Rev. B 3 (1971) 3681."""
    plasma_kev = 0.028816 * math.sqrt(material.density_g_cm3 * material.electrons_per_g / AVOGADRO)
    c = 1 + 2 * math.log(material.excitation_kev / plasma_kev)
    x1, offset = (2.0, 1.0) if material.excitation_kev < 0.1 else (3.0, 1.5)
    x0 = min(max(0.2, 0.326 * c - offset), x1 - 0.1)
    x = np.log10(momentum_squared(kev)) / 2
    delta = 4.606 * x - c + (c - 4.606 * x0) * (np.maximum(x1 - x, 0) / (x1 - x0)) ** 3
    return np.where(x > x0, np.maximum(delta, 0), 0)


def collision_stopping_kev(material: Material, kev: Floats) -> Floats:
    """Bethe's law (ICRU Report 37, Eq. 2.16), carried to low energies as by Joy and Luo, Scanning 11 (1989) 176."""
    k = 0.731 + 0.0688 * math.log10(_electron_mean_z(material))
    tau = kev / ELECTRON_MASS_KEV
    relativistic = (1 + tau**2 / 8 - (2 * tau + 1) * math.log(2)) / (1 + tau) ** 2 + np.log1p(tau / 2)
    logarithm = 2 * np.log(kev / material.excitation_kev + k) + relativistic - _density_effect(material, kev)
    return _collision_scale_kev(material, kev) * logarithm


def knock_ons(material: Material, kev: Floats, least_kev: Floats) -> tuple[Floats, Floats]:
    """The number of collisions that transfer over `least_kev`, and the energy they take, by Moller's law."""
    e = np.minimum(least_kev / kev, 0.5)
    gamma = 1 + kev / ELECTRON_MASS_KEV
    a, b = ((gamma - 1) / gamma) ** 2, (2 * gamma - 1) / gamma**2
    number = 1 / e - 1 / (1 - e) + a * (0.5 - e) - b * np.log((1 - e) / e)
    energy = 2 - 1 / (1 - e) - np.log(2 * e) - (1 + b) * np.log(2 - 2 * e) + a * (0.25 - e**2) / 2
    scale = _collision_scale_kev(material, kev)
    return scale * number / kev, scale * energy


def radiative_stopping_kev(material: Material, kev: Floats) -> Floats:
    """The energy lost to bremsstrahlung, from ESTAR."""
    parts = [
        share * np.interp(np.log(kev), np.log(atom(z).radiative_kev), atom(z).radiative_mev_cm2_g)
        for z, share in material.mass_fractions
    ]
    return 1000 * np.sum(parts, axis=0)


def bremsstrahlung_shape(material: Material, kev: Floats, share: Floats) -> Floats:
    """k dsigma/dk, not normalised, for a photon with this share of the energy.

    Formula 3BN with Elwert's factor (II-6): Koch and Motz, Rev. Mod. Phys. 31 (1959) 920.
    """
    e0, e = 1 + kev / ELECTRON_MASS_KEV, 1 + kev * (1 - share) / ELECTRON_MASS_KEV
    p0, p, k = np.sqrt(e0**2 - 1), np.sqrt(e**2 - 1), e0 - e
    eps0, eps, log = 2 * np.log(e0 + p0), 2 * np.log(e + p), 2 * np.log((e0 * e + p0 * p - 1) / k)
    pp = p0 * p
    inner = eps0 * (e0 * e + p0**2) / p0**3 - eps * (e0 * e + p**2) / p**3 + 2 * k * e0 * e / pp**2
    bracket = 8 * e0 * e / (3 * pp) + k**2 * ((e0 * e) ** 2 + pp**2) / pp**3 + k * inner / (2 * pp)
    born = 4 / 3 - 2 * e0 * e * (p**2 + p0**2) / pp**2 + eps0 * e / p0**3 + eps * e0 / p**3 - eps * eps0 / pp
    eta0, eta = (2 * math.pi * FINE_STRUCTURE * _electron_mean_z(material) * ratio for ratio in (e0 / p0, e / p))
    return p / p0 * (born + log * bracket) * (eta / np.expm1(-eta)) / (eta0 / np.expm1(-eta0))


def elastic_scattering(material: Material, kev: Floats) -> tuple[Floats, Floats]:
    """The number of elastic collisions, and the sum of their 1 - cos(theta), from Dirac partial waves."""
    sums = np.zeros((2, len(kev)))
    for z, atoms in material.atoms_per_g.items():
        for total, cm2 in zip(sums, (atom(z).elastic_cm2, atom(z).transport_cm2), strict=True):
            total += atoms * np.exp(np.interp(np.log(kev), np.log(atom(z).elastic_kev), np.log(cm2)))
    return sums[0], sums[1]


def inelastic_deflection(material: Material, kev: Floats) -> Floats:
    """The sum of 1 - cos(theta) over collisions with atomic electrons.

    Close collisions take half the energy lost (Bohr's equipartition), and a loss W there gives 1 - cos = W m / p^2.
    """
    return collision_stopping_kev(material, kev) / (2 * ELECTRON_MASS_KEV * momentum_squared(kev))


def annihilations_in_flight(material: Material, kev: Floats) -> Floats:
    """Heitler's cross-section for a positron to annihilate into two photons."""
    g, p = 1 + kev / ELECTRON_MASS_KEV, np.sqrt(momentum_squared(kev))
    bracket = (g**2 + 4 * g + 1) / p**2 * np.log(g + p) - (g + 3) / p
    return math.pi * ELECTRON_RADIUS_CM**2 * material.electrons_per_g * bracket / (g + 1)
