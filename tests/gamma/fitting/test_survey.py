import numpy as np
import pytest

from lowcount import gamma
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.fitting.survey import survey
from lowcount.gamma.forward import in_channels
from lowcount.gamma.response.templates import uncalibrated


def test_a_standard_at_contact_gives_its_scale_although_summing_bends_its_brightest_peaks(data):
    spectrum = gamma.read(next((data / "hpge/epn_quito").glob("Eu152-0cm*")))
    shape = survey(spectrum, uncalibrated(), None, ["Eu-152"], certain=True).fitted.shape
    for line_kev in 344.279, 1408.013:
        first = round(line_kev / 0.2655) - 30  # the laboratory's own gain
        tallest = first + np.argmax(spectrum.counts[first : first + 60])
        assert shape.energy_kev(np.array(float(tallest))) == pytest.approx(line_kev, abs=0.4)


@pytest.mark.parametrize("seed", range(4))
def test_x_rays_that_pass_for_a_neighbouring_element_do_not_move_the_scale(seed):
    typical, templates = Shape.typical(np.linspace(0, 2048, 4097)), uncalibrated()
    shape, mean = typical.changed(typical.parameters, 1e-4 * typical.covariance), np.full(4096, 0.3)
    for name, decays in ("Na-22", 3e4), ("Hg-203", 1e5):
        lines = templates[name]
        mean += in_channels(shape, lines.energy_kev, decays * lines.per_decay, lines.broadening_kev).clip(0)
    spectrum = gamma.Spectrum(np.random.default_rng(seed).poisson(mean), 1000.0)
    found = survey(spectrum, templates, shape).fitted.shape
    assert np.abs(found.edges_kev - shape.edges_kev)[100:2600].max() < 0.5
