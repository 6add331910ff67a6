"""One series over the nights, with its changes and their commits."""

import math

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from peakmark import canvas, pointer
from peakmark.canvas import Json

MOST_TICKS = 4
MOST_DOTS = 90
LABEL_GAP = 0.33  # Of the axis's length: the room that a change's label needs.


def mark_changes(axes: Axes, changes: list[Json], first: int, count: int) -> None:
    labelled = math.inf
    for change in reversed(changes):
        colour = canvas.COLOURS[5] if change["is_open_rise"] else canvas.GREY
        start, end = change["last_before"], change["first_after"]
        axes.axvspan(start, end, color=colour, alpha=0.22, linewidth=0.8)
        middle = (start + end) / 2
        if labelled - middle < LABEL_GAP * count:
            continue
        labelled = middle
        arrow = "▲" if change["is_rise"] else "▼"
        before, _, after = change["commits"].partition("..")
        commits = f"\n{before[:7]}..{after[:7]}" if after else ""
        share = (middle - first) / count
        axes.text(
            middle,
            1.02,
            canvas.plain(f"{arrow} {change['growth']}{commits}"),
            transform=axes.get_xaxis_transform(),
            ha="left" if share < 0.1 else "right" if share > 0.9 else "center",
            va="bottom",
            size=9,
        )


def draw(series: Json, nights: list[Json], first: int) -> Figure | None:
    """`first` is the position of the first of these nights in the whole history."""
    values = series["values"]
    if all(value is None for value in values):
        return None
    figure = canvas.new_figure(2.7)
    axes = figure.add_subplot()
    xs = range(first, first + len(values))
    padded = [None, *values, None]
    # A night between two gaps has no line, so it always gets a dot.
    has_dot = [len(xs) <= MOST_DOTS or padded[i] is padded[i + 2] is None for i in range(len(xs))]
    ys = [canvas.or_gap(value) for value in values]
    axes.plot(xs, ys, "o-", color=canvas.COLOURS[0], markersize=3, linewidth=1.3, markevery=has_dot)
    mark_changes(axes, series["changes"], first, len(xs))

    keys: dict[str, Artist] = {}
    if (baseline := series["baseline"]) is not None:
        keys["baseline"] = axes.axhline(baseline, color=canvas.GREY, linewidth=1, dashes=(5, 3))
    if gaps := [x for x, value in zip(xs, values, strict=True) if value is None]:
        # From top to bottom, so that a gap cannot be read as a value.
        place = axes.get_xaxis_transform()
        keys["no figure"] = axes.vlines(gaps, 0, 1, canvas.COLOURS[3], "dotted", transform=place)

    kept = sorted({round(i * (len(xs) - 1) / (MOST_TICKS - 1)) for i in range(MOST_TICKS)})
    labels = [canvas.plain(f"{nights[i]['date']}\n{nights[i]['commit'][:7]}".strip()) for i in kept]
    axes.set_xticks([xs[i] for i in kept], labels, size=9)
    highest = max(value or 0 for value in (*values, baseline))
    canvas.tick_for(series["unit"], axes.yaxis, highest * 1.05)
    axes.set_ylim(bottom=0)
    axes.grid(axis="y")
    readings = zip(xs, values, nights, series["readings"], strict=True)
    pointer.add(
        axes,
        [pointer.Reading(x, y or 0, night["label"], *texts) for x, y, night, texts in readings],
        "x",
    )
    canvas.add_legend(figure, list(keys.values()), list(keys))
    return figure
