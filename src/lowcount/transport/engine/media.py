"""A material's tables, in the form that the engine reads."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import TooLargeError
from lowcount.nuclear import stopping
from lowcount.nuclear.atoms import BARN_CM2, Atom, atom
from lowcount.nuclear.materials import Material
from lowcount.transport.engine import layout
from lowcount.transport.engine.layout import Record

PLANCK_KEV_ANGSTROM = 12.398420
ABSORPTION_LENGTHS = 14
SHALLOW_REFINEMENT = 8
"""Near a surface, elastic collisions are grouped this much less, because small deflections decide who leaves."""
FLIGHT_ENERGY_SHARE = 0.06
"""The greatest share of its energy that an electron loses in a mean flight."""
STEP_ENERGY_SHARE = 0.2
"""The greatest share of its energy that it loses in any one step."""


class Detail(NamedTuple):
    """How closely electrons are followed."""

    electron_cut_kev: float
    """A slower electron deposits its energy on the spot."""
    least_knock_on_kev: float
    """Smaller transfers are part of the continuous loss. The limit rises to 1 % of the energy, tenfold at most."""
    least_photon_kev: float
    """Softer bremsstrahlung is part of the continuous loss."""
    deflection: float
    """Elastic collisions are grouped up to this mean 1 - cos(theta), and are single wherever one exceeds it."""


@lru_cache(maxsize=64)
def medium_tables(material: Material, detail: Detail) -> Record:
    """The `MEDIUM` record of a material."""
    if len(material.mass_fractions) > layout.MAX_ELEMENTS:
        raise TooLargeError(f"a material has more than {layout.MAX_ELEMENTS} elements", "Leave out the rarest")
    medium = np.zeros((), layout.MEDIUM)
    atoms_per_mm_barn = {z: n * material.density_g_cm3 * BARN_CM2 / 10 for z, n in material.atoms_per_g.items()}
    medium["atom_count"], medium["least_photon_kev"] = len(atoms_per_mm_barn), detail.least_photon_kev
    for index, z in enumerate(atoms_per_mm_barn):
        _fill_atom(medium["atoms"][index], atom(z))
    _fill_form_factor(medium, atoms_per_mm_barn)
    _fill_attenuation(medium, atoms_per_mm_barn)
    _fill_orbitals(medium["orbitals"], atoms_per_mm_barn)
    _fill_electrons(medium, material, detail)
    return medium


def _fill_atom(record: Record, element: Atom) -> None:
    binding = element.binding_kev
    record["binding_kev"], record["photo_share"] = binding, element.photo_share
    record["auger_kev"][0] = binding[0] - 2 * binding[3]
    record["lines"]["kev"], record["lines"]["next_shell"] = element.lines[..., 0], element.lines[..., 2]
    record["lines"]["cumulative"] = np.cumsum(element.lines[..., 1], axis=1)


def _fill_form_factor(medium: Record, atoms: dict[int, float]) -> None:
    """The integral of the squared form factor over (E sin(theta / 2))^2."""
    transfer_kev2 = (atom(1).momenta_per_angstrom * PLANCK_KEV_ANGSTROM) ** 2
    squared = np.sum([n * atom(z).form_factor ** 2 for z, n in atoms.items()], axis=0)
    medium["transfer_kev2"] = transfer_kev2
    medium["rayleigh_areas"][1:] = np.cumsum((squared[1:] + squared[:-1]) / 2 * np.diff(transfer_kev2))


def _fill_attenuation(medium: Record, atoms: dict[int, float]) -> None:
    bin_edges = layout.bin_edges_kev(layout.PHOTON_OCTAVES, layout.PHOTON_BITS)
    kev = np.unique(np.concatenate([bin_edges, [1022.0], *(atom(z).edges_kev for z in atoms)]))
    if len(kev) > layout.MAX_PHOTON_NODES:
        raise TooLargeError("a material has too many heavy elements", "Leave out the rarest")
    by_atom = np.array([n * atom(z).barns(kev) for z, n in atoms.items()])
    photo, compton, rayleigh, pair = by_atom.sum(axis=0)
    nodes = medium["nodes"][: len(kev)]
    nodes["kev"], nodes["inverse_width"][:-1] = kev, 1 / np.diff(kev)
    nodes["photo"], nodes["compton"], nodes["pair"], nodes["total"] = np.cumsum(
        [photo, compton, pair, rayleigh], axis=0
    )
    nodes["rayleigh_area"] = np.interp(kev**2, medium["transfer_kev2"], medium["rayleigh_areas"])
    nodes["reach_mm"] = ABSORPTION_LENGTHS / np.minimum.accumulate(photo)
    shells = medium["atoms"]["binding_kev"]
    medium["atoms"]["reach_mm"] = np.interp(shells, kev, nodes["reach_mm"])
    medium["first_node"] = np.searchsorted(kev, bin_edges[:-1])
    medium["atom_shares"][: len(kev), : len(atoms)] = (np.cumsum(by_atom[:, 0], axis=0) / photo).T


def _fill_orbitals(picks: Record, atoms: dict[int, float]) -> None:
    """Each orbital fills rows in proportion to its electrons, so that one random row picks an electron."""
    orbitals = np.array([atom(z).orbitals for z in atoms])
    electrons = np.cumsum(orbitals[..., 0] * np.array([*atoms.values()])[:, None])
    picked = np.searchsorted(electrons, (np.arange(len(picks)) + 0.5) / len(picks) * electrons[-1])
    picks["atom"], picks["shell"] = np.divmod(picked, orbitals.shape[1])
    _, picks["binding_kev"], profile = orbitals.reshape(-1, 3)[picked].T
    picks["momentum_scale"] = stopping.FINE_STRUCTURE / profile


def _fill_electrons(medium: Record, material: Material, detail: Detail) -> None:
    edges = layout.bin_edges_kev(layout.ELECTRON_OCTAVES, layout.ELECTRON_BITS)
    kev, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    bins, per_mm = medium["electron_bins"][:-1], material.density_g_cm3 / 10
    bins["least_knock_on_kev"] = np.clip(kev / 100, detail.least_knock_on_kev, 10 * detail.least_knock_on_kev)
    knock_ons, knock_on_loss = per_mm * np.array(stopping.knock_ons(material, kev, bins["least_knock_on_kev"]))
    photons, soft_radiation = per_mm * np.array(_bremsstrahlung(material, kev, detail.least_photon_kev))
    slowing = per_mm * stopping.collision_stopping_kev(material, kev) + soft_radiation
    continuous = slowing - knock_on_loss
    bins["stopping"], bins["stopping_growth"] = continuous, -np.gradient(continuous, kev) / 2
    bins["range_mm"], bins["longest_step_mm"] = np.cumsum(widths / continuous), STEP_ENERGY_SHARE * kev / continuous
    bins["annihilation_rate"] = per_mm * stopping.annihilations_in_flight(material, kev)
    beta = np.sqrt(stopping.speed_squared(kev))
    bins["photon_cosine"] = (1 - (1 - beta**2) * np.arctanh(beta) / beta) / beta  # isotropic in the electron's frame

    elastic = per_mm * np.array(stopping.elastic_scattering(material, kev))
    transport = elastic[1] + per_mm * stopping.inelastic_deflection(material, kev)
    for name, deflection in (("deep", detail.deflection), ("shallow", detail.deflection / SHALLOW_REFINEMENT)):
        wanted = np.maximum(transport / deflection, continuous / (FLIGHT_ENERGY_SHARE * kev))
        flights = _flights(np.minimum(elastic[0], wanted), elastic, transport, knock_ons, photons)
        # A flight and the event that ends it are drawn at its start, so they take the values at its mean energy.
        mean_kev = kev - continuous * np.minimum(flights["mean_mm"], bins["longest_step_mm"] / 2)
        for field, values in flights.items():
            bins[name][field] = np.interp(mean_kev, kev, values)

    medium["electron_bins"]["kev"] = edges
    for name, rate in {"photons": photons, "annihilations": bins["annihilation_rate"], "scattering": transport}.items():
        medium["electron_bins"][name][1:] = np.cumsum(rate * widths / slowing)
    shares = (np.arange(layout.SHAPE_BINS) + 0.5) / layout.SHAPE_BINS
    shapes = stopping.bremsstrahlung_shape(material, edges[2::4, None], shares)
    medium["photon_shapes"][:-1] = shapes / shapes.max(axis=1, keepdims=True)


def _bremsstrahlung(material: Material, kev: Floats, least_kev: float) -> tuple[Floats, Floats]:
    """The number of photons above `least_kev` and the energy in those below it, per g/cm2."""
    edges = np.linspace(0, 1, layout.SHAPE_BINS + 1)
    shape = stopping.bremsstrahlung_shape(material, kev[:, None], (edges[1:] + edges[:-1]) / 2)
    radiated = stopping.radiative_stopping_kev(material, kev)
    shape *= (radiated / shape.mean(axis=1))[:, None]
    hard_edges = np.maximum(edges, least_kev / kev[:, None])
    return (shape * np.diff(np.log(hard_edges))).sum(axis=1) / kev, radiated - (shape * np.diff(hard_edges)).sum(axis=1)


def _flights(kept: Floats, elastic: Floats, transport: Floats, knock_ons: Floats, photons: Floats) -> dict[str, Floats]:
    """The fields of `FLIGHT`, where the widest elastic collisions are kept, at the rate `kept`.

    Each also takes its share of all the other deflections, so that the rate of 1 - cos(theta) is `transport`.
    """
    # Wentzel's law dN/dmu = C / (mu + A)^2, with mu = sin^2(theta / 2), given the true number and mean of collisions.
    trial = np.geomspace(1e-11, 20, 200)
    trial_mean = trial * ((1 + trial) * np.log1p(1 / trial) - 1)
    screening = np.exp(np.interp(np.log(elastic[1] / elastic[0] / 2), np.log(trial_mean), np.log(trial)))
    widest, span = 1 / (1 + screening), kept / (elastic[0] * screening * (1 + screening))
    mean_mu = np.log1p(span / widest) / span - screening
    rate = kept + knock_ons + photons
    return {
        "mean_mm": 1 / rate,
        "elastic_share": kept / rate,
        "knock_on_share": (kept + knock_ons) / rate,
        "screening": screening,
        "widest": widest,
        "spread": span * rate / kept,
        "soft_cosine": np.clip((1 - transport / kept) / (1 - 2 * mean_mu), 0, 1),
    }
