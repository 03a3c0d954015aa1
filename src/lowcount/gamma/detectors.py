"""A detector as the peak fit needs it, and the steps of that fit."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from lowcount.gamma.blanks import fitted_blank
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.fitting.analysis import Analysis, analyse
from lowcount.gamma.fitting.blank import RADON_VARIATION, Blank
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.fitting.survey import LOWEST_KEV, survey
from lowcount.gamma.response.templates import Templates, uncalibrated
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.transfer import templates_for


@dataclass(frozen=True, eq=False)
class Detector:
    """The response to one sample, the peak shape where it is calibrated, and the blank to subtract."""

    templates: Templates
    shape: Shape | None = None
    blank: Spectrum | None = None
    lowest_kev: float = LOWEST_KEV
    radon_variation: float = RADON_VARIATION

    @classmethod
    def of(cls, calibration: Calibration | None, blank: Spectrum | None = None) -> Detector:
        """For the calibration's own sample, and with its blank unless there is another."""
        if calibration is None:
            return cls(uncalibrated(), None, blank)
        blank = blank or (calibration.blank.spectrum if calibration.blank else None)
        known = calibration.lowest_kev, calibration.radon_variation
        return cls(templates_for(calibration, None), calibration.shape, blank, *known)

    def fitted_blank(self, beside: Fitted | None = None) -> Blank | None:
        """A blank with no calibration and no scale of its own is taken to have that of the fit `beside` it."""
        if self.blank is None:
            return None
        near = self.shape or (beside.posterior if beside and not self.blank.energy_coefficients else None)
        return fitted_blank(self.blank, near, self.lowest_kev, self.radon_variation)

    def analysed(self, spectrum: Spectrum, wanted: Collection[str] = (), certain: bool = False) -> Analysis:
        """The peaks of the `wanted` nuclides, which are `certain` in a standard, and of all others that it shows."""
        spectrum.require_live_s()
        spectrum.require_counts()
        found = survey(spectrum, self.templates, self.shape, wanted, certain, self.lowest_kev)
        return analyse(found, wanted, self.fitted_blank(found.fitted))

    def fit(self, spectrum: Spectrum, wanted: Collection[str] = ()) -> Fitted:
        return self.analysed(spectrum, wanted).fitted
