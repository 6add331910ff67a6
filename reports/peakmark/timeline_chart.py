"""A profile's memory over time, under its phases, for a file. The page draws its own."""

from itertools import pairwise

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from peakmark import canvas
from peakmark.canvas import Json

# By a curve's key: its colour and its style.
LINES = {
    "footprint": (canvas.COLOURS[4], "-"),
    "heap": (canvas.COLOURS[0], "-"),
    "device": (canvas.COLOURS[2], "-."),
    "mapped": (canvas.COLOURS[3], ":"),
    "rss": (canvas.COLOURS[1], "--"),
}
WIDTH_INCHES = 11.5
LANE_INCHES = 0.24
LETTERS_PER_INCH = 12


def draw_phases(strip: Axes, axes: Axes, lanes: list[list[Json]], letters: float) -> None:
    """`letters` is how many fit in a second."""
    for depth, lane in enumerate(lanes):
        bars = [(span["start"], span["end"] - span["start"]) for span in lane]
        shades = [canvas.GREY + "55", canvas.GREY + "30"]
        strip.broken_barh(bars, (depth + 0.06, 0.88), facecolors=shades)
        for span, (start, length) in zip(lane, bars, strict=True):
            room = int(length * letters)
            if room >= min(len(span["name"]), 5):
                name = canvas.literal_line(span["name"], max(room, 5))
                strip.text(start + length / 2, depth + 0.55, name, ha="center", va="center", size=9)
    edges = sorted({edge for span in lanes[0] for edge in (span["start"], span["end"])})
    if len(edges) <= 40:
        for edge in edges:
            axes.axvline(edge, color=canvas.GREY, linewidth=0.6, alpha=0.5)
    strip.set_ylim(len(lanes), 0)
    strip.axis("off")


def mark_peak(axes: Axes, curve: Json, end: float, is_above: bool) -> None:
    place = (curve["peak_seconds"], curve["peak_bytes"])
    axes.plot(*place, "o", color=LINES[curve["key"]][0], markersize=7, clip_on=False, zorder=5)
    is_left = place[0] > end / 2
    axes.annotate(
        curve["peak_text"],
        place,
        (-6 if is_left else 6, 7 if is_above else -8),
        textcoords="offset points",
        ha="right" if is_left else "left",
        va="bottom" if is_above else "top",
        weight="bold",
        zorder=6,
    )


def draw(timeline: Json) -> Figure | None:
    curves, end = timeline["curves"], timeline["end"]
    if not curves:
        return None
    lanes = [lane["phases"] for lane in timeline["lanes"]]
    figure = canvas.new_figure(2.9 + len(lanes) * LANE_INCHES, WIDTH_INCHES)
    if lanes:
        grid = figure.add_gridspec(2, height_ratios=[len(lanes) * LANE_INCHES, 2.5], hspace=0)
        axes = figure.add_subplot(grid[1])
        letters = (WIDTH_INCHES - 0.8) * LETTERS_PER_INCH / end
        draw_phases(figure.add_subplot(grid[0], sharex=axes), axes, lanes, letters)
    else:
        axes = figure.add_subplot()

    keys: dict[str, Artist] = {}
    # A point holds the most since the one before, so its step reaches back.
    xs = [x for step in pairwise([0, *timeline["seconds"]]) for x in step]
    for curve in curves:
        colour, style = LINES[curve["key"]]
        ys = [canvas.or_gap(value) for value in curve["values"] for _ in range(2)]
        (keys[curve["label"]],) = axes.plot(xs, ys, style, color=colour, linewidth=1.6)
        if curve["key"] == "heap":
            axes.fill_between(xs, ys, color=colour, alpha=0.15, linewidth=0)
    top = max(curve["peak_bytes"] for curve in curves)
    marked = sorted((one for one in curves if one["is_marked"]), key=lambda c: -c["peak_bytes"])
    for curve in marked:
        is_clear = curve is marked[0] or marked[0]["peak_bytes"] - curve["peak_bytes"] > top / 5
        mark_peak(axes, curve, end, is_above=is_clear)
    for limit, colour in zip(timeline["limits"], canvas.COLOURS[5:] * 2, strict=False):
        if limit["bytes"] <= top * 3:
            keys[limit["text"]] = axes.axhline(limit["bytes"], color=colour, lw=1.2, dashes=(8, 3))
            top = max(top, limit["bytes"])
    for one in timeline["ends"]:
        keys[one["text"]] = axes.axvline(one["seconds"], color=canvas.COLOURS[5], clip_on=False)

    canvas.tick_in_bytes(axes.yaxis, top * 1.12)
    canvas.tick_in_seconds(axes.xaxis, end)
    axes.set_xlim(0, end)
    axes.set_ylim(bottom=0)
    axes.grid(axis="y")
    canvas.add_legend(figure, list(keys.values()), list(keys))
    return figure
