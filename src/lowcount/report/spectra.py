"""The figures of a fitted gamma spectrum."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy import ndimage

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.gamma.results import UnexplainedPeak
from lowcount.gamma.views import BLANK, OTHER, Share, SpectrumView
from lowcount.report.page import Plot
from lowcount.report.style import COLOURS, GREY, INK, SHADE, figure, label, translucent

_Trace: TypeAlias = dict[str, Any]

_OF_NUCLIDES = (*COLOURS[:6], "#882255", "#332288", "#999933", "#44AA99", "#AA4499", "#994F00")
_OF_OTHERS = {BLANK: "#8C8C8C", OTHER: "#CC0000"}
_MEASURED = "#9AA4AF"
_JOINED_COUNTS = 5.0
"""Bins are joined until they expect this many counts, below which a residual is far from normal."""
_PANELS, _PANELS_ACROSS, _PANEL_FWHM = 12, 4, 6.0


def spectrum_plot(view: SpectrumView, unexplained: Sequence[UnexplainedPeak]) -> Plot:
    """The counts, the fit and each source's share, above the residuals."""
    kev, fit = view.centres_kev, view.expected / view.channels
    bottom = max(0.5 * float(np.quantile(view.continuum / view.channels, 0.03)), 0.02)
    top = max(float(np.max(view.counts / view.channels)), float(fit.max()), 10 * bottom)
    span = [np.log10(bottom), np.log10(top) + 0.1 * np.log10(top / bottom)]
    colours = _colours(view)

    joined = _joined(view)
    traces = [*_measured(view, joined), _line(*_thinned(kev, fit), "Fit", INK, width=0.8)]
    for share in view.shares:
        traces += _share(view, share, colours[share.name], bottom)
    traces += [_names(view, colours, span[1] - span[0]), *_marks(view, unexplained), _residuals(view, joined)]

    drawn = figure(
        "",
        "counts per channel",
        500 + 18 * (len(view.shares) // 5),
        rows=2,
        shared_xaxes=True,
        row_heights=[4, 1],
        vertical_spacing=0.04,
    )
    drawn.add_traces(traces).update_yaxes(exponentformat="SI")
    logarithmic = {"yaxis.type": "log", "yaxis.range": span, "yaxis.dtick": 1 if span[1] - span[0] > 2 else "D2"}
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
    caption = "Each source's peaks are filled in on top of the fitted continuum."
    if any(share.continuum is not None for share in view.shares):
        caption += " Dotted lines are the continua that the calibration or the blank predicts."
    caption += " The pulser's peak is not fitted." * view.has_pulser
    caption += " Where counts are few, channels are joined. Most residuals should lie in the grey band."
    return Plot(drawn, caption, "Drag to zoom, double-click to go back, and click a name to hide it.")


def line_plots(view: SpectrumView, nuclides: Sequence[str]) -> list[Plot]:
    """A close view of one line of each nuclide, because paper does not zoom."""
    by_name = {share.name: share for share in view.shares if share.lines_kev}
    shares = [by_name[name] for name in nuclides if name in by_name][:_PANELS]
    if not shares:
        return []
    across = min(max(len(shares), 2), _PANELS_ACROSS)
    rows, colours, kev = -(-len(shares) // across), _colours(view), view.centres_kev
    lines_kev = [_clear_line_kev(view, share) for share in shares]
    titles = [label(f"{share.name}, {line:.1f} keV") for share, line in zip(shares, lines_kev, strict=True)]
    drawn = figure(
        height_px=30 + 150 * rows,
        rows=rows,
        cols=across,
        subplot_titles=titles,
        vertical_spacing=0.4 / rows,
        horizontal_spacing=0.065,
    )
    traces = []
    for number, (share, line) in enumerate(zip(shares, lines_kev, strict=True), 1):
        near = np.abs(kev - line) < _PANEL_FWHM * np.interp(line, kev, view.fwhm_kev)
        panel = [
            _line(kev[near], (view.counts / view.channels)[near], "Measured", GREY, shape="hvh"),
            _filled(view, share, near, colours[share.name]),
            _line(kev[near], (view.expected / view.channels)[near], "Fit", INK),
        ]
        traces += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in panel]
    drawn.add_traces(traces).update_annotations(font_size=12)
    drawn.update_layout(showlegend=False, font_size=11, margin={"l": 40, "t": 25, "b": 30})
    drawn.update_yaxes(nticks=5, exponentformat="SI").update_xaxes(nticks=4, tickangle=0)
    which = "each nuclide" if len(shares) == len(nuclides) else f"{len(shares)} of the nuclides"
    return [Plot(drawn, f"The main line of {which}, or a clearer one, in counts per channel against keV.")]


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


def _joined(view: SpectrumView) -> Ints:
    """The first bin of each group that is drawn as one."""
    before = np.append(0, np.cumsum(view.expected.clip(0, _JOINED_COUNTS))[:-1])
    return np.unique((before / _JOINED_COUNTS + 1e-6).astype(np.int64), return_index=True)[1]


def _steps(view: SpectrumView, joined: Ints, height: Floats, name: str, colour: str, width: float) -> _Trace:
    return _line(
        view.edges_kev[np.append(joined, -1)], np.append(height, height[-1]), name, colour, shape="hv", width=width
    )


def _measured(view: SpectrumView, joined: Ints) -> list[_Trace]:
    """The counts as steps and, in a sparse spectrum, also as they were fitted."""
    counts, channels = np.add.reduceat([view.counts, view.channels], joined, axis=1)
    steps, filled = _steps(view, joined, counts / channels, "Measured", _MEASURED, 1), view.counts > 0
    if len(joined) > 0.7 * len(view.counts):
        return [steps]
    dots = _line(view.centres_kev[filled], (view.counts / view.channels)[filled], "Measured", _MEASURED)
    dots |= {"mode": "markers", "marker": {"size": 2.5, "color": _MEASURED, "opacity": 0.6}, "showlegend": False}
    return [trace | {"legendgroup": "Measured"} for trace in (steps, dots)]


def _share(view: SpectrumView, share: Share, colour: str, bottom: float) -> list[_Trace]:
    """Its peaks and its continuum, as far as they can be seen, under one name in the legend."""
    visible = share.peaks > np.minimum(0.02 * view.continuum, 0.3 * np.sqrt(view.continuum)) + 0.02
    traces = [_filled(view, share, ndimage.binary_dilation(visible), colour)] if visible.any() else []
    if (
        share.continuum is not None
        and (share.continuum > np.maximum(0.05 * view.continuum, bottom * view.channels)).any()
    ):
        dotted = _line(*_thinned(view.centres_kev, share.continuum / view.channels), share.name, colour, dash="dot")
        traces.append(dotted | {"legendgroup": share.name, "showlegend": not traces})
    return traces


def _bin_at(view: SpectrumView, kev: float) -> int:
    return int(np.argmin(np.abs(view.centres_kev - kev)))


def _owns(view: SpectrumView, share: Share, kev: float) -> bool:
    """Whether the peak at this energy is mostly this source's, and stands out."""
    middle = _bin_at(view, kev)
    near = slice(max(middle - 2, 0), middle + 3)
    own, of_all = share.peaks[near].sum(), sum(other.peaks[near].sum() for other in view.shares)
    return bool(own > max(0.6 * of_all, 2 * np.sqrt(view.continuum[near].sum() + 1)))


def _clear_line_kev(view: SpectrumView, share: Share) -> float:
    return next((kev for kev in share.lines_kev if _owns(view, share, kev)), share.lines_kev[0])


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
    middle = _bin_at(view, kev)
    return float((np.maximum(view.counts, view.expected) / view.channels)[max(middle - 2, 0) : middle + 2].max())


def _names(view: SpectrumView, colours: dict[str, str], decades: float) -> _Trace:
    """The nuclides' names above peaks of their own, as far as there is room, the strongest first."""
    placed: list[tuple[float, float, str]] = []
    for share in sorted(view.shares, key=lambda share: -share.peaks.max()):
        if not share.lines_kev or not _owns(view, share, kev := _clear_line_kev(view, share)):
            continue
        height, room_kev = _summit(view, kev), 0.08 * np.ptp(view.edges_kev)
        beside = (view.expected / view.channels)[np.abs(view.centres_kev - kev) < room_kev / 3]
        if np.sum(beside > 1.2 * height) < 6 and all(
            abs(kev - x) > room_kev or abs(np.log10(height / y)) > 0.05 * decades for x, y, _ in placed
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


def _residuals(view: SpectrumView, joined: Ints) -> _Trace:
    residual, variance = np.add.reduceat([view.residual, view.variance], joined, axis=1)
    trace = _steps(view, joined, residual / np.sqrt(variance), "Residual", GREY, 0.7)
    return trace | {"xaxis": "x2", "yaxis": "y2", "showlegend": False}
