import numpy as np
import pytest

from lowcount.transport import ROOM_BACKGROUND, Photons, Slab, Tritium
from lowcount.transport.geant4.layout import Layer, layers
from lowcount.transport.geant4.primaries import draw_primaries


def draw(source):
    return draw_primaries(Slab(), source, 100_000, np.random.default_rng(1))


def test_tritium_fills_the_ice_and_has_its_known_mean_energy():
    rows = draw(Tritium())
    assert rows["kev"].mean() == pytest.approx(5.69, abs=0.04)
    assert np.quantile(rows["start_um"][:, 2], [0, 0.5, 1]) == pytest.approx([-3, -1.5, 0], abs=0.02)
    assert (rows["direction"] ** 2).mean(axis=0) == pytest.approx([1 / 3] * 3, abs=0.005)


def test_an_isotropic_field_enters_both_faces_from_outside_by_the_cosine_law():
    rows = draw(Photons(ROOM_BACKGROUND, "isotropic"))
    cosine, z_um = rows["direction"][:, 2], rows["start_um"][:, 2]
    assert (cosine.mean(), abs(cosine).mean()) == pytest.approx((0, 2 / 3), abs=0.007)
    assert np.all(np.where(cosine > 0, z_um < -3, z_um > 625))
    assert np.mean(rows["kev"] == 1461) == pytest.approx(0.2, abs=0.005)


def test_layers_split_where_a_rule_changes_and_none_is_empty():
    edges = [(-3, 0, False), (0, 0.01, False), (0.01, 0.06, True), (0.06, 20, True), (20, 625, True)]
    assert layers(Slab(3, 10, 50)) == edges
    assert [layer.step_limit_um for layer in layers(Slab(3, 10, 50))] == [None, 0.02, 0.02, 0.02, None]
    assert layers(Slab(0, 0, 0, 5)) == [Layer(0, 5, True)]
    assert layers(Slab(0, 30_000)) == [(0, 20, False), (20, 30, False), (30, 625, True)]
