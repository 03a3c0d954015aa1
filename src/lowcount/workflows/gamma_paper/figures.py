"""The paper's Figs. 4 to 9."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.forward import rebinned
from lowcount.report.style import COLOURS, GREY, INK, Figure, figure, label, log_axis
from lowcount.workflows.gamma_paper.answer import ACCURACIES, GROUPS
from lowcount.workflows.gamma_paper.methods import BOUND
from lowcount.workflows.gamma_paper.trials import Trials

_DRAWN_BIN_KEV = 4.0


class Panel(NamedTuple):
    """A spectrum, the line that is asked for, and perhaps the same spectrum with damage."""

    title: str
    edges_kev: Floats
    counts: Floats
    line_kev: float
    damaged: Floats | None = None


def scatter(trials: Trials, methods: Sequence[str]) -> Figure:
    """Accuracy against peak counts and energy, in a panel for each method."""
    shown = figure(y_title="Accuracy (%)", cols=len(methods), shared_yaxes=True, subplot_titles=list(methods))
    marker = {"color": [trial.energy_kev for trial in trials.done], "coloraxis": "coloraxis", "size": 5}
    for column, method in enumerate(methods, 1):
        accuracy, names = 100 * (1 - np.abs(trials.errors(method))), [trial.nuclide for trial in trials.done]
        shown.add_scatter(x=trials.areas, y=accuracy, text=names, mode="markers", marker=marker, row=1, col=column)
    shown.update_xaxes(title="Peak counts", **log_axis(50, 100, 200, 500, 1000, 2000, 5000))
    return shown.update_layout(showlegend=False, coloraxis={"colorscale": "Viridis", "colorbar_title": "keV"})


def groups(trials: Trials) -> Figure:
    """Each method's mean accuracy in the seven groups."""
    shown, parts = figure("Peak counts", "Mean accuracy (%)", 480), [trials.group(i) for i in range(len(GROUPS))]
    for method, colour in zip(trials.methods, COLOURS, strict=False):
        line = {"color": INK, "dash": "dash"} if method == BOUND else {"color": colour}
        bars = {"array": [100 * part.error_uncertainty(method) for part in parts], "thickness": 1, "width": 3}
        accuracy = [100 * (1 - part.error(method)) for part in parts]
        shown.add_scatter(x=GROUPS, y=accuracy, name=method, line=line, error_y=None if method == BOUND else bars)
    for level in ACCURACIES:
        shown.add_hline(100 * level, line={"color": GREY, "dash": "dot", "width": 1})
    return shown.update_xaxes(type="category")


def spectra(panels: Sequence[Panel], columns: int) -> Figure:
    """Spectra in a grid, each with a dashed line at its peak."""
    rows = max(-(-len(panels) // columns), 1)
    titles = [label(panel.title) for panel in panels]
    shown = figure(
        height_px=90 + 210 * rows, rows=rows, cols=columns, subplot_titles=titles, vertical_spacing=0.32 / rows
    )
    for index, panel in enumerate(panels):
        place = {"row": index // columns + 1, "col": index % columns + 1}
        edges = np.arange(0, panel.edges_kev[-1], _DRAWN_BIN_KEV)
        for counts, colour in (panel.damaged, COLOURS[1]), (panel.counts, COLOURS[0]):
            if counts is not None:
                drawn = rebinned(counts, panel.edges_kev, edges).round(1).astype(np.float32)
                line = {"color": colour, "width": 1, "shape": "hvh"}
                shown.add_scatter(x0=_DRAWN_BIN_KEV / 2, dx=_DRAWN_BIN_KEV, y=drawn.clip(0.5), line=line, **place)
        shown.add_vline(panel.line_kev, line={"color": GREY, "dash": "dash", "width": 1}, layer="below", **place)
    shown.update_yaxes(**log_axis(1, 10, 100, 1000, 10_000)).update_yaxes(
        title=f"Counts per {_DRAWN_BIN_KEV:g} keV", col=1
    )
    return shown.update_xaxes(title="keV", row=rows).update_layout(showlegend=False)
