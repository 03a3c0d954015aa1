"""The one look of all figures."""

from __future__ import annotations

import html
from typing import Any, TypeAlias

from plotly import graph_objects as go
from plotly.subplots import make_subplots

Figure: TypeAlias = go.Figure

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C8C8C")
"""The palette of Okabe and Ito, which people with any common colour blindness tell apart, with grey for its yellow."""
INK, GREY, SHADE = "#1F2328", "#6E7781", "#EAEEF2"

_AXIS = {
    "showline": True,
    "linecolor": GREY,
    "gridcolor": SHADE,
    "ticks": "outside",
    "tickcolor": GREY,
    "zeroline": False,
    "automargin": True,
    "exponentformat": "power",
    "title": {"standoff": 8},
}
_TEMPLATE = {
    "layout": {
        "colorway": COLOURS,
        "colorscale": {"sequential": "Cividis"},
        "font": {"family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", "size": 13, "color": INK},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "margin": {"l": 60, "r": 20, "t": 40, "b": 50},
        "modebar": {"orientation": "v"},
        "hoverlabel": {"namelength": -1},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def figure(x_title: str = "", y_title: str = "", height_px: int = 420, **panels: Any) -> Figure:
    """An empty figure in the common style. Further keywords go to Plotly's `make_subplots`, for several panels."""
    empty = go.Figure(layout={"template": _TEMPLATE, "height": height_px})
    if panels:
        empty = make_subplots(figure=empty, **panels).update_annotations(font_size=13)
    return empty.update_layout(xaxis_title=x_title, yaxis_title=y_title)


def log_axis(*ticks: float) -> dict[str, Any]:
    """The settings of a logarithmic axis that is labelled with plain numbers at these values."""
    return {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}


def label(text: str) -> str:
    """A user's text for use inside a figure, where Plotly would otherwise follow its tags and links.

    >>> label("<b>drum 7</b>")
    '&lt;b&gt;drum 7&lt;/b&gt;'
    """
    return html.escape(text, quote=False)


def translucent(colour: str, opacity: float) -> str:
    """One of the palette's colours, for a filled area.

    >>> translucent("#0072B2", 0.5)
    'rgba(0,114,178,0.5)'
    """
    return "rgba({},{},{},{})".format(*bytes.fromhex(colour[1:]), opacity)
