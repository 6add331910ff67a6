#!/usr/bin/env python3
"""Profiles a pandas job, and saves the top of its page as docs/report.png. Needs chromium."""

import os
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
JOB = """\
import numpy as np
import pandas as pd
import peakmark


def load(rows):
    random = np.random.default_rng(1)
    orders = pd.DataFrame({"customer": random.integers(0, 10**5, rows)})
    orders["note"] = [f"order {i}" for i in range(rows)]
    return orders


def enrich(orders):
    customers = pd.DataFrame({"customer": np.arange(2 * 10**5) // 2, "score": 0.5})
    joined = orders.merge(customers, on="customer")
    return joined.sort_values("note")


with peakmark.phase("load"):
    orders = load(2_000_000)
with peakmark.phase("join"):
    joined = enrich(orders)
del orders
with peakmark.phase("report"):
    text = joined.head(500_000).to_csv()
"""
COMMANDS = (
    ["profile", "-o", "etl.json", "--", "python", "etl.py"],
    ["report", "etl.json", "-o", "etl.html"],
)
WIDTH = 1100


def photograph(page_file: Path, chromium: str) -> None:
    """From the top of the page to the third row of its table, with the highest moment chosen."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": WIDTH, "height": 800}, offline=True)
        page.goto(page_file.as_uri())
        page.get_by_role("slider").press("p")
        page.get_by_role("slider").blur()
        page.add_style_tag(content=".stage { max-height: 16.5rem }")
        row = page.locator(".holders .site").nth(2)
        bottom = row.evaluate("row => row.getBoundingClientRect().bottom + scrollY")
        page.set_viewport_size({"width": WIDTH, "height": round(bottom) + 4})
        page.screenshot(path=PICTURE)


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("There is no chromium. Run scripts/setup test.")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "etl.py").write_text(JOB)
        os.utime(Path(folder, "etl.py"), (0, 0))  # A file as new as its run is not quoted.
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        variables = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT / "reports")}
        for command in COMMANDS:
            subprocess.run([PEAKMARK, *command], cwd=folder, env=variables, check=True)
        photograph(Path(folder, "etl.html"), chromium)
    Image.open(PICTURE).quantize(256, Image.Quantize.MEDIANCUT).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
