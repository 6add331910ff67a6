#!/usr/bin/env python3
"""Profiles a scenario, and saves the top of its page as docs/report.png. Needs chromium in PATH."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parent.parent
PEAKMARK = (ROOT / os.environ.get("PEAKMARK_BUILD_DIR", "build")).resolve() / "bin/peakmark"
PICTURE = ROOT / "docs/report.png"
COMMANDS = (
    "run npy -p writer=buffer -p size=256MiB --stacks --repeats 1 --single-pass -o npy.json",
    "report npy.json -o npy.html",
)
WIDTH = 1100


def photograph(page_file: Path, chromium: str) -> None:
    """From the top of the page to the end of its flame graph."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": WIDTH, "height": 800}, offline=True)
        page.goto(page_file.as_uri())
        bottom = page.locator(".stage").evaluate("stage => stage.getBoundingClientRect().bottom")
        page.set_viewport_size({"width": WIDTH, "height": round(bottom) + 4})
        page.add_style_tag(content=".stage { max-height: none }")
        page.screenshot(path=PICTURE)


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("There is no chromium. Run scripts/setup test.")
    with tempfile.TemporaryDirectory() as folder:
        for command in COMMANDS:
            subprocess.run([PEAKMARK, *shlex.split(command)], cwd=folder, check=True)
        photograph(Path(folder, "npy.html"), chromium)
    Image.open(PICTURE).quantize(256, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
