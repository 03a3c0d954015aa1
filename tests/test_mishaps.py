"""Damaged files, a full disk, Ctrl-C and a shared cache, met by whole processes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lowcount.core.errors import UnreadableFileError
from lowcount.gamma import Calibration
from lowcount.tritium import read_frame

TESTS = Path(__file__).parent
RUN = "from lowcount.cli.main import run; run()"
LIMITS = ["limits", "--gross", "90", "--time", "60", "--blank", "50", "--blank-time", "60"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and signals")


def python(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *map(str, arguments)], text=True, **streams | options)


def test_damaged_files_give_a_result_or_a_message():
    with python(TESTS.parent / "benchmarks/damaged_files.py", "--files", 1500) as process:
        table, errors = process.communicate()
    assert (process.returncode, errors) == (0, "")
    rows = [line.split("|")[3:5] for line in table.splitlines()[2:]]
    assert len(rows) == 5
    assert all(int(results) and int(messages) for results, messages in rows)


def test_one_changed_digit_of_a_stored_file_is_noticed_but_a_new_layout_is_no_change(tmp_path):
    Calibration.load(TESTS / "gamma/stored/gamma-1.cal").save(path := tmp_path / "a.cal")
    content = json.loads(path.read_text())
    path.write_text(json.dumps(content, indent=2, sort_keys=True), encoding="utf-8-sig", newline="\r\n")
    assert Calibration.load(path).lowest_kev == content["lowest_kev"]
    content["placements"][0]["response"]["peak"][0][9] *= 2
    path.write_text(json.dumps(content))
    with pytest.raises(UnreadableFileError, match="checksum"):
        Calibration.load(path)


@posix_only
def test_a_full_disk_leaves_the_old_output_and_a_message(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)); " + RUN
    (tmp_path / "a.csv").write_text("old")
    with python("-B", "-c", full, *LIMITS, "--csv", tmp_path / "a.csv") as process:
        _, errors = process.communicate()
    assert process.returncode == 2
    assert errors.startswith(f"Error: {tmp_path / 'a.csv'}: cannot be written")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "old")]

    with (tmp_path / "out").open("w") as out, python("-B", "-c", full, *LIMITS, "--json", stdout=out) as process:
        _, errors = process.communicate()
    assert (process.returncode, len(errors.splitlines())) == (1, 1), errors


@posix_only
def test_ctrl_c_leaves_only_whole_frames(tmp_path):
    interrupt_the_second_write = f"""
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
writes = []
def watch(event, arguments):
    if event == "open" and ".part" in str(arguments[0]) and arguments[0] not in writes:
        writes.append(arguments[0])
        if len(writes) == 2:
            os.kill(os.getpid(), signal.SIGINT)
sys.addaudithook(watch)
{RUN}"""
    arguments = [
        "tritium",
        "simulate",
        "-o",
        tmp_path / "run",
        "--frames",
        500,
        "--rows",
        50,
        "--columns",
        100,
        "--workers",
        1,
    ]
    with python("-c", interrupt_the_second_write, *arguments) as process:
        _, errors = process.communicate()
    assert process.returncode in (130, -signal.SIGINT), errors
    assert "Traceback" not in errors
    left = list((tmp_path / "run").iterdir())
    assert len(left) < 20
    assert all(not path.name.startswith(".") and read_frame(path).images for path in left)


def test_two_processes_share_a_cache(tmp_path):
    code = """
import sys
from lowcount.core.cache import cached
from lowcount.core.storage import Stored
class Note(Stored):
    FORMAT = "note"
    VERSION = 1
    text: str
print(flush=True)
sys.stdin.readline()
for key in map(str, range(100)):
    assert cached(Note, key, lambda: Note(text=key * 20_000)).text == key * 20_000
"""
    environment = os.environ | {"LOWCOUNT_CACHE": str(tmp_path)}
    pair = [python("-c", code, env=environment, stdin=subprocess.PIPE) for _ in range(2)]
    for process in pair:
        process.stdout.readline()
    for process in pair:
        print(file=process.stdin, flush=True)
    assert [(process.communicate()[1], process.returncode) for process in pair] == [("", 0)] * 2
    assert len([json.loads(path.read_text()) for path in tmp_path.iterdir()]) == 100
