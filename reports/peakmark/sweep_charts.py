"""One metric of a chart, as lines against a number or as groups of bars."""

import math

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from peakmark import canvas, report
from peakmark.text import format_bytes

LOG_SCALE_RANGE = 30  # From this ratio on, a linear axis would crowd the small values together.
TICK_GAP = 0.15  # Of the axis's length: the room that a label needs.
BAR_INCHES = 0.19
# The bars' names and figures take their room from the axis, which then has less for its ticks.
LETTER_INCHES = 0.085
MARGIN_INCHES = 0.6
TICK_INCHES = 0.8
TELLING_BYTES = 1 << 20


def figure_of(point: report.Point | None, metric: str) -> report.Figure | None:
    return point["figures"][metric] if point else None


def measured(chart: report.Chart, metric: str) -> list[report.Figure]:
    figures = (figure_of(point, metric) for one in chart["series"] for point in one["points"])
    return [figure for figure in figures if figure]


def heap_buys_reads(chart: report.Chart) -> bool:
    """Whether, in some series, the case with the most heap reads clearly less than the leanest."""
    for series in chart["series"]:
        pairs = sorted(
            (heap["median"], read["median"])
            for point in series["points"]
            if (heap := figure_of(point, "peak_heap_bytes"))
            and (read := figure_of(point, "read_bytes"))
        )
        if pairs:
            cost, saving = pairs[-1][0] - pairs[0][0], pairs[0][1] - pairs[-1][1]
            if cost >= TELLING_BYTES and saving >= max(TELLING_BYTES, pairs[0][1] / 10):
                return True
    return False


def why_missing(point: report.Point) -> str:
    return "not measured" if point["status"] == "ok" else point["status"].replace("_", " ")


def gaps(chart: report.Chart, metric: str) -> list[str]:
    """Why each case of the chart that has no figure has none."""
    points = (point for series in chart["series"] for point in series["points"] if point)
    return [why_missing(point) for point in points if not figure_of(point, metric)]


def tick_as_typed(axes: Axes, places: list[report.Place], is_log: bool) -> None:
    """Label the values that were measured, as far as there is room."""
    numbers = [place["number"] or 0 for place in places]
    positions = [math.log(number) for number in numbers] if is_log else numbers
    gap = (positions[-1] - positions[0]) * TICK_GAP
    kept = [0]
    for index, position in enumerate(positions[1:-1], start=1):
        if min(position - positions[kept[-1]], positions[-1] - position) >= gap:
            kept.append(index)
    kept.append(len(places) - 1)
    labels = [canvas.literal(places[index]["label"], 16) for index in kept]
    axes.set_xticks([numbers[index] for index in kept], labels)
    axes.xaxis.set_minor_locator(NullLocator())


def draw_lines(axes: Axes, chart: report.Chart, metric: str) -> list[Artist]:
    numbers = [place["number"] or 0 for place in chart["places"]]
    handles: list[Artist] = []
    for index, series in enumerate(chart["series"]):
        # A case that has no figure breaks the line; a place that has no case does not.
        cases = [(x, point) for x, point in zip(numbers, series["points"], strict=True) if point]
        figures = [(x, figure_of(point, metric)) for x, point in cases]
        colour = canvas.COLOURS[index]
        handles += axes.plot(
            [x for x, _ in figures],
            [figure["median"] if figure else math.nan for _, figure in figures],
            color=colour,
            marker=canvas.MARKERS[index],
            # Hollow and ever larger, so that series which coincide can all be seen.
            markerfacecolor="none",
            markersize=5 + index * 0.7 if len(numbers) <= 20 else 3,
            linewidth=1.4,
        )
        spreads = [(x, f["low"], f["high"]) for x, f in figures if f and f["low"] < f["high"]]
        if spreads:
            xs, lows, highs = zip(*spreads, strict=True)
            axes.vlines(xs, lows, highs, color=colour, linewidth=3, alpha=0.6)

    lowest = min(figure["low"] for figure in measured(chart, metric))
    highest = max(figure["high"] for figure in measured(chart, metric))
    is_log = 0 < numbers[0] * LOG_SCALE_RANGE <= numbers[-1]
    axes.set_xscale("log" if is_log else "linear")
    axes.set_xlabel(canvas.literal(chart["axis"], 48) + (" (log scale)" if is_log else ""))
    tick_as_typed(axes, chart["places"], is_log)
    # Against one log axis alone, steady growth would look explosive.
    if is_log and 0 < lowest * 4 <= highest:
        axes.set_yscale("log", base=2)
        axes.set_ylabel("log scale")
        canvas.tick_in_powers_of_two(axes.yaxis)
    else:
        canvas.tick_in_bytes(axes.yaxis, highest * 1.03)
        axes.set_ylim(bottom=0)
    axes.grid(axis="y")
    return handles


def draw_bars(axes: Axes, chart: report.Chart, metric: str) -> list[Artist]:
    count = len(chart["series"])
    thickness = 1 / (count + 0.8)
    handles: list[Artist] = []
    for index, series in enumerate(chart["series"]):
        colour, hatch = canvas.COLOURS[index], canvas.HATCHES[index]
        handles.append(Patch(facecolor=colour, hatch=hatch, edgecolor="white", linewidth=0))
        for place, point in enumerate(series["points"]):
            if point is None:
                continue
            y = place + (index - (count - 1) / 2) * thickness
            label, end = why_missing(point), 0.0
            if figure := figure_of(point, metric):
                label, end = format_bytes(figure["median"]), figure["high"]
                bar = (y, figure["median"], thickness * 0.92)
                axes.barh(*bar, color=colour, hatch=hatch, edgecolor="white", linewidth=0)
                if figure["low"] < figure["high"]:
                    axes.plot([figure["low"], end], [y, y], "|-", color=canvas.GREY, markersize=5)
            axes.annotate(label, (end, y), (4, 0), textcoords="offset points", va="center", size=9)

    labels = [canvas.literal(place["label"], 28) for place in chart["places"]]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    longest = max((len(line) for label in labels for line in label.splitlines()), default=0)
    room_inches = canvas.WIDTH_INCHES - MARGIN_INCHES - longest * LETTER_INCHES
    highest = max(figure["high"] for figure in measured(chart, metric))
    canvas.tick_in_bytes(axes.xaxis, highest * 1.15, max(2, int(room_inches / TICK_INCHES)))
    axes.set_xlim(left=0)
    axes.grid(axis="x")
    return handles


def draw(chart: report.Chart, metric: str) -> Figure | None:
    """None if no case has the metric. Call it within `canvas.styled()`."""
    if not measured(chart, metric):
        return None
    is_lines = chart["places"][0]["number"] is not None
    bars_inches = 0.6 + len(chart["places"]) * (len(chart["series"]) + 0.8) * BAR_INCHES
    figure = canvas.new_figure(3 if is_lines else bars_inches)
    handles = (draw_lines if is_lines else draw_bars)(figure.add_subplot(), chart, metric)
    canvas.add_legend(figure, handles, [series["label"] for series in chart["series"]])
    return figure
