"""Users' own long counts, fitted so that they can serve as responses, or be thinned into short counts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import PureWindowsPath

import numpy as np

from lowcount.core.errors import UnusableDataError
from lowcount.gamma.blanks import fitted_blank
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.fitting.analysis import analyse
from lowcount.gamma.fitting.blank import RADON_VARIATION, Blank
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.fitting.survey import LOWEST_KEV, survey
from lowcount.gamma.fitting.whole import established
from lowcount.gamma.response.templates import Templates, uncalibrated
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.transfer import templates_for
from lowcount.nuclear import nuclide_names
from lowcount.nuclear.names import standard_name

RESPONSE_COUNTS = 5000
"""The fewest peak counts that make a response: a hundred times those of the shortest count that it is used for."""
_PURITY = 0.8


@dataclass(frozen=True, eq=False)
class Detector:
    """All that the peak fit of a spectrum needs to know."""

    templates: Templates
    shape: Shape | None = None
    blank: Spectrum | None = None
    lowest_kev: float = LOWEST_KEV
    radon_variation: float = RADON_VARIATION

    @classmethod
    def of(cls, calibration: Calibration | None, blank: Spectrum | None = None) -> Detector:
        """As calibrated, with the calibration's blank unless there is another."""
        if calibration is None:
            return cls(uncalibrated(), None, blank)
        blank = blank or (calibration.blank.spectrum if calibration.blank else None)
        known = calibration.lowest_kev, calibration.radon_variation
        return cls(templates_for(calibration, None), calibration.shape, blank, *known)

    def fitted_blank(self, near: Shape | None = None) -> Blank | None:
        """`near` is the scale of a spectrum, for a detector that has no calibrated one."""
        shape = self.shape or near
        return fitted_blank(self.blank, shape, self.lowest_kev, self.radon_variation) if self.blank else None

    def fit(self, spectrum: Spectrum, wanted: tuple[str, ...] = (), certain: bool = False) -> Fitted:
        """The peaks of the `wanted` nuclides, and of all others that the spectrum shows."""
        spectrum.require_counts()
        found = survey(spectrum, self.templates, self.shape, wanted, certain, self.lowest_kev)
        return analyse(found, wanted, self.fitted_blank(None if self.shape else found.fitted.posterior)).fitted


def main_area(fitted: Fitted, name: str) -> float:
    """The counts in a nuclide's main peak."""
    return float(fitted.predicted_areas[fitted.main_row(name)])


def single_nuclide(detector: Detector, spectrum: Spectrum) -> tuple[str, Fitted]:
    """The one nuclide of a long count, and the fit. A name in the file's own helps to find the energy scale."""
    words = re.findall(r"(?<![A-Za-z])[A-Za-z]{1,2}[-_]?\d{1,3}m?(?!\d)", PureWindowsPath(spectrum.source).stem)
    named = tuple({standard_name(word) for word in words} & set(nuclide_names()))
    fitted = detector.fit(spectrum, named, certain=True) if len(named) == 1 else detector.fit(spectrum)  # type: ignore[arg-type]
    names = [name for name in fitted.model.decays if established(fitted, name)]
    # Weighted by energy, a peak stands for its continuum too, and X-rays count for little.
    weight = fitted.areas * fitted.linear.energy_kev
    shares = [weight[fitted.rows_of(name)].sum() / weight[: fitted.linear.spans[1].stop].sum() for name in names]
    mend = f"Give a long count of one nuclide, with at least {RESPONSE_COUNTS:,} counts in its main peak"
    if max(shares, default=0.0) < _PURITY:
        cause = f"it is no spectrum of one nuclide (it shows {', '.join(names[:6]) or 'none'})"
        raise UnusableDataError(cause, mend, spectrum.source)
    name = names[int(np.argmax(shares))]
    if main_area(fitted, name) < RESPONSE_COUNTS:
        raise UnusableDataError(
            f"its peak of {name} holds {main_area(fitted, name):,.0f} counts", mend, spectrum.source
        )
    return name, fitted
