import numpy as np
import pytest

from lowcount.gamma.fitting.survey import _pulsers_kev
from lowcount.gamma.forward import in_channels
from lowcount.gamma.simulation import usual_shape

SHAPE, LINE_KEV = usual_shape(8192, 2200, 1.9), np.array([1173.2])


@pytest.mark.parametrize("peak_counts", [100, 200, 500, 2000])
def test_chance_never_makes_a_pulser_of_a_gamma_peak(peak_counts):
    mean, random = in_channels(SHAPE, LINE_KEV, np.array([peak_counts * 1.0])) + 0.1, np.random.default_rng(0)
    assert not any(len(_pulsers_kev(random.poisson(mean), SHAPE, LINE_KEV)) for _ in range(500))


def test_a_peak_of_half_the_width_is_a_pulser():
    counts = in_channels(usual_shape(8192, 2200, 0.9), LINE_KEV, np.array([2000.0])) + 1
    assert _pulsers_kev(counts, SHAPE, LINE_KEV) == LINE_KEV
