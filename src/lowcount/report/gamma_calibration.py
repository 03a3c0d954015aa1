"""The report of a gamma calibration."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lowcount.core.display import Table, duration
from lowcount.core.jsonable import plain
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.response.efficiencies import GRID_KEV
from lowcount.gamma.response.templates import Templates
from lowcount.report import sections
from lowcount.report.page import Callout, Page, Part, Plot, Section
from lowcount.report.style import COLOURS, GREY, INK, figure, label, log_axis, translucent

_SYMBOLS = ("circle", "square", "diamond", "triangle-up")


def page(calibration: Calibration) -> Page:
    """The efficiency first, then the standards and the peak shape behind it."""
    *evidence, curve = calibration.tables()
    curve = replace(
        curve, title="", notes=["± is one standard deviation. The efficiency is per photon, before summing."]
    )
    answer = [_agreement(calibration), curve, *sections.flag_notice(calibration.flags), _facts(calibration)]
    shape = [Section("Energy scale and peak width", [_shape_plot(calibration.shape)])] if calibration.shape else []
    parts = [
        Section("", answer, "answer"),
        Section("Efficiency", [_efficiency_plot(calibration), *evidence]),
        *shape,
        sections.flag_section(calibration.flags),
    ]
    subject = f"For a {calibration.sample.shape} sample" if calibration.sample else "For the geometry of its standards"
    return sections.document("Gamma calibration", subject, parts, calibration.provenance)


def _agreement(calibration: Calibration) -> Part:
    points = calibration.points
    if not points:
        return Callout("No standard was measured: the efficiency rests on simulation alone.", "doubt")
    agreeing = sum(not point.disagrees for point in points)
    miss = np.median([abs(point.residual) for point in points])
    text = f"{agreeing} of {len(points)} lines of the standards agree with the curve. Half lie within {miss:.1%} of it."
    return Callout(text, "plain" if agreeing == len(points) else "doubt")


def _facts(calibration: Calibration) -> Table:
    blank, shape = calibration.blank, calibration.shape
    described = {"Sample": calibration.sample, "Detector": calibration.detector, "Shield": calibration.shield}
    rows = [(name, sections.in_words(plain(part))) for name, part in described.items() if part]
    rows.append(("Standards", ", ".join(dict.fromkeys(point.source for point in calibration.points)) or "none"))
    rows.append(("Blank", f"{blank.source}, live time {duration(blank.live_s)}" if blank else "none"))
    if shape:
        rows.append(("Channels", "{}, from {:z.1f} to {:.1f} keV".format(shape.channels, *shape.edges_kev[[0, -1]])))
    return Table("", (), rows)


def _efficiency_plot(calibration: Calibration) -> Plot:
    points, shape = calibration.points, calibration.shape
    lowest = min([50.0, *(0.9 * point.energy_kev for point in points)])
    kev = np.geomspace(lowest, min(shape.edges_kev[-1] if shape else 3000.0, GRID_KEV[-1]), 200)
    drawn = figure("", "peak efficiency (%)", 480, rows=2, shared_xaxes=True, row_heights=[2, 1], vertical_spacing=0.04)
    own = calibration.placements[0]
    spread, peak = Templates(own.response, own.covariance).relative_uncertainty(kev), 100 * own.response.peak_at(kev)
    band = {"x": np.append(kev, kev[::-1]), "fill": "toself", "fillcolor": translucent(GREY, 0.2), "mode": "none"}
    band |= {"showlegend": False, "hoverinfo": "skip"}
    drawn.add_scatter(y=np.append(peak * np.exp(spread), (peak * np.exp(-spread))[::-1]), **band)
    drawn.add_scatter(y=100 * np.append(spread, -spread[::-1]), **band, row=2, col=1)
    drawn.add_scatter(x=kev, y=peak, name="Calibration", line={"color": INK, "width": 1.5})
    for number, other in enumerate(calibration.placements[1:]):
        style = {"line": {"color": GREY, "width": 1, "dash": "dash"}, "legendgroup": "other", "showlegend": not number}
        drawn.add_scatter(x=kev, y=100 * other.response.peak_at(kev), name="Other geometries", **style)

    for number, nuclide in enumerate(dict.fromkeys(point.nuclide for point in points)):
        lines = [point for point in points if point.nuclide == nuclide]
        energy, efficiency, residual, relative = np.array(
            [(one.energy_kev, 100 * one.efficiency, 100 * one.residual, one.relative_uncertainty) for one in lines]
        ).T
        symbols = [_SYMBOLS[number // 6 % len(_SYMBOLS)] + "-open" * point.disagrees for point in lines]
        marks = {"x": energy, "mode": "markers", "name": label(nuclide), "legendgroup": nuclide}
        marks["marker"] = {"color": COLOURS[number % 6], "symbol": symbols, "size": 7}
        for row, (height, bar) in enumerate(((efficiency, efficiency * relative), (residual, 100 * relative)), 1):
            bars = {"array": bar, "thickness": 1, "width": 0}
            drawn.add_scatter(y=height, error_y=bars, showlegend=row == 1, **marks, row=row, col=1)
    misses = [abs(point.residual) + point.relative_uncertainty for point in points]
    reach = 120 * max([2 * float(np.median(spread)), *misses])
    drawn.update_xaxes(log_axis(20, 30, 50, 100, 200, 300, 500, 1000, 2000, 3000))
    drawn.update_layout(
        yaxis=log_axis(*(digit * 10.0**power for power in range(-4, 2) for digit in (1, 2, 5))),
        yaxis2={
            "title": "residual (%)",
            "range": [-reach, reach],
            "zeroline": True,
            "zerolinecolor": INK,
            "zerolinewidth": 1,
        },
        xaxis2_title="energy (keV)",
        legend_tracegroupgap=0,
    )
    marked = " The points are the standards' lines, corrected for coincidence summing; open ones disagree." * bool(
        points
    )
    return Plot(drawn, f"The band is one standard deviation of the curve.{marked}")


def _shape_plot(shape: Shape) -> Plot:
    channel = np.linspace(0, shape.channels - 1, 200)
    kev = shape.energy_kev(channel)
    channel, kev = channel[kev > 20], kev[kev > 20]
    slope, offset = np.polyfit(channel, kev, 1)
    drawn = figure("energy (keV)", "FWHM (keV)", 290, cols=2, horizontal_spacing=0.13)
    drawn.add_scatter(x=kev, y=shape.fwhm_kev(kev), name="FWHM")
    drawn.add_scatter(x=kev, y=kev - offset - slope * channel, name="Bend", line_color=COLOURS[0], row=1, col=2)
    drawn.update_layout(showlegend=False, xaxis2_title="energy (keV)", yaxis2_title="bend (keV)", margin_t=15)
    line = f"{offset:.2f} keV + {slope:.5g} keV per channel"
    return Plot(drawn, f"The width of peaks, and how far the energy scale bends from the straight line {line}.")
