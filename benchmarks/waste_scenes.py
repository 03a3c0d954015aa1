"""Simulated counts of Co-60 and Cs-137 on the demo detector, over a measured blank."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from gamma_data import HPGE

from lowcount import gamma
from lowcount.gamma.blanks import fitted_blank
from lowcount.gamma.calibration import StoredBlank
from lowcount.gamma.demo_detector import demo_calibration
from lowcount.gamma.forward import expected_counts
from lowcount.gamma.response.templates import curve_covariance
from lowcount.gamma.thinning import thinned
from lowcount.gamma.transfer import templates_for

NUCLIDES = ("Co-60", "Cs-137")
LEVEL_BQ_KG = 100.0
CALIBRATION_UNCERTAINTY = 0.05
BLANKS = {"shielded": "radwatch/Background_Measurement.Spe", "open": "iaea2002/chn/BGSMALLMARI.Chn"}


@dataclass
class Scene:
    calibration: gamma.Calibration
    background_rate: np.ndarray

    @classmethod
    def of(cls, blank="shielded"):
        """Half of the blank's counts are the calibration's blank, and the other half give the samples' background."""
        random, demo, whole = np.random.default_rng(0), demo_calibration(), gamma.read(HPGE / BLANKS[blank])
        own_edges_kev = fitted_blank(whole, None, 20.0, 1.0).shape.edges_kev
        channel = np.repeat(np.arange(whole.channels), whole.counts.astype(int))
        energy_kev = np.interp(channel + random.random(len(channel)), np.arange(whole.channels + 1), own_edges_kev)
        moved = gamma.Spectrum(np.histogram(energy_kev, demo.shape.edges_kev)[0], whole.live_s, source="blank")
        half = thinned(moved, 0.5, random)
        covariance = curve_covariance(CALIBRATION_UNCERTAINTY, slope=0.0, absorption=0.0, wiggle=0.001, total=0.03)
        known = {"covariance": covariance, "continuum_uncertainty": 0.05}
        changes = {"placements": (demo.placements[0].model_copy(update=known),), "blank": StoredBlank.of(half)}
        return cls(demo.model_copy(update=changes), (moved.counts - half.counts) / half.live_s)

    @cached_property
    def per_decay(self):
        templates, shape = templates_for(self.calibration, None), self.calibration.shape
        return np.array([expected_counts(templates, shape, {name: 1.0}).clip(0) for name in NUCLIDES])

    def rate(self, bq):
        """Counts per second in each channel, for these activities of the two nuclides."""
        return np.asarray(bq) @ self.per_decay + self.background_rate

    def assay(self, counts, live_s, **options):
        spectrum = gamma.Spectrum(counts, live_s, live_s)
        return gamma.assay(spectrum, self.calibration, **{"nuclides": NUCLIDES, **options})


def activities(sum_of_fractions, cobalt_share=0.5):
    """In Bq/kg."""
    return LEVEL_BQ_KG * sum_of_fractions * np.array([cobalt_share, 1 - cobalt_share])
