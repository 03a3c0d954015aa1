"""Every method on one spectrum."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.compton_net.fast import FastNetwork
from lowcount.gamma.compton_net.paper import PaperNetwork
from lowcount.gamma.detectors import Detector
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.fitting.whole import with_continua
from lowcount.gamma.forward import in_channels
from lowcount.gamma.spectrum import Spectrum
from lowcount.stats import Estimate, Term, fit_poisson

SINGLE_PEAK, PEAK, SPECTRUM, FAST, PAPER = "single-peak", "peak", "spectrum", "compton-net", "compton-net-paper"
BOUND = "Cramer-Rao bound"
_WINDOW_FWHM = 8.0


@dataclass(frozen=True, eq=False)
class Methods:
    """The methods for one detector. `spectrum` needs a simulated response, and the paper's network its model."""

    detector: Detector
    fast: FastNetwork
    paper: PaperNetwork | None = None

    def estimates(self, spectrum: Spectrum, name: str, line_kev: float, decays_per_count: float) -> dict[str, Estimate]:
        """A nuclide's decays. The single peak and the paper's network measure the counts of the line at `line_kev`.

        That network is run whether or not the spectrum meets its conditions.
        """
        fitted = self.detector.fit(spectrum, (name,))
        by_peaks, shape = fitted.estimates([name]), fitted.shape
        found = {
            SINGLE_PEAK: single_peak(spectrum.counts, shape, line_kev).times(decays_per_count),
            PEAK: by_peaks[name],
        }
        if self.detector.templates.continuum_uncertainty is not None:
            whole = with_continua(fitted)
            found[SPECTRUM] = (
                whole.fitted.estimates([name])[name] if whole.fitted and name in whole.gaining else found[PEAK]
            )
        found[FAST] = self.fast.refine(fitted, by_peaks)[0][name]
        if self.paper and name in self.paper.details.clean_counts:
            found[PAPER] = self.paper.estimate(spectrum.counts, shape.edges_kev, line_kev).times(decays_per_count)
        return found


def single_peak(counts: Floats, shape: Shape, energy_kev: float) -> Estimate:
    """The counts in one peak of known place and shape, by a Poisson fit over a straight continuum."""
    energy, edges = np.array([energy_kev]), shape.edges_kev
    away = ((edges[1:] + edges[:-1]) / 2 - energy_kev) / (_WINDOW_FWHM * shape.fwhm_kev(energy))
    window = np.abs(away) < 1
    terms = [
        Term("peak", in_channels(shape, energy, np.ones(1))[window, None]),
        Term("continuum", np.column_stack([1 - away[window], 1 + away[window]])),
    ]
    return fit_poisson(counts[window], terms).estimate("peak")
