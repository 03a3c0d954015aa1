"""Users' own long counts, fitted so that they can serve as responses, or be thinned into short counts."""

from __future__ import annotations

import re
from pathlib import PureWindowsPath

import numpy as np

from lowcount.core.errors import UnusableDataError
from lowcount.gamma.detectors import Detector
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.fitting.whole import established
from lowcount.gamma.spectrum import Spectrum
from lowcount.nuclear import nuclide_names
from lowcount.nuclear.names import standard_name

RESPONSE_COUNTS = 5000
"""The fewest peak counts that make a response: a hundred times those of the shortest count that it is used for."""
_PURITY = 0.8


def main_area(fitted: Fitted, name: str) -> float:
    """The counts in a nuclide's main peak."""
    return float(fitted.predicted_areas[fitted.main_row(name)])


def single_nuclide(detector: Detector, spectrum: Spectrum, fewest: int = RESPONSE_COUNTS) -> tuple[str, Fitted]:
    """The one nuclide of a long count, and the fit. A name in the file's own helps to find the energy scale."""
    words = re.findall(r"(?<![A-Za-z])[A-Za-z]{1,2}[-_]?\d{1,3}m?(?!\d)", PureWindowsPath(spectrum.source).stem)
    named = set(nuclide_names()).intersection(map(standard_name, words))
    fitted = detector.analysed(spectrum, named, certain=True).fitted if len(named) == 1 else detector.fit(spectrum)
    names = [name for name in fitted.model.decays if established(fitted, name)]
    # Weighted by energy, a peak stands for its continuum too, and X-rays count for little.
    weight = fitted.areas * fitted.linear.energy_kev
    shares = [weight[fitted.rows_of(name)].sum() / weight[: fitted.linear.spans[1].stop].sum() for name in names]
    mend = f"Give a long count of one nuclide, with at least {fewest:,} counts in its main peak"
    if max(shares, default=0.0) < _PURITY:
        cause = f"it is no spectrum of one nuclide (it shows {', '.join(names[:6]) or 'none'})"
        raise UnusableDataError(cause, mend, spectrum.source)
    name = names[int(np.argmax(shares))]
    if main_area(fitted, name) < fewest:
        raise UnusableDataError(
            f"its peak of {name} holds {main_area(fitted, name):,.0f} counts", mend, spectrum.source
        )
    return name, fitted
