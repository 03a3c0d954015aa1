"""Rebuild the packaged table of elastic electron scattering by Dirac partial waves, for Z = 1 to 92.

    python tools/build_elastic_tables.py    # after build_atomic_tables.py, whose form factors give the atoms' fields

The method is that of Salvat, Jablonski and Powell, Comput. Phys. Commun. 165 (2005) 157, for free atoms in the static
field with local exchange. All quantities are in atomic units.
"""

from pathlib import Path

import numpy as np
from scipy.special import k0, spherical_jn, spherical_yn

DATA = Path(__file__).parents[1] / "src/lowcount/nuclear/data"
Z = np.arange(1, 93)
ENERGIES_KEV = 2.0 ** np.concatenate([np.arange(-5, 3, 0.5), np.arange(3, 15)])
LIGHT_SPEED = 137.035999
HARTREE_KEV = 0.027211386
BOHR_ANGSTROM = 0.52917721
ATOM_RADIUS = 9.0
SOLVED_WAVES = 40
"""Higher waves pass far enough from the nucleus for the Born approximation."""


def screening_terms():
    """Weights and inverse ranges of Yukawa potentials whose sum has each atom's form factor."""
    atoms = np.load(DATA / "atoms.npz")
    q = 4 * np.pi * BOHR_ANGSTROM * atoms["momenta_per_angstrom"][1:]
    inverse_ranges = np.geomspace(0.9, 3 * Z + 3, 9, axis=1)
    weights = []
    for z, alpha, form_factor in zip(Z, inverse_ranges, atoms["form_factor"][:, 1:], strict=True):
        used = (q > 0.3) & (q < 30 * z)
        basis = q[used, None] ** 2 / (q[used, None] ** 2 + alpha**2) / (1 - form_factor[used, None] / z)
        design = np.vstack([basis, 1e-2 * np.eye(len(alpha)), np.full(len(alpha), 1e3)])
        weights.append(np.linalg.lstsq(design, [*np.ones(used.sum()), *np.zeros(len(alpha)), 1e3])[0])
    return np.array(weights), inverse_ranges


def kinetic_energy(r, energy, weights, inverse_ranges):
    """E - V in each atom, with the exchange potential of Furness and McCarthy, J. Phys. B 6 (1973) 2280."""
    terms = Z[:, None] / r * weights * np.exp(-inverse_ranges * r)
    static, density_4pi = energy + terms.sum(axis=1), np.maximum((terms * inverse_ranges**2).sum(axis=1), 0)
    return ((static + np.sqrt(static**2 + density_4pi)) / 2)[:, None]


def solved_phases(energy, k, kappa, screening):
    """Integrate the radial Dirac equations outwards by Runge-Kutta, and match them to free waves."""

    def slope(r, wave):
        local = kinetic_energy(r, energy, *screening) / LIGHT_SPEED
        return np.array(
            [(local + 2 * LIGHT_SPEED) * wave[1] - kappa / r * wave[0], kappa / r * wave[1] - local * wave[0]]
        )

    coupling = Z[:, None] / LIGHT_SPEED
    small = (kappa + np.sqrt(kappa**2 - coupling**2)) / coupling
    # Beyond 600 radians the field shifts all the solved waves alike, and the join to the Born phases restores that.
    r, end, wave = 1e-5, min(ATOM_RADIUS, 600 / k), np.array([np.ones_like(small), small])
    while r < end:
        h = min(0.02 * r, 0.25 / k)
        a = slope(r, wave)
        b = slope(r + h / 2, wave + h / 2 * a)
        c = slope(r + h / 2, wave + h / 2 * b)
        wave = wave + h / 6 * (a + 2 * b + 2 * c + slope(r + h, wave + h * c))
        r, wave = r + h, wave / abs(wave).sum(axis=0)
    order = np.where(kappa > 0, kappa, -kappa - 1)
    other, ratio = order - np.sign(kappa), np.sign(kappa) * k * LIGHT_SPEED / (energy + 2 * LIGHT_SPEED**2)
    regular, irregular = (
        ratio * wave[0] * f(other, k * r) - wave[1] * f(order, k * r) for f in (spherical_jn, spherical_yn)
    )
    return np.arctan(regular / irregular)


def cross_sections(energy, screening):
    """The total and transport cross-sections of every atom."""
    k = np.sqrt(energy * (energy + 2 * LIGHT_SPEED**2)) / LIGHT_SPEED
    speed = k / (1 + energy / LIGHT_SPEED**2)
    solved = np.arange(SOLVED_WAVES + 1)
    phases = solved_phases(energy, k, np.concatenate([-solved - 1, np.maximum(solved, 1)]), screening)
    order = np.arange(SOLVED_WAVES + 2 + int(ATOM_RADIUS * k))
    born = np.array([z / speed * w @ k0(np.outer(a, order + 0.5) / k) for z, w, a in zip(Z, *screening, strict=True)])
    up, down = np.split(phases + born[:, SOLVED_WAVES, None] - phases[:, SOLVED_WAVES, None], 2, axis=1)
    # The spin-orbit splitting follows the strength of the field, which is the slope of the Born phases.
    slopes = np.diff(born[:, SOLVED_WAVES:])
    spin_orbit = np.arctan(np.tan(down[:, -1:] - up[:, -1:])) * slopes / slopes[:, :1]
    up, down = np.hstack([up, born[:, len(solved) :]]), np.hstack([down, born[:, len(solved) :] + spin_orbit])
    total = ((order + 1) * np.sin(up) ** 2 + order * np.sin(down) ** 2).sum(axis=1)
    n = order[:-1]
    transport = (
        (n + 1) * (n + 2) / (2 * n + 3) * np.sin(np.diff(up)) ** 2
        + n * (n + 1) / (2 * n + 1) * np.sin(np.diff(down)) ** 2
        + (n + 1) / ((2 * n + 1) * (2 * n + 3)) * np.sin(up[:, :-1] - down[:, 1:]) ** 2
    ).sum(axis=1)
    return 4 * np.pi / k**2 * np.array([total, transport])


def main():
    screening = screening_terms()
    cm2 = np.stack([cross_sections(kev / HARTREE_KEV, screening) for kev in ENERGIES_KEV], axis=-1)
    total, transport = np.float32(cm2 * (BOHR_ANGSTROM * 1e-8) ** 2)
    np.savez_compressed(DATA / "elastic.npz", elastic_kev=ENERGIES_KEV, elastic_cm2=total, transport_cm2=transport)


if __name__ == "__main__":
    main()
