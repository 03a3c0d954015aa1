from dataclasses import replace

import numpy as np
import pytest

from lowcount.transport.deposits import Deposits
from lowcount.tritium import Response
from lowcount.tritium.response import diffusion_um
from lowcount.tritium.setup import Sensor
from lowcount.tritium.shapes import fit_shapes
from lowcount.tritium.width_scale import fit_scale
from lowcount.tritium.widths import Widths

RESPONSE = Response.of(Sensor())


def points(kev, depth_um, count=2000):
    zeros = np.zeros(count)
    return Deposits(np.arange(count), zeros, zeros, zeros + depth_um, zeros + kev, count)


def drawn(deposits, rng):
    tiles = np.zeros((deposits.n_events, 21, 21), np.float32)
    RESPONSE.draw(deposits, tiles, np.arange(len(tiles)), np.full((len(tiles), 2), 10.0), rng)
    return tiles


def test_charge_has_fano_statistics(rng):
    charge = drawn(points(6.0, 1), rng).sum(axis=(1, 2))
    assert charge.mean() == pytest.approx(6000 / 3.75, rel=1e-3)
    assert charge.var() == pytest.approx(0.119 * 1600, rel=0.1)


def test_each_electron_diffuses_on_its_own(rng):
    pixel = drawn(points(6.0, 1), rng)[:, 10, 12]
    assert pixel.var() == pytest.approx(pixel.mean(), rel=0.12)


@pytest.mark.parametrize("depth_um", [0, 300, 500])
def test_widths_follow_depth_and_energy(depth_um):
    shapes = fit_shapes(RESPONSE.clusters(points(10.0, depth_um, 500))[0])
    # Holland's law, written out for 140 K, 625 um, 70 V and 20 V; and the measured widening with energy.
    expected_um = np.sqrt(-235.63 * np.log(1 - (625 - depth_um) * 40 / (90 * 625))) * (11.9 + 1.35) / 11.9
    assert shapes.sigma_x_px.mean() == pytest.approx(expected_um / 15, rel=0.01)
    assert shapes.sigma_y_px.mean() == pytest.approx(expected_um / 15, rel=0.01)
    assert diffusion_um(Sensor(), 625.0) == 0


def test_the_seed_alone_fixes_the_clusters():
    first, again, other = (RESPONSE.clusters(points(3.0, 1, 2500), seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first[0].stamps, again[0].stamps)
    np.testing.assert_array_equal(np.unique(first[1]), np.arange(2500))
    assert not np.array_equal(first[0].charge, other[0].charge)


@pytest.mark.parametrize("factor", [0.8, 1.03, 1.9])
@pytest.mark.parametrize("in_bulk", [False, True])
def test_the_surface_width_is_found_from_either_kind_of_event(rng, factor, in_bulk):
    deposits = points(rng.uniform(1, 18, 2000), rng.uniform(0, 625, 2000) if in_bulk else 0.1)
    clusters, _ = replace(RESPONSE.wider(factor), noise_e=5.0).clusters(deposits)
    scale = fit_scale([(Widths.of(clusters), RESPONSE.widths)], prior_uncertainty=0.02)
    assert scale.factor == pytest.approx(factor, rel=0.035 if in_bulk else 0.008)
    assert (scale.surface_share < 0.1) == in_bulk
