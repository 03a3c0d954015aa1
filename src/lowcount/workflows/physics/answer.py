"""What the physics studies found, as tables and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lowcount.core import defaults
from lowcount.core.display import Displayed, Table, rounded, with_uncertainty
from lowcount.core.files import PathLike
from lowcount.core.provenance import Provenance
from lowcount.tritium.studies import DEAD_LAYER_NM, DeadLayerLoss, IceYield, Range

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
        from lowcount.workflows.physics.document import page

        page(self).write(path)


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
    note = f"Per ul of liquid water, on {defaults.AREA_CM2:g} cm2 with a dead layer of {DEAD_LAYER_NM:g} nm."
    return Table("Tritium in ice", ("ice (um)", "decays seen (%)", "counts/h per mBq/ul"), rows, [note])
