import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from lowcount import gamma, report
from lowcount.core.errors import UnwritableFileError
from lowcount.gamma.views import DRAWN_SPECTRA
from lowcount.stats.result import FailedFile, Result

NAME = '=1+1 <img src="x" onerror="alert(1)"><b>drum</b></script>'


@pytest.fixture(scope="module")
def answer(lab):
    spectrum = lab.count({"Cs-137": 40, "Co-60": 20}, extra=lab.line(1700.0, 400), source=NAME)
    return lab.assay(spectrum, nuclides="Cs-137,Co-60,Mn-54", mass=0.5, waste="iaea")


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def test_each_share_holds_the_counts_of_its_nuclide(lab, answer):
    view = answer.spectra[0].view
    shares = {share.name: share for share in view.shares}
    for name, bq in {"Cs-137": 40, "Co-60": 20}.items():
        true = np.cumsum(lab.mean_counts({name: bq}, 3600, room=False))
        in_range = np.ptp(np.interp(view.edges_kev[[0, -1]], lab.calibration.shape.edges_kev[1:], true))
        assert (shares[name].peaks + shares[name].continuum).sum() == pytest.approx(in_range, rel=0.06)
    assert shares["Other peaks"].peaks[np.abs(view.centres_kev - 1700) < 6].sum() == pytest.approx(400, rel=0.15)
    assert (view.continuum + sum(share.peaks for share in view.shares)).sum() == pytest.approx(
        view.counts.sum(), rel=0.01
    )


def test_the_page_states_the_answer_first_and_a_name_stays_text(answer, tmp_path, read_page):
    report.write(answer, tmp_path / "r.html")
    page = read_page(tmp_path / "r.html")
    order = [
        *(answer.waste[0].headline, "Covers", answer["Cs-137"].reported, answer["Mn-54"].reported, "not detected"),
        *("\nSpectrum\n", "Unexplained peaks", "Uncertainty budget", "\nFlags\n", "Provenance", "Signature"),
    ]
    places = [page.text.index(text) for text in order]
    assert places == sorted(places)
    assert f"Gamma assay of {NAME}" in page.texts
    assert not {"img", "b"} & {tag for tag, _ in page.tags}
    assert (tmp_path / "r.html").stat().st_size < 6e6

    traces = {trace.get("name"): trace for trace in page.figures[0]["data"]}
    assert traces.keys() >= {"Measured", "Fit", "Cs-137", "Co-60", "Blank"}
    assert traces["Unexplained"]["x"] == pytest.approx([1700], abs=0.5)
    assert np.std(traces["Residual"]["y"]) == pytest.approx(1, abs=0.15)


def test_results_are_rounded_to_their_uncertainty_and_limits_upwards(answer):
    found = replace(answer["Cs-137"], value=81.2345, uncertainty=2.468)
    assert found.reported == "81.2 +/- 2.5"
    assert replace(found, detected=False, upper=0.3401).reported == "< 0.35"
    assert Result.unknown(source=None, nuclide="H-3", unit="Bq", flags=[]).reported == "not measurable"


def test_what_is_drawn_stays_out_of_the_json(answer):
    assert "view" not in answer.to_dict()["spectra"][0]
    assert len(json.dumps(answer.to_dict())) < 20_000


def test_the_csv_has_verdicts_empty_spectra_and_failed_files(lab, answer, tmp_path):
    answer.write_csv(tmp_path / "one.csv")
    first, _, absent = rows_of(tmp_path / "one.csv")
    assert first["source"] == f"'{NAME}"
    assert float(first["value"]) == answer["Cs-137"].value
    assert (first["waste_verdict"], first["mass_kg"], first["start"]) == (
        answer.waste[0].verdict,
        "0.5",
        "2026-03-01T12:00:00",
    )
    assert float(first["unexplained_peaks_kev"]) == pytest.approx(1700, abs=0.5)
    assert (absent["detected"], absent["reported"]) == ("False", answer["Mn-54"].reported)

    (tmp_path / "torn.spe").write_text("$DATA:\n")
    lab.assay([lab.count({}, source="empty"), tmp_path / "torn.spe"]).write_csv(tmp_path / "two.csv")
    empty, torn = rows_of(tmp_path / "two.csv")
    assert (empty["source"], empty["reported"], empty["error"]) == ("empty", "no nuclide identified", "")
    assert torn["source"].endswith("torn.spe") and torn["error"] and not torn["value"]


