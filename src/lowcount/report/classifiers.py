"""The figures that compare the tritium classifiers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.report.style import COLOURS, GREY, INK, Figure, figure, log_axis
from lowcount.tritium.air import mbq_ul_per_pci_m3
from lowcount.tritium.classifiers.trained import Trained, title
from lowcount.tritium.sensitivity import PAPER, Experiment, Scores, Sensitivity, best_cut
from lowcount.tritium.silicon import KEV_PER_ELECTRON, MAX_CANDIDATE_KEV
from lowcount.tritium.training.examples import Examples, Labelled
from lowcount.tritium.training.studies import Drift, SizePoint

GRAIL_GOALS = {"Phase I": (36, 1.0), "Phase II": (24, 0.1), "Stretch": (12, 0.05)}
"""Hours, and pCi per cubic metre of air: arXiv:2508.00532, section V."""
_HOURS = (1, 2, 4, 8, 12, 24, 48, 100)
_CLASSES = ("Tritium", "Background")
_COLOUR = dict(zip(("cnn", "pfn", "bdt", "vae", "classical", "likelihood"), (*COLOURS[:5], INK), strict=True))
_CUT_LINE = {"color": INK, "width": 1.5, "dash": "dash"}
_EXAMPLE_KEV = (4.0, 8.0)
_MDA = "MDA (mBq/µl)"


def _line(name: str) -> dict[str, Any]:
    """The likelihood is dotted, as it lies on top of the networks."""
    line = {"color": _COLOUR[name], "width": 2, "dash": "dot" if name == "likelihood" else "solid"}
    return {"name": title(name), "legendgroup": name, "line": line}


def _add_published(shown: Figure, points: Mapping[str, tuple[float, float]]) -> None:
    x, y = zip(*points.values(), strict=True)
    marker = {"symbol": "diamond-open", "size": 11, "color": [_COLOUR[name] for name in points], "line_width": 2}
    shown.add_scatter(x=x, y=y, text=[*map(title, points)], mode="markers", marker=marker, name="The paper")


def _densities(
    points: Sequence[tuple[Any, Any]], x_edges: Floats, y_edges: Floats, x_title: str, y_title: str
) -> Figure:
    """The two classes side by side, as counts on one logarithmic colour scale."""
    shown = figure(y_title=y_title, cols=2, shared_yaxes=True, subplot_titles=_CLASSES, horizontal_spacing=0.04)
    for column, (x, y) in enumerate(points, 1):
        counts = np.histogram2d(y, x, (y_edges, x_edges))[0]
        logs = np.log10(np.where(counts > 0, counts, np.nan)).astype(np.float32)
        shown.add_heatmap(x=x_edges, y=y_edges, z=logs, coloraxis="coloraxis", hoverinfo="x+y", row=1, col=column)
    bar = {"title": "Clusters", "thickness": 14, "tickvals": [*range(7)], "ticktext": [f"{10**n:,}" for n in range(7)]}
    return shown.update_xaxes(title=x_title).update_layout(coloraxis={"cmin": 0, "colorbar": bar}, margin_r=130)


def width_figure(examples: Labelled, pair_energy_ev: float) -> Figure:
    """Fig. 7."""
    sides = [side.clusters for side in (examples.tritium, examples.background)]
    points = [(side.charge * pair_energy_ev / 1000, np.minimum(side.rms_x, side.rms_y)) for side in sides]
    bins = 100 if len(sides[0]) > 20_000 else 50
    edges = np.linspace(0, MAX_CANDIDATE_KEV, bins + 1), np.linspace(0, 1.3, bins + 1)
    return _densities(points, *edges, "Energy (keV)", "Smaller width (pixels)")


def depth_figure(examples: Labelled, scores: Scores, threshold: float) -> Figure:
    """Fig. 15."""
    points = [(examples.tritium.depth_um, scores.signal), (examples.background.depth_um, scores.background)]
    shown = _densities(points, np.geomspace(0.01, 700, 71), np.linspace(0, 1, 51), "Depth (µm)", "Score")
    return shown.add_hline(threshold, line={**_CUT_LINE, "color": COLOURS[1]}).update_xaxes(log_axis(0.1, 1, 10, 100))


def reconstruction_figure(vae: Trained, examples: Labelled) -> Figure:
    """Fig. 11: a typical cluster of each class, and the autoencoder's copy of it."""
    images, titles = [], []
    for name, side in zip(_CLASSES, (examples.tritium, examples.background), strict=True):
        _, stamps, copies = vae.model.run(_typical(vae, side))
        for stamp, copy in zip(stamps, copies, strict=True):
            images += [stamp, copy]
            titles += [name, f"Copy, error {np.mean((copy - stamp) ** 2):.1e}"]
    shown = figure(height_px=280, cols=4, subplot_titles=titles, horizontal_spacing=0.02)
    for column, image in enumerate(images, 1):
        shown.add_heatmap(z=image, coloraxis="coloraxis", row=1, col=column)
        shown.update_yaxes(scaleanchor=f"x{column if column > 1 else ''}", constraintoward="top", row=1, col=column)
    hidden = {"visible": False, "constrain": "domain"}
    shown.update_layout(coloraxis={"colorscale": "Cividis", "showscale": False}, margin={"l": 10, "r": 30, "b": 10})
    return shown.update_xaxes(hidden).update_yaxes(hidden)


