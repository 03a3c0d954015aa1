"""The page of a training run: its learning curve, and the parallel coordinates of its sweep."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lowcount.core.display import Table
from lowcount.learn.schedule import Epoch
from lowcount.learn.sweeps import Between, Sweep
from lowcount.report.page import Page, Plot, Section
from lowcount.report.style import COLOURS, Figure, figure

_SWEEP = "One line for each trial, coloured by its result on validation data. Drag along an axis to pick out trials."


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
    """Parallel coordinates, with the best trials drawn last."""
    trials = [trial for trial in reversed(sweep.ranked) if trial.figure is not None]
    figures = [trial.figure for trial in trials]
    axes = [_axis(name, space, [trial.settings[name] for trial in trials]) for name, space in sweep.space.items()]
    line = {"color": figures, "colorscale": "Cividis", "colorbar": {"title": sweep.figure_name, "thickness": 14}}
    shown = figure(height_px=460).add_parcoords(
        dimensions=[*axes, {"label": sweep.figure_name, "values": figures}], line=line
    )
    return shown.update_layout(margin={"t": 60, "l": 70, "r": 50})


def _axis(name: str, space: Between | Sequence[Any], values: Sequence[Any]) -> dict[str, Any]:
    if not isinstance(space, Between):
        places, ticks, labels = [space.index(value) for value in values], list(range(len(space))), [*map(str, space)]
    elif space.low > 0:
        places, ticks = np.log(values).tolist(), np.linspace(np.log(space.low), np.log(space.high), 5).tolist()
        labels = [f"{math.exp(tick):.2g}" for tick in ticks]
    else:
        return {"label": name, "values": values, "range": [space.low, space.high]}
    return {"label": name, "values": places, "tickvals": ticks, "ticktext": labels, "range": [ticks[0], ticks[-1]]}
