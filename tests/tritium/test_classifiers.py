import math

import numpy as np
import pytest
from scipy import special

from lowcount import tritium
from lowcount.stats.currie import currie_mda
from lowcount.tritium import classifiers, origins
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.sensitivity import Scores, Sensitivity, best_cut, shape_mda

SETUP = tritium.Setup()
CONDITIONS = Conditions(SETUP, tritium.Response.of(SETUP.sensor))


@pytest.fixture(scope="module")
def fresh():
    found = (CONDITIONS.response.clusters(origins.events(o, SETUP, 20_000, 5), 5)[0] for o in ("ice", "isotropic"))
    return [clusters[clusters.candidates()] for clusters in found]


@pytest.mark.parametrize(("name", "limit"), [("Classical", 4.6), ("likelihood", 2.55)])
def test_scores_are_uniform_for_tritium_and_reach_their_limit(fresh, name, limit):
    classifier = classifiers.builder(name)(CONDITIONS)
    scores = Scores(*map(classifier.score, fresh))
    assert np.quantile(scores.signal, [0.25, 0.5, 0.75]) == pytest.approx([0.25, 0.5, 0.75], abs=0.04)
    assert best_cut(scores).mda < limit
    assert classifier.score(fresh[0][:0]).shape == (0,)


def test_figures_of_two_gaussians(rng):
    validation, test = (Scores(rng.normal(2, 1, 200_000), rng.normal(0, 1, 200_000)) for _ in range(2))
    figures, cuts = Sensitivity.of(validation, test), np.linspace(0, 4, 400)
    assert figures.auc == pytest.approx(special.ndtr(math.sqrt(2)), abs=0.002)
    assert figures.mda == pytest.approx(
        currie_mda(special.ndtr(2 - cuts), special.ndtr(-cuts), 240, 1.57, 24).min(), rel=0.03
    )
    assert figures.mda > figures.mda_shape_fit > figures.mda_long_blank > figures.mda_known_background
    tpr, fpr = test.roc()
    assert -np.trapezoid(tpr, fpr) == pytest.approx(figures.auc, abs=0.001)


def test_the_shape_fit_of_one_bin_is_curries_limit():
    same = Scores(np.ones(100), np.ones(100))
    assert shape_mda(same) == pytest.approx((4.653 * 5760**0.5 + 2.706) / (1.57 * 24), rel=1e-3)
    assert shape_mda(same, blank_ratio=math.inf) == pytest.approx((3.29 * 5760**0.5 + 2.706) / (1.57 * 24), rel=1e-3)


def test_the_threshold_is_not_chosen_on_the_test_scores(rng):
    validation = Scores(rng.normal(2, 1, 5000), rng.normal(0, 1, 5000))
    shifted = Scores(validation.signal + 1, validation.background + 1)
    assert best_cut(validation, shifted).threshold == best_cut(validation).threshold
    assert best_cut(validation, shifted).mda > best_cut(validation).mda
