"""Pictures of a CCD frame and of its clusters."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from plotly.utils import image_array_to_data_uri

from lowcount.core.arrays import Bools
from lowcount.report.page import Gallery, Part, Plot
from lowcount.report.style import COLOURS, figure
from lowcount.tritium.clustering import THRESHOLD_SIGMAS
from lowcount.tritium.frames import Pixels
from lowcount.tritium.reduction import Reading
from lowcount.tritium.silicon import KEV_PER_ELECTRON
from lowcount.tritium.views import Examples, TritiumView

_MOST_PIXELS, _GREYS, _DARKEST_SIGMAS = 2_500_000, 8, 300.0
_MOST_RINGS, _STAMPS = 2000, 20
_DETAIL_PX = (80, 280)
_PLOT_WIDTH_PX = 780


def frame_plots(view: TritiumView) -> list[Part]:
    """Each amplifier of the first frame with its counted clusters ringed, and a part of the first one enlarged."""
    images = view.images()
    if not images:
        return ["The frame is not shown, because its file has changed or gone since the assay."]
    plots: list[Part] = []
    for number, (image, reading) in enumerate(zip(images, view.readings, strict=True)):
        counted = view.sample.clusters[view.sample.counted & (view.sample.area == number)]
        rings = np.array([counted.row, counted.column])
        caption = (
            f"{reading.source}, HDU {reading.hdu}: {len(reading.clusters)} clusters, {len(counted)} of them counted."
        )
        plots.append(_picture(image, reading, rings, (0, 0), 4, caption))
        if number == 0:
            middle = rings[:, len(counted) // 2] if len(counted) else np.array(image.shape) // 2
            top, left = np.maximum(
                np.minimum(middle - np.array(_DETAIL_PX) // 2, np.subtract(image.shape, _DETAIL_PX)), 0
            )
            caption = (
                f"A part of HDU {reading.hdu}. Pixels above {THRESHOLD_SIGMAS:g} times the noise are dark, masked ones "
                "are pale grey, and counted clusters are ringed."
            )
            detail = _picture(
                image[top:, left:][: _DETAIL_PX[0], : _DETAIL_PX[1]], reading, rings, (top, left), 20, caption
            )
    return [replace(detail, hint="Drag in any picture to zoom, and double-click to go back."), *plots]


def _picture(
    image: Pixels, reading: Reading, rings: NDArray[np.int32], first: tuple[int, int], ring_px: int, caption: str
) -> Plot:
    """`rings` and `first`, the place of the image's first pixel, count rows and columns from the reading's corner."""
    step = int(np.ceil(np.sqrt(image.size / _MOST_PIXELS)))
    pooled = image
    for axis in 0, 1:
        pooled = np.fmax.reduceat(pooled, np.arange(0, image.shape[axis], step), axis)
    depth = np.log(np.fmax(pooled / THRESHOLD_SIGMAS, 1.0)) / np.log(_DARKEST_SIGMAS / THRESHOLD_SIGMAS)
    grey = np.where(depth > 0, 150 * (1 - np.ceil(_GREYS * depth.clip(0, 1)) / _GREYS), 255)
    start, size = np.add(first, reading.corner), np.array(image.shape)
    inside = (rings + np.array(reading.corner)[:, None]).T
    rows, columns = inside[((inside >= start) & (inside < start + size)).all(axis=1)][:_MOST_RINGS].T

    drawn = figure("column", "row", 50 + int(np.clip(_PLOT_WIDTH_PX * size[0] / size[1], 90, 480)))
    y0, x0 = start + (step - 1) / 2
    source = _png(np.where(np.isnan(pooled), 225, grey))
    drawn.add_image(source=source, x0=x0, y0=y0, dx=step, dy=step, hoverinfo="skip")
    marker = {"symbol": "circle-open", "size": ring_px, "color": COLOURS[1], "line": {"width": 0.5 + ring_px / 25}}
    drawn.add_scatter(x=columns, y=rows, mode="markers", marker=marker, name="counted")
    frame = {"showgrid": False, "mirror": True, "constrain": "domain"}
    drawn.update_layout(
        xaxis={"range": [start[1] - 0.5, start[1] + size[1] - 0.5], **frame},
        yaxis={"range": [start[0] - 0.5, start[0] + size[0] - 0.5], **frame},
        margin={"t": 5, "b": 45},
        modebar_orientation="h",
        showlegend=False,
        font_size=11,
    )
    return Plot(drawn, caption)


def galleries(examples: Examples) -> list[Gallery]:
    """Stamps of counted and of rejected candidates, evenly spread over the order of their energies."""
    kev = examples.clusters.total_charge * KEV_PER_ELECTRON

    def gallery(title: str, among: Bools, most: int) -> Gallery:
        ordered = np.flatnonzero(among)[np.argsort(kev[among])]
        shown = min(most, len(ordered))
        chosen = ordered[((np.arange(shown) + 0.5) / max(shown, 1) * len(ordered)).astype(np.int64)]
        pictures = []
        for index, stamp in zip(chosen, examples.clusters[chosen].stamps, strict=True):
            score = f"score {examples.score[index]:.2f}" if examples.score[index] >= 0 else "not scored"
            shade = 255 * (1 - np.nan_to_num(stamp / np.nanmax(stamp)).clip(0) ** 0.75)
            pictures.append((_png(shade[::-1]), f"{kev[index]:.1f} keV\n{score}"))
        return Gallery(title, pictures)

    both = gallery("Counted", examples.counted, _STAMPS), gallery("Rejected", ~examples.counted, _STAMPS // 2)
    return [one for one in both if one.pictures]


def _png(grey: NDArray[np.floating]) -> str:
    return image_array_to_data_uri(grey.astype(np.uint8), backend="pypng", compression=6)
