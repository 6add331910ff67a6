"""A case before and after: a bar for each median, and a dot for each repeat."""

from matplotlib.figure import Figure

from peakmark import canvas, report
from peakmark.text import format_metric

MOST_METRICS = 2
MOST_DOTS = 100


def draw(rows: list[report.ComparedRow]) -> Figure | None:
    rows = [row for row in rows if row["base"] and row["new"]][:MOST_METRICS]
    if not rows:
        return None
    figure = canvas.new_figure(1.15 * len(rows))
    for index, row in enumerate(rows):
        axes = figure.add_subplot(len(rows), 1, index + 1)
        sides = [(row["base"], row["base_repeats"]), (row["new"], row["new_repeats"])]
        for y, (side, repeats) in enumerate(sides):
            assert side is not None
            colour = canvas.COLOURS[0] if y else canvas.GREY
            axes.barh(y, side["median"], 0.7, color=colour, alpha=0.35)
            axes.plot([side["low"], side["high"]], [y, y], color=colour, linewidth=1.2)
            dots = repeats[:MOST_DOTS]
            heights = [y + 0.4 * ((i + 0.5) / len(dots) - 0.5) for i in range(len(dots))]
            axes.plot(dots, heights, "o", color=colour, markersize=3.5)
            text = format_metric(side["median"], row["metric"])
            axes.annotate(text, (side["high"], y), (7, 0), textcoords="offset points", va="center")
        axes.set_title(canvas.literal_line(row["figure"], 56), loc="left", size=10)
        axes.set_yticks([0, 1], ["base", "new"])
        axes.set_ylim(1.55, -0.55)
        highest = max(*row["base_repeats"], *row["new_repeats"]) * 1.25
        canvas.tick_for(row["metric"], axes.xaxis, highest)
        axes.set_xlim(0, highest or 1)
    return figure