def _typical(vae: Trained, side: Examples) -> Any:
    """The stamp with the median score among those of middling energy; none if there is no such cluster."""
    kev = side.clusters.charge[side.asked] * KEV_PER_ELECTRON
    found, _ = vae.matched(side.clusters[side.asked[(kev > _EXAMPLE_KEV[0]) & (kev < _EXAMPLE_KEV[1])][:2000]])
    middle = len(found) // 2
    return found.stamps[np.argsort(vae.unmatched.score(found))[middle : middle + 1]]


def score_figure(scores: Mapping[str, Scores], found: Mapping[str, Sensitivity]) -> Figure:
    """Fig. 12."""
    titles, edges = [*map(title, scores)], np.linspace(0, 1, 51)
    shown = figure(
        height_px=560,
        rows=2,
        cols=3,
        subplot_titles=titles,
        shared_yaxes="all",
        horizontal_spacing=0.03,
        vertical_spacing=0.15,
    )
    for index, (name, both) in enumerate(scores.items()):
        panel = {"row": index // 3 + 1, "col": index % 3 + 1}
        for side, values, colour in zip(_CLASSES, (both.signal, both.background), COLOURS, strict=False):
            shares = np.histogram(values, edges)[0] / len(values)
            line, legend = {"color": colour, "shape": "hv"}, {"legendgroup": side, "showlegend": index == 0}
            shown.add_scatter(x=edges, y=[*shares, shares[-1]], mode="lines", line=line, name=side, **legend, **panel)
        shown.add_vline(found[name].threshold, line=_CUT_LINE, **panel)
    shown.update_yaxes(type="log", dtick=1, range=[-5, 0.1]).update_yaxes(title="Share", col=1)
    return shown.update_xaxes(title="Score", row=2).update_layout(legend_y=1.06)


def roc_figure(
    scores: Mapping[str, Scores], found: Mapping[str, Sensitivity], published: Mapping[str, tuple[float, float]]
) -> Figure:
    """Fig. 13, with the false positive rate on a logarithmic axis. `published` holds each TPR and FPR."""
    shown = figure("False positive rate", "True positive rate", 500)
    for name, both in scores.items():
        tpr, fpr = both.roc()
        shown.add_scatter(x=fpr, y=tpr, mode="lines", **_line(name))
        dot = {"mode": "markers", "marker_size": 9, "showlegend": False}
        shown.add_scatter(x=[found[name].fpr], y=[found[name].tpr], **dot, **_line(name))
    chance = np.geomspace(1e-4, 1, 60)
    shown.add_scatter(x=chance, y=chance, mode="lines", line={**_CUT_LINE, "color": GREY}, showlegend=False)
    _add_published(shown, {name: (fpr, tpr) for name, (tpr, fpr) in published.items()})
    return shown.update_xaxes(log_axis(1e-4, 0.001, 0.01, 0.1, 1), range=[-4, 0]).update_yaxes(range=[0, 1.02])


def size_figure(points: Sequence[SizePoint]) -> Figure:
    """Fig. 14."""
    shown = figure("Training clusters of each class", _MDA, 460)
    for name in dict.fromkeys(point.name for point in points):
        x, y, spread = zip(*((p.clusters, p.mda, p.mda_spread) for p in points if p.name == name), strict=True)
        shown.add_scatter(x=x, y=y, error_y={"array": spread, "thickness": 1}, mode="lines+markers", **_line(name))
    return shown.update_xaxes(type="log", dtick=1).update_yaxes(log_axis(1, 1.5, 2, 3, 4, 5, 7, 10, 20))


def time_figure(validation: Mapping[str, Scores], test: Mapping[str, Scores], published: Mapping[str, float]) -> Figure:
    """Fig. 16. `published` holds each MDA at 24 h."""
    shown = figure("Counting time (h)", _MDA, 520)
    for name in test:
        mdas = [best_cut(validation[name], test[name], Experiment(hours=hours)).mda for hours in _HOURS]
        shown.add_scatter(x=_HOURS, y=mdas, mode="lines", **_line(name))
    _add_published(shown, {name: (PAPER.hours, mda) for name, mda in published.items()})
    hours, pci_m3 = np.array(list(GRAIL_GOALS.values())).T
    star = {"marker": {"symbol": "star", "size": 15, "color": GREY}, "textposition": "top center"}
    goals = pci_m3 * mbq_ul_per_pci_m3()
    shown.add_scatter(x=hours, y=goals, text=list(GRAIL_GOALS), mode="markers+text", name="GRAIL goals", **star)
    return shown.update_xaxes(log_axis(*_HOURS)).update_yaxes(log_axis(0.5, 1, 2, 5, 10, 20, 50, 100))


def drift_figure(points: Sequence[Drift]) -> Figure:
    """The true positive rate and the MDA of fixed cuts, against the noise."""
    shown = figure(y_title="True positive rate", height_px=380, cols=2, horizontal_spacing=0.11)
    for name in dict.fromkeys(point.name for point in points):
        noise_e, tpr, mda = zip(*((p.noise_e, p.tpr, p.mda) for p in points if p.name == name), strict=True)
        for column, values in enumerate((tpr, mda), 1):
            shown.add_scatter(x=noise_e, y=values, showlegend=column == 1, row=1, col=column, **_line(name))
    return shown.update_xaxes(title="Noise (e-)").update_layout(yaxis2_title=_MDA)
