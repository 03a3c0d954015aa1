"""The page of a training run: its learning curve, and the parallel coordinates of its sweep."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from plotly.colors import sample_colorscale

from lowcount.core.arrays import Floats
from lowcount.core.display import Table
from lowcount.learn.schedule import Epoch
from lowcount.learn.sweeps import Between, Sweep
from lowcount.report.page import Page, Plot, Section
from lowcount.report.style import COLOURS, GREY, Figure, figure

_SWEEP = "One line for each trial, darker where its result on validation data is better."


def training_page(
    title: str, summary: Sequence[Table], history: Sequence[Epoch], figure_name: str, sweep: Sweep | None = None
) -> Page:
    """`figure_name` says what the epochs' validation figure is."""
    sections = [Section("", summary)]
    if sweep:
        failed = sum(trial.figure is None for trial in sweep.trials)
        caption = _SWEEP + (f" {failed} that failed are left out." if failed else "")
        sections.append(Section("The sweep", [Plot(sweep_figure(sweep), caption)]))
    if history:
        curve = Plot(learning_figure(history, figure_name), "The epoch with the lowest validation figure was kept.")
        sections.append(Section("The learning curve", [curve]))
    return Page(title, sections)


def learning_figure(history: Sequence[Epoch], figure_name: str) -> Figure:
    """The loss and the validation figure after each epoch."""
    shown = figure(y_title="Training loss", height_px=360, cols=2, horizontal_spacing=0.12)
    epochs = list(range(1, len(history) + 1))
    for column, values in enumerate(([e.loss for e in history], [e.validation for e in history]), 1):
        shown.add_scatter(x=epochs, y=values, mode="lines+markers", line_color=COLOURS[0], row=1, col=column)
    shown.update_xaxes(title="Epoch", dtick=math.ceil(len(history) / 10))
    return shown.update_layout(yaxis2_title=f"Validation {figure_name}", showlegend=False)


def sweep_figure(sweep: Sweep) -> Figure:
    """Parallel coordinates, with the best trials drawn last. Plotly's own need WebGL, which some desktops lack."""
    trials = [trial for trial in reversed(sweep.ranked) if trial.figure is not None]
    figures = np.array([trial.figure for trial in trials], np.float64)
    low, high = figures.min(), figures.max() + 1e-9
    axes = {name: _axis(space, [trial.settings[name] for trial in trials]) for name, space in sweep.space.items()}
    axes[sweep.figure_name] = _axis(Between(low, high), figures.tolist())
    heights = np.array([places for places, _ in axes.values()]).T
    shown = figure(height_px=460)
    for row, colour in zip(heights, sample_colorscale("Cividis", heights[:, -1].clip(0, 1).tolist()), strict=True):
        shown.add_scatter(x=list(axes), y=row, mode="lines", line={"color": colour, "width": 2}, hoverinfo="skip")
    for index, (_, labels) in enumerate(axes.values()):
        for height, text in zip(np.linspace(0, 1, len(labels)), labels, strict=True):
            shown.add_annotation(
                x=index, y=height, text=text, showarrow=False, xanchor="left", bgcolor="white", xshift=3
            )
    shown.update_xaxes(side="top", showline=False, ticks="", gridcolor=GREY, range=[-0.3, len(axes) - 0.6])
    return shown.update_yaxes(visible=False).update_layout(showlegend=False)


def _axis(space: Between | Sequence[Any], values: Sequence[Any]) -> tuple[Floats, list[str]]:
    """Where each value lies from 0 to 1, and labels at even steps."""
    if not isinstance(space, Between):
        return np.array([space.index(value) for value in values]) / max(len(space) - 1, 1), [*map(str, space)]
    scale, steps = (np.log, np.geomspace) if space.low > 0 else (np.positive, np.linspace)
    places = (scale(values) - scale(space.low)) / (scale(space.high) - scale(space.low))
    return places, [f"{tick:.3g}" for tick in steps(space.low, space.high, 5)]