def test_a_nuclide_that_was_not_asked_for_is_named_everywhere(lab, tmp_path, read_page):
    answer = lab.assay(lab.count({"Co-60": 20}), nuclides="Cs-137")
    report.write(answer, tmp_path / "r.html")
    for text in repr(answer), answer.rows()[0]["flags"], read_page(tmp_path / "r.html").text:
        assert "also holds Co-60" in text


def test_a_batch_keeps_few_views_and_prints_one_table(lab):
    batch = lab.assay([lab.count({"Cs-137": 30}, seed=seed, source=f"in/{seed}.spe") for seed in range(6)])
    assert sum(summary.view is not None for summary in batch.spectra) == DRAWN_SPECTRA
    table = batch.tables()[0]
    assert [row[0] for row in table.rows] == [f"{seed}.spe" for seed in range(6)]
    assert table.rows[5][table.header.index("Cs-137")] == batch.samples()[5].results[0].reported


def test_the_report_of_thousands_is_bounded_and_lists_what_is_not_clear(answer, tmp_path, read_page):
    names = [f"{'a long name ' * 8}{number}.spe" for number in range(3000)]
    verdicts = [replace(answer.waste[0], source=name, verdict="clear") for name in names]
    verdicts[-1] = replace(verdicts[-1], verdict="not clear")
    batch = replace(
        answer,
        results=tuple(replace(result, source=name) for name in names for result in answer.results),
        spectra=tuple(replace(answer.spectra[0], source=name, flags=(name,)) for name in names),
        waste=tuple(verdicts),
        failed=tuple(FailedFile(f"{NAME} {number}", "it is torn") for number in range(1000)),
        provenance=replace(answer.provenance, inputs=dict.fromkeys(names, "0" * 64)),
    )
    report.write(batch, tmp_path / "r.html")
    page = read_page(tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 6e6
    assert page.texts[page.texts.index("not clear") - 1] == names[-1]
    for text in "clear for 2999 of 3000", "1000 of the files could not be used", "of the 3000 samples are listed":
        assert text in page.text


def test_spectra_without_a_calibration_or_a_nuclide_and_calibrations(lab, tmp_path, read_page):
    pages = {
        "net counts of each main line": gamma.assay(lab.count({"Cs-137": 300, "Co-60": 300})),
        "No nuclide was identified": lab.assay(lab.count({}, live_s=300, source="caf\udce9.spe")),
        "lines of the standards agree": gamma.Calibration.load(lab.folder / "lab.cal"),
    }
    for text, answer in pages.items():
        report.write(answer, tmp_path / "r.html")
        page = read_page(tmp_path / "r.html")
        assert text in page.text
    drawn = [
        kev for trace in page.figures[0]["data"] if trace.get("showlegend") and "marker" in trace for kev in trace["x"]
    ]
    assert sorted(drawn) == sorted(point.energy_kev for point in lab.calibration.points)


def test_a_report_replaces_no_spectrum(lab, answer, cli, tmp_path):
    for name in "a.n42", "b.n42":
        gamma.write(lab.count({"Cs-137": 30}), tmp_path / name)
    before = (tmp_path / "a.n42").read_bytes()
    refused = cli("gamma", "assay", "--report", tmp_path / "a.n42", tmp_path / "b.n42")
    assert refused.status == 2 and ".html" in refused.err
    assert (tmp_path / "a.n42").read_bytes() == before
    with pytest.raises(UnwritableFileError, match="input"):
        report.write(
            replace(answer, provenance=replace(answer.provenance, inputs={tmp_path / "a.html": ""})),
            tmp_path / "a.html",
        )
