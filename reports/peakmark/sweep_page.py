"""Which metrics the charts and tables of a sweep show."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from peakmark import heat_map, report, sweep_charts, trade_off_chart
from peakmark.gallery import Gallery
from peakmark.text import METRIC_TITLES

# Most programs have none of these, and a column of zeros says nothing.
OCCASIONAL = ("peak_mapped_bytes", "peak_device_bytes", "peak_pinned_bytes", "peak_managed_bytes")
DRAWERS = {"peaks": sweep_charts.draw, "heat_map": heat_map.draw, "trade_off": trade_off_chart.draw}


@dataclass(frozen=True)
class Panel:
    title: str
    svg: Markup
    gaps: Counter[str]  # How many cases are not drawn, by reason.


def panel(gallery: Gallery, chart: report.Chart, metric: str) -> Panel:
    title = METRIC_TITLES[metric]
    svg = gallery.show(f"{chart['title']} ({title})", DRAWERS[chart["kind"]], chart, metric)
    return Panel(title, svg, Counter(sweep_charts.gaps(chart, metric)))


def panels(gallery: Gallery, chart: report.Chart) -> list[Panel]:
    def highest(metric: str) -> float:
        return max((one["median"] for one in sweep_charts.measured(chart, metric)), default=0)

    metrics = ["peak_heap_bytes", "peak_rss_bytes"]
    if highest("peak_device_bytes") > 0:
        metrics.insert(0, "peak_device_bytes")
    if highest("peak_mapped_bytes") > max(
        highest("peak_heap_bytes") / 4, sweep_charts.TELLING_BYTES
    ):
        metrics.append("peak_mapped_bytes")
    # By memory alone, having no cache would always look best.
    if sweep_charts.heap_buys_reads(chart):
        metrics.append("read_bytes")
    return [panel(gallery, chart, metric) for metric in metrics]


def is_telling(metric: str, figures: dict[str, Any]) -> bool:
    """Whether a row is a reason to show a metric. Its figures are numbers, or ranges."""
    if metric not in figures or metric not in OCCASIONAL:
        return metric in figures
    figure = figures[metric]
    if figure is None:
        return figures.get("peak_heap_bytes") is not None
    return bool(figure["high"] if isinstance(figure, dict) else figure)


def columns(rows: Iterable[dict[str, Any]]) -> dict[str, str]:
    """The titles of the metrics that say something about one of the rows."""
    present = {metric for row in rows for metric in row if is_telling(metric, row)}
    return {metric: title for metric, title in METRIC_TITLES.items() if metric in present}


def case_columns(cases: list[dict[str, Any]]) -> dict[str, str]:
    return columns(row["figures"] for case in cases for row in (case, *case["phases"]))
