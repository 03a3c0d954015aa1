"""A small simulated laboratory: one detector, calibrated once on a simulated standard."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from lowcount import gamma
from lowcount.gamma.forward import expected_counts, of_photons
from lowcount.gamma.transfer import templates_for

DRAWING = """
[detector]
diameter_mm = 60
length_mm = {length_mm}
dead_layer_mm = {dead_layer_mm}
window = {{ material = "Al", thickness_mm = 1.0, gap_mm = 4 }}

[sample]
shape = "point"
distance_mm = 15
"""
CERTIFICATE = {"Am-241": 3000, "Co-57": 1500, "Ba-133": 2000, "Cs-137": 3000, "Co-60": 3000}
ROOM_BQ = {"K-40": 30.0, "Pb-214": 2.0, "Bi-214": 2.0, "Tl-208": 0.5}


@dataclass
class Laboratory:
    folder: Path
    calibration: gamma.Calibration

    def mean_counts(self, activity_bq, live_s, room=True):
        """By the calibration's own response, so that the truth is known exactly."""
        bq = {name: room * ROOM_BQ.get(name, 0) + activity_bq.get(name, 0) for name in {**ROOM_BQ, **activity_bq}}
        decays = {name: value * live_s for name, value in bq.items()}
        return np.maximum(expected_counts(templates_for(self.calibration, None), self.calibration.shape, decays), 0)

    def line(self, energy_kev, peak_counts):
        response = self.calibration.placements[0].response
        return of_photons(response, self.calibration.shape, np.array([energy_kev]), np.array([peak_counts])).clip(0)

    def count(self, activity_bq, live_s=3600, seed=0, extra=0.0, room=True, **details):
        counts = np.random.default_rng(seed).poisson(self.mean_counts(activity_bq, live_s, room) + extra)
        return gamma.Spectrum(counts, live_s, start="2026-03-01T12:00", **details)

    def assay(self, spectrum, **options):
        return gamma.assay(spectrum, self.calibration, **options)


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """The real crystal is shorter, and its dead layer thicker, than the data sheet says."""
    folder = tmp_path_factory.mktemp("laboratory")
    (folder / "real.toml").write_text(DRAWING.format(length_mm=47, dead_layer_mm=0.9))
    axis = {"channels": 4096, "top_kev": 2000.0}
    gamma.simulate(folder / "real.toml", CERTIFICATE | ROOM_BQ, 200, folder / "standard.spe", seed=1, **axis)
    gamma.simulate(folder / "real.toml", ROOM_BQ, 60_000, folder / "blank.n42", seed=2, **axis)
    activities = "\n".join(f"{name} = {bq}" for name, bq in CERTIFICATE.items())
    (folder / "setup.toml").write_text(
        DRAWING.format(length_mm=50, dead_layer_mm=0.5)
        + '[background]\nfile = "blank.n42"\n[[standard]]\nfile = "standard.spe"\nuncertainty_percent = 1\n'
        + f"[standard.activity_bq]\n{activities}\n"
    )
    return Laboratory(folder, gamma.calibrate(folder / "setup.toml", folder / "lab.cal"))
