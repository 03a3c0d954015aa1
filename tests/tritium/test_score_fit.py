import numpy as np
import pytest

from lowcount.stats import Confidence, Result, net_counts
from lowcount.tritium.score_fit import Counts, fit_scores
from lowcount.tritium.templates import Bins, Templates


def templates(tritium, background, **variations):
    """The last entry of each is the share of bulk events."""
    changes = {cause: np.array(change)[:, None] for cause, change in variations.items()}
    return Templates(
        Bins(np.zeros(0)), np.array(tritium), changes, np.zeros(len(tritium)), 1, np.array(background), None
    )


SHAPED = templates([0.1, 0.3, 0.5, 0], [0.1, 0.03, 0.01, 0.5], width=[-0.02, -0.01, 0.04, 0])


def test_one_bin_without_bulk_events_is_a_counting_experiment():
    fit = fit_scores(Counts(np.array([130.0, 0]), np.array([400.0, 0]), 0.25), templates([0.5, 0], [0.5, 0.5]))
    plain = net_counts(130, 400, 0.25).times(2)
    assert (fit.events.value, fit.events.uncertainty) == pytest.approx((plain.value, plain.uncertainty))
    assert fit.events.variance.sigma(50) == pytest.approx(plain.variance.sigma(50))


@pytest.mark.parametrize(
    ("events", "background", "change"), [(0, 300, 1), (0, 3000, 1.3), (60, 3000, 0.7), (900, 300, 1)]
)
def test_bias_coverage_and_false_alarms(rng, events, background, change):
    blank = background * SHAPED.background
    draws = (
        Counts(1.0 * rng.poisson(events * SHAPED.tritium + change * blank), 1.0 * rng.poisson(2 * blank), 0.5)
        for _ in range(600)
    )
    results = [
        Result.of(fit_scores(counts, SHAPED).events, Confidence(), source="", nuclide="", unit="") for counts in draws
    ]
    misses = np.array([result.value - events for result in results])
    assert abs(misses.mean()) < 0.12 * misses.std()
    assert np.mean(np.abs(misses) < [result.counting_uncertainty for result in results]) == pytest.approx(
        0.68, abs=0.06
    )
    assert events or np.mean([result.detected for result in results]) < 0.075


def test_a_strong_signal_absorbs_an_error_in_the_width():
    shifted = SHAPED.tritium + 2 * SHAPED.variations["width"][:, 0]
    fit = fit_scores(Counts(1e5 * shifted + 1e3 * SHAPED.background, 1e3 * SHAPED.background), SHAPED)
    assert fit.events.value == pytest.approx(1e5, rel=0.002)
