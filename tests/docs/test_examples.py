"""The manual's commands and Python blocks, run as a reader would run them.

All pages share one folder, which the two walk-throughs fill. They come first, as later pages replace their outputs.
"""

import ast
import csv
import inspect
import re
import shutil
import tomllib
from types import ModuleType

import pytest
from manual_pages import PAGES, Page
from typer.main import get_command

from lowcount import InputError, gamma
from lowcount.cli.main import app
from lowcount.gamma.formats import files as spectrum_files
from lowcount.tritium import classifiers

WALK_THROUGHS = [Page("docs/gamma.md"), Page("docs/tritium.md")]

ONLY_CHECKED = re.compile(
    r"\b(train|compare|design|physics|physics_studies|demo)\b(?![\w.-])"  # long; each has tests of its own
    r"|--model|--watch|--scheduler|cluster\(|(?i:geant4)|--deposits"
)
"""What is too long for a test, or needs another program or a count in progress."""

STAND_INS = {
    "sample.n42": ["sample.cnf", "spectra/0141.cnf"],
    "standard.n42": ["source.cnf", "spectra/0142.cnf"],
    "blank.n42": ["weekend.cnf"],
    "sample": ["week/monday"],
    "blank": ["week/blank"],
}
"""The other names that pages give to a reader's files. A spectrum's format is told by its content."""


def parse(words):
    """As the command line does, without running the command."""
    command = get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context(command.name, list(words))


def check_calls(source):
    """The block's imports work, and its calls to what they name fit the signatures."""
    tree, names = ast.parse(source), {}
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    exec(compile(ast.Module(imports, []), "imports", "exec"), names)
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        path = ast.unparse(call.func)
        if re.fullmatch(r"[\w.]+", path) and path.partition(".")[0] in names:
            target, keywords = eval(path, names), {word.arg: word for word in call.keywords}
            if not hasattr(target, "model_fields"):  # a validator may take other keys than the fields
                inspect.signature(target).bind(*call.args, **keywords)


def without_numbers(text):
    return [re.sub(r"[+-]?\d[\d.]*", "#", line).split() for line in text.splitlines() if line != "..."]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_fits_the_program(page):
    for block in page.blocks():
        for words in block.commands():
            parse(words)
        if block.language == "python":
            check_calls(block.text)
        if block.language == "toml" and not block.file:
            gamma.Setup.from_table(tomllib.loads(block.text))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("manual")


@pytest.fixture(scope="module")
def outputs():
    """What each command printed. None is run twice."""
    return {}


@pytest.fixture
def follow(folder, outputs, cli, monkeypatch):
    """Go through a page's blocks in order, in the shared folder."""
    monkeypatch.chdir(folder)
    monkeypatch.setattr(classifiers, "BUILDERS", dict(classifiers.BUILDERS))

    def go_through(page):
        printed, names = "", {}
        for block in sorted(page.blocks(), key=lambda block: not block.file):  # a file may stand below its command
            if block.file:
                (folder / block.file).write_text(block.text, encoding="utf-8")
            elif block.language == "text":
                assert [line for line in without_numbers(block.text) if line not in without_numbers(printed)] == []
            elif block.language == "python" and not ONLY_CHECKED.search(block.text):
                exec(compile(block.text, page.name, "exec"), names)
            for command in map(tuple, block.commands()):
                if command not in outputs and not ONLY_CHECKED.search(" ".join(command)):
                    finished = cli(*command)
                    assert finished.status == 0, f"{' '.join(command)}: {finished.err}"
                    outputs[command] = finished.out
                printed = outputs.get(command, "")

    return go_through


def results(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return {row["nuclide"]: row for row in csv.DictReader(stream)}


@pytest.mark.parametrize(
    ("page", "output", "truth"),
    [
        (WALK_THROUGHS[0], "sample", {"Cs-137": 8, "Co-60": 3, "Am-241": 0}),
        (WALK_THROUGHS[1], "tritium", {"H-3": 200}),
    ],
    ids=["gamma", "tritium"],
)
def test_a_walk_through_ends_in_a_true_result_and_its_report(page, output, truth, follow, folder, read_page):
    follow(page)
    found, report = results(folder / f"{output}.csv"), read_page(folder / f"{output}.html")
    assert set(found) == set(truth)
    for name, row in found.items():
        assert abs(float(row["value"]) - truth[name]) < 3 * float(row["uncertainty"])
        assert row["detected"].lower() == str(truth[name] > 0).lower()
        assert row["reported"] in report.text


@pytest.fixture
def readers_files(follow, folder):
    for page in WALK_THROUGHS:
        follow(page)
    if not (folder / "spectra").exists():
        (folder / "spectra").mkdir()
        for original, names in STAND_INS.items():
            for name in names:
                (shutil.copytree if (folder / original).is_dir() else shutil.copy)(folder / original, folder / name)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.blocks() and page not in WALK_THROUGHS], ids=lambda page: page.name
)
def test_the_examples_of_a_page_run(page, follow, readers_files):
    follow(page)


def test_the_example_of_a_new_format_reads_its_files(tmp_path, monkeypatch):
    (block,) = [block for block in Page("docs/development.md").blocks() if block.file == "acme.py"]
    module = ModuleType("acme")
    exec(block.text, vars(module))
    monkeypatch.setattr(spectrum_files, "_PARSERS", (module, *spectrum_files._PARSERS))
    path, text = tmp_path / "count", "ACME 590.5 600.5 2026-03-01T14:30 128\n" + "7\n" * 128

    path.write_text(text)
    spectrum = gamma.read(path)
    assert (spectrum.counts.sum(), spectrum.live_s, spectrum.start.isoformat()) == (896, 590.5, "2026-03-01T14:30:00")
    path.write_text(text[:-20])
    with pytest.raises(InputError, match="truncated"):
        gamma.read(path)
