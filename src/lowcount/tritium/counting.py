"""The candidates of a sample and of its blank, brought to the same footing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lowcount.core.errors import BadValueError, MismatchError, MissingValueError, UnusableDataError
from lowcount.core.parallel import generator
from lowcount.tritium.clustering import Clusters, with_noise
from lowcount.tritium.exposure import Exposure, find_exposure, with_stated_exposure
from lowcount.tritium.frames import original_of
from lowcount.tritium.live_area import LiveArea, area_uncertainty, live_areas
from lowcount.tritium.reduction import PLAUSIBLE_NOISE_E, Reading
from lowcount.tritium.setup import Setup

NOISY_RATIO = 1.5
"""An image this much noisier than the median of its set is left out, as all others would be raised to its noise."""
_SAME_NOISE = 1.02
_MAX_SATURATED_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Count:
    """The live areas of both sets, the exposure behind each, and the noise that all are raised to."""

    source: str
    """The sample's name."""
    sample: Sequence[LiveArea]
    blank: Sequence[LiveArea]
    exposure: Exposure
    """In cm2 h."""
    noise_e: float
    area_uncertainty: float
    clear_share: float
    """Of the sample's area, the part that clusters do not cover."""
    readings: Sequence[Reading]
    """Those of both sets, the ones that were left out with their `problem`."""

    @property
    def used(self) -> list[Reading]:
        """The readings that were counted."""
        return [reading for reading in self.readings if not reading.problem]


def count_candidates(sample: Sequence[Reading], blank: Sequence[Reading], setup: Setup) -> Count:
    """Choose the images that can be used, find their live area and exposure, and the highest noise."""
    _refuse_copies(sample, blank)
    sample, blank = with_stated_exposure(sample, blank, setup.readout.exposure_s)
    smeared = {reading.layout for reading in [*sample, *blank] if reading.smeared}
    sample, blank = (_screened([replace(r, smeared=r.layout in smeared) for r in side]) for side in (sample, blank))
    used = [reading for reading in [*sample, *blank] if not reading.problem]
    if len({reading.smeared for reading in used}) > 1:
        mend = "Give a blank that was read through amplifiers like the sample's"
        raise MismatchError("only one of sample and blank is smeared along its rows", mend, blank[0].source)

    areas = {area.reading: area for area in live_areas(used) if area.pixels > 0}
    sides = [[areas[reading] for reading in side if reading in areas] for side in (sample, blank)]
    for readings, side in zip((sample, blank), sides, strict=True):
        if readings and not side:
            mend = "Check the frames, or take shorter exposures"
            raise UnusableDataError("masks and clusters leave no live area", mend, readings[0].source)
    noise_e = max(reading.noise_e for reading in used)
    sources = list(dict.fromkeys(reading.source for reading in sample))
    return Count(
        source=sources[0] if len(sources) == 1 else f"{sources[0]} and {len(sources) - 1} more",
        sample=sides[0],
        blank=sides[1],
        exposure=find_exposure(sides[0], sides[1], setup.sensor.pixel_um),
        noise_e=noise_e,
        area_uncertainty=area_uncertainty(used),
        clear_share=float(np.mean([area.clear_share for area in sides[0]])),
        readings=[*sample, *blank],
    )


def _refuse_copies(sample: Sequence[Reading], blank: Sequence[Reading]) -> None:
    sources = {Path(reading.source) for reading in (*sample, *blank)}
    for source in sorted(sources):
        if original_of(source) in sources:
            raise BadValueError(f"this frame is a copy of {original_of(source)}", "Give each frame once", source)
    seen: dict[tuple[int, bytes], tuple[str, bool]] = {}
    for is_blank, side in enumerate((sample, blank)):
        for reading in (reading for reading in side if not reading.problem):
            key = reading.hdu, reading.fingerprint
            if key not in seen:
                seen[key] = reading.source, bool(is_blank)
            elif seen[key][1] == is_blank:
                raise BadValueError(f"this frame is a copy of {seen[key][0]}", "Give each frame once", reading.source)
            else:
                mend = "Give a blank that was measured separately"
                raise MismatchError(f"this blank is the same frame as the sample {seen[key][0]}", mend, reading.source)


def _screened(readings: Sequence[Reading]) -> list[Reading]:
    """The readings of one set, with a `problem` on each that is not to be counted."""
    if not readings:
        return []
    alive = [reading for reading in readings if not reading.problem]
    if not alive:
        raise UnusableDataError(f"every amplifier is {readings[0].problem}", "Check the frames", readings[0].source)
    if binned := next((reading for reading in alive if reading.binned), None):
        cause = "the pixels are binned, so the widths of clusters do not show their depth"
        raise UnusableDataError(cause, "Give frames that were read without binning", binned.source)
    _require_gain(alive)

    problems = {r: "without a gain" for r in alive if not r.gain_adu_per_e}
    problems |= {r: "saturated" for r in alive if r.saturated_share > _MAX_SATURATED_SHARE and len(r.clusters) > 20}
    if any(not r.smeared and r not in problems for r in alive):
        problems |= {r: "smeared" for r in alive if r.smeared}
    noises = sorted(r.noise_e for r in alive if r not in problems)
    if not noises:
        mend = "Read the frames with a lower gain"
        raise UnusableDataError("small clusters saturate the converter", mend, alive[0].source)
    limit = NOISY_RATIO * noises[(len(noises) - 1) // 2]
    problems |= {r: "noisy" for r in alive if r not in problems and r.noise_e > limit}
    return [replace(reading, problem=problems.get(reading, reading.problem)) for reading in readings]


def _require_gain(readings: Sequence[Reading]) -> None:
    mend = "Give a calibration from `lowcount tritium calibrate`, or gain_adu_per_e under [readout] in a set-up file"
    with_gain = [reading for reading in readings if reading.gain_adu_per_e]
    if not with_gain:
        cause = (
            "the frame has no usable gain: its header states none with a unit, and single electrons are not resolved"
        )
        raise MissingValueError(cause, mend, readings[0].source)
    typical = sorted(with_gain, key=lambda reading: reading.noise_e)[(len(with_gain) - 1) // 2]
    if not PLAUSIBLE_NOISE_E[0] < typical.noise_e < PLAUSIBLE_NOISE_E[1]:
        cause = (
            f"the {typical.gain_origin}'s gain of {typical.gain_adu_per_e:.4g} ADU/e- is not usable: "
            f"it would make the noise {typical.noise_e:.3g} e-"
        )
        raise BadValueError(cause, mend, typical.source)


def candidates(area: LiveArea, noise_e: float) -> Clusters:
    """The candidates in a live area, in electrons, as an amplifier with this noise would have found them."""
    clusters = area.reading.electrons()
    clusters = clusters[area.holds & clusters.compact & clusters.isolated]
    if len(clusters) and noise_e > _SAME_NOISE * area.reading.noise_e:
        clusters = with_noise(clusters, noise_e, generator(int.from_bytes(area.reading.fingerprint[:8])))
    return clusters[clusters.candidates()]
