import numpy as np
import pytest

from lowcount import learn, tritium
from lowcount.core.errors import UnusableDataError
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.classifiers.trained import Trained
from lowcount.tritium.training.examples import Split
from lowcount.tritium.training.recipes import recipe

pytest.importorskip("torch")

from lowcount.tritium.training.fitting import fit_classifier


@pytest.fixture(scope="module")
def split():
    setup = tritium.Setup()
    return Split.simulate(Conditions(setup, tritium.Response.of(setup.sensor), field="beam"), 4000)


@pytest.mark.parametrize(
    ("name", "changes", "parameters"),
    [
        ("bdt", {"trees": 20}, pytest.approx(20 * 15, rel=0.1)),
        ("cnn", {"epochs": 10, "batch_size": 64}, 9697),
        ("pfn", {"epochs": 2}, pytest.approx(56_500, rel=0.01)),
        ("vae", {"epochs": 8, "batch_size": 64}, pytest.approx(12_000, rel=0.05)),
    ],
)
def test_the_papers_models_learn_and_survive_export(split, name, changes, parameters):
    fitted = fit_classifier(name, recipe(name, "paper", 2800, changes), split, workers=1)
    model = fitted.model(split)
    before, after = split.test.scores(fitted.scorer), split.test.scores(Trained.of(model, split.conditions.response))
    assert fitted.parameters == parameters
    assert after.auc > 0.8
    assert np.mean(np.abs(after.signal - before.signal) < 1e-3) > 0.99
    assert b"networks.py" not in model.graph


def test_a_model_for_another_sensor_is_trained_swept_and_used(cli, tmp_path):
    setup, model, report = tmp_path / "setup.toml", tmp_path / "model.json", tmp_path / "sweep.html"
    setup.write_text("[sensor]\npixel_um = 10\n")
    options = ("--setup", setup, "--clusters", 4000, "--sweep", 3, "--set", "Trees=30", "--report", report)
    found = cli("tritium", "train", "--classifier", "BDT", "-o", model, *options, "--workers", 1, "--json").json
    best = min(found["sweep"], key=lambda trial: trial["figure"])
    assert learn.Model.load(model).settings["recipe"].items() >= {**best["settings"], "trees": 30}.items()
    assert found["sensitivity"]["auc"] > 0.93
    assert "<h2>The sweep</h2>" in report.read_text(encoding="utf-8")

    small = {"exposure_s": 3600, "amplifiers": 1, "rows": 300, "columns": 1000}
    tritium.simulate(tmp_path / "frames", events_per_frame=200, setup=setup, **small)
    scores = tritium.clusters(tmp_path / "frames", setup=setup, model=model)["score"]
    assert np.nanmedian(scores) > 0.7
    refused = cli("tritium", "clusters", tmp_path / "frames", "--model", model)
    assert (refused.status, "pixel size is 15 um" in refused.err) == (2, True)


def test_training_on_frames(draw):
    source, blank = draw(1, 20_000, exposure_s=3600)[0], draw(2, exposure_s=150_000, muons_per_cm2_h=0)[0]
    found = tritium.train("bdt", source=source, blank=blank, workers=1)
    assert found.sensitivity.auc > 0.88
    assert "measured" in found.model.settings["origin"]
    assert len(found.notes) == 2
    with pytest.raises(UnusableDataError, match="swapped"):
        tritium.train("bdt", source=blank, blank=source)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--classifier", "likelihood"], "no trainable classifier"),
        (["--preset", "papr"], "Did you mean 'paper'"),
        (["--set", "epoch=3"], "Did you mean 'epochs'"),
        (["--set", "epochs=0"], "impossible"),
        (["--noise-e", "0"], "not that of a CCD"),
        (["--source", "frames"], "needs both classes"),
        (["--source", "frames", "--blank", "others", "--noise-e", "3"], "their own noise"),
    ],
)
def test_bad_options(cli, tmp_path, arguments, message):
    refused = cli("tritium", "train", "-o", tmp_path / "model", *arguments)
    assert (refused.status, message in refused.err) == (2, True), refused.err
    assert not list(tmp_path.iterdir())
