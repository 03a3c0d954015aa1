"""The built-in engine for slabs: layers as its volumes, and sources as its primaries."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.nuclear.atoms import LOWEST_PHOTON_KEV
from lowcount.nuclear.beta import TRITIUM_END_POINT_KEV, beta_quantiles_kev
from lowcount.nuclear.materials import Material
from lowcount.transport.deposits import Deposits
from lowcount.transport.engine import layout
from lowcount.transport.engine.geometry import NUDGE_MM, Volume, build_world
from lowcount.transport.engine.kernel import Primaries, follow
from lowcount.transport.engine.media import Detail, medium_tables
from lowcount.transport.slabs import LOWEST_ELECTRON_KEV, Electrons, Photons, Slab, SlabJob, Tritium

SILICON = Material.of("Si")
DETAIL = Detail(LOWEST_ELECTRON_KEV, least_knock_on_kev=0.1, least_photon_kev=LOWEST_PHOTON_KEV, deflection=0.1)
GRAIN_MM = 0.5e-3
"""Deposits closer than this are listed as one, at their centroid."""
_RADIUS_MM = 1e5
_TRITIUM_PARTS = 1 << 14
_COSINE_BINS = 64


def _ice(slab: Slab) -> Material:
    return Material.of("ice", slab.ice_density_g_cm3)


def slab_world(slab: Slab, scoring: int, max_kev: float | None) -> Any:
    """The engine's world for these layers."""
    dead_mm, partial_mm = slab.dead_layer_nm * 1e-6, slab.partial_layer_nm * 1e-6
    grain_mm = {layout.SUMS: layout.FAR_MM, layout.DEPOSITS: GRAIN_MM, layout.STEPS: 0.0}[scoring]
    step_mm = 4 * GRAIN_MM if scoring == layout.DEPOSITS else layout.FAR_MM
    unseen_mm = 0.0 if scoring == layout.STEPS else layout.FAR_MM
    layers = [
        Volume(_ice(slab), _RADIUS_MM, -slab.ice_um / 1000, 0.0, grain_mm=unseen_mm, guard_front=False),
        Volume(SILICON, _RADIUS_MM, 0.0, dead_mm, grain_mm=unseen_mm),
        Volume(SILICON, _RADIUS_MM, dead_mm, dead_mm + partial_mm, 0, (0, 1), min(grain_mm, partial_mm / 10), step_mm),
        Volume(SILICON, _RADIUS_MM, dead_mm + partial_mm, slab.thickness_um / 1000, 0, (1, 1), grain_mm, step_mm),
    ]
    return build_world(tuple(layers), DETAIL, scoring, max_kev or layout.FAR_MM)


def run_job(job: SlabJob, scoring: int) -> tuple[Floats, Floats, Any]:
    """The emitted energy and deposit of each primary that was followed, and the rows of the scoring."""
    random = np.random.default_rng(job.seed)
    front_mm = NUDGE_MM - job.slab.ice_um / 1000
    match job.source:
        case Photons() as photons:
            primaries = _photons(job.slab, photons, job.n, random)
        case Electrons(kev, incidence):
            cosine = 1.0 if incidence == "normal" else random.random(job.n)
            primaries = Primaries(np.full(job.n, kev), layout.ELECTRON, 0.0, front_mm, cosine)
        case Tritium("ice"):
            z_mm, cosine = front_mm * random.random(job.n), random.uniform(-1, 1, job.n)
            primaries = Primaries(_tritium_kev(job.n, random), layout.ELECTRON, 0.0, z_mm, cosine)
        case Tritium("surface"):
            primaries = Primaries(_tritium_kev(job.n, random), layout.ELECTRON, 0.0, NUDGE_MM, random.random(job.n))
        case _:
            primaries = Primaries(_tritium_kev(job.n, random), layout.ELECTRON, 0.0, front_mm, 1.0)
    return primaries.kev, *follow(slab_world(job.slab, scoring, job.max_kev), primaries, random)


def list_deposits(job: SlabJob) -> Deposits:
    """The built-in engine."""
    emitted_kev, _, rows = run_job(job, layout.DEPOSITS)
    first = np.diff(rows["primary"], prepend=-1) > 0
    x_um, y_um, z_um = (1000 * rows[axis] for axis in "xyz")
    event_kev = emitted_kev[rows["primary"][first]]
    return Deposits(np.cumsum(first) - 1, x_um, y_um, z_um, rows["edep_kev"].copy(), job.n, event_kev)


@cache
def _tritium_quantiles_kev() -> Floats:
    return beta_quantiles_kev(TRITIUM_END_POINT_KEV, 2, _TRITIUM_PARTS)


def _tritium_kev(n: int, random: np.random.Generator) -> Floats:
    quantiles, place = _tritium_quantiles_kev(), random.random(n) * _TRITIUM_PARTS
    part = place.astype(np.int64)
    return quantiles[part] + (place - part) * np.diff(quantiles)[part]


@lru_cache(maxsize=8)
def interaction_bounds(slab: Slab, source: Photons) -> tuple[Floats, Floats]:
    """For each bin of energy and cosine: a bound on the chance to interact, and that bound times the bin's share."""
    depth = np.zeros(len(source.spectrum.weights))
    for material, thickness_um in ((_ice(slab), slab.ice_um), (SILICON, slab.thickness_um)):
        nodes = medium_tables(material, DETAIL)["nodes"]
        nodes = nodes[nodes["kev"] > 0]
        greatest_above = np.maximum.accumulate(nodes["total"][::-1])[::-1]
        depth += (
            greatest_above[np.searchsorted(nodes["kev"], source.spectrum.low_kev, "right") - 1] * thickness_um / 1000
        )
    edges = np.linspace(0, 1, _COSINE_BINS + 1)
    least_cosine, shares = (edges[:-1] + 1e-100, np.diff(edges**2)) if source.field == "isotropic" else ([1.0], [1.0])
    bound = -np.expm1(-depth[:, None] / least_cosine)
    return bound, bound * np.outer(source.spectrum.shares, shares)


def _photons(slab: Slab, source: Photons, n: int, random: np.random.Generator) -> Primaries:
    """Of `n` photons, those that may interact. Most cross a thin sensor untouched, and are never made.

    The others get a first free path drawn within the bound, so the events are exactly those of all `n`, unweighted.
    """
    bound, chance = interaction_bounds(slab, source)
    count = random.binomial(n, min(chance.sum(), 1.0))
    bins = random.permutation(
        np.repeat(np.arange(chance.size), random.multinomial(count, chance.ravel() / chance.sum()))
    )
    energy_bin, cosine_bin = np.divmod(bins, bound.shape[1])
    low_kev, high_kev = np.array(source.spectrum.low_kev), np.array(source.spectrum.high_kev)
    kev = low_kev[energy_bin] + random.random(count) * (high_kev - low_kev)[energy_bin]
    depth = -np.log1p(-random.random(count) * bound.ravel()[bins])
    front_mm, back_mm = NUDGE_MM - slab.ice_um / 1000, slab.thickness_um / 1000 - NUDGE_MM
    if source.field == "beam":
        return Primaries(kev, layout.PHOTON, 0.0, front_mm, 1.0, depth)
    cosine = np.sqrt(cosine_bin**2 + random.random(count) * (2 * cosine_bin + 1)) / _COSINE_BINS
    front = random.random(count) < 0.5
    return Primaries(
        kev, layout.PHOTON, 0.0, np.where(front, front_mm, back_mm), np.where(front, cosine, -cosine), depth
    )
