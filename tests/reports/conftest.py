import sys
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import pytest
from made_up_results import save


class PageParser(HTMLParser):
    """Builds an element tree, and fails on a tag that is closed out of turn."""

    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, dict(attrs))
        if tag in ("meta", "link"):
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)


@pytest.fixture(autouse=True)
def draws_with_this_python(monkeypatch):
    monkeypatch.setenv("PEAKMARK_PYTHON", sys.executable)


@pytest.fixture
def page_of_files(peakmark, tmp_path):
    def draw(*files):
        drawn = peakmark("report", *files, "-o", "report.html")
        assert drawn.returncode == 0, drawn.stderr
        parser = PageParser()
        parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))
        return parser.builder.close()

    return draw


@pytest.fixture
def page_of(page_of_files, tmp_path):
    return lambda cases, **fields: page_of_files(save(tmp_path / "in.json", cases, **fields))
