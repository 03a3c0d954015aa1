import pytest

from lowcount.core.errors import UnreadableFileError
from lowcount.tritium.training import studies
from lowcount.workflows.tritium_paper import compare
from lowcount.workflows.tritium_paper.frames import sort_frames

TABLE_IV = {"classical": 4.6, "bdt": 3.7, "cnn": 1.8, "pfn": 1.9, "vae": 5.6}


def test_the_beam_field_reaches_table_iv(cli, tmp_path):
    report = tmp_path / "report.html"
    found = cli("tritium", "compare", "--field", "Beam", "--clusters", 12_000, "--report", report, "--json").json
    methods = {method["name"]: method for method in found["methods"]}
    assert list(methods) == [*TABLE_IV, "likelihood"]
    for name, published in TABLE_IV.items():
        method = methods[name]
        assert method["mda_known_background"] < method["mda_shape_fit"] < 1.1 * method["mda"]
        assert method["mda"] < published
        equation_2 = (4.653 * (240 * 24 * method["fpr"]) ** 0.5 + 2.706) / (1.57 * 24 * method["tpr"])
        assert method["mda"] == pytest.approx(equation_2)

    page = report.read_text(encoding="utf-8")
    assert [number for number in (7, 11, 12, 13, 14, 15, 16) if f"(Fig. {number})" not in page] == [14]
    assert set(found) == {"field", "methods", "noise_drift", "provenance"}


def test_full_adds_what_needs_training(monkeypatch, tmp_path):
    pytest.importorskip("torch")
    monkeypatch.setattr("lowcount.tritium.training.recipes._MOST_EPOCHS", 3)
    found = compare(clusters=2000, full=True, training_clusters=1000, repeats=2, workers=1)
    bdt = {point.clusters: point.mda for point in found.training_size if point.name == "bdt"}
    assert {point.name for point in found.training_size} == set(TABLE_IV)
    assert bdt[1000] < bdt[100]
    assert [row.features for row in found.ablation] == list(studies.ABLATIONS)
    assert found.ablation[0].auc > found.ablation[1].auc
    found.write_report(tmp_path / "report.html")
    assert "(Fig. 14)" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_frames_are_sorted_by_their_nearest_name(tmp_path):
    names = ["tritium/Background.fits", "tritium/1.fits", "Blank/2.fz", "fe55/3.fits", "tritium/notes.txt"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    source, blank = sort_frames(tmp_path)
    assert ([path.name for path in source], {path.name for path in blank}) == (["1.fits"], {"2.fz", "Background.fits"})
    with pytest.raises(UnreadableFileError, match="no frames of the source"):
        sort_frames(tmp_path / "fe55")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--field", "bean"], "Did you mean 'beam'"),
        (["--clusters", "5"], "too few"),
        (["--deposits", "list.npz"], "needs both"),
        (["--data", "absent"], "not a folder"),
        (["--setup", "setup.toml"], "only with --data"),
    ],
)
def test_bad_options(cli, arguments, message):
    refused = cli("tritium", "compare", *arguments)
    assert (refused.status, message in refused.err) == (2, True), refused.err
