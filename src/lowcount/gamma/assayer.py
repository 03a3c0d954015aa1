"""The steps from one spectrum to its report."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lowcount.core.errors import MismatchError
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.detectors import Detector
from lowcount.gamma.fitting.whole import with_continua
from lowcount.gamma.reporting import Report, Request
from lowcount.gamma.response.templates import Templates
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.waste.judging import WasteRules
from lowcount.transport.setups import Sample

if TYPE_CHECKING:
    from lowcount.gamma.compton_net.method import Network


class Fill(NamedTuple):
    """A sample as it was counted, and the detector's response to it."""

    sample: Sample | None
    templates: Templates
    network: Network | None = None
    """For the method `compton-net`."""


@dataclass(frozen=True, eq=False)
class Assayer:
    """What all the spectra of a run share."""

    calibration: Calibration | None
    method: str
    blank: Spectrum | None
    waste: WasteRules | None = None

    def report(self, spectrum: Spectrum, fill: Fill, request: Request, own_blank: Spectrum | None = None) -> Report:
        """Fit a spectrum. `own_blank` takes the place of the run's."""
        calibration, blank = self.calibration, own_blank or self.blank
        if self.waste:
            self.waste.check(request, calibration, fill.sample)
        if blank is not None and blank.counts.any() and np.array_equal(blank.counts, spectrum.counts):
            raise MismatchError("it is its own blank", "Give another blank, or --no-background", spectrum.source)
        wanted = self.waste.to_fit(request.nuclides) if self.waste else request.nuclides or ()
        analysis = replace(Detector.of(calibration), templates=fill.templates, blank=blank).analysed(spectrum, wanted)
        whole = with_continua(analysis.fitted) if self.method == "spectrum" else None
        return Report(analysis, whole, request, calibration, fill.sample, blank.source if blank else None, fill.network)
