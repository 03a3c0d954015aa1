import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest

from lowcount.core.display import Table
from lowcount.core.errors import UnwritableFileError
from lowcount.report.page import Page, Plot, Section
from lowcount.report.style import figure, label

MARKUP = '</script><img src="x"> & <b>drum</b>'


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(page.html())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def plot(name="counts"):
    return Plot(figure("keV", "counts").add_scatter(x=np.arange(3), y=[1, 4, float("nan")], name=name), name)


def test_users_text_stays_text_everywhere():
    table = Table(MARKUP, [MARKUP], [[MARKUP]], [MARKUP])
    parsed = Parsed(Page(MARKUP, [Section(MARKUP, [MARKUP, table, plot(MARKUP)])], MARKUP))
    assert not {"img", "b"} & {tag for tag, _ in parsed.tags}
    assert parsed.texts.count(MARKUP) == 10


def test_a_figure_keeps_its_data_and_its_labels_hold_no_tags():
    html = Page("t", [Section("", [plot(label(MARKUP))])]).html()
    [trace] = json.loads(re.search(r'<script type="application/json">(.*?)</script>', html)[1])["data"]
    assert trace["y"] == [1, 4, None]
    assert "<" not in trace["name"]


def test_plotly_is_inlined_once_and_nothing_is_fetched():
    one, three = (Page("t", [Section("s", [plot()] * count)]) for count in (1, 3))
    assert 1e6 < len(one.html()) < len(three.html()) < len(one.html()) + 20_000
    links = [attributes[key] for _, attributes in Parsed(three).tags for key in ("src", "href") if key in attributes]
    assert links == ["data:,"]


def test_a_page_without_figures_is_small():
    assert len(Page("t", [Section("s", ["text"])]).html()) < 10_000


def test_a_page_is_written_as_utf8_or_refused_by_name(tmp_path):
    Page("3 µm", []).write(tmp_path / "new" / "page.html")
    assert "3 µm" in (tmp_path / "new" / "page.html").read_text(encoding="utf-8")
    with pytest.raises(UnwritableFileError, match="new"):
        Page("t", []).write(tmp_path / "new")
