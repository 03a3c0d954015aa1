import csv
import subprocess
import sys
from typing import ClassVar

import pytest

from lowcount.core.cache import cached
from lowcount.core.display import Displayed, Table
from lowcount.core.errors import BadValueError, SetupError, TooLargeError, UnreadableFileError, UnwritableFileError
from lowcount.core.files import expand, read_bytes, replacing, write_text
from lowcount.core.parallel import generator, ordered_map, threads
from lowcount.core.setup import SetupModel, SetupPath
from lowcount.core.spreadsheet import write_csv
from lowcount.core.storage import Stored
from lowcount.core.units import parse_duration_s, parse_mass_kg


class Note(Stored):
    FORMAT = "note"
    VERSION = 2
    MIGRATIONS: ClassVar = {1: lambda old: {"text": old["words"]}}

    text: str


class Bench(SetupModel):
    file: SetupPath
    width_mm: float


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a.txt") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]
    with pytest.raises(UnwritableFileError):
        write_text(tmp_path / "a.txt" / "b.txt", "under a file")


def test_files_that_are_absent_empty_or_too_large(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "large").write_bytes(bytes(11))
    for name, error in {"absent": UnreadableFileError, "empty": UnreadableFileError, "large": TooLargeError}.items():
        with pytest.raises(error, match=name):
            read_bytes(tmp_path / name, 10)
    assert expand([tmp_path, tmp_path / "large"], lambda path: path.name == "large") == [tmp_path / "large"]


def test_old_versions_are_migrated(tmp_path):
    (tmp_path / "old").write_text('{"format": "note", "version": 1, "words": "kept"}')
    assert Note.load(tmp_path / "old").text == "kept"


def test_a_damaged_cache_is_computed_again(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWCOUNT_CACHE", str(tmp_path))
    assert cached(Note, "key", lambda: Note(text="first")).text == "first"
    assert cached(Note, "key", lambda: Note(text="second")).text == "first"
    next(tmp_path.iterdir()).write_text('{"form')
    assert cached(Note, "key", lambda: Note(text="third")).text == "third"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_set_up_files_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / "bench.toml").write_bytes(
        "# Meßplatz\r\nFile = 'Proben\\März.spe'\r\n\r\nWIDTH_MM = 3\r\n".encode(encoding)
    )
    assert Bench.load(tmp_path / "bench.toml") == Bench(file=tmp_path / "Proben" / "März.spe", width_mm=3)


def test_an_unknown_key_suggests_the_nearest():
    with pytest.raises(SetupError, match="Did you mean 'width_mm'"):
        Bench.from_table({"file": "a", "with_mm": 3})


def test_users_text_stays_text(tmp_path):
    write_csv(tmp_path / "a.csv", ["name", "value"], [["=1+1", -2.5], ["b", float("nan")]])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as table:
        assert list(csv.reader(table))[1:] == [["'=1+1", "-2.5"], ["b", ""]]

    class Answer(Displayed):
        def tables(self):
            return [Table("<b>[red]", ["[/x]"], [["<script>"]])]

    assert "<b>[red]" in repr(Answer())
    assert "<script>" not in Answer()._repr_html_()


def test_quantities():
    assert parse_mass_kg("250 G") == 0.25
    assert parse_duration_s("1,5 h") == 5400
    for text in "1,500 g", "5", "0 kg", "-1 kg":
        with pytest.raises(BadValueError):
            parse_mass_kg(text)


def test_the_number_of_workers_changes_nothing():
    def draws(workers):
        with threads(workers) as executor:
            return list(ordered_map(lambda job: generator(7, job).random(), range(20), executor))

    assert draws(1) == draws(3)
    assert len(set(draws(1))) == 20


def test_help_loads_no_numerical_library():
    code = "import sys, lowcount.cli.main; assert not {'numpy', 'pydantic', 'scipy'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
