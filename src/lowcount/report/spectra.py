"""The figures of a fitted gamma spectrum."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy import ndimage

from lowcount.core.arrays import Bools, Floats
from lowcount.gamma.results import UnexplainedPeak
from lowcount.gamma.views import BLANK, OTHER, Share, SpectrumView
from lowcount.report.page import Plot
from lowcount.report.style import COLOURS, GREY, INK, SHADE, figure, label, translucent

_Trace: TypeAlias = dict[str, Any]

_OF_NUCLIDES = (*COLOURS[:6], "#882255", "#332288", "#999933", "#44AA99", "#AA4499", "#994F00")
_OF_OTHERS = {BLANK: "#8C8C8C", OTHER: "#CC0000"}
_MEASURED = "#A8B1BB"
_RESIDUAL_COUNTS = 5.0
"""Bins are joined until they expect this many counts, below which a residual is far from normal."""
_DRAWN_CONTINUA = 8
_PANELS, _PANELS_ACROSS, _PANEL_FWHM = 12, 4, 6.0


def spectrum_plot(view: SpectrumView, unexplained: Sequence[UnexplainedPeak]) -> Plot:
    """The counts, the fit and each source's share, above the residuals."""
    kev, fit = view.centres_kev, view.expected / view.channels
    bottom = max(0.5 * float(np.quantile(view.continuum / view.channels, 0.03)), 0.02)
    top = max(float(np.max(view.counts / view.channels)), float(fit.max()), 10 * bottom)
    span = [np.log10(bottom), np.log10(top) + 0.1 * np.log10(top / bottom)]
    colours = _colours(view)

    traces = [_line(kev, view.counts / view.channels, "Measured", _MEASURED, shape="hvh")]
    traces += [trace for share in view.shares for trace in _peak_area(view, share, colours[share.name])]
    spread = [share for share in view.shares if share.continuum is not None]
    for share in sorted(spread, key=lambda share: -np.sum(np.asarray(share.continuum)))[:_DRAWN_CONTINUA]:
        assert share.continuum is not None
        if (level := share.continuum / view.channels).max() > bottom:
            dotted = _line(*_thinned(kev, level), share.name, colours[share.name], dash="dot", width=1.3)
            listed = any(trace.get("legendgroup") == share.name for trace in traces)
            traces.append(dotted | {"legendgroup": share.name, "showlegend": not listed})
    traces.append(_line(*_thinned(kev, fit), "Fit", INK, width=0.8) | {"legendrank": 2})
    traces[0]["legendrank"] = 1
    traces += [_names(view, colours, span[1] - span[0]), *_marks(view, unexplained), _residuals(view)]

    drawn = figure("", "counts per channel", 560, rows=2, shared_xaxes=True, row_heights=[4, 1], vertical_spacing=0.04)
    drawn.add_traces(traces)
    logarithmic = {"yaxis.type": "log", "yaxis.range": span, "yaxis.dtick": 1 if span[1] - span[0] > 2 else None}
    linear = {"yaxis.type": "linear", "yaxis.range": [0, 1.1 * top], "yaxis.dtick": None}
    buttons = [
        {"label": name, "method": "relayout", "args": [axis]}
        for name, axis in (("log", logarithmic), ("linear", linear))
    ]
    place = {"x": 1, "xanchor": "right", "y": 1, "yanchor": "top", "font": {"size": 11}, "bgcolor": "white"}
    band = {"x0": 0, "x1": 1, "y0": -2, "y1": 2, "xref": "paper", "yref": "y2", "layer": "below", "line_width": 0}
    drawn.update_layout(
        {key.replace(".", "_"): value for key, value in logarithmic.items()},
        xaxis_range=view.edges_kev[[0, -1]].tolist(),
        xaxis2={"title": "energy (keV)", "range": view.edges_kev[[0, -1]].tolist()},
        yaxis2={"title": "residual (σ)", "fixedrange": True, "showgrid": False},  # noqa: RUF001
        updatemenus=[{"type": "buttons", "direction": "left", "buttons": buttons, **place}],
        shapes=[{"type": "rect", "fillcolor": SHADE, **band}],
        legend={"font": {"size": 12}, "tracegroupgap": 0},
    )
    dotted_lines = " Dotted lines are the continua that the calibration and the blank predict." * bool(spread)
    return Plot(
        drawn,
        f"Each source's peaks are filled in on top of the fitted continuum.{dotted_lines} The residuals should mostly "
        "lie in the grey band; bins with few counts are joined. Drag to zoom, and double-click to go back.",
    )


def line_plots(view: SpectrumView, captions: dict[str, str]) -> list[Plot]:
    """A close view of the main line of each nuclide in `captions`, because paper does not zoom."""
    by_name = {share.name: share for share in view.shares if share.main_kev is not None}
    shares = [by_name[name] for name in captions if name in by_name][:_PANELS]
    if not shares:
        return []
    across = min(max(len(shares), 2), _PANELS_ACROSS)
    rows, colours, kev = -(-len(shares) // across), _colours(view), view.centres_kev
    titles = [f"{label(share.name)}, {share.main_kev:.1f} keV<br>{label(captions[share.name])}" for share in shares]
    drawn = figure(
        height_px=50 + 175 * rows, rows=rows, cols=across, subplot_titles=titles, vertical_spacing=0.42 / rows
    )
    traces = []
    for number, share in enumerate(shares, 1):
        near = np.abs(kev - share.main_kev) < _PANEL_FWHM * np.interp(share.main_kev or 0.0, kev, view.fwhm_kev)
        panel = [
            _line(kev[near], (view.counts / view.channels)[near], "Measured", GREY, shape="hvh"),
            _filled(view, share, near, colours[share.name]),
            _line(kev[near], (view.expected / view.channels)[near], "Fit", INK),
        ]
        traces += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in panel]
    drawn.add_traces(traces).update_annotations(font_size=12)
    drawn.update_layout(showlegend=False, font_size=11, margin={"l": 40, "t": 45, "b": 30})
    drawn.update_yaxes(rangemode="tozero", nticks=5, exponentformat="SI").update_xaxes(nticks=4, tickangle=0)
    which = "each nuclide" if len(shares) == len(captions) else f"{len(shares)} of the nuclides"
    return [Plot(drawn, f"The main line of {which}, in counts per channel against keV.")]


