import shlex
from pathlib import Path


def test_the_demo_recovers_its_truth_and_its_commands_work(cli, tmp_path, monkeypatch, read_page):
    answer = cli("demo", "--out", tmp_path / "demo", "--json").json
    assert {result["nuclide"] for result in answer["results"]} == set(answer["truth"])
    for result in answer["results"]:
        truth = answer["truth"][result["nuclide"]]
        assert abs(result["value"] - truth) < 3.5 * result["uncertainty"]
        assert result["detected"] == (truth > 0)
    for path, nuclide in zip(answer["reports"], ("Cs-137", "H-3"), strict=True):
        assert nuclide in read_page(Path(path)).texts

    monkeypatch.chdir(tmp_path / "demo")
    printed = cli("demo", "--out", ".").out
    assert "Simulated data" in printed
    commands = [shlex.split(line)[1:] for line in printed.splitlines() if line.startswith("  lowcount ")]
    assert [cli(*command).status for command in commands] == [0, 0, 0]

    (tmp_path / "demo/gamma.toml").write_text("# my own detector")
    assert "edited" in cli("demo", "--out", ".").err


def test_the_demo_writes_into_no_folder_of_the_users(cli, tmp_path):
    (tmp_path / "sample.n42").write_text("mine")
    assert cli("demo", "--out", tmp_path).status == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
