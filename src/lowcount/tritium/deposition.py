"""`efficiency`: how many tritium decays reach active silicon, by the transport engine."""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from lowcount.core import defaults
from lowcount.core.arrays import Floats
from lowcount.core.choices import known_name
from lowcount.core.display import Displayed, Table, rounded, with_uncertainty
from lowcount.core.errors import BadValueError
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress
from lowcount.core.provenance import Provenance
from lowcount.transport.engines import as_engine, engine_name, engine_versions
from lowcount.transport.silicon import SlabEngine, event_batches
from lowcount.transport.slabs import Slab, Tritium
from lowcount.tritium import origins
from lowcount.tritium.setup import Setup, as_setup

_EDGES_KEV = np.arange(20.0)
_PER = {"ice": "decay", "surface": "decay", "vacuum": "arriving beta"}


@dataclass(frozen=True, eq=False, repr=False)
class Deposition(Displayed):
    """The uncertainties are those of the simulation's statistics alone."""

    source: str
    layers: Slab
    probability_per_decay: float
    """Of any deposit. For a source in vacuum, it is per beta that arrives."""
    probability_uncertainty: float
    deposition_factor: float | None
    """Counts per hour on `area_cm2` for 1 mBq per ul of liquid water; None unless the source is ice."""
    deposition_factor_uncertainty: float | None
    area_cm2: float
    mean_deposit_kev: float | None
    spectrum: Floats
    """The probability in each 1 keV bin of the deposit, from zero."""
    provenance: Provenance

    def tables(self) -> Sequence[Table]:
        rows = [
            (
                f"Deposits per {_PER[self.source]}",
                with_uncertainty(self.probability_per_decay, self.probability_uncertainty),
            ),
            ("Mean deposit", f"{rounded(self.mean_deposit_kev)} keV"),
        ]
        if self.deposition_factor is not None:
            factor = with_uncertainty(self.deposition_factor, self.deposition_factor_uncertainty or 0.0)
            rows.append(("Deposition factor", f"{factor} counts/h per mBq/ul on {self.area_cm2:g} cm2"))
        where = f"in {self.layers.ice_um:g} um of ice" if self.source == "ice" else f"({self.source})"
        title = f"Tritium {where}, {self.layers.dead_layer_nm:g} nm dead layer"
        return [Table(title, ("", ""), rows, ["Simulated. The uncertainties are statistical only."])]


def efficiency(
    *,
    ice_um: float | None = None,
    dead_layer_nm: float | None = None,
    partial_layer_nm: float | None = None,
    source: str = defaults.SOURCE,
    area_cm2: float = defaults.AREA_CM2,
    events: int = defaults.TRITIUM_EVENTS,
    setup: Setup | PathLike | None = None,
    seed: int = 0,
    engine: str | SlabEngine | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Deposition:
    """Simulate `events` betas in the ice, on the surface or from far away in vacuum. Layers default to the set-up's."""
    settings, engine = as_setup(setup), as_engine(engine)
    source = known_name(source, {n: s for n, s in origins.SOURCES.items() if isinstance(s, Tritium)}, "source")
    if not 0 < area_cm2 < math.inf:
        raise BadValueError(f"the area is {area_cm2:g} cm2", "Give a positive area")
    stated = origins.slab(source, settings.sensor, settings.sample.ice_um)
    layers = Slab(
        stated.ice_um if ice_um is None else ice_um,
        stated.dead_layer_nm if dead_layer_nm is None else dead_layer_nm,
        stated.partial_layer_nm if partial_layer_nm is None else partial_layer_nm,
        stated.thickness_um,
    )
    counts, total_kev = np.zeros(len(_EDGES_KEV) - 1), 0.0
    for batch in event_batches(layers, origins.SOURCES[source], events, None, seed, executor, progress, engine):
        counts += np.histogram(batch.edep_kev, _EDGES_KEV)[0]
        total_kev += float(batch.edep_kev.sum())

    hits = float(counts.sum())
    decays = events * (2 if source == "surface" else 1)  # the engine leaves out the half that flies away
    probability, uncertainty = hits / decays, math.sqrt(max(hits * (1 - hits / events), 1)) / decays
    decays_per_h = origins.decays_per_cm2_h(layers) * area_cm2
    return Deposition(
        source=source,
        layers=layers,
        probability_per_decay=probability,
        probability_uncertainty=uncertainty,
        deposition_factor=probability * decays_per_h if source == "ice" else None,
        deposition_factor_uncertainty=uncertainty * decays_per_h if source == "ice" else None,
        area_cm2=area_cm2,
        mean_deposit_kev=total_kev / hits if hits else None,
        spectrum=counts / decays,
        provenance=Provenance.of(
            [setup], {"engine": engine_name(engine), "events": events, "seed": seed}, **engine_versions(engine)
        ),
    )
