"""What a report draws of a tritium assay. Its size does not grow with the number of frames."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.core.errors import InputError
from lowcount.stats import Result
from lowcount.tritium import origins
from lowcount.tritium.checks import Counted
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.counting import Count, candidates
from lowcount.tritium.frames import Frame, Pixels, read_frame
from lowcount.tritium.labelling import STAMP_CENTRE
from lowcount.tritium.live_area import LiveArea
from lowcount.tritium.method import Method, Observation
from lowcount.tritium.reduction import Reading
from lowcount.tritium.response import WidthLaw
from lowcount.tritium.selection import Tally
from lowcount.tritium.silicon import MAX_CANDIDATE_KEV

_KEPT_CANDIDATES = 3000
_KEPT_AMPLIFIERS = 4


@dataclass(frozen=True, eq=False)
class Examples:
    """Candidates of the first frames of a set, in electrons."""

    clusters: Clusters
    score: Floats
    counted: Bools
    """Whether the candidate is among those that carry the answer."""
    area: Ints
    """The number of the live area that it lies in."""


@dataclass(frozen=True, eq=False)
class Histogram:
    """The sample's counts in some bins, beside the two parts that should add up to them."""

    edges: Floats
    sample: Floats
    background: Floats
    tritium: Floats


@dataclass(frozen=True, eq=False)
class TritiumView:
    """The first frame, examples of the clusters, and the fit."""

    frame: Path | Frame | None
    readings: Sequence[Reading]
    """Of that frame, those of the first live areas."""
    sample: Examples
    blank: Examples
    widths: WidthLaw
    spectrum: Histogram
    """The counted candidates of all frames, by keV."""
    scores: Histogram
    """The bins that were fitted, by their number."""

    def images(self) -> list[Pixels]:
        """The charge in each reading's pixels, in units of its noise. There is none if the file has changed."""
        try:
            hdus = [reading.hdu for reading in self.readings]
            frame = read_frame(self.frame, hdus) if isinstance(self.frame, Path) else self.frame
        except InputError:
            return []
        pixels = {image.hdu: image.pixels for image in frame.images} if frame else {}
        found = [_charge(pixels[reading.hdu], reading) for reading in self.readings if reading.hdu in pixels]
        return [image for image in found if image is not None] if all(image is not None for image in found) else []


def view_of(
    frames: Sequence[Path | Frame], count: Count, method: Method, seen: Observation, result: Result
) -> TritiumView:
    """The view of the sample's `frames`. Where the result is only a limit, tritium is drawn at that limit."""
    templates, bins = method.templates, method.templates.bins
    blank, fit = bins.counts(seen.blank), method.fit(seen)
    counted = Counted.of(seen.sample, seen.blank, fit, templates)
    carrying = np.append(fit.weights, 0.0) >= counted.tritium.score.min()

    def examples(areas: Sequence[LiveArea], tally: Tally) -> Examples:
        parts: list[Clusters] = []
        total = 0
        for area in areas:
            if total >= _KEPT_CANDIDATES and len(parts) >= _KEPT_AMPLIFIERS:
                break
            parts.append(candidates(area, count.noise_e))
            total += len(parts[-1])
        area_number = np.repeat(np.arange(len(parts)), np.array([len(part) for part in parts], np.int64))
        first = tally[np.arange(total)]
        return Examples(Clusters.join(parts), first.score, carrying[bins.index(first)], area_number)

    activity = result.value if math.isfinite(result.value) else result.upper
    events = activity * seen.sample_cm2_h * method.deposition_per_cm2_h
    simulated = origins.reference_events("ice", method.selection.tuning.conditions.setup).n_events
    edges = np.linspace(0, MAX_CANDIDATE_KEV, 41 if len(counted.sample) > 400 else 21, dtype=np.float64)
    by_kev = [1.0 * np.histogram(one.kev, edges)[0] for one in (counted.sample, counted.blank, counted.tritium)]
    source = count.sample[0].reading.source
    frame = next((one for one in frames if source == (str(one) if isinstance(one, Path) else one.source)), None)
    return TritiumView(
        frame=frame.resolve() if isinstance(frame, Path) else frame,
        readings=[area.reading for area in count.sample[:_KEPT_AMPLIFIERS] if area.reading.source == source],
        sample=examples(count.sample, seen.sample),
        blank=examples(count.blank, seen.blank),
        widths=method.selection.tuning.conditions.response.widths,
        spectrum=Histogram(edges, by_kev[0], fit.ratio * by_kev[1], events * by_kev[2] / simulated),
        scores=Histogram(
            np.arange(0.5, len(blank), dtype=np.float64),
            bins.counts(seen.sample)[:-1],
            fit.ratio * blank[:-1],
            events * templates.tritium[:-1],
        ),
    )


def _charge(image: Pixels, reading: Reading) -> Pixels | None:
    """The searched part less its pedestal, if it still holds the reading's clusters. Charge may lower a pixel."""
    pedestal, clusters = reading.pedestal, reading.clusters
    if image.shape != reading.frame_shape:
        return None
    pixels = image[reading.corner[0] :, reading.corner[1] :][: len(pedestal.rows), : len(pedestal.columns)]
    peaks = clusters.stamps_in_sigmas[:, STAMP_CENTRE, STAMP_CENTRE]
    for signed in pixels, -pixels:
        charge = (signed - pedestal.rows[:, None] - pedestal.columns) / np.float32(pedestal.noise)
        found = charge[clusters.row, clusters.column].clip(max=6e4)
        if abs(np.nanmedian(charge[::7, ::7])) < 3 and np.allclose(found, peaks, rtol=0.01, atol=0.1):
            return np.asarray(charge, np.float32)
    return None
