"""`calibrate`: gains and surface widths from frames of an Fe-55 or a tritium source."""

from __future__ import annotations

import re
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from lowcount.core.errors import BadValueError, UnusableDataError, nearest
from lowcount.core.files import PathLike
from lowcount.core.jsonable import plain
from lowcount.core.parallel import Progress
from lowcount.tritium import origins
from lowcount.tritium.calibration import AmplifierCalibration, Calibration, SourceHistogram
from lowcount.tritium.classifiers.classical import NOISE_TOLERANCE, histogram
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.faults import grouped
from lowcount.tritium.frames import Frames, list_frames
from lowcount.tritium.reduction import ELECTRON_PEAKS, HEADER, SET_UP, Reading
from lowcount.tritium.response import WidthLaw, diffusion_um
from lowcount.tritium.setup import Setup, as_setup
from lowcount.tritium.shapes import fit_shapes
from lowcount.tritium.silicon import FE55_ATTENUATION_UM
from lowcount.tritium.source_gain import (
    END_POINT,
    MIN_LINE_EVENTS,
    MIN_SPECTRUM_EVENTS,
    Gain,
    gain_from_line,
    gain_from_spectrum,
)
from lowcount.tritium.survey import provenance, survey_frames
from lowcount.tritium.width_scale import fit_scale
from lowcount.tritium.widths import MAX_CLUSTERS, Widths, fit_law, like_the_rest

_SOURCES = {"fe55": "fe55", "55fe": "fe55", "tritium": "tritium", "h3": "tritium", "3h": "tritium"}
_MIN_SURFACE_SHARE = 0.5
_MIN_HISTOGRAM_EVENTS = 2000
_PEAK_SPACING_UNCERTAINTY = 0.003


@dataclass(frozen=True)
class _Measured:
    entry: AmplifierCalibration
    candidates: Clusters | None = None
    """In electrons, where the amplifier showed the source."""


