import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from lowcount.cli.main import run

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of measured files and Geant4 results."""
    if not os.environ.get("LOWCOUNT_DATA"):
        pytest.skip("LOWCOUNT_DATA is not set")
    return Path(os.environ["LOWCOUNT_DATA"]).resolve()


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capfd):
    """Run the command line in this process: cli("gamma", "info", path, "--json").json"""

    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["lowcount", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            run()
        return Finished(stop.value.code or 0, *capfd.readouterr())

    return invoke


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOWCOUNT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
