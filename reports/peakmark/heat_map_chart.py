"""One metric over two parameters."""

import math

from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from peakmark import canvas, pointer
from peakmark.canvas import Json
from peakmark.sweep_charts import LOG_SCALE_RANGE, measured

MOST_COLUMNS_WITH_FIGURES = 6
MOST_ROWS_WITH_FIGURES = 12


def tick_cells(axis: Axis, labels: list[str], most: int) -> None:
    kept = range(0, len(labels), math.ceil(len(labels) / most))
    axis.set_ticks([i + 0.5 for i in kept], [canvas.literal(labels[i], 12) for i in kept])
    axis.set_tick_params(length=0)


def draw(chart: Json, panel: Json) -> Figure | None:
    medians = [point["median"] for point in measured(panel)]
    if not medians:
        return None
    rows, columns = panel["series"], chart["places"]
    has_figures = len(columns) <= MOST_COLUMNS_WITH_FIGURES and len(rows) <= MOST_ROWS_WITH_FIGURES
    is_log = 0 < min(medians) * LOG_SCALE_RANGE <= max(medians)
    # From zero, so that a difference of a few bytes gets no colour of its own.
    scale = LogNorm(min(medians), max(medians)) if is_log else Normalize(0, max(*medians, 1))

    figure = canvas.new_figure(min(0.8 + 0.42 * len(rows), 4.2) if has_figures else 3.4)
    axes = figure.add_subplot()
    cells = [[point.get("median", math.nan) for point in row["points"]] for row in rows]
    mesh = axes.pcolormesh(cells, cmap="YlGnBu", norm=scale, edgecolors=canvas.GREY, linewidth=0.2)
    readings = []
    for y, row in enumerate(rows):
        for x, point in enumerate(row["points"]):
            if point:
                readings.append(pointer.of_case(x + 0.5, y + 0.5, point))
            if "gap" in point:
                text = point["gap"].replace(" ", "\n") if has_figures else "\u00d7"
                axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", size=8)
            elif point and has_figures:
                ink = "white" if scale(point["median"]) > 0.55 else "black"
                text = point["text"].replace(" ", "\n" if len(columns) > 4 else " ")
                canvas.label_in_colour(axes, (x + 0.5, y + 0.5), text, ink)
    pointer.add(axes, readings)

    tick_cells(axes.xaxis, [place["label"] for place in columns], 6)
    tick_cells(axes.yaxis, [row["label"] for row in rows], 12)
    axes.set_xlabel(canvas.literal(chart["axis"], 48))
    axes.set_ylabel(canvas.literal(chart["series_axis"], 20))
    axes.spines[:].set_visible(False)
    if not has_figures:
        key = figure.colorbar(mesh, label="log scale" if is_log else "").ax
        if is_log:
            canvas.tick_in_powers_of_two(key.yaxis)
        else:
            canvas.tick_in_bytes(key.yaxis, max(medians))
            key.set_ylim(0, max(*medians, 1))
    return figure
