"""The report of a tritium assay: of one sample, or of a batch."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from lowcount.core.display import Table
from lowcount.report import batches, frames, sections
from lowcount.report.page import Page, Part, Plot, Section
from lowcount.report.style import COLOURS, GREY, INK, figure, translucent
from lowcount.stats import Result
from lowcount.stats.result import flag_notes
from lowcount.tritium.activity import TritiumAssay
from lowcount.tritium.batch import TritiumBatch
from lowcount.tritium.shapes import fit_shapes
from lowcount.tritium.silicon import KEV_PER_ELECTRON, MAX_CANDIDATE_KEV
from lowcount.tritium.survey import amplifier_table
from lowcount.tritium.views import TritiumView

_MOST_POINTS = 2500
_CHAPTER_BYTES = 5_000_000
_STAMPS = (
    "A stamp is the 10 x 10 pixels around a cluster, scaled to its brightest one. The higher its score, the more it "
    "is like tritium. Clusters that are too narrow, too wide or too faint are not scored."
)


def page(answer: TritiumAssay) -> Page:
    """The answer first, then the frame, the clusters and the fit behind it."""
    return sections.document("Tritium assay", str(answer.results[0].source), _sample(answer), answer.provenance)


def batch_page(answer: TritiumBatch) -> Page:
    """One table of all samples, and then the first of them in full."""
    results, total = [replace(result, nuclide=result.source) for result in answer.results], len(answer.results)
    table = sections.answer_table(results, answer.confidence)
    flagged_first = sorted(range(total), key=lambda index: -len(results[index].flags))
    table = batches.listed(replace(table, header=("Sample", *table.header[1:])), flagged_first, "chosen by their flags")
    flags = flag_notes(results)
    own = ((str(sample.results[0].source), _sample(sample)) for sample in answer.samples)
    parts = [
        Section("", [table, *sections.flag_notice(flags), *sections.failures(answer)], "answer"),
        sections.flag_section(flags),
        *batches.chapters(own, total, _CHAPTER_BYTES),
    ]
    subject = f"{total} assayed, {len(answer.failed)} files or folders failed"
    return sections.document(f"Tritium assay of {total} samples", subject, parts, answer.provenance)


def _sample(answer: TritiumAssay) -> list[Section]:
    result, view = answer.results[0], answer.view
    stated: list[Part] = [
        sections.answer_table([result, *answer.conversions], answer.confidence),
        *sections.flag_notice(result.flags),
        *sections.failures(answer),
        Table("", (), answer.facts()),
    ]
    parts = [Section("", stated, "answer")]
    if view:
        stamps = frames.galleries(view.sample)
        parts += [
            Section("The first frame", [*frames.frame_plots(view), amplifier_table(answer.amplifiers)]),
            Section("Clusters", [*stamps, _STAMPS if stamps else "The sample has no candidates.", _width_plot(view)]),
            Section("Fitted spectrum", [_fit_plot(view, result)]),
        ]
    return [*parts, sections.budget_section([result]), sections.flag_section(result.flags)]


def _width_plot(view: TritiumView) -> Plot:
    drawn = figure("energy (keV)", "width along columns (px)", 380)
    sets = (
        ("Blank", view.blank.clusters, {"color": GREY, "symbol": "x-thin", "line": {"width": 0.8, "color": GREY}}),
        ("Sample, rejected", view.sample.clusters[~view.sample.counted], {"color": COLOURS[0]}),
        ("Sample, counted", view.sample.clusters[view.sample.counted], {"color": COLOURS[1]}),
    )
    for name, clusters, marker in sets:
        if len(clusters):
            shapes = fit_shapes(clusters[:: len(clusters) // _MOST_POINTS + 1])
            kev, px = np.array([shapes.charge * KEV_PER_ELECTRON, shapes.sigma_y_px], np.float32)
            drawn.add_scatter(x=kev, y=px, name=name, mode="markers", marker={"size": 4, "opacity": 0.65, **marker})
    ends = np.array([0.0, MAX_CANDIDATE_KEV])
    surface = view.widths.at(ends)[1]
    drawn.add_scatter(x=ends, y=surface, name="Entrance surface", mode="lines", line={"color": INK, "width": 1.2})
    drawn.update_layout(xaxis_range=ends, yaxis_range=[0, 1.5 * surface[1]], legend_itemsizing="constant")
    return Plot(
        drawn,
        "Candidates of the first frames. Tritium's betas stop at the entrance surface, from where their charge spreads "
        "most. The background also comes from deeper in the silicon, and is narrower.",
    )


def _fit_plot(view: TritiumView, result: Result) -> Plot:
    measured = math.isfinite(result.value)
    drawn = figure("energy (keV)", "counted clusters", 360, cols=2, column_widths=[3, 2], horizontal_spacing=0.11)
    for column, histogram in enumerate((view.spectrum, view.scores), 1):
        edges, shared = histogram.edges, {"showlegend": column == 1, "row": 1, "col": column}
        parts = [("Blank, scaled", histogram.background, GREY)] * bool(view.scores.background.any())
        total = histogram.background + histogram.tritium
        parts.append(("With tritium as fitted" if measured else "With tritium at the limit", total, COLOURS[1]))
        for number, (name, height, colour) in enumerate(parts):
            area = {"fill": "tonexty" if number else "tozeroy", "fillcolor": translucent(colour, 0.25), "mode": "lines"}
            steps = {"x": np.repeat(edges, 2)[1:-1], "y": np.repeat(height, 2), "line": {"color": colour, "width": 1.5}}
            drawn.add_scatter(name=name, legendgroup=name, **steps, **area, **shared)
        points = {"x": (edges[1:] + edges[:-1]) / 2, "y": histogram.sample, "marker": {"color": INK, "size": 5}}
        bars = {"array": np.sqrt(histogram.sample), "thickness": 1, "width": 0}
        drawn.add_scatter(name="Sample", legendgroup="Sample", mode="markers", error_y=bars, **points, **shared)
    drawn.update_layout(xaxis2={"title": "bin of the score", "dtick": 2}, yaxis2_title="candidates")
    drawn.update_layout(legend_traceorder="reversed").update_yaxes(rangemode="tozero")
    return Plot(
        drawn,
        "All frames. The activity comes from the bins of the score (right), where higher is more like tritium. The "
        "energies of the counted clusters (left) are then compared with simulated tritium at that activity.",
    )
