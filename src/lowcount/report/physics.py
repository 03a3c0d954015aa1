"""The figures of the tritium physics studies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.nuclear.beta import TRITIUM_END_POINT_KEV, beta_spectrum
from lowcount.report.style import COLOURS, GREY, INK, SHADE, Figure, figure, log_axis
from lowcount.tritium.studies import DEAD_LAYER_NM, DeadLayerLoss, IceYield, Range

_PANEL_COLUMNS = 3
_HALF_WIDTH = 0.8  # of a panel of tracks, for each unit of its depth
_PAPER_MARKER = {"symbol": "diamond-open", "size": 12, "color": INK, "line": {"width": 2}}


def range_figure(ranges: Sequence[Range]) -> Figure:
    """Lengths against energy, above the spectrum of tritium."""
    shown = figure(y_title="Length in silicon (µm)", height_px=600, rows=2, shared_xaxes=True, row_heights=[4, 1])
    kev = [point.energy_kev for point in ranges]
    shown.add_scatter(x=kev, y=[point.path_um for point in ranges], name="Path length")
    shown.add_scatter(x=kev, y=[point.chord_um for point in ranges], name="Entry to end", marker_symbol="square")
    shown.add_scatter(
        x=kev,
        y=[point.max_depth_um for point in ranges],
        error_y={"array": [point.max_depth_spread_um for point in ranges], "thickness": 1},
        name="Greatest depth, isotropic source",
        marker_symbol="triangle-up",
    )
    shown.update_traces(mode="lines+markers", marker_size=8, line_width=1.5)
    csda_um = [point.estar_csda_um for point in ranges]
    shown.add_scatter(x=kev, y=csda_um, name="ESTAR's CSDA range", mode="markers", marker=_PAPER_MARKER)

    beta_kev = np.linspace(0, TRITIUM_END_POINT_KEV, 201)[1:]
    density = beta_spectrum(beta_kev, TRITIUM_END_POINT_KEV, 2)
    density /= density.sum() * beta_kev[0]
    shown.add_scatter(x=beta_kev, y=density, name="Tritium spectrum", fill="tozeroy", line_color=GREY, row=2, col=1)
    shown.update_xaxes(log_axis(1, 2, 5, 10, 20, 50), range=np.log10([0.8, 60]))
    shown.update_layout(yaxis=log_axis(0.001, 0.01, 0.1, 1, 10), yaxis_domain=[0.24, 1], yaxis2_domain=[0, 0.19])
    return shown.update_layout(xaxis2_title="Electron energy (keV)", yaxis2_title="Betas per keV")


def trajectory_figure(ranges: Sequence[Range]) -> Figure:
    """One panel of tracks for each energy, each at a scale of its own that is the same along and across."""
    rows = -(-len(ranges) // _PANEL_COLUMNS)
    titles = [f"{point.energy_kev:g} keV" for point in ranges]
    shown = figure(
        height_px=60 + 250 * rows, rows=rows, cols=_PANEL_COLUMNS, subplot_titles=titles, vertical_spacing=0.32 / rows
    )
    for index, point in enumerate(ranges):
        row, column = divmod(index, _PANEL_COLUMNS)
        panel = {"row": row + 1, "col": column + 1}
        for leaves, name, colour in ((False, "Stops in the silicon", COLOURS[0]), (True, "Scatters back", COLOURS[1])):
            tracks = [track for track in point.trajectories_um if (track[-1, 1] <= 0) == leaves]
            x_um, depth_um = _separated(tracks).T
            line, legend = {"color": colour, "width": 1}, {"legendgroup": name, "showlegend": index == 0}
            shown.add_scatter(x=x_um, y=depth_um, mode="lines", line=line, name=name, **legend, **panel)
        reach_um = 1.05 * max(float(np.abs(track / (_HALF_WIDTH, 1)).max()) for track in point.trajectories_um)
        layer = {"line_width": 0, "layer": "below", **panel}
        shown.add_hrect(0, 2 * reach_um, fillcolor=SHADE, name="Silicon", showlegend=index == 0, **layer)
        dead = {"fillcolor": COLOURS[4], "opacity": 0.4, "name": f"Dead layer, {DEAD_LAYER_NM:g} nm"}
        shown.add_hrect(0, DEAD_LAYER_NM / 1000, showlegend=index == 0, **dead, **layer)
        shown.update_xaxes(range=[-_HALF_WIDTH * reach_um, _HALF_WIDTH * reach_um], title="x (µm)", **panel)
        shown.update_yaxes(range=[reach_um, -0.1 * reach_um], scaleanchor=f"x{index + 1 if index else ''}", **panel)
    shown.update_xaxes(showgrid=False, constrain="domain")
    shown.update_yaxes(showgrid=False, constrain="domain", constraintoward="top")
    return shown.update_yaxes(title="Depth (µm)", col=1).update_layout(legend_y=1.08)


def _separated(tracks: Sequence[Floats]) -> Any:
    """The points of all tracks, with a gap after each track."""
    gap = np.full((1, 2), np.nan)
    return np.concatenate([gap, *(part for track in tracks for part in (track, gap))]).astype(np.float32)


def _spectra_and_curve(spectra: Mapping[str, Floats], y_title: str) -> Figure:
    """Spectra in bins of 1 keV on the left, and an empty panel on the right."""
    shown = figure("Energy in active silicon (keV)", y_title, cols=2, column_widths=[3, 2], horizontal_spacing=0.11)
    for name, spectrum in spectra.items():
        steps = np.append(spectrum, spectrum[-1])
        shown.add_scatter(x=np.arange(len(steps)), y=steps, name=name, mode="lines", line_shape="hv")
    return shown.update_yaxes(rangemode="tozero")


def _add_curve(shown: Figure, points: Sequence[tuple[float, float, float]], paper: Mapping[float, float]) -> None:
    """Simulated values with their errors in the right panel, coloured as their spectra, and the paper's values."""
    x, y, errors = zip(*points, strict=True)
    panel, marker = {"row": 1, "col": 2}, {"color": COLOURS[: len(x)], "size": 9}
    line, error_y = {"color": GREY, "width": 1.5}, {"array": errors, "color": GREY, "thickness": 1}
    shown.add_scatter(x=x, y=y, error_y=error_y, marker=marker, line=line, name="Simulated", showlegend=False, **panel)
    shown.add_scatter(
        x=list(paper), y=list(paper.values()), mode="markers", marker=_PAPER_MARKER, name="The paper", **panel
    )


