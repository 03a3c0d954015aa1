"""The shipped models on what they were not trained on: Geant4's events, and measured frames."""

import pytest

from lowcount.workflows.tritium_paper import compare


@pytest.fixture(scope="module")
def found(data):
    lists = data / "geant4"
    return compare(
        clusters=40_000,
        data=data / "ccd",
        deposits=lists / "E_tritium_events.npz",
        background_deposits=lists / "H_isotropic_events.npz",
    )


def test_the_loss_on_geant4s_events(found):
    for method in found.methods:
        assert found.on_lists[method.name].mda < 1.1 * method.sensitivity.mda, method.name


def test_measured_frames(found, tmp_path):
    assert len(found.on_frames.accepted) == 6
    for row in found.on_frames.accepted:
        assert row.source == pytest.approx(row.simulated_tritium, abs=0.1), row.name
        assert row.blank < 0.3
    found.write_report(tmp_path / "report.html")
    assert "Measured, with 12 e- of noise" in (tmp_path / "report.html").read_text(encoding="utf-8")
