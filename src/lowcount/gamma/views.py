"""The fit of a spectrum, reduced to what a report draws."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.gamma.fitting import continua

if TYPE_CHECKING:
    from lowcount.gamma.reporting import Report

DRAWN_SPECTRA = 4
"""An assay keeps the views of this many spectra, so that neither its memory nor its report grows with a batch."""
BLANK, OTHER = "Blank", "Other peaks"
_KEPT_LINES = 6


@dataclass(frozen=True, eq=False)
class Share:
    """The counts that one source adds to each bin."""

    name: str
    """A nuclide, BLANK or OTHER."""
    peaks: Floats
    continuum: Floats | None = None
    """As the response or the blank predicts it; None where neither does."""
    lines_kev: tuple[float, ...] = ()
    """A nuclide's best lines, the main one first."""


@dataclass(frozen=True, eq=False)
class SpectrumView:
    """Counts in the bins that were fitted, each of one or more whole channels."""

    edges_kev: Floats
    channels: Floats
    fwhm_kev: Floats
    counts: Floats
    expected: Floats
    continuum: Floats
    """The part of `expected` outside peaks."""
    residual: Floats
    """The counts less the fit; zero where the fit ignores a pulser's peak."""
    variance: Floats
    has_pulser: bool
    shares: tuple[Share, ...]

    @property
    def centres_kev(self) -> Floats:
        return (self.edges_kev[1:] + self.edges_kev[:-1]) / 2


def view_of(report: Report) -> SpectrumView:
    """The fit behind a report's results, with a share for each nuclide that was identified or asked for."""
    fitted = (report.whole and report.whole.fitted) or report.fitted
    model, linear, sources = fitted.model, fitted.linear, list(fitted.model.decays)
    names = [name for name in dict.fromkeys([*(report.request.nuclides or ()), *report.identified]) if name in sources]
    owner = np.full(len(fitted.areas), OTHER, dtype=object)
    owner[linear.spans[0]] = np.array([name if name in names else OTHER for name in sources], object)[
        model.lines.source
    ]
    owner[linear.spans[2]] = BLANK

    def peaks(name: str) -> Floats:
        return linear.profiles.counts @ (fitted.areas * (owner == name))

    own = continua.per_decay(model, np.isin(sources, names)) * fitted.fit["sources"] if model.is_guided else None
    shares = [
        Share(
            name,
            peaks(name),
            None if own is None else own[:, sources.index(name)].copy(),
            tuple(linear.energy_kev[[fitted.main_row(name), *fitted.rows_of(name)[:_KEPT_LINES]]].tolist()),
        )
        for name in names
    ]
    if model.blank:
        shares.append(Share(BLANK, peaks(BLANK), model.blank_continuum))
    return SpectrumView(
        edges_kev=model.edges_kev,
        channels=model.bins.widths,
        fwhm_kev=fitted.shape.fwhm_kev(model.centres_kev),
        counts=model.bins.counts,
        expected=fitted.fit.expected,
        continuum=fitted.updated.continuum,
        residual=fitted.residual,
        variance=fitted.variance,
        has_pulser=bool(np.any(model.ignored)),
        shares=(*shares, Share(OTHER, peaks(OTHER))),
    )
