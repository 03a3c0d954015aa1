from dataclasses import replace

import numpy as np
import pytest

from lowcount import report, tritium
from lowcount.stats.result import FailedFile
from lowcount.tritium.silicon import KEV_PER_ELECTRON

NAME = "=1+1 <b>ice</b>"


@pytest.fixture(scope="module")
def sample(draw):
    return replace(draw(1, 6000)[0], source=NAME)


@pytest.fixture(scope="module")
def answer(draw, sample):
    return tritium.assay([sample, draw(2, 6000)[0]], blank=draw(3)[0])


def test_the_view_shows_the_clusters_that_were_counted_and_a_fit_that_adds_up(answer):
    view = answer.view
    counted = view.sample.clusters[view.sample.counted]
    assert len(counted) == answer.measurement.sample_counts
    kev = counted.total_charge.astype(float) * KEV_PER_ELECTRON
    assert np.array_equal(np.histogram(kev, view.spectrum.edges)[0], view.spectrum.sample)
    for histogram in view.spectrum, view.scores:
        assert (histogram.background + histogram.tritium).sum() == pytest.approx(histogram.sample.sum(), rel=0.05)
    assert "view" not in answer.to_dict()


def test_the_page_has_the_answer_and_every_picture(answer, tmp_path, read_page):
    report.write(answer, tmp_path / "r.html")
    page = read_page(tmp_path / "r.html")
    order = [NAME, answer["H-3"].reported, "HDU 2:", "Rejected", "Fitted spectrum", "Uncertainty budget", "Signature"]
    places = [page.text.index(text) for text in order]
    assert places == sorted(places)
    assert "b" not in {tag for tag, _ in page.tags}
    assert sum(tag == "img" for tag, _ in page.tags) == 30
    assert [figure["data"][0]["type"] for figure in page.figures] == ["image"] * 3 + ["scatter"] * 2

    rings, image = page.figures[1]["data"][1], answer.view.images()[0]
    top, left = answer.view.readings[0].corner
    assert len(rings["x"]) > 50
    assert (image[rings["y"].astype(int) - top, rings["x"].astype(int) - left] > 4).all()


def test_the_frame_is_shown_only_while_it_is_the_one_that_was_assayed(answer, sample, draw, tmp_path, read_page):
    inverted = replace(sample, images=tuple(replace(image, pixels=-image.pixels) for image in sample.images))
    assert np.array_equal(replace(answer.view, frame=inverted).images(), answer.view.images(), equal_nan=True)
    for other in draw(9, 6000)[0], tmp_path / "gone.fits":
        assert replace(answer.view, frame=other).images() == []
    report.write(replace(answer, view=replace(answer.view, frame=other)), tmp_path / "r.html")
    assert "The frame is not shown" in read_page(tmp_path / "r.html").text


def test_frames_with_no_cluster_and_no_blank_give_a_limit(rng, tmp_path, read_page):
    answer = tritium.assay(tritium.Frame.from_arrays(rng.normal(0, 3.5, (100, 200)), exposure_s=600, gain_adu_per_e=1))
    report.write(answer, tmp_path / "r.html")
    page = read_page(tmp_path / "r.html")
    assert answer["H-3"].reported.startswith("< ")
    assert {"limit only", "The sample has no candidates.", *answer["H-3"].flags} <= set(page.texts)
    assert answer.rows()[0]["reported"] == answer["H-3"].reported


def test_a_calibration_shows_each_amplifiers_widths(draw, tmp_path, read_page):
    calibration = tritium.calibrate(draw(5, 20_000)[0], "tritium")
    report.write(calibration, tmp_path / "r.html")
    page = read_page(tmp_path / "r.html")
    assert "Good amplifiers: 2 of 2." in page.texts
    along_rows = next(trace for trace in page.figures[0]["data"] if trace["name"] == "HDU 2")
    assert along_rows["y"][0] == calibration.amplifier(2).widths.x_px


def test_a_batch_lists_every_sample_and_failure(answer, tmp_path, read_page):
    results = [replace(answer["H-3"], source=f"ice {number}") for number in range(30)]
    samples = [replace(answer, results=(result,), view=None) for result in results]
    failed = (FailedFile("torn", "it is cut short"),)
    report.write(
        tritium.TritiumBatch(tuple(results), answer.provenance, tuple(samples), failed=failed), tmp_path / "r.html"
    )
    page = read_page(tmp_path / "r.html")
    assert {"ice 29", "it is cut short"} <= set(page.texts)
    assert page.texts.count("Uncertainty budget") == 20
