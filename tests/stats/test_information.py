import numpy as np
import pytest

from lowcount.stats import Runs, Term
from lowcount.stats.design import Design

BINS = 200


def runs(random, columns, longest):
    sizes = random.integers(0, longest, columns)
    starts = np.append(0, np.cumsum(sizes))
    return Runs(BINS, random.integers(0, BINS - longest, columns), starts, random.random(starts[-1]))


@pytest.mark.parametrize("names", ["dense narrow wide tied", "narrow wide", "dense", "tied"])
def test_the_covariance_is_the_inverse_of_the_whole_matrix(names):
    random = np.random.default_rng(0)
    root = random.normal(size=(12, 12))
    terms = {
        "dense": Term("dense", random.random((BINS, 3))),
        "narrow": Term("narrow", runs(random, 40, 9), 2.0),
        "wide": Term("wide", runs(random, 6, 90), 5.0),
        "tied": Term("tied", runs(random, 12, 20), root @ root.T + np.eye(12)),
    }
    design, weights = Design([terms[name] for name in names.split()]), random.random(BINS)
    unit = np.eye(design.size)
    columns = design.predict(unit)
    covariance = np.linalg.inv(columns.T * weights @ columns + design.restraint(unit))
    information = design.information(weights)
    assert information.inverse_columns(slice(None)) == pytest.approx(covariance, abs=1e-6)
    assert information.solve(unit[1]) == pytest.approx(covariance[1], abs=1e-6)


def test_peaks_that_cannot_be_told_apart_get_a_huge_variance():
    twins = Runs(BINS, np.array([5, 5]), np.array([0, 2, 4]), np.array([1.0, 2, 1, 2]))
    assert Design([Term("twins", twins)]).information(np.ones(BINS)).solve(np.array([1.0, 0]))[0] > 1e8