def dead_layer_figure(losses: Sequence[DeadLayerLoss], paper_lost: Mapping[float, float]) -> Figure:
    """The spectrum behind each dead layer, and the betas lost against its thickness."""
    spectra = {f"{loss.dead_layer_nm:g} nm": 100 * loss.spectrum for loss in losses}
    shown = _spectra_and_curve(spectra, "Betas per keV (%)")
    points = [(loss.dead_layer_nm, 100 * loss.lost, 100 * loss.lost_uncertainty) for loss in losses]
    _add_curve(shown, points, {nm: 100 * lost for nm, lost in paper_lost.items()})
    return shown.update_layout(xaxis2_title="Dead layer (nm)", yaxis2={"title": "Betas lost (%)", "range": [0, 100]})


def ice_figure(yields: Sequence[IceYield], paper_factor: Mapping[float, float]) -> Figure:
    """The spectrum from each thickness of ice, and the deposition factor against the thickness."""
    shown = _spectra_and_curve({f"{ice.ice_um:g} µm": ice.spectrum for ice in yields}, "Counts/h per mBq/µl and keV")
    _add_curve(
        shown, [(ice.ice_um, ice.deposition_factor, ice.deposition_factor_uncertainty) for ice in yields], paper_factor
    )
    x_axis = {"title": "Ice (µm)", **log_axis(0.1, 1, 3, 10, 100)}
    return shown.update_layout(xaxis2=x_axis, yaxis2_title="Counts/h per mBq/µl")
