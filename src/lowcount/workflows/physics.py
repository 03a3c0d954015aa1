"""`tritium physics`: the simulations behind Figs. 3 to 6 of the tritium paper, arXiv:2508.00532, beside its numbers."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any

from lowcount.core.display import Displayed, Table, rounded, with_uncertainty
from lowcount.core.errors import BadValueError, TooLargeError
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress, ordered_map
from lowcount.core.provenance import Provenance
from lowcount.transport.engines import as_engine, engine_name, engine_versions
from lowcount.transport.silicon import SlabEngine
from lowcount.tritium import studies
from lowcount.tritium.origins import PAPER_AREA_CM2
from lowcount.tritium.studies import DEAD_LAYER_NM, SATURATING_ICE_UM, DeadLayerLoss, IceYield, Range

ENERGIES_KEV = (1.0, 2.0, 3.0, 5.0, 7.5, 10.0, 15.0, 18.6, 30.0, 50.0)
DRAWN_KEV = (1.0, 3.0, 7.5, 10.0, 18.6, 50.0)
DEAD_LAYERS_NM = (0.0, 10.0, 25.0, 50.0, 100.0, 250.0)
ICE_UM = (0.1, 0.2, 0.5, 1.0, 3.0, 100.0)

DEFAULT_EVENTS, DEFAULT_GEANT4_EVENTS = 200_000, 10_000
MIN_EVENTS, MAX_EVENTS = 2000, 100_000_000
EVENTS_PER_ELECTRON = 40

PAPER_DEPTH_UM = 1.0  # "~0-1 um for the energy range of tritium", section III-A
PAPER_LOST = {10.0: 0.40, 100.0: 0.80}  # sections II and III-A
PAPER_PROBABILITY, PAPER_FACTOR = 0.015, 1.57  # section III-C


@dataclass(frozen=True)
class Comparison:
    """A number that the paper's text states, and ours."""

    quantity: str
    paper: float
    simulated: float


@dataclass(frozen=True, eq=False, repr=False)
class PhysicsStudies(Displayed):
    """The four studies. All of it is simulated, and the uncertainties are statistical only."""

    ranges: Sequence[Range]
    dead_layers: Sequence[DeadLayerLoss]
    ice_layers: Sequence[IceYield]
    provenance: Provenance

    @property
    def comparisons(self) -> list[Comparison]:
        """Every number that the paper's text gives for these studies."""
        depth_um = {point.energy_kev: point.max_depth_um for point in self.ranges}
        lost = {loss.dead_layer_nm: loss.lost for loss in self.dead_layers}
        ice = {layer.ice_um: layer for layer in self.ice_layers}
        return [
            Comparison("Mean greatest depth at 18.6 keV (um)", PAPER_DEPTH_UM, depth_um[18.6]),
            *(
                Comparison(f"Betas lost at {nm:g} nm (%)", 100 * paper, 100 * lost[nm])
                for nm, paper in PAPER_LOST.items()
            ),
            Comparison("Decays seen in 3 um of ice (%)", 100 * PAPER_PROBABILITY, 100 * ice[3].probability_per_decay),
            Comparison("Deposition factor at 3 um (counts/h per mBq/ul)", PAPER_FACTOR, ice[3].deposition_factor),
            Comparison("Deposition factor at 100 um (counts/h per mBq/ul)", PAPER_FACTOR, ice[100].deposition_factor),
        ]

    def to_dict(self) -> dict[str, Any]:
        """The numbers, without the points of the trajectories."""
        content = super().to_dict()
        for point in content["ranges"]:
            del point["trajectories_um"]
        return {"comparisons": [vars(comparison) for comparison in self.comparisons], **content}

    def tables(self) -> Sequence[Table]:
        rows = [(row.quantity, f"{row.paper:g}", rounded(row.simulated)) for row in self.comparisons]
        note = f"Simulated by the engine '{self.provenance.settings['engine']}'. Uncertainties are statistical only."
        beside = Table("Beside the paper", ("", "the paper", "simulated"), rows, [note])
        return [beside, _range_table(self.ranges), _dead_layer_table(self.dead_layers), _ice_table(self.ice_layers)]

    def write_report(self, path: PathLike) -> None:
        """Write the figures and tables as one HTML page that works offline."""
        from lowcount.report import physics as figures
        from lowcount.report.page import Page, Plot, Section

        beside, range_table, dead_layer_table, ice_table = self.tables()
        ranges = Plot(figures.range_figure(self.ranges), _RANGE_CAPTION)
        drawn = [point for point in self.ranges if point.energy_kev in DRAWN_KEV]
        tracks = Plot(figures.trajectory_figure(drawn), _TRAJECTORY_CAPTION)
        losses = Plot(figures.dead_layer_figure(self.dead_layers, PAPER_LOST), _DEAD_LAYER_CAPTION)
        yields = Plot(figures.ice_figure(self.ice_layers, {3: PAPER_FACTOR, 100: PAPER_FACTOR}), _ICE_CAPTION)
        record = [
            (name, str(value)) for name, value in {**self.provenance.settings, **self.provenance.versions}.items()
        ]
        sections = [
            Section("", [beside, _DIFFERENCES]),
            Section("Range and depth (the paper's Fig. 3)", [ranges, range_table]),
            Section("Trajectories (Fig. 4)", [tracks]),
            Section("Loss in the dead layer (Fig. 5)", [losses, dead_layer_table]),
            Section("Thickness of the ice (Fig. 6)", [yields, ice_table]),
            Section("Settings and versions", [Table("", ("", ""), record)]),
        ]
        subtitle = (
            "The simulations of 'Low Activity Tritium Detection in CCDs Using Deep Learning Techniques', repeated"
        )
        Page("Tritium betas in ice and silicon", sections, f"{subtitle} (arXiv:2508.00532).").write(path)


