"""The shipped models, which the base install runs."""

import subprocess
import sys

import numpy as np
import pytest

from lowcount import learn, tritium
from lowcount.core.errors import MismatchError
from lowcount.tritium import classifiers
from lowcount.tritium.classifiers import trained
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.setup import Sensor
from lowcount.tritium.training.examples import simulate_parts

NAMES = list(trained.TITLES)


def conditions(noise_e=3.5, wider=1.0, **sensor):
    setup = tritium.Setup(sensor=Sensor(**sensor))
    return Conditions(setup, tritium.Response.of(setup.sensor, noise_e).wider(wider))


@pytest.mark.parametrize(("noise_e", "wider", "trained_e"), [(2, 1.08, 3.5), (5, 1.0, 7), (12, 0.9, 12)])
def test_the_papers_sensor_is_served_at_any_usual_noise(noise_e, wider, trained_e):
    seen = conditions(noise_e, wider)
    test = simulate_parts(seen, {"test": 2000})["test"]
    for name in NAMES:
        classifier = classifiers.builder(name)(seen)
        scores = test.scores(classifier)
        assert f"with {trained_e:g} e- of noise" in classifier.built_from
        assert scores.auc > (0.85 if name == "vae" else 0.93), name
        assert 0 <= scores.background.min() <= scores.signal.max() <= 1
        assert len(classifier.score(test.tritium.clusters[:0])) == 0


@pytest.mark.parametrize("wider", [0.9, 1.09])
def test_matching_removes_most_of_a_difference_in_width(wider):
    def widths(seen):
        clusters = simulate_parts(seen, {"test": 2000})["test"].tritium.clusters
        matched, _ = trained.shipped("cnn", seen).matched(clusters)
        return np.median(matched.rms_x), np.median(matched.rms_y)

    assert widths(conditions(wider=wider)) == pytest.approx(widths(conditions()), rel=abs(wider - 1) / 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"noise_e": 0.2}, "noise of 1.75 to 14.4 e-"),
        ({"noise_e": 25}, "but the frames have 25 e-"),
        ({"wider": 1.3}, "surface width in x"),
        ({"bias_v": 25}, "surface width in y"),
        ({"pixel_um": 7.5, "wider": 0.5}, "pixel size is 7.5 um"),
    ],
)
def test_other_sensors_are_refused(changes, message):
    with pytest.raises(MismatchError, match=f"{message}.*tritium train"):
        trained.shipped("cnn", conditions(**changes))


def test_a_model_file_of_another_kind_is_refused(tmp_path):
    with pytest.raises(MismatchError, match="tritium cnn model, not a pfn"):
        classifiers.builder("pfn", trained.shipped_path("cnn", "isotropic", 3.5))(conditions())
    learn.Model.of(b"", kind="gamma network", conditions={}).save(tmp_path / "model")
    with pytest.raises(MismatchError, match="gamma network"):
        classifiers.builder(None, tmp_path / "model")(conditions())


@pytest.mark.parametrize("name", NAMES)
def test_an_assay_finds_the_activity(draw, name):
    result = tritium.assay(draw(1, 3000)[0], blank=draw(2)[0], classifier=name)["H-3"]
    assert result.value == pytest.approx(3000, abs=3 * result.counting_uncertainty)


def test_running_a_model_loads_no_training_library():
    code = (
        "import os, sys, numpy\n"
        "from lowcount import learn\n"
        "from lowcount.workflows.tritium_paper import compare\n"
        "learn.Model.load(sys.argv[1]).run(numpy.ones((1, 10, 10)))\n"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], {'torch', 'sklearn', 'optuna', 'onnx'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, trained.shipped_path("cnn", "isotropic", 3.5)]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == "1 set()"
