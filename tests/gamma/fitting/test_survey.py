import numpy as np
import pytest

from lowcount import gamma
from lowcount.gamma.fitting.survey import survey
from lowcount.gamma.response.templates import uncalibrated


def test_a_standard_at_contact_gives_its_scale_although_summing_bends_its_brightest_peaks(data):
    spectrum = gamma.read(next((data / "hpge/epn_quito").glob("Eu152-0cm*")))
    shape = survey(spectrum, uncalibrated(), None, ["Eu-152"], certain=True).fitted.shape
    for line_kev in 344.279, 1408.013:
        first = round(line_kev / 0.2655) - 30  # the laboratory's own gain
        tallest = first + np.argmax(spectrum.counts[first : first + 60])
        assert shape.energy_kev(np.array(float(tallest))) == pytest.approx(line_kev, abs=0.4)
