import pytest

from lowcount.gamma.control.history import History

LIMITS = "limits", "--gross", 20, "--time", 10, "--blank", 5, "--blank-time", 10
DATA = {
    "a.n42": "damaged, but the only copy",
    "a.txt": "\n".join(map(str, range(100, 612))),
    "frame.fits": "SIMPLE",
    "setup.toml": "[detector]",
    "samples.csv": "file,mass\na.spe,1 kg",
}


@pytest.mark.parametrize("name", DATA)
@pytest.mark.parametrize(
    "command",
    [
        ("gamma", "assay", "b.n42", "--csv"),
        ("gamma", "calibrate", "b.toml", "-o"),
        ("tritium", "clusters", "b.fits", "-o"),
    ],
)
def test_an_output_replaces_no_data(cli, tmp_path, command, name):
    (tmp_path / name).write_text(DATA[name])
    finished = cli(*command, tmp_path / name)
    assert (finished.status, (tmp_path / name).read_text()) == (2, DATA[name])
    assert "would replace" in finished.err


def test_a_calibration_replaces_no_history(cli, tmp_path):
    History().save(tmp_path / "detector.json")
    assert "would replace a history" in cli("gamma", "calibrate", "b.toml", "-o", tmp_path / "detector.json").err


def test_earlier_results_are_replaced(cli, tmp_path):
    (tmp_path / "out.dat").write_text("old")
    assert [cli(*LIMITS, "--csv", tmp_path / "out.dat").status for _ in range(2)] == [0, 0]
    assert "decision_threshold" in (tmp_path / "out.dat").read_text()
