"""The paper's protocol on a measured response: half of a long count is the response, and the other half is tested."""

from __future__ import annotations

from dataclasses import dataclass, replace

from lowcount.core.parallel import generator
from lowcount.gamma.compton_net.cells import Continuum
from lowcount.gamma.compton_net.database import COUNT_GROUPS, LINES_KEV, log_uniform
from lowcount.gamma.compton_net.long_counts import single_nuclide
from lowcount.gamma.compton_net.paper import PaperNetwork, line_row
from lowcount.gamma.detectors import Detector
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.thinning import halves, thinned
from lowcount.workflows.gamma_paper.methods import Methods
from lowcount.workflows.gamma_paper.protocol import no_background
from lowcount.workflows.gamma_paper.trials import Trial


@dataclass(frozen=True, eq=False)
class MeasuredResponse:
    """Short counts of 50 to 100 peak counts. Whatever background the long count holds is part of the response."""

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
        response, tested = halves(spectrum, generator(seed))
        name, fitted = single_nuclide(replace(methods.detector, blank=None), response)
        known = methods.detector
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
