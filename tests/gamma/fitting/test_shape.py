import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import interpolate, special

from lowcount.gamma.fitting.bins import Bins, Spline, live_channels
from lowcount.gamma.fitting.shape import TAILS, Shape
from lowcount.gamma.forward import in_channels, recorded

SHAPE = Shape.typical(np.linspace(0, 2000, 8193))
ONE = np.ones(1)


def test_without_tails_a_peak_is_a_gaussian_integrated_over_each_channel():
    parameters = SHAPE.parameters.copy()
    parameters[TAILS] = 0
    energy = np.array([661.657])
    expected = np.diff(special.ndtr((SHAPE.edges_kev - energy) / SHAPE.sigma_kev(energy)))
    assert in_channels(SHAPE.changed(parameters), energy, ONE) == pytest.approx(expected, abs=2e-5)


@given(st.floats(30, 1950))
def test_a_line_keeps_its_area_and_its_derivatives_add_none(energy_kev):
    profiles = SHAPE.profiles(SHAPE.edges_kev, np.array([energy_kev]))
    assert (profiles.counts @ ONE).sum() == pytest.approx(1, abs=1e-4)
    assert [(runs @ ONE).sum() for runs in (profiles.shift, profiles.widening, *profiles.tails)] == pytest.approx(
        [0] * 5, abs=1e-3
    )


def test_derivatives_are_those_of_the_profile():
    energy, step = np.array([900.0]), 0.05
    sigma, edges = SHAPE.sigma_kev(energy), SHAPE.edges_kev

    def counts(shift, widening):
        return SHAPE.profiles(edges, energy + shift * sigma, sigma * np.exp(widening)).counts @ ONE

    profiles = SHAPE.profiles(edges, energy)
    assert (counts(step, 0) - counts(-step, 0)) / (2 * step) == pytest.approx(profiles.shift @ ONE, abs=4e-3)
    assert (counts(0, step) - counts(0, -step)) / (2 * step) == pytest.approx(profiles.widening @ ONE, abs=4e-3)


def test_single_pulses_follow_the_shape_that_is_fitted():
    counts = recorded(SHAPE, np.full(400_000, 1332.5), np.random.default_rng(0))
    expected = in_channels(SHAPE, np.array([1332.5]), 400_000 * ONE)
    full = expected > 10
    assert np.mean((counts[full] - expected[full]) ** 2 / expected[full]) < 1.7


def test_bins_keep_every_count_and_the_spline_is_a_b_spline():
    counts = np.random.default_rng(0).poisson(30, SHAPE.channels).astype(float)
    bins = Bins.of(counts, SHAPE, 100, 8000)
    assert bins.counts.sum() == counts[bins.edges[0] : bins.edges[-1]].sum()
    spline = Spline.for_counts(bins, SHAPE)
    coefficients = np.random.default_rng(1).random(len(spline.anchors))
    reference = interpolate.BSpline(np.pad(spline.knots, 2, "edge"), coefficients, 2)(bins.centres)
    assert spline.columns @ coefficients == pytest.approx(reference * bins.widths)


def test_thresholds_are_cut_off_but_a_sparse_spectrum_is_not():
    counts = np.zeros(4096)
    counts[2000:2006] = 10
    assert live_channels(counts) == (4, 4092)
    counts[90:4000] += 50
    assert live_channels(counts) == pytest.approx((94, 3996), abs=1)