def physics_studies(
    *,
    events: int | None = None,
    engine: str | SlabEngine | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> PhysicsStudies:
    """Simulate the range of electrons, their trajectories, the loss in the dead layer and the yield of the ice.

    Each dead layer and thickness of ice gets `events` betas (200,000, or 10,000 in Geant4), and each energy and
    incidence a fortieth as many electrons.
    """
    program = as_engine(engine)
    if events is None:
        events = DEFAULT_GEANT4_EVENTS if program else DEFAULT_EVENTS
    if not events >= MIN_EVENTS:
        raise BadValueError(f"{events:,} events are too few for the studies", f"Give at least {MIN_EVENTS:,}")
    if events > MAX_EVENTS:
        raise TooLargeError(f"{events:,} events for each layer would take hours", f"Give at most {MAX_EVENTS:,}")
    runs: list[partial[Any]] = [
        *(partial(studies.ice_yield, um, events, seed, program) for um in ICE_UM),
        *(partial(studies.dead_layer_loss, nm, events, seed, program) for nm in DEAD_LAYERS_NM),
        *(partial(studies.electron_range, kev, events // EVENTS_PER_ELECTRON, seed, program) for kev in ENERGIES_KEV),
    ]
    points = []
    for point in ordered_map(call, runs, executor):
        points.append(point)
        if progress:
            progress(len(points), len(runs))
    settings = {"engine": engine_name(program), "events": events, "seed": seed}
    return PhysicsStudies(
        ranges=[point for point in points if isinstance(point, Range)],
        dead_layers=[point for point in points if isinstance(point, DeadLayerLoss)],
        ice_layers=[point for point in points if isinstance(point, IceYield)],
        provenance=Provenance.of([], settings, **engine_versions(program)),
    )


def _range_table(ranges: Sequence[Range]) -> Table:
    header = ("keV", "path", "ESTAR's CSDA range", "entry to end", "greatest depth", "its spread", "scattered back")
    rows = [
        (
            f"{point.energy_kev:g}",
            *map(rounded, (point.path_um, point.estar_csda_um, point.chord_um)),
            *map(rounded, (point.max_depth_um, point.max_depth_spread_um)),
            f"{100 * point.backscatter:.0f} %",
        )
        for point in ranges
    ]
    note = "Depth is for an isotropic source on the surface. The rest is for electrons that enter at right angles."
    return Table("Electrons in silicon, mean lengths in um", header, rows, [note])


def _dead_layer_table(losses: Sequence[DeadLayerLoss]) -> Table:
    rows = [
        (
            f"{loss.dead_layer_nm:g}",
            f"{100 * loss.lost:.1f} +/- {100 * loss.lost_uncertainty:.1f}",
            rounded(100 * loss.energy_collected),
        )
        for loss in losses
    ]
    header = ("dead layer (nm)", "betas lost (%)", "energy collected (%)")
    return Table("Tritium on the surface", header, rows, ["Of the betas that are emitted towards the sensor."])


def _ice_table(yields: Sequence[IceYield]) -> Table:
    rows = [
        (
            f"{ice.ice_um:g}",
            rounded(100 * ice.probability_per_decay),
            with_uncertainty(ice.deposition_factor, ice.deposition_factor_uncertainty),
        )
        for ice in yields
    ]
    note = f"Per ul of liquid water, on {PAPER_AREA_CM2:g} cm2 with a dead layer of {DEAD_LAYER_NM:g} nm."
    return Table("Tritium in ice", ("ice (um)", "decays seen (%)", "counts/h per mBq/ul"), rows, [note])


_DIFFERENCES = (
    "The paper's two numbers for 3 µm of ice contradict each other: that ice has 15.7 decays an hour at 1 mBq/µl, and "
    "1.5 % of them would be 0.24 counts. Its losses in the dead layer are not what Geant4 11.4 gives for the set-up "
    "that it describes. A real sensor also collects only part of the charge just behind its dead layer, which neither "
    "the paper nor this page includes."
)
_RANGE_CAPTION = (
    "The path, and the straight line from entry to end, are means for the electrons that enter at right angles and "
    "stop. The bars on the depth are one standard deviation among electrons. ESTAR begins at 10 keV."
)
_TRAJECTORY_CAPTION = (
    f"{studies.TRAJECTORIES} electrons at each energy enter from above; those that they set free are not drawn. Each "
    "panel has its own scale. A pixel is 15 µm wide, so a tritium beta's track fits well inside one."
)
_DEAD_LAYER_CAPTION = (
    "Tritium on the surface, emitting evenly into the hemisphere that faces the sensor. A beta is lost if it leaves no "
    "energy in active silicon. At 10 nm, the paper's point is its stated efficiency of 60 %."
)
_ICE_CAPTION = (
    f"Beyond about {SATURATING_ICE_UM:g} µm, more ice adds nothing: its betas stop before they reach the sensor."
)
