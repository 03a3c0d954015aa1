"""The shipped models on what they were not trained on: Geant4's events, and measured frames."""

import numpy as np
import pytest

from lowcount import tritium
from lowcount.tritium import classifiers
from lowcount.tritium.classifiers.trained import TITLES
from lowcount.tritium.counting import count_candidates
from lowcount.tritium.method import Method
from lowcount.tritium.survey import survey_frames
from lowcount.workflows.tritium_paper import compare


@pytest.fixture(scope="module")
def found(data):
    lists = {"deposits": "E_tritium_events.npz", "background_deposits": "H_isotropic_events.npz"}
    return compare(clusters=20_000, data=data / "ccd", **{key: data / "geant4" / name for key, name in lists.items()})


def test_the_loss_on_geant4s_events(found):
    for method in found.methods:
        assert found.on_lists[method.name].mda < 1.1 * method.sensitivity.mda, method.name


def test_all_six_tell_the_measured_source_from_the_background(found, tmp_path):
    assert len(found.on_frames.accepted) == 6
    for row in found.on_frames.accepted:
        assert row.source > 0.55 > 0.35 > row.blank, row.name
    found.write_report(tmp_path / "report.html")
    assert "Measured, with 12" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_calibrated_on_one_amplifier_the_share_accepted_in_another_is_predicted(data):
    paths = [data / "ccd" / "lbnl_tritium" / f"{name}.fits.fz" for name in ("tritium", "background")]
    calibration = tritium.calibrate(paths[0], "tritium", setup=tritium.Setup(readout={"hdus": [1]}))
    setup = tritium.Setup(readout={"hdus": [4]})
    count = count_candidates(*(survey_frames([path], setup.readout, calibration).readings for path in paths), setup)
    shares = {}
    for name in TITLES:
        method = Method.build(count, setup, calibration, classifiers.builder(name))
        seen, simulated = method.observe(count), method.templates.simulated
        cut = np.quantile(simulated.score[simulated.score >= 0], 0.05)
        tallies = (simulated, seen.sample, seen.blank)
        shares[name] = [float(np.mean(t.score[(t.kev > 2) & (t.kev < 18)] > cut)) for t in tallies]
    print(shares)
    for name, (predicted, source, background) in shares.items():
        assert source == pytest.approx(predicted, abs=0.1), name
        assert background < 0.35, name
