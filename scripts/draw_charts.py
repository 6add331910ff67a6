#!/usr/bin/env python3
"""Measures and draws the charts in docs/charts again: all of them, or those that are named.

A chart is an image that follows a `peakmark run` command in the docs. It is the first chart of
that command's report, so the first parameter that varies is its axis.
"""

import argparse
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEAKMARK = (ROOT / os.environ.get("PEAKMARK_BUILD_DIR", "build")).resolve() / "bin/peakmark"
COMMAND_AND_IMAGE = re.compile(
    r"```sh\npeakmark (run [^`]*)```\s*!\[[^]]*]\(charts/([\w-]+)\.svg\)"
)
PANEL = re.compile(r"<figcaption>(.*?)</figcaption>\s*<div[^>]*>(<svg.*?</svg>)", re.DOTALL)
PANEL_SIZE = re.compile(r'width="([\d.]+)pt" height="([\d.]+)pt"')
USUAL_PANELS = ("Peak heap", "Peak RSS")
MORE_PANELS = {"dataset": ("Read",)}
MARGIN = 12
CAPTION_HEIGHT = 28


def documented_commands() -> dict[str, list[str]]:
    return {
        name: shlex.split(command.replace("\\\n", " "))
        for page in sorted(ROOT.glob("docs/*.md"))
        for command, name in COMMAND_AND_IMAGE.findall(page.read_text())
    }


def report_of(command: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for arguments in ([*command, "-o", "r.json"], ["report", "r.json", "-o", "r.html"]):
            subprocess.run([PEAKMARK, *arguments], cwd=folder, check=True)
        return Path(folder, "r.html").read_text()


def first_chart(page: str, captions: tuple[str, ...]) -> str:
    """These panels of it side by side, on white so that they can be read on a dark page."""
    section = page.split('<section class="chart">')[1].split("</section>")[0]
    parts, x, tallest = [], float(MARGIN), 0.0
    for caption, svg in PANEL.findall(section):
        if caption not in captions:
            continue
        width, height = map(float, PANEL_SIZE.findall(svg)[0])
        place = f'x="{x:g}" y="{CAPTION_HEIGHT}" width="{width:g}" height="{height:g}"'
        parts.append(f'<text x="{x:g}" y="20" style="font: bold 11px sans-serif">{caption}</text>')
        parts.append(re.sub(r"\s+", " ", PANEL_SIZE.sub(place, svg, count=1)))
        x, tallest = x + width + MARGIN, max(tallest, height)
    box = f"0 0 {x:g} {CAPTION_HEIGHT + tallest + MARGIN:g}"
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}">'
    return "\n".join(
        [opening, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"]
    )


def main() -> None:
    commands = documented_commands()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(commands))
    names = parser.parse_args().names or list(commands)
    if unknown := set(names) - set(commands):
        parser.error(f"no page shows the chart {', '.join(sorted(unknown))}")
    (ROOT / "docs/charts").mkdir(exist_ok=True)
    for name in names:
        chart = first_chart(report_of(commands[name]), USUAL_PANELS + MORE_PANELS.get(name, ()))
        (ROOT / f"docs/charts/{name}.svg").write_text(chart)


if __name__ == "__main__":
    main()
