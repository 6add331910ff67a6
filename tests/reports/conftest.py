import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

import pytest
from made_up_results import save
from playwright.sync_api import sync_playwright

SOURCE_DIR = Path(__file__).parents[2]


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


@pytest.fixture(scope="session")
def pipeline(tmp_path_factory):
    """programs/pipeline.cpp, built from a copy that is older than any run."""
    folder = tmp_path_factory.mktemp("pipeline")
    source = shutil.copy(Path(__file__).parent / "programs/pipeline.cpp", folder)
    os.utime(source, (1e9, 1e9))
    flags = ["-std=c++20", "-g", "-O0", f"-I{SOURCE_DIR}/bench/sdk/include", "-ldl"]
    subprocess.run(["c++", source, "-o", folder / "pipeline", *flags], check=True)
    return folder / "pipeline"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("There is no chromium in PATH. On Debian, scripts/setup installs it.")
    with sync_playwright() as playwright:
        # Pages come from files, so the browser has no use for any host.
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. The test fails if the page logs anything, throws, or asks for another file."""
    contexts, faults = [], []

    def open_page(name="report.html", width=1280, **options):
        address = (tmp_path / name).as_uri()
        viewport = {"width": width, "height": 800}
        contexts.append(browser.new_context(viewport=viewport, offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def open_report(peakmark, visit):
    def draw_and_open(*arguments):
        drawn = peakmark("report", *arguments, "-o", "report.html")
        assert drawn.returncode == 0, drawn.stderr
        return visit()

    return draw_and_open
