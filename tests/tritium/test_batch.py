import json
import os
import pickle
from concurrent.futures import Executor, Future
from contextlib import chdir

import pytest

from lowcount import tritium
from lowcount.core.errors import InputError

SMALL = {"amplifiers": 1, "rows": 400, "columns": 1600, "exposure_s": 7200}


class Elsewhere(Executor):
    """Sends each job and its outcome as bytes, and works in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder

    def submit(self, work, *arguments):
        future, (work, arguments) = Future(), pickle.loads(pickle.dumps((work, arguments)))
        with chdir(self.folder):
            future.set_result(pickle.loads(pickle.dumps(work(*arguments))))
        return future


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    folder, far = tmp_path_factory.mktemp("day"), tmp_path_factory.mktemp("far")
    with chdir(folder):
        for name, activity in {"blank": 0, "river": 400}.items():
            tritium.simulate(name, activity_mbq_ul=activity, frames=2, executor=Elsewhere(far), **SMALL)
    assert not os.listdir(far)  # noqa: PTH208
    (folder / "river/frame-0003.fits").write_bytes((folder / "river/frame-0001.fits").read_bytes()[:9000])
    (folder / "lost").mkdir()
    (folder / "lost/frame.fits").write_text("not a frame")
    return folder


def test_each_folder_is_a_sample_and_bad_files_stop_nothing(day, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(day)
    finished = cli("tritium", "assay", ".", "--each", "--blank", "blank", "--json", "--csv", tmp_path / "day.csv")
    answer = json.loads(finished.out)
    (river,) = answer["results"]
    assert (finished.status, river["source"]) == (2, "river")
    assert river["value"] == pytest.approx(400, abs=3 * river["uncertainty"])
    assert "1 of the sample's files could not be read" in river["flags"][0]
    assert [one["source"].replace("\\", "/") for one in answer["failed"]] == ["lost", "river/frame-0003.fits"]
    assert len((tmp_path / "day.csv").read_text().splitlines()) == 4
    assert tritium.assay("river", blank="blank", executor=Elsewhere(tmp_path))[0].value == river["value"]


def test_a_sheet_gives_each_sample_its_blank_and_its_ice(day):
    (day / "sheet.csv").write_text("Folder;Blank;Ice (nm)\nriver;blank;-5\nriver;blank;3000\n;blank;1\n")
    answer = tritium.assay_each(sheet=day / "sheet.csv")
    assert answer[0].detected
    assert answer.samples[0].provenance.settings["setup"].sample.ice_um == 3
    assert ["line 2" in answer.failed[0].message, "names no folder" in answer.failed[1].message] == [True, True]
    with pytest.raises(InputError, match="either"):
        tritium.assay_each(day / "river", sheet=day / "sheet.csv")
