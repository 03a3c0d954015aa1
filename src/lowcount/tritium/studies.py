"""Single points of the physics studies: one energy of electrons, one dead layer or one thickness of ice."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.parallel import threads
from lowcount.nuclear.beta import TRITIUM_END_POINT_KEV, beta_quantiles_kev
from lowcount.transport.engines import engine_tracks
from lowcount.transport.silicon import SlabEngine
from lowcount.transport.slabs import Electrons, Slab
from lowcount.transport.tracks import PrimaryRanges, Tracks
from lowcount.tritium.deposition import efficiency
from lowcount.tritium.origins import decays_per_cm2_h

DEAD_LAYER_NM = 10.0
SATURATING_ICE_UM = 3.0
TRAJECTORIES = 25
_BARE_SILICON = Slab(ice_um=0, dead_layer_nm=0)
_SILICON_G_CM3 = 2.33
_CSDA_G_CM2 = {10: 3.461e-4, 15: 6.946e-4, 20: 1.142e-3, 25: 1.682e-3, 30: 2.308e-3, 40: 3.802e-3, 50: 5.592e-3}
"""By keV: the integral of 1 / stopping power for silicon, from NIST's ESTAR (Berger, Coursey, Zucker and Chang)."""


@dataclass(frozen=True, eq=False)
class Range:
    """How far electrons of one energy go in silicon. Each length is a mean over the primary electrons."""

    energy_kev: float
    path_um: float
    """Along the track, for those that enter at right angles and stop in the silicon."""
    chord_um: float
    """From the entry to the end of the same tracks."""
    max_depth_um: float
    """The greatest depth that is reached, for all electrons from an isotropic source on the surface."""
    max_depth_spread_um: float
    """Its standard deviation among the electrons."""
    backscatter: float
    """The share of the primaries that leave again, when they enter at right angles."""
    estar_csda_um: float | None
    trajectories_um: list[Floats] = field(repr=False)
    """Some tracks of electrons that enter at right angles, each as rows of x and depth."""


@dataclass(frozen=True, eq=False)
class DeadLayerLoss:
    """Tritium on the surface. Shares are of the betas that are emitted towards the sensor."""

    dead_layer_nm: float
    lost: float
    """The share that leaves no energy in active silicon."""
    lost_uncertainty: float
    energy_collected: float
    """The share of their energy that is left there."""
    spectrum: Floats
    """The share in each 1 keV bin of the deposit, from zero."""


@dataclass(frozen=True, eq=False)
class IceYield:
    """Tritium in ice. Rates are counts per hour on the paper's sensor, for 1 mBq per ul of liquid water."""

    ice_um: float
    probability_per_decay: float
    deposition_factor: float
    deposition_factor_uncertainty: float
    spectrum: Floats
    """The rate in each 1 keV bin of the deposit, from zero."""


def estar_csda_um(kev: float) -> float | None:
    """ESTAR's range in silicon, from 10 keV, where ESTAR begins, to 50 keV.

    >>> round(estar_csda_um(10), 2), estar_csda_um(5)
    (1.49, None)
    """
    if not min(_CSDA_G_CM2) <= kev <= max(_CSDA_G_CM2):
        return None
    g_cm2 = math.exp(np.interp(math.log(kev), np.log(list(_CSDA_G_CM2)), np.log(list(_CSDA_G_CM2.values()))))
    return 1e4 * g_cm2 / _SILICON_G_CM3


def electron_range(kev: float, electrons: int, seed: int, engine: SlabEngine | None) -> Range:
    """Follow this many electrons at right angles, and as many from an isotropic source."""
    with threads(1) as serial:
        batches = engine_tracks(engine, _BARE_SILICON, Electrons(kev, "normal"), electrons, seed, serial)
        first = next(batches)
        normal = _joined([first.primary_ranges(), *(tracks.primary_ranges() for tracks in batches)])
        batches = engine_tracks(engine, _BARE_SILICON, Electrons(kev, "isotropic"), electrons, seed, serial)
        depths_um = _joined(tracks.primary_ranges() for tracks in batches).max_depth_um
    return Range(
        energy_kev=kev,
        path_um=float(normal.path_um[~normal.backscattered].mean()),
        chord_um=float(normal.chord_um[~normal.backscattered].mean()),
        max_depth_um=float(depths_um.mean()),
        max_depth_spread_um=float(depths_um.std()),
        backscatter=float(normal.backscattered.mean()),
        estar_csda_um=estar_csda_um(kev),
        trajectories_um=_trajectories_um(first),
    )


def _joined(batches: Iterable[PrimaryRanges]) -> PrimaryRanges:
    return PrimaryRanges(*(np.concatenate(column) for column in zip(*batches, strict=True)))


def _trajectories_um(tracks: Tracks) -> list[Floats]:
    rows = (tracks.track_id == 0) & (tracks.event_id < TRAJECTORIES)
    return np.split(np.column_stack([tracks.x_um[rows], tracks.z_um[rows]]), np.flatnonzero(tracks.first[rows])[1:])


def dead_layer_loss(dead_layer_nm: float, betas: int, seed: int, engine: SlabEngine | None) -> DeadLayerLoss:
    """Emit this many betas from the surface into the sensor."""
    with threads(1) as serial:
        found = efficiency(
            source="surface", dead_layer_nm=dead_layer_nm, events=betas, seed=seed, engine=engine, executor=serial
        )
    seen = 2 * found.probability_per_decay  # half of all betas fly away from the sensor
    mean_beta_kev = float(beta_quantiles_kev(TRITIUM_END_POINT_KEV, 2, 4096).mean())
    collected = seen * (found.mean_deposit_kev or 0.0) / mean_beta_kev
    return DeadLayerLoss(dead_layer_nm, 1 - seen, 2 * found.probability_uncertainty, collected, 2 * found.spectrum)


def ice_yield(ice_um: float, decays: int, seed: int, engine: SlabEngine | None) -> IceYield:
    """Simulate this many decays, or in thick ice this many in each 3 um, as only the nearest can be seen."""
    events = round(decays * max(1, ice_um / SATURATING_ICE_UM))
    with threads(1) as serial:
        found = efficiency(
            ice_um=ice_um, dead_layer_nm=DEAD_LAYER_NM, events=events, seed=seed, engine=engine, executor=serial
        )
    decays_per_h = decays_per_cm2_h(found.layers) * found.area_cm2
    probability, uncertainty = found.probability_per_decay, found.probability_uncertainty
    return IceYield(
        ice_um, probability, probability * decays_per_h, uncertainty * decays_per_h, found.spectrum * decays_per_h
    )
