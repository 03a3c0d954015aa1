import numpy as np

from lowcount.gamma.fitting import alignment
from lowcount.gamma.fitting.catalogue import catalogue
from lowcount.gamma.fitting.identification import Evidence
from lowcount.gamma.fitting.search import Areas
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.response.templates import uncalibrated


def test_a_source_that_is_too_faint_for_any_peak_leaves_the_scale_alone():
    shape, none = Shape.typical(np.linspace(0, 2048, 4097)), np.empty(0)
    grid = shape.edges_kev
    between = Areas(4.0 * (np.abs(grid - 661.7) < 1), np.ones(len(grid)))
    evidence = Evidence(grid, shape.sigma_kev(grid), between, none, none, none, none, 1.0)
    library = catalogue(uncalibrated()).expecting(["Cs-137"], 0.3)
    best = alignment.align(evidence, shape, library, alignment.CALIBRATED, anything=False)
    assert not best.proposals
    assert np.allclose(best.shape.edges_kev, grid)