def _colours(view: SpectrumView) -> dict[str, str]:
    return {share.name: _OF_NUCLIDES[index % len(_OF_NUCLIDES)] for index, share in enumerate(view.shares)} | _OF_OTHERS


def _line(kev: Floats, height: Floats, name: str, colour: str, **line: Any) -> _Trace:
    return {
        "x": kev.astype(np.float32),
        "y": height.astype(np.float32),
        "name": label(name),
        "mode": "lines",
        "line": {"color": colour, "width": 1, **line},
        "hovertemplate": "%{x:.1f} keV: %{y:.4~g}",
    }


def _thinned(kev: Floats, height: Floats) -> tuple[Floats, Floats]:
    """A smooth curve without most of the points at which it is straight."""
    bend = np.abs(np.diff(np.log(np.maximum(height, 1e-4)), 2, prepend=0.0, append=0.0))
    kept = ndimage.binary_dilation(bend > 0.004) | (np.arange(len(kev)) % 6 == 0)
    return kev[kept], height[kept]


def _peak_area(view: SpectrumView, share: Share, colour: str) -> list[_Trace]:
    visible = share.peaks > np.minimum(0.02 * view.continuum, 0.3 * np.sqrt(view.continuum)) + 0.005
    return [_filled(view, share, ndimage.binary_dilation(visible), colour)] if visible.any() else []


def _filled(view: SpectrumView, share: Share, where: Bools, colour: str) -> _Trace:
    """One closed outline for each run of bins: along the peaks, and back along the continuum."""
    base = np.maximum(view.continuum / view.channels, 1e-6)
    upper, lower = (np.array([view.centres_kev, y]) for y in (base + share.peaks.clip(0) / view.channels, base))
    runs = [run for (run,) in ndimage.find_objects(ndimage.label(where)[0])]
    gap = np.full((2, 1), np.nan)
    kev, height = np.hstack([part for run in runs for part in (upper[:, run], lower[:, run][:, ::-1], gap)])
    filling = {"fill": "toself", "fillcolor": translucent(colour, 0.55), "hoveron": "points", "legendgroup": share.name}
    return _line(kev, height, share.name, colour) | filling


def _summit(view: SpectrumView, kev: float) -> float:
    middle = int(np.searchsorted(view.centres_kev, kev))
    return float((np.maximum(view.counts, view.expected) / view.channels)[max(middle - 2, 0) : middle + 2].max())


def _names(view: SpectrumView, colours: dict[str, str], decades: float) -> _Trace:
    """The nuclides' names above their main lines, as far as there is room, the strongest first."""
    placed: list[tuple[float, float, str]] = []
    for share in sorted(view.shares, key=lambda share: -share.peaks.max()):
        if share.main_kev is None or not (share.peaks > np.sqrt(view.continuum + 1)).any():
            continue
        kev, height = share.main_kev, _summit(view, share.main_kev)
        if all(
            abs(kev - x) > 0.075 * np.ptp(view.edges_kev) or abs(np.log10(height / y)) > 0.045 * decades
            for x, y, _ in placed
        ):
            placed.append((kev, height, share.name))
    return {
        "x": [kev for kev, _, _ in placed],
        "y": [height for _, height, _ in placed],
        "text": [label(name) for *_, name in placed],
        "textfont": {"size": 11, "color": [colours[name] for *_, name in placed]},
        "mode": "text",
        "textposition": "top center",
        "showlegend": False,
        "hoverinfo": "skip",
    }


def _marks(view: SpectrumView, unexplained: Sequence[UnexplainedPeak]) -> list[_Trace]:
    marks = {
        "x": [peak.energy_kev for peak in unexplained],
        "y": [1.15 * _summit(view, peak.energy_kev) for peak in unexplained],
        "marker": {"symbol": "triangle-down", "size": 8, "color": _OF_OTHERS[OTHER]},
        "mode": "markers",
        "name": "Unexplained",
        "hovertemplate": "%{x:.1f} keV",
    }
    return [marks] if unexplained else []


def _residuals(view: SpectrumView) -> _Trace:
    filled = np.cumsum(view.expected.clip(0, _RESIDUAL_COUNTS))
    group = np.append(0, filled[:-1] / _RESIDUAL_COUNTS + 1e-6).astype(np.int64)
    size, kev, residual, variance = (
        np.bincount(group, weights) for weights in (None, view.centres_kev, view.residual, view.variance)
    )
    used = size > 0
    trace = _line(kev[used] / size[used], residual[used] / np.sqrt(variance[used]), "Residual", GREY, width=0.7)
    return trace | {"xaxis": "x2", "yaxis": "y2", "showlegend": False}
