import json

import numpy as np
import pytest

from lowcount import learn
from lowcount.core.errors import MismatchError, MissingExtraError, UnreadableFileError

CONDITIONS = {"gain": learn.Range.around(2.0, 0.9, 1.1, "keV")}


@pytest.fixture
def model():
    return learn.Model.of(b"no graph", kind="test", conditions=CONDITIONS)


def test_round_trip_and_damaged_weights(model, tmp_path):
    path = tmp_path / "model"
    model.save(path)
    assert learn.Model.load(path) == model
    content = json.loads(path.read_text())
    path.write_text(json.dumps({**content, "graph_base64": "A" + content["graph_base64"][1:]}))
    with pytest.raises(UnreadableFileError, match="checksum"):
        learn.Model.load(path)


def test_a_graph_that_cannot_run_is_bad_input(model):
    with pytest.raises(UnreadableFileError, match="cannot be run"):
        model.run(np.ones((1, 2)))


def test_conditions(model):
    model.check({"gain": 2.1, "other": 5}, "Train again")
    with pytest.raises(MismatchError, match=r"the gain is 3 keV, outside 1\.8 to 2\.2 keV\. Train again"):
        model.check({"gain": 3.0}, "Train again")
    assert model.misfits({}) == ["the gain is not known"]
    assert model.misfits({"gain": float("nan")})


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("lowcount.core.extras.find_spec", lambda name: None)
    with pytest.raises(MissingExtraError, match=r'pip install .*"torch'):
        learn.require_training()
