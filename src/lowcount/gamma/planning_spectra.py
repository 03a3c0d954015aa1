"""The mean spectrum of a count that has not been made yet."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import MissingValueError
from lowcount.core.parallel import generator
from lowcount.gamma.blanks import fitted_blank
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.forward import expected_counts, in_channels
from lowcount.gamma.response.templates import Templates
from lowcount.gamma.results import SpectrumSummary
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.times import lasting_half_life_s
from lowcount.nuclear import mean_activity_factor

_BANDS = 24
_REAL_SIGMAS = 2.0


@dataclass(frozen=True, eq=False)
class Forecast:
    """Nuclides that decay, on a background that stays."""

    calibration: Calibration
    shape: Shape
    templates: Templates
    activity_bq: Mapping[str, float]
    background_rate: Floats
    """Counts per second in each channel."""

    @classmethod
    def of(cls, calibration: Calibration, templates: Templates, blank: Spectrum | None) -> Forecast:
        """An empty sample on the fitted form of a blank, whose noise a longer count would otherwise take for peaks."""
        if (shape := calibration.shape) is None:
            raise MissingValueError("the calibration has no peak widths", "Calibrate with a standard or a blank")
        rate, edges_kev = np.zeros(shape.channels), shape.edges_kev
        if blank:
            fitted = fitted_blank(blank, shape, calibration.lowest_kev, calibration.radon_variation)
            continuum = fitted.continuum((edges_kev[1:] + edges_kev[:-1]) / 2) * np.diff(edges_kev)
            rate = np.maximum(continuum + in_channels(shape, fitted.energy_kev, fitted.rate, fitted.broadening_kev), 0)
        return cls(calibration, shape, templates, {}, rate)

    def spectrum(self, live_s: float) -> Spectrum:
        """Its counts are means, so an assay of it gives the uncertainties that a real count has on average."""
        offsets = self.calibration.certified_offsets
        decays = {
            name: bq
            * live_s
            * mean_activity_factor(lasting_half_life_s(name), 0, live_s)
            * math.exp(offsets.get(name, 0))
            for name, bq in self.activity_bq.items()
        }
        counts = expected_counts(self.templates, self.shape, decays) + self.background_rate * live_s
        return Spectrum(np.maximum(counts, 0), live_s, live_s, source="the planned count")

    def draws(self, live_s: float, number: int) -> list[Spectrum]:
        """Random counts about that mean, the same for every call."""
        mean, random = self.spectrum(live_s), generator(0)
        return [replace(mean, counts=random.poisson(mean.counts).astype(float)) for _ in range(number)]

    def holding(self, activity_bq: Mapping[str, float]) -> Forecast:
        """With these nuclides as well."""
        return replace(self, activity_bq={**self.activity_bq, **activity_bq})

    def like(self, first: Spectrum, summary: SpectrumSummary) -> Forecast:
        """With what else a first count shows: its unexplained peaks, and the broad excess over this forecast."""
        live_s, edges_kev = first.require_live_s(), self.shape.edges_kev
        peaks = np.array([(peak.energy_kev, peak.net_counts / live_s) for peak in summary.unexplained_peaks])
        rate = self.background_rate + (in_channels(self.shape, *peaks.T) if len(peaks) else 0.0)
        expected = replace(self, background_rate=rate).spectrum(live_s).counts

        bands_kev = np.linspace(max(self.calibration.lowest_kev, 0) ** 0.5, edges_kev[-1] ** 0.5, _BANDS + 1) ** 2
        own_edges_kev = np.linspace(*summary.range_kev, first.channels + 1)
        seen, mean = (
            np.diff(np.interp(bands_kev, edges, np.append(0, np.cumsum(counts))))
            for edges, counts in ((own_edges_kev, first.counts), (edges_kev, expected))
        )
        excess = np.where(np.abs(seen - mean) > _REAL_SIGMAS * np.sqrt(mean), seen - mean, 0.0)
        per_kev = np.interp(edges_kev[1:], (bands_kev[1:] + bands_kev[:-1]) / 2, excess / np.diff(bands_kev))
        return replace(self, background_rate=rate + per_kev * np.diff(edges_kev) / live_s)
