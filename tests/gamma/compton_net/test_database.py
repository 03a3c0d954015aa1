from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowcount import gamma
from lowcount.core.errors import BadValueError
from lowcount.gamma.compton_net.database import CONTAMINANTS, LINES_KEV, Database, clean_from_kev
from lowcount.gamma.compton_net.responses import EDGES_KEV, simulated_responses
from lowcount.gamma.forward import rebinned
from lowcount.gamma.thinning import halves, thinned
from lowcount.gamma.transfer import templates_for


@pytest.fixture(scope="module")
def database(lab):
    known = lab.calibration
    return Database(simulated_responses(templates_for(known, None), known.shape, [*LINES_KEV, *CONTAMINANTS]))


def test_the_database_is_that_of_section_2_3(database):
    assert (len(database.training), len(database.test)) == (700_000, 175_000)
    assert database.test[0] > replace(database, size=10**9).training[-1]
    samples = database.samples(database.test[:300])
    assert {sample.nuclide for sample in samples} == set(LINES_KEV)
    assert 50 <= min(sample.area for sample in samples) < 60 < 4000 < max(sample.area for sample in samples) <= 5000
    for sample in samples:
        own, *others = sample.parts.values()
        above = EDGES_KEV[:-1] >= clean_from_kev(sample.nuclide)
        assert others and all(other[above].sum() <= 1e-3 * other.sum() for other in others)
        assert own[np.abs(EDGES_KEV[:-1] - sample.energy_kev) < 6].sum() == pytest.approx(sample.area, rel=0.1)
    mean = np.array([sum(sample.parts.values()).sum() for sample in samples])
    assert np.std(([sample.counts.sum() for sample in samples] - mean) / np.sqrt(mean)) == pytest.approx(1, abs=0.12)
    assert np.array_equal(database[7].counts, database[7].counts)


@given(st.integers(16, 20_000), st.floats(0, 30), st.floats(100, 2000), st.floats(0.9, 1.1))
def test_rebinning_loses_no_count_and_moves_none_far(channels, offset_kev, span_kev, bend):
    edges = offset_kev + span_kev * np.linspace(0, 1, channels + 1) ** bend
    counts = np.random.default_rng(channels).poisson(3, channels) * 1.0
    moved = rebinned(counts, edges, EDGES_KEV)
    assert moved.sum() == pytest.approx(counts.sum()) and moved.min() >= 0
    assert moved @ (EDGES_KEV[1:] - 0.25) == pytest.approx(
        counts @ (edges[1:] + edges[:-1]) / 2, abs=0.25 * counts.sum()
    )


def test_thinning_leaves_independent_poisson_counts():
    random = np.random.default_rng(0)
    long = gamma.Spectrum(random.poisson(200, 8192), live_s=1000, real_s=1100)
    short, (one, other) = thinned(long, 0.1, random), halves(long, random)
    assert (short.live_s, short.real_s) == pytest.approx((100, 110))
    assert (short.counts.mean(), short.counts.var()) == pytest.approx((20, 20), rel=0.05)
    assert np.array_equal(one.counts + other.counts, long.counts)
    assert abs(np.corrcoef(one.counts, other.counts)[0, 1]) < 0.04
    with pytest.raises(BadValueError, match="whole numbers"):
        thinned(gamma.Spectrum(long.counts / 3, live_s=1), 0.1, random)
