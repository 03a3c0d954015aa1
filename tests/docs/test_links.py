import re

import pytest
from manual_pages import PAGES, ROOT, Page, in_code

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def links(page):
    """The file and the anchor of each link that stays in the repository."""
    found = [target.partition("#") for target in re.findall(r"\]\(([^)\s]+)\)", page.prose) if "://" not in target]
    return [((page.path.parent / name).resolve() if name else page.path.resolve(), anchor) for name, _, anchor in found]


def anchors(page):
    """As GitHub makes them."""
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading, _ in page.sections()]


@each_page
def test_links_lead_to_a_file_and_to_one_heading(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchors(Page(path)).count(anchor) != 1)
    ]
    assert broken == []


@each_page
def test_the_scripts_and_tests_that_a_page_names_exist(page):
    code = " ".join([*in_code(page.prose), *(block.text for block in page.blocks())])
    named = re.findall(r"(?<![\w/])(?:benchmarks|tools|tests|src)/[\w/*]*(?:\.py)?", code)
    assert [name for name in named if not any(ROOT.glob(name.rstrip("/")))] == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert {page.path.resolve() for page in others} <= {path for path, _ in links(readme)}


def test_the_pages_that_the_code_names_exist():
    sources = [path for folder in ("src", "tools", "benchmarks") for path in (ROOT / folder).rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text(encoding="utf-8"))}
    assert named <= {page.name for page in PAGES}


def test_the_readmes_test_command_is_the_one_that_ci_runs():
    (command,) = [block.text for block in Page("README.md").blocks() if "pytest" in block.text]
    script = (ROOT / ".ci/run").read_text(encoding="utf-8").replace(" --quiet", "").replace(" --clear", "")
    assert set(command.strip().split(" && ")) <= set(script.splitlines())
