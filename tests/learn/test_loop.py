import numpy as np
import pytest

from lowcount import learn
from lowcount.core.errors import MismatchError, UnreadableFileError, UnusableDataError

torch = pytest.importorskip("torch")

SLOPES = np.array([[2.0], [-1.0]], np.float32)
PROBES = np.eye(2, dtype=np.float32)
SCHEDULE = learn.Schedule(epochs=4, batch_size=32, learning_rate=0.1, one_cycle=True)


def made_on_the_fly(rows, rng):
    inputs = rng.standard_normal((len(rows), 2), np.float32)
    return inputs, inputs @ SLOPES


def regression(validate=lambda network: float(np.abs(learn.predict(network, PROBES)[0] - SLOPES).max())):
    return learn.Task(1000, made_on_the_fly, lambda network, x, y: ((network(x) - y) ** 2).mean(), validate)


def line():
    return torch.nn.Linear(2, 1)


def with_dropout():
    return torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.Dropout(0.2), torch.nn.Linear(8, 1))


def test_learns_a_line_and_reports_progress():
    steps = []
    network, history = learn.fit(line, regression(), SCHEDULE, workers=1, progress=lambda *step: steps.append(step))
    assert learn.predict(network, PROBES)[0] == pytest.approx(SLOPES, abs=0.01)
    assert history[-1].loss < history[0].loss / 100
    assert steps == [(step, 128) for step in range(1, 129)]


def test_keeps_the_best_epoch():
    figures, seen = iter([3.0, 1.0, float("nan"), 2.0]), []

    def validate(network):
        seen.append(learn.predict(network, PROBES)[0])
        return next(figures)

    network, history = learn.fit(with_dropout, regression(validate), SCHEDULE, workers=1)
    assert [epoch.validation for epoch in history] == [3.0, 1.0, None, 2.0]
    assert np.array_equal(learn.predict(network, PROBES)[0], seen[1])


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    def interrupt(done, total):
        if done > 0.6 * total:
            raise KeyboardInterrupt

    path, steps = tmp_path / "run", []
    unbroken, history = learn.fit(with_dropout, regression(), SCHEDULE, workers=1)
    with pytest.raises(KeyboardInterrupt):
        learn.fit(with_dropout, regression(), SCHEDULE, workers=1, checkpoint=path, progress=interrupt)
    resumed, again = learn.fit(
        with_dropout, regression(), SCHEDULE, workers=1, checkpoint=path, progress=lambda done, _: steps.append(done)
    )
    assert steps[0] == 65
    assert [epoch.loss for epoch in again] == [epoch.loss for epoch in history]
    assert np.array_equal(learn.predict(resumed, PROBES)[0], learn.predict(unbroken, PROBES)[0])


def test_refuses_another_run_or_a_damaged_checkpoint(tmp_path):
    path = tmp_path / "run"
    learn.fit(line, regression(), SCHEDULE, workers=1, checkpoint=path)
    with pytest.raises(MismatchError, match="other data, settings"):
        learn.fit(line, regression(), SCHEDULE, seed=1, checkpoint=path)
    for content in (path.read_bytes()[:500], b"some notes"):
        path.write_bytes(content)
        with pytest.raises(UnreadableFileError, match="not a checkpoint"):
            learn.fit(line, regression(), SCHEDULE, checkpoint=path)


def test_divergence_is_an_error():
    with pytest.raises(UnusableDataError, match="diverged"):
        learn.fit(with_dropout, regression(), SCHEDULE.model_copy(update={"learning_rate": 1e30}), workers=1)
