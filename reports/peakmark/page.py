"""Turns the report JSON into one HTML page that needs no other file."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from peakmark import canvas, report, sweep_charts, text

METRIC_TITLES = {
    "peak_heap_bytes": "Peak heap",
    "heap_growth_bytes": "Heap growth",
    "peak_rss_bytes": "Peak RSS",
    "peak_mapped_bytes": "Peak mapped",
    "peak_device_bytes": "Peak device",
    "allocations": "Allocations",
    "leaked_bytes": "Leaked",
    "read_bytes": "Read",
    "wall_seconds": "Time",
}


@dataclass(frozen=True)
class Panel:
    title: str
    svg: Markup | None
    gaps: Counter[str]  # How many cases are not drawn, by reason.


def panel(chart: report.Chart, metric: str) -> Panel:
    with canvas.styled():
        figure = sweep_charts.draw(chart, metric)
        # matplotlib escapes every text that it writes.
        svg = Markup(canvas.inline_svg(figure)) if figure else None
    return Panel(METRIC_TITLES[metric], svg, Counter(sweep_charts.gaps(chart, metric)))


def panels(chart: report.Chart) -> list[Panel]:
    memory = [panel(chart, "peak_heap_bytes"), panel(chart, "peak_rss_bytes")]
    # By memory alone, having no cache would always look best.
    return [*memory, panel(chart, "read_bytes")] if sweep_charts.heap_buys_reads(chart) else memory


def columns(cases: list[dict[str, Any]]) -> dict[str, str]:
    """The metrics that apply to some case or phase."""
    rows = [*cases, *(phase for case in cases for phase in case["phases"])]
    present = {metric for row in rows for metric in row["figures"]}
    return {metric: title for metric, title in METRIC_TITLES.items() if metric in present}


def visible(value: object) -> object:
    """Every text on its way into the page: bounded, and with its control characters spelled out."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return text.printable(text.shorten(value, 2048))
    return value


def write_page(json_path: str, html_path: str) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(panel=panel, panels=panels, columns=columns)
    environment.filters.update(bytes=text.format_bytes, metric=text.format_metric)
    environment.filters.update(counter=text.format_counter, shorten=text.shorten)

    content = json.loads(Path(json_path).read_bytes())
    page = environment.get_template("page.html").render(content)
    Path(html_path).write_text(page, encoding="utf-8")
