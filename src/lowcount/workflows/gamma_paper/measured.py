"""The paper's protocol on a measured response: half of a long count is the response, and the other half is tested."""

from __future__ import annotations

from dataclasses import dataclass, replace

from lowcount.core.errors import UnusableDataError
from lowcount.core.parallel import generator
from lowcount.gamma.compton_net.cells import Continuum
from lowcount.gamma.compton_net.database import COUNT_GROUPS, LINES_KEV, log_uniform
from lowcount.gamma.compton_net.long_counts import RESPONSE_COUNTS, main_area, single_nuclide
from lowcount.gamma.compton_net.paper import PaperNetwork, line_row
from lowcount.gamma.detectors import Detector
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.thinning import halves, thinned
from lowcount.workflows.gamma_paper.methods import Methods
from lowcount.workflows.gamma_paper.protocol import no_background
from lowcount.workflows.gamma_paper.trials import Trial

_BACKGROUND_PER_POTASSIUM = 100
"""A room's background has about so many counts for each in its peak of K-40."""
_MOST_BACKGROUND = 0.03


@dataclass(frozen=True, eq=False)
class MeasuredResponse:
    """Short counts of 50 to 100 peak counts. Any background would pass for response, so there must be next to none."""

    tested: Spectrum
    nuclide: str
    line_kev: float
    area: float
    decays: float
    """The truth: what the peak fit finds in the whole of `tested`."""
    methods: Methods
    seed: int

    @classmethod
    def of(cls, spectrum: Spectrum, methods: Methods, seed: int) -> MeasuredResponse:
        """`methods` are for the calibrated detector, or for an unknown one."""
        known, (response, tested) = methods.detector, halves(spectrum, generator(seed))
        name, fitted = single_nuclide(replace(known, blank=None), spectrum, 2 * RESPONSE_COUNTS)
        if name != "K-40" and "K-40" in fitted.model.decays:
            share = _BACKGROUND_PER_POTASSIUM * main_area(fitted, "K-40") / spectrum.counts.sum()
            if share > _MOST_BACKGROUND:
                cause = f"by its peak of K-40, about {share:.0%} of its counts are background"
                raise UnusableDataError(cause, "Count a stronger source, or one that is closer", spectrum.source)
        detector = Detector(known.templates, fitted.posterior, no_background(spectrum.channels), known.lowest_kev)
        fast = replace(methods.fast, measured={name: Continuum.of(detector.fit(response, (name,)), name)})
        truth = detector.fit(tested, (name,))
        line_kev = max(LINES_KEV.get(name, [float(truth.linear.energy_kev[truth.main_row(name)])]))
        area, decays = float(truth.areas[line_row(truth, name, line_kev)]), truth.rough_estimates[name].value
        return cls(tested, name, line_kev, area, decays, Methods(detector, fast), seed)

    def with_paper(self, paper: PaperNetwork | None) -> MeasuredResponse:
        return replace(self, methods=replace(self.methods, paper=paper))

    def short(self, index: int) -> tuple[Spectrum, float]:
        """A short count, and its share of the pulses."""
        random = generator(self.seed, index)
        share = log_uniform(random, *COUNT_GROUPS[:2]) / self.area
        return thinned(self.tested, share, random), share

    def trial(self, index: int) -> Trial:
        short, share = self.short(index)
        bound = (share * self.tested.counts.sum()) ** -0.5
        return Trial.of(self.methods, short, self.nuclide, self.line_kev, share * self.area, share * self.decays, bound)
