"""One metric of a chart, as lines against a number or as groups of bars."""

import math

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from peakmark import canvas, pointer
from peakmark.canvas import Json

LOG_SCALE_RANGE = 30  # From this ratio on, a linear axis would crowd the small values together.
TICK_GAP = 0.15  # Of the axis's length: the room that a label needs.
BAR_INCHES = 0.19
# The bars' names and figures take their room from the axis, which then has less for its ticks.
LETTER_INCHES = 0.085
MARGIN_INCHES = 0.6
TICK_INCHES = 0.8


def measured(panel: Json) -> list[Json]:
    """A point has a median and a range, or else a `gap` that says why not, or it has no case."""
    return [point for series in panel["series"] for point in series["points"] if "median" in point]


def tick_as_typed(axes: Axes, places: list[Json], is_log: bool) -> None:
    """Label the values that were measured, as far as there is room."""
    numbers = [place["number"] for place in places]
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


def draw_lines(axes: Axes, chart: Json, panel: Json) -> list[Artist]:
    numbers = [place["number"] for place in chart["places"]]
    handles: list[Artist] = []
    readings = []
    for index, series in enumerate(panel["series"]):
        # A case that has no figure breaks the line; a place that has no case does not.
        cases = [(x, point) for x, point in zip(numbers, series["points"], strict=True) if point]
        readings += [pointer.of_case(x, p["median"], p) for x, p in cases if "median" in p]
        colour = canvas.COLOURS[index]
        handles += axes.plot(
            [x for x, _ in cases],
            [point.get("median", math.nan) for _, point in cases],
            color=colour,
            marker=canvas.MARKERS[index],
            # Hollow and ever larger, so that series which coincide can all be seen.
            markerfacecolor="none",
            markersize=5 + index * 0.7 if len(numbers) <= 20 else 3,
            linewidth=1.4,
        )
        if spreads := [(x, p["low"], p["high"]) for x, p in cases if p.get("low") != p.get("high")]:
            xs, lows, highs = zip(*spreads, strict=True)
            axes.vlines(xs, lows, highs, color=colour, linewidth=3, alpha=0.6)

    lowest = min(point["low"] for point in measured(panel))
    highest = max(point["high"] for point in measured(panel))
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
    pointer.add(axes, readings)
    return handles


def draw_bars(axes: Axes, chart: Json, panel: Json) -> list[Artist]:
    count = len(panel["series"])
    thickness = 1 / (count + 0.8)
    handles: list[Artist] = []
    readings = []
    for index, series in enumerate(panel["series"]):
        colour, hatch = canvas.COLOURS[index], canvas.HATCHES[index]
        handles.append(Patch(facecolor=colour, hatch=hatch, edgecolor="white", linewidth=0))
        for place, point in enumerate(series["points"]):
            if not point:
                continue
            y = place + (index - (count - 1) / 2) * thickness
            readings.append(pointer.of_case(point.get("median", 0), y, point))
            label, end = readings[-1].figure, point.get("high", 0)
            if "median" in point:
                bar = (y, point["median"], thickness * 0.92)
                axes.barh(*bar, color=colour, hatch=hatch, edgecolor="white", linewidth=0)
                if point["low"] < end:
                    axes.plot([point["low"], end], [y, y], "|-", color=canvas.GREY, markersize=5)
            axes.annotate(label, (end, y), (4, 0), textcoords="offset points", va="center", size=9)

    labels = [canvas.literal(place["label"], 28) for place in chart["places"]]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    longest = max((len(line) for label in labels for line in label.splitlines()), default=0)
    room_inches = canvas.WIDTH_INCHES - MARGIN_INCHES - longest * LETTER_INCHES
    highest = max(point["high"] for point in measured(panel))
    canvas.tick_in_bytes(axes.xaxis, highest * 1.15, max(2, int(room_inches / TICK_INCHES)))
    axes.set_xlim(left=0)
    axes.grid(axis="x")
    pointer.add(axes, sorted(readings, key=lambda reading: reading.y), "y")
    return handles


def draw(chart: Json, panel: Json) -> Figure | None:
    """None if no case has the metric. Call it within `canvas.styled()`."""
    if not measured(panel):
        return None
    is_lines = chart["kind"] == "lines"
    bars_inches = 0.6 + len(chart["places"]) * (len(panel["series"]) + 0.8) * BAR_INCHES
    figure = canvas.new_figure(3 if is_lines else bars_inches)
    handles = (draw_lines if is_lines else draw_bars)(figure.add_subplot(), chart, panel)
    canvas.add_legend(figure, handles, [series["label"] for series in panel["series"]])
    return figure