def calibrate(
    frames: Frames,
    source: str,
    *,
    setup: Setup | PathLike | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Calibration:
    """Measure each amplifier's gain, and the width of surface events against energy.

    `source` is "fe55" or "tritium". The gain is the set-up's; or else that of the single-electron peaks, where they are
    resolved; or else that of the source. A gain in the header stands unless the source contradicts it.
    """
    name = _SOURCES.get(re.sub(r"[\s_-]", "", source.lower()))
    if name is None:
        raise BadValueError(f"'{source}' is not a calibration source", nearest(source, ("fe55", "tritium")))
    settings = as_setup(setup)
    survey = survey_frames(list_frames(frames), settings.readout, None, executor, progress)
    measured = [_measure(group, name, settings) for group in grouped(survey.readings, lambda reading: reading.hdu)]
    entries = tuple(amplifier.entry for amplifier in measured)
    if not any(entry.widths or entry.gain_origin not in (None, HEADER, SET_UP) for entry in entries):
        wanted = "an Fe-55 line" if name == "fe55" else "a tritium spectrum"
        least = MIN_LINE_EVENTS if name == "fe55" else MIN_SPECTRUM_EVENTS
        cause = f"no gain can be measured: no amplifier shows {wanted} or single-electron peaks"
        mend = f"Check the source, and give frames with at least {least} of its events in each amplifier"
        raise UnusableDataError(cause, mend, entries[0].source)
    return Calibration(
        source=name,
        sensor=settings.sensor,
        amplifiers=entries,
        histogram=_source_histogram(measured) if name == "tritium" else None,
        provenance=plain(provenance([survey], [setup], {"source": name, "setup": settings})),
    )


def _measure(readings: Sequence[Reading], source: str, setup: Setup) -> _Measured:
    alive = [reading for reading in readings if not reading.problem]
    entry = AmplifierCalibration(
        source=readings[0].source,
        hdu=readings[0].hdu,
        usable=False,
        problem="no gain was found" if alive else readings[0].problem,
        smeared=readings[0].smeared,
        masked_columns=tuple(sorted({column for reading in readings for column in reading.masked_columns})),
    )
    clusters = Clusters.join([r.clusters[r.clusters.compact & r.clusters.isolated] for r in alive])
    gain, shows_source = _gain(alive, clusters, source, setup) if alive else (None, False)
    if gain is None:
        return _Measured(entry)

    clusters = clusters.in_electrons(gain.value)
    law, surface_events = (
        _surface_widths(clusters, source, setup) if shows_source and not alive[0].binned else (None, 0)
    )
    if gain.origin == END_POINT and law is None:  # a spectrum that is not from the surface is not tritium's
        return _Measured(entry)
    found = {
        "usable": True,
        "problem": None,
        "widths": law,
        "surface_events": surface_events,
        "gain_adu_per_e": gain.value,
        "gain_uncertainty": gain.uncertainty or None,
        "gain_origin": gain.origin,
        "noise_e": float(np.median([reading.read_noise_adu for reading in alive])) / gain.value,
    }
    return _Measured(entry.model_copy(update=found), clusters[clusters.candidates()] if law else None)


def _gain(readings: Sequence[Reading], clusters: Clusters, source: str, setup: Setup) -> tuple[Gain | None, bool]:
    """The best gain, and whether the clusters show the source."""
    noise_adu = float(np.median([reading.pedestal.noise for reading in readings]))
    shapes = fit_shapes(clusters[:: len(clusters) // MAX_CLUSTERS + 1], None)
    if source == "fe55":
        measured = gain_from_line(shapes.charge, noise_adu)
    else:
        spectra = [origins.reference_events(origin, setup).event_edep_kev for origin in ("ice", "vacuum")]
        measured = gain_from_spectrum(shapes.charge[like_the_rest(shapes, noise_adu)], noise_adu, spectra)

    origin = next((r.gain_origin for r in readings if r.gain_origin), None)
    if origin is None:
        return measured, measured is not None
    value = float(np.median([r.gain_adu_per_e for r in readings if r.gain_adu_per_e]))
    if origin == HEADER and measured and abs(measured.value - value) > 3 * measured.uncertainty:
        return measured, True
    uncertainty = value * _PEAK_SPACING_UNCERTAINTY if origin == ELECTRON_PEAKS else 0.0
    return Gain(value, uncertainty, origin), measured is not None


def _surface_widths(clusters: Clusters, source: str, setup: Setup) -> tuple[WidthLaw | None, int]:
    widths = Widths.of(clusters)
    law = widths.stretched(WidthLaw.of(setup.sensor))
    scale = fit_scale([(widths, law)], prior_uncertainty=0.5)
    law, events = fit_law(widths, law.scaled(scale.factor, scale.factor), scale.scatter, fit_slope=source == "tritium")
    if scale.surface_share < _MIN_SURFACE_SHARE or events < MIN_LINE_EVENTS:
        return None, 0
    if source == "fe55":  # its X-rays stop a little below the surface, and so spread a little less
        factor = float(diffusion_um(setup.sensor, 0.0) / diffusion_um(setup.sensor, _median_depth_um(setup)))
        law = law.scaled(factor, factor)
    return law, events


def _median_depth_um(setup: Setup) -> float:
    absorbed = -np.expm1(-setup.sensor.thickness_um / FE55_ATTENUATION_UM)
    return float(-FE55_ATTENUATION_UM * np.log1p(-absorbed / 2))


def _source_histogram(measured: Sequence[_Measured]) -> SourceHistogram | None:
    """The clusters of the sharp amplifiers, if they are many and share one noise level."""
    clusters = Clusters.join([m.candidates for m in measured if m.candidates is not None and not m.entry.smeared])
    if len(clusters) < _MIN_HISTOGRAM_EVENTS:
        return None
    noise_e = float(np.median(clusters.noise))
    alike = clusters[np.abs(clusters.noise / noise_e - 1) < NOISE_TOLERANCE]
    return SourceHistogram(noise_e=noise_e, counts=histogram(alike)) if len(alike) >= _MIN_HISTOGRAM_EVENTS else None
