"""Output that is redirected on Windows is in a code page, and that of a scheduled job may be in ASCII."""

import json
import os
import subprocess
import sys

import pytest

from lowcount import gamma

NAME = "Проба Łódź 5 µg.spe"


def printed(encoding, *arguments):
    command = [sys.executable, "-c", "from lowcount.cli.main import run; run()", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode(encoding)


@pytest.fixture
def spectrum(tmp_path):
    gamma.write(gamma.Spectrum([7] * 256, live_s=100), tmp_path / NAME)
    return tmp_path / NAME


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_letters_that_the_console_lacks_are_escaped(spectrum, encoding):
    assert NAME.encode(encoding, "backslashreplace").decode(encoding) in printed(encoding, "gamma", "info", spectrum)


def test_json_keeps_a_name_in_any_encoding(spectrum):
    assert json.loads(printed("ascii", "gamma", "info", spectrum, "--json"))["source"] == str(spectrum)
