"""Events for simulated frames that come from another transport program: from its file, or run as an engine."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from lowcount.core.errors import MismatchError
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress
from lowcount.core.provenance import sha256
from lowcount.nuclear.beta import TRITIUM_END_POINT_KEV
from lowcount.transport.deposits import Deposits
from lowcount.transport.engines import engine_name
from lowcount.transport.silicon import SlabEngine, deposit_batches
from lowcount.transport.slabs import Slab, Tritium
from lowcount.tritium import origins
from lowcount.tritium.setup import Setup
from lowcount.tritium.silicon import MAX_CANDIDATE_KEV

MAX_YIELD_DIFFERENCE = 0.15
"""Transport programs agree within 5 % on the share of decays that is seen. A list further off is of other layers."""
_LEAST_ENGINE_EVENTS, _LISTED_PER_DRAWN = 500, 4
_ROUNDING_UM, _ROUNDING_KEV = 0.002, 0.05


@dataclass(frozen=True, eq=False)
class EventList:
    """A fixed sample of events below 20 keV, from which frames draw."""

    deposits: Deposits
    layers: Slab
    made_by: str

    def draw(self, count: int, rng: np.random.Generator) -> Deposits:
        """`count` events picked at random. One may be picked again."""
        listed = self.deposits
        picks = rng.integers(listed.n_events, size=count)
        starts, ends = np.searchsorted(listed.event_id, [picks, picks + 1])
        event_id = np.repeat(np.arange(count), ends - starts)
        rows = np.arange(len(event_id)) + (ends - np.cumsum(ends - starts))[event_id]
        return Deposits(event_id, listed.x_um[rows], listed.y_um[rows], listed.z_um[rows], listed.edep_kev[rows], count)


def deposition_per_cm2(listed: EventList | None, setup: Setup) -> float:
    """The events per cm2 and hour from ice at 1 mBq/ul: by a list of its decays, or else by the built-in engine."""
    if listed is None:
        return origins.deposition_per_cm2(setup)
    return origins.decays_per_cm2_h(listed.layers) * listed.deposits.n_events / listed.deposits.n_primaries


def imported(given: Deposits | PathLike, origin: str, setup: Setup) -> EventList:
    """A user's list for one of the sources or fields, checked against the set-up's layers."""
    deposits, path = (given, None) if isinstance(given, Deposits) else (Deposits.load(given), given)
    layers, kev = origins.slab(origin, setup.sensor, setup.sample.ice_um), deposits.event_edep_kev
    mend = "Give a set-up with the ice, dead layer and thickness that the list was made for"
    if not (kev < MAX_CANDIDATE_KEV).any():
        raise MismatchError(f"the list has no event below {MAX_CANDIDATE_KEV:g} keV", "Check its units", path)
    if isinstance(origins.SOURCES.get(origin), Tritium) and kev.max() > TRITIUM_END_POINT_KEV + _ROUNDING_KEV:
        cause = f"the list has an event of {kev.max():.3g} keV, which tritium cannot make"
        raise MismatchError(cause, "Give a list of photons with --background-deposits", path)
    first_um, last_um, dead_um = deposits.z_um.min(), deposits.z_um.max(), layers.dead_layer_nm / 1000
    if first_um < dead_um - _ROUNDING_UM or last_um > layers.thickness_um + _ROUNDING_UM:
        active = f"the set-up's sensor is active from {dead_um:g} to {layers.thickness_um:g} um"
        raise MismatchError(f"the list has deposits from {first_um:.3g} to {last_um:.4g} um, but {active}", mend, path)

    made_by = "a list in memory" if path is None else f"{path} (SHA-256 {sha256(path)})"
    found = EventList(deposits.select(kev < MAX_CANDIDATE_KEV), layers, made_by)
    if origin == "ice":
        ratio = deposition_per_cm2(found, setup) / origins.deposition_per_cm2(setup)
        if abs(ratio - 1) > MAX_YIELD_DIFFERENCE + 3 / math.sqrt(deposits.n_events):
            cause = f"the list has {ratio:.2g} times the events per decay that {layers.ice_um:g} um of ice gives"
            raise MismatchError(cause, f"{mend}, and check its n_primaries", path)
    return found


def simulated(
    engine: SlabEngine,
    origin: str,
    setup: Setup,
    rng: np.random.Generator,
    executor: Executor | None,
    progress: Progress | None,
    drawn: float = math.inf,
) -> EventList:
    """A list by this engine, of four times the events that will be `drawn`, but from 500 to 20,000."""
    wanted = min(max(_LISTED_PER_DRAWN * drawn, _LEAST_ENGINE_EVENTS), origins.REFERENCE_EVENTS)
    primaries, layers = origins.primaries_for(origin, setup, wanted), origins.thinned_slab(origin, setup)
    source, seed = origins.ALL[origin], int(rng.integers(2**62))
    batches = deposit_batches(layers, source, primaries, MAX_CANDIDATE_KEV, seed, executor, progress, engine)
    return EventList(Deposits.concatenate(batches), layers, f"the engine '{engine_name(engine)}'")
