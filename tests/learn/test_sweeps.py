import math

import pytest

from lowcount import learn
from lowcount.core.errors import UnusableDataError
from lowcount.report.training import sweep_figure

pytest.importorskip("optuna")

SPACE = {"rate": learn.Between(1e-4, 1), "dropout": learn.Between(0, 0.5), "size": (8, 16, 32)}


def bowl(settings):
    if settings["size"] == 32:
        raise UnusableDataError("the training diverged")
    return math.log10(settings["rate"] / 0.01) ** 2 + (settings["size"] != 16)


def test_finds_the_minimum_and_plots_the_trials_that_ended():
    found = learn.sweep(bowl, SPACE, 40)
    assert found.ranked[0].settings["size"] == 16
    assert 0.005 < found.ranked[0].settings["rate"] < 0.02
    assert found.ranked[-1].figure is None
    lines = sweep_figure(found).data
    assert list(lines[-1].x) == [*SPACE, "validation"]
    assert lines[-1].y[[0, 2, 3]] == pytest.approx([0.5, 0.5, 0], abs=0.08)
    assert len(lines) == sum(trial.settings["size"] != 32 for trial in found.trials)


def test_no_result_at_all_is_an_error():
    with pytest.raises(UnusableDataError, match="none of the 3 trials"):
        learn.sweep(lambda settings: math.nan, SPACE, 3)
