"""Times the page of a real profile of 100,000 stacks: .venv/bin/python -m scripts.overhead.page"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PEAKMARK = (ROOT / os.environ.get("PEAKMARK_BUILD_DIR", "build")).resolve() / "bin/peakmark"
STACKS = 100_000
ROUNDS = 5
UNTIL_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def draw_page(folder: Path) -> Path:
    program, page = folder / "stacks", folder / "page.html"
    source = ROOT / "scripts/overhead/workloads/stacks.cpp"
    for command in (
        ["c++", "-std=c++20", "-O2", "-g", source, "-o", program],
        [PEAKMARK, "profile", "-o", folder / "p.json", "--", program, STACKS],
        [PEAKMARK, "report", folder / "p.json", "-o", page],
    ):
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return page


def time_steps(browser: Browser, page_file: Path) -> dict[str, tuple[float, float]]:
    """For each step, until it is on the screen: seconds, and CPU seconds of the tab's process."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, offline=True)
    page = context.new_page()
    session = context.new_cdp_session(page)
    session.send("Performance.enable")

    def clocks() -> tuple[float, float]:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return time.monotonic(), next(m["value"] for m in metrics if m["name"] == "ProcessTime")

    steps: dict[str, Callable[[], object]] = {
        "Open": lambda: page.goto(page_file.as_uri()),
        "Switch the measure": lambda: page.click("button:text-is('Allocations')"),
        "Invert": lambda: page.click("button:text-is('Invert')"),
        "Search": lambda: page.fill(".flame input", "descend"),
    }
    times = {}
    for name, step in steps.items():
        before = clocks()
        step()
        page.evaluate(UNTIL_PAINTED)
        after = clocks()
        times[name] = (after[0] - before[0], after[1] - before[1])
        if page.locator(".box").count() < 2:
            sys.exit(f"The flame graph is empty after the step '{name}'.")
    context.close()
    return times


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("There is no chromium. Run scripts/setup test.")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page_file = draw_page(Path(folder))
        browser = playwright.chromium.launch(executable_path=chromium)
        rounds = [time_steps(browser, page_file) for _ in range(ROUNDS)]
        print(f"{STACKS:,} stacks in {page_file.stat().st_size / 1e6:.1f} MB,", end=" ")
        print(f"Chromium {browser.version}, medians of {ROUNDS}\n")
    print("| Step | Time | CPU time |\n|---|--:|--:|")
    for name in rounds[0]:
        wall, cpu = map(statistics.median, zip(*(times[name] for times in rounds), strict=True))
        print(f"| {name} | {wall:.2f} s | {cpu:.2f} s |")


if __name__ == "__main__":
    main()
