import base64
import json
import os
import sys
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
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


class ReadPage(HTMLParser):
    """The tags of an HTML page, the texts that a reader sees, and its figures with their arrays decoded."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.figures = [], [], []
        self.feed(html)
        self.text = "\n".join(self.texts).replace(" ± ", " +/- ")

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        def decoded(part):
            return np.frombuffer(base64.b64decode(part["bdata"]), part["dtype"]) if "bdata" in part else part

        if self.cdata_elem is None and text.strip():
            self.texts.append(text)
        elif self.cdata_elem and self.tags[-1] == ("script", {"type": "application/json"}):
            self.figures.append(json.loads(text, object_hook=decoded))


@pytest.fixture
def read_page():
    """read_page(path).text, .texts, .tags and .figures"""
    return lambda path: ReadPage(path.read_text(encoding="utf-8"))


@pytest.fixture
def while_watched(monkeypatch):
    """while_watched(actions): a watch does the next action in place of each sleep, and then gets Ctrl-C."""

    def play(actions):
        left = iter(actions)

        def sleep(_):
            if (action := next(left, None)) is None:
                raise KeyboardInterrupt
            action()

        monkeypatch.setattr("lowcount.workflows.watching.sleep", sleep)

    return play
