"""The page of a daily check: the verdict, and a control chart of each quantity."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lowcount.core.display import Table
from lowcount.gamma.control.answer import Check, count_table
from lowcount.gamma.control.charts import ACTION_SIGMAS, UNITS, WARNING_SIGMAS, Judged, Point
from lowcount.report.page import Callout, Page, Part, Plot, Section, Signatures
from lowcount.report.style import COLOURS, GREY, Figure, figure, label, translucent

SHOWN_COUNTS = 400
"""Of each kind. A chart holds the latest of the current period."""
_LISTED = 30
_REACH_SIGMAS = 7.0
_MARKS = {"warning": (COLOURS[4], "diamond"), "out of control": (COLOURS[1], "x")}
_CAPTION = (
    f"The bands end at the warning limits ({WARNING_SIGMAS:g} sigma) and the action limits ({ACTION_SIGMAS:g} sigma). "
    "Diamonds are warnings, and crosses are out of control; one that is far out is drawn at the edge."
)
_TITLES = {"source": "The check source", "blank": "The blank"}
_REMARKS = {"source": " Efficiency is the peak's net rate, decayed to the first count.", "blank": ""}


def page(check: Check) -> Page:
    verdict = Callout(
        check.headline, "bad" if not check.in_control else "good" if check.status == "in control" else "doubt"
    )
    answer: list[Part] = [verdict, *check.notes, *map(count_table, check.latest)]
    if check.failed:
        answer.append(
            Table("Files that could not be used", ("File", "Cause"), [(f.source, f.message) for f in check.failed])
        )
    sections = [Section("", [*answer, Signatures(["Analyst"])])]
    for latest in check.latest:
        counts = [one for one in check.history if (one.kind, one.period) == (latest.kind, latest.period)]
        charts = Plot(charts_figure(counts[-SHOWN_COUNTS:]), _CAPTION + _REMARKS[latest.kind])
        sections.append(Section(_TITLES[latest.kind], [charts, *_excursions(counts)], "chapter"))
    return Page("Daily check", sections, str(check.provenance.settings["history"]))


def charts_figure(counts: Sequence[Judged]) -> Figure:
    """A panel for each quantity of each line: lines side by side for a source, and one below another for a blank."""
    charts: dict[str, list[tuple[Judged, Point]]] = {}
    for count in counts:
        for point in count.points:
            charts.setdefault(point.name, []).append((count, point))
    columns = len({point.line for count in counts for point in count.points}) if counts[0].kind == "source" else 1
    names = sorted(charts, key=lambda name: list(UNITS).index(charts[name][0][1].quantity))
    rows = -(-len(names) // columns)
    titles = [label(name[0].upper() + name[1:]) for name in names]
    shown = figure(
        height_px=80 + 220 * rows,
        rows=rows,
        cols=columns,
        subplot_titles=titles,
        vertical_spacing=0.36 / rows,
        horizontal_spacing=0.11,
    )
    for place, name in enumerate(names):
        _draw(shown, charts[name], {"row": place // columns + 1, "col": place % columns + 1})
    return shown.update_layout(showlegend=False)


def _draw(shown: Figure, chart: Sequence[tuple[Judged, Point]], panel: dict[str, int]) -> None:
    times, points = [count.start for count, _ in chart], [point for _, point in chart]
    values, centres, sigmas = np.array([(p.value, p.centre, p.sigma) for p in points], dtype=float).T
    judged, drawn = np.isfinite(centres), values
    if judged.any():
        when = [time for time, has_limits in zip(times, judged, strict=True) if has_limits]
        centres, sigmas = centres[judged], sigmas[judged]
        for reach in ACTION_SIGMAS, WARNING_SIGMAS:
            band = {"x": when, "mode": "lines", "line": {"width": 0, "shape": "hvh"}, "hoverinfo": "skip"}
            shown.add_scatter(y=centres - reach * sigmas, **band, **panel)
            shown.add_scatter(
                y=centres + reach * sigmas, fill="tonexty", fillcolor=translucent(COLOURS[2], 0.13), **band, **panel
            )
        line = {"color": GREY, "width": 1, "shape": "hvh"}
        shown.add_scatter(x=when, y=centres, mode="lines", line=line, hoverinfo="skip", **panel)
        reach = max(_REACH_SIGMAS * np.median(sigmas), (ACTION_SIGMAS + 1) * sigmas.max())
        drawn = np.clip(values, centres[-1] - reach, centres[-1] + reach)
    colours, symbols = zip(*(_MARKS.get(point.status, (COLOURS[0], "circle")) for point in points), strict=True)
    sizes = [5 if symbol == "circle" else 9 for symbol in symbols]
    shown.add_scatter(
        x=times,
        y=drawn,
        mode="lines+markers",
        line={"color": translucent(COLOURS[0], 0.35), "width": 1},
        marker={"color": colours, "symbol": symbols, "size": sizes, "opacity": 1, "line": {"width": 0}},
        text=[f"{label(count.source)}<br>{point.value:.6g} {point.unit}, {point.status}" for count, point in chart],
        hoverinfo="x+text",
        **panel,
    )
    shown.update_yaxes(title_text=points[0].unit, **panel)


def _excursions(counts: Sequence[Judged]) -> list[Table]:
    rows = [
        (
            count.start.isoformat(" ", "minutes"),
            count.source,
            "; ".join(f"{p.name} ({p.sigmas:+.1f} sigma)" for p in count.points if p.status == "out of control"),
        )
        for count in reversed(counts)
        if count.status == "out of control"
    ]
    notes = [f"--csv lists {len(rows) - _LISTED} earlier ones."] if len(rows) > _LISTED else []
    return (
        [Table("Counts that were out of control", ("Start", "File", "Quantities"), rows[:_LISTED], notes)]
        if rows
        else []
    )
