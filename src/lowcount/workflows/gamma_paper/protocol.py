"""The paper's protocol: test samples of its database, on the demo detector, as they are and with damage."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.parallel import generator
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.compton_net.cells import TRUSTS
from lowcount.gamma.compton_net.database import CONTAMINANTS, LINES_KEV, Database
from lowcount.gamma.compton_net.fast import FastNetwork
from lowcount.gamma.compton_net.paper import PaperNetwork
from lowcount.gamma.compton_net.responses import EDGES_KEV, simulated_responses
from lowcount.gamma.detectors import Detector
from lowcount.gamma.fitting.survey import compton_edge_kev
from lowcount.gamma.response.templates import Templates
from lowcount.gamma.spectrum import Spectrum
from lowcount.workflows.gamma_paper.methods import Methods
from lowcount.workflows.gamma_paper.trials import Trial, cramer_rao

DAMAGED_SHARES_OF_EDGE = (0.85, 1.05)
_LIVE_S = 1000.0


@dataclass(frozen=True, eq=False)
class Protocol:
    """The paper tests on the responses that it trained on, so every method is told that the response is exact."""

    database: Database
    methods: Methods
    seed: int

    @classmethod
    def of(cls, calibration: Calibration, fast: FastNetwork, paper: PaperNetwork | None, seed: int) -> Protocol:
        place, shape, names = calibration.placements[0], calibration.shape, (*LINES_KEV, *CONTAMINANTS)
        assert shape is not None
        exact = Templates(place.response, 1e-4 * place.covariance, TRUSTS[0], certified=names)
        detector = Detector(exact, shape, no_background(shape.channels))
        return cls(Database(simulated_responses(exact, shape, names)), Methods(detector, fast, paper), seed)

    def number(self, index: int) -> int:
        """Test samples are taken in order, from a place that the seed sets."""
        test = self.database.test
        return test[(int(generator(self.seed).integers(len(test))) + index) % len(test)]

    def counts(self, index: int, damaged: bool) -> Floats:
        """With damage, each channel around the Compton edge has a tenth of its counts, or ten times them."""
        sample, random = self.database[self.number(index)], generator(self.seed, index)
        if not damaged:
            return sample.counts
        edge_kev = compton_edge_kev(np.array(sample.energy_kev))
        hit = np.digitize(EDGES_KEV[:-1] / edge_kev, DAMAGED_SHARES_OF_EDGE) == 1
        tenth = random.binomial(sample.counts.astype(np.int64), 0.1)
        return np.where(hit, np.where(random.random(len(hit)) < 0.5, tenth, 10 * sample.counts), sample.counts)

    def trial(self, index: int, damaged: bool) -> Trial:
        sample = self.database[self.number(index)]
        spectrum = Spectrum(self.counts(index, damaged), live_s=_LIVE_S)
        decays = sample.area / self.database.responses[sample.nuclide].area_at(sample.energy_kev)
        bound = cramer_rao(list(sample.parts.values()))
        return Trial.of(self.methods, spectrum, sample.nuclide, sample.energy_kev, sample.area, decays, bound)


def no_background(channels: int) -> Spectrum:
    """A blank that tells the methods that there is next to no background."""
    return Spectrum(generator(0).poisson(2.0, channels), live_s=1e9, source="no background")
