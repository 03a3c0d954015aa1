"""The report of a tritium calibration."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lowcount.core.display import Table
from lowcount.core.jsonable import plain
from lowcount.report import sections
from lowcount.report.page import Callout, Page, Part, Plot, Section
from lowcount.report.style import COLOURS, GREY, figure
from lowcount.tritium.calibration import Calibration, SourceHistogram
from lowcount.tritium.clustering import MAX_COMPACT_RMS_PX
from lowcount.tritium.response import WidthLaw
from lowcount.tritium.silicon import MAX_CANDIDATE_KEV

_SOURCES = {"fe55": "Fe-55", "tritium": "tritium"}


def page(calibration: Calibration) -> Page:
    """Each amplifier's gain and widths first, then their plots."""
    amplifiers, flags = calibration.amplifiers, _flags(calibration)
    good = sum(amplifier.usable and not amplifier.smeared for amplifier in amplifiers)
    answer: list[Part] = [
        Callout(f"Good amplifiers: {good} of {len(amplifiers)}."),
        *(replace(table, title="") for table in calibration.tables()),
        *sections.flag_notice(flags),
        Table("", (), [("Sensor", sections.in_words(plain(calibration.sensor)))]),
    ]
    plots = [_width_plot(calibration), *([_source_plot(calibration.histogram)] if calibration.histogram else [])]
    parts = [Section("", answer), Section("Width against energy", plots), sections.flag_section(flags)]
    title = f"CCD calibration with {_SOURCES.get(calibration.source, calibration.source)}"
    return sections.document(title, amplifiers[0].source, parts, calibration.provenance)


def _flags(calibration: Calibration) -> list[str]:
    flags = []
    for amplifier in calibration.amplifiers:
        name, masked = f"HDU {amplifier.hdu}", len(amplifier.masked_columns)
        if not amplifier.usable:
            flags.append(f"{name} cannot be used ({amplifier.problem}).")
        elif amplifier.smeared:
            flags.append(f"{name} smears charge along its rows. An assay leaves it out if another amplifier is sharp.")
        elif not amplifier.widths:
            flags.append(f"{name} saw too few events at the entrance surface to measure their width.")
        if masked:
            flags.append(f"{name} has hot or dead columns, and {masked} were masked.")
    return flags


def _width_plot(calibration: Calibration) -> Plot:
    kev = np.array([0.0, MAX_CANDIDATE_KEV])
    titles = ["Along rows (x)", "Along columns (y)"]
    drawn = figure("energy (keV)", "width (px)", 340, cols=2, shared_yaxes=True, subplot_titles=titles)
    laws = [("Predicted by the set-up", WidthLaw.of(calibration.sensor), {"color": GREY, "dash": "dash"})]
    for number, amplifier in enumerate(calibration.amplifiers):
        if amplifier.widths:
            laws.append((f"HDU {amplifier.hdu}", amplifier.widths, {"color": COLOURS[number % 7]}))
    for name, law, line in laws:
        for column, px in enumerate(law.at(kev), 1):
            style = {"mode": "lines", "line": line, "legendgroup": name, "showlegend": column == 1}
            drawn.add_scatter(x=kev, y=px, name=name, **style, row=1, col=column)
    drawn.update_layout(xaxis2_title="energy (keV)", legend_y=1.12)
    return Plot(
        drawn, "The width of clusters from the entrance surface. Events from deeper in the silicon are narrower."
    )


def _source_plot(histogram: SourceHistogram) -> Plot:
    energies, widths = histogram.counts.shape
    kev = MAX_CANDIDATE_KEV * np.linspace(0, 1, energies + 1) ** 2
    counts = np.where(histogram.counts > 0, histogram.counts, np.nan).T
    drawn = figure("energy (keV)", "smaller r.m.s. width (px)", 340)
    px = np.linspace(0, MAX_COMPACT_RMS_PX, widths + 1)
    drawn.add_heatmap(
        x=kev,
        y=px,
        z=counts.astype(np.float32),
        colorscale="Blues",
        colorbar={"title": "clusters", "thickness": 12},
    )
    drawn.update_layout(yaxis_range=[0, 1.5], margin_t=15)
    return Plot(
        drawn, f"The {histogram.counts.sum():.0f} clusters of the source, at a noise of {histogram.noise_e:.3g} e-."
    )
