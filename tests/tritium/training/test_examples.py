import numpy as np
import pytest

from lowcount import tritium
from lowcount.core.errors import BadValueError, TooLargeError
from lowcount.core.parallel import threads
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.training.examples import Split, simulate_parts
from lowcount.tritium.training.measured import measured_examples

SETUP = tritium.Setup()
CONDITIONS = Conditions(SETUP, tritium.Response.of(SETUP.sensor))


@pytest.fixture(scope="module")
def split():
    return Split.simulate(CONDITIONS, 3000)


def parts(split):
    return split.training, split.validation, split.test


def test_the_papers_selection_and_shares(split):
    assert [(len(part.tritium), len(part.background)) for part in parts(split)] == [(2100,) * 2, (600,) * 2, (300,) * 2]
    for side in (split.training.tritium, split.training.background):
        assert side.clusters.stamps.max(axis=(1, 2)).min() >= 4 * 3.5
        assert side.clusters.charge.max() * 3.75 < 20_000
    assert np.median(split.training.tritium.depth_um) < 1
    assert np.median(split.training.background.depth_um) == pytest.approx(312, abs=30)


def test_no_event_is_in_two_parts(split):
    divided = Split.divide(split.test, CONDITIONS, "")
    assert [len(part.tritium) for part in parts(divided)] == [210, 60, 30]
    for whole in (split, divided):
        depths = [set(part.tritium.depth_um) for part in parts(whole)]
        assert len(set.union(*depths)) == sum(map(len, depths))


def test_the_same_clusters_for_any_number_of_workers():
    one, two = (simulate_parts(CONDITIONS, {"test": 12_000}, 3, threads(workers))["test"] for workers in (1, 2))
    assert np.array_equal(one.background.clusters.stamps, two.background.clusters.stamps)


@pytest.mark.parametrize(("clusters", "error"), [(10, BadValueError), (10**9, TooLargeError)])
def test_sizes_out_of_range(clusters, error):
    with pytest.raises(error):
        Split.simulate(CONDITIONS, clusters)


def test_measured_classes_cannot_be_told_by_their_noise(draw):
    found = measured_examples(draw(1, 5000, noise_e=6)[0], draw(2, noise_e=2, exposure_s=36_000)[0], SETUP)
    sides = found.examples.tritium, found.examples.background
    edges = [1.4826 * np.median(np.abs(side.clusters.stamps[:, -1])) for side in sides]
    assert edges == pytest.approx([6, 6], rel=0.08)
    assert found.rate_ratio == pytest.approx(1 + 5000 * 0.085 / 15.15, rel=0.2)
