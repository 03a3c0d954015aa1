"""The studies' HTML page."""

from __future__ import annotations

from lowcount.report import physics as figures
from lowcount.report.page import Page, Plot, Section
from lowcount.report.sections import record_table
from lowcount.tritium import studies
from lowcount.tritium.studies import SATURATING_ICE_UM
from lowcount.workflows.physics.answer import PAPER_FACTOR, PAPER_LOST, PhysicsStudies

DRAWN_KEV = (1.0, 3.0, 7.5, 10.0, 18.6, 50.0)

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


def page(found: PhysicsStudies) -> Page:
    """Each study's figure above its table, in the paper's order."""
    beside, range_table, dead_layer_table, ice_table = found.tables()
    ranges = Plot(figures.range_figure(found.ranges), _RANGE_CAPTION)
    drawn = [point for point in found.ranges if point.energy_kev in DRAWN_KEV]
    tracks = Plot(figures.trajectory_figure(drawn), _TRAJECTORY_CAPTION)
    losses = Plot(figures.dead_layer_figure(found.dead_layers, PAPER_LOST), _DEAD_LAYER_CAPTION)
    yields = Plot(figures.ice_figure(found.ice_layers, {3: PAPER_FACTOR, 100: PAPER_FACTOR}), _ICE_CAPTION)
    sections = [
        Section("", [beside, _DIFFERENCES]),
        Section("Range and depth (the paper's Fig. 3)", [ranges, range_table]),
        Section("Trajectories (Fig. 4)", [tracks]),
        Section("Loss in the dead layer (Fig. 5)", [losses, dead_layer_table]),
        Section("Thickness of the ice (Fig. 6)", [yields, ice_table]),
        Section("Settings and versions", [record_table(found.provenance)]),
    ]
    subtitle = "The simulations of 'Low Activity Tritium Detection in CCDs Using Deep Learning Techniques', repeated"
    return Page("Tritium betas in ice and silicon", sections, f"{subtitle} (arXiv:2508.00532).")
