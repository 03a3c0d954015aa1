"""Where deposits come from: the transport engine for tritium, Fe-55 and the photon background; and muons."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from functools import lru_cache

import numpy as np

from lowcount.transport.deposits import Deposits
from lowcount.transport.silicon import deposit_batches
from lowcount.transport.slabs import FE55, ROOM_BACKGROUND, Photons, PhotonSpectrum, Slab, Source, Tritium
from lowcount.tritium.setup import Sensor, Setup
from lowcount.tritium.silicon import MAX_CANDIDATE_KEV

SOURCES: dict[str, Source] = {
    "ice": Tritium("ice"),
    "surface": Tritium("surface"),
    "vacuum": Tritium("distant"),
    "fe55": Photons(FE55),
}
FIELDS: dict[str, Source] = {
    "isotropic": Photons(ROOM_BACKGROUND, "isotropic"),
    "beam": Photons(PhotonSpectrum.lines(1000), "beam"),
}
ALL = SOURCES | FIELDS

MUONS_PER_CM2_H = 60.0
DEPOSITION_UNCERTAINTY = 0.05
"""Geant4's physics lists differ by 4 % in the deposition factor, and it has not been measured."""
REFERENCE_EVENTS = 20_000

_OPAQUE_ICE_UM = 10.0  # no tritium beta crosses this much
_REFERENCE_SEED = 1_000_003
_MUON_KEV_PER_UM, _MUON_STEPS = 0.3, 200


def slab(origin: str, sensor: Sensor, ice_um: float) -> Slab:
    """The layers that the engine sees. Calibration sources shine on the bare sensor."""
    ice_um = ice_um if origin in ("ice", *FIELDS) else 0.0
    return Slab(ice_um, sensor.dead_layer_nm, sensor.partial_layer_nm, sensor.thickness_um)


def events(origin: str, setup: Setup, count: int, seed: int = 0, executor: Executor | None = None) -> Deposits:
    """Exactly `count` events below 20 keV from one of SOURCES or FIELDS."""
    primaries = primaries_for(origin, setup, 1.1 * count + 8 * math.sqrt(count) + 30)
    found = _run(origin, thinned_slab(origin, setup), primaries, seed, executor)
    return found.select(np.arange(found.n_events) < count)


def reference_events(origin: str, setup: Setup) -> Deposits:
    """The fixed sample of about 20,000 events from which classifiers and efficiencies are built."""
    return _reference_events(origin, thinned_slab(origin, setup))


def primaries_for(origin: str, setup: Setup, count: float) -> int:
    """The primaries that give `count` events on average."""
    reference = reference_events(origin, setup)
    return math.ceil(count * reference.n_primaries / reference.n_events)


def decays_per_cm2_h(ice: Slab) -> float:
    """In the ice, for 1 mBq per ul of liquid water, which weighs 1 mg."""
    return 3.6 * 0.1 * ice.ice_um * ice.ice_density_g_cm3


def deposition_per_cm2(setup: Setup) -> float:
    """The events per cm2 and hour that deposit any energy, for 1 mBq/ul."""
    reference = reference_events("ice", setup)
    return decays_per_cm2_h(thinned_slab("ice", setup)) * reference.n_events / reference.n_primaries


def thinned_slab(origin: str, setup: Setup) -> Slab:
    """The layers, without the ice that no beta crosses."""
    return slab(origin, setup.sensor, min(setup.sample.ice_um, _OPAQUE_ICE_UM))


@lru_cache(maxsize=6)
def _reference_events(origin: str, layers: Slab) -> Deposits:
    primaries = 2000
    while (trial := _run(origin, layers, primaries, _REFERENCE_SEED + 1, None)).n_events < 200:
        primaries *= 5
    return _run(origin, layers, primaries * REFERENCE_EVENTS // trial.n_events, _REFERENCE_SEED, None)


def _run(origin: str, layers: Slab, primaries: int, seed: int, executor: Executor | None) -> Deposits:
    return Deposits.concatenate(deposit_batches(layers, ALL[origin], primaries, MAX_CANDIDATE_KEV, seed, executor))


def muons(sensor: Sensor, count: int, rng: np.random.Generator) -> Deposits:
    """Straight minimum-ionising tracks through a level sensor. They matter only for the area that they cover."""
    cosine, azimuth = rng.random((count, 1)) ** (1 / 4), rng.uniform(0, 2 * np.pi, (count, 1))  # a cos^2 flux
    depth = np.tile((np.arange(_MUON_STEPS) + 0.5) / _MUON_STEPS * sensor.thickness_um, (count, 1))
    across = depth * np.sqrt(1 - cosine**2) / cosine
    kev = np.repeat(_MUON_KEV_PER_UM * sensor.thickness_um / _MUON_STEPS / cosine, _MUON_STEPS)
    x_um, y_um = (across * np.cos(azimuth)).ravel(), (across * np.sin(azimuth)).ravel()
    return Deposits(np.repeat(np.arange(count), _MUON_STEPS), x_um, y_um, depth.ravel(), kev, count)
