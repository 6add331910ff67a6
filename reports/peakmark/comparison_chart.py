"""A case before and after: a bar for each median, and a dot for each repeat."""

from matplotlib.figure import Figure

from peakmark import canvas
from peakmark.canvas import Json

MOST_DOTS = 100


def draw(rows: list[Json]) -> Figure:
    figure = canvas.new_figure(1.15 * len(rows))
    for index, row in enumerate(rows):
        axes = figure.add_subplot(len(rows), 1, index + 1)
        for y, side in enumerate(row["sides"]):
            colour = canvas.COLOURS[0] if y else canvas.GREY
            low, high = min(side["repeats"]), max(side["repeats"])
            axes.barh(y, side["median"], 0.7, color=colour, alpha=0.35)
            axes.plot([low, high], [y, y], color=colour, linewidth=1.2)
            dots = side["repeats"][:MOST_DOTS]
            heights = [y + 0.4 * ((i + 0.5) / len(dots) - 0.5) for i in range(len(dots))]
            axes.plot(dots, heights, "o", color=colour, markersize=3.5)
            axes.annotate(side["text"], (high, y), (7, 0), textcoords="offset points", va="center")
        axes.set_title(canvas.literal_line(row["title"], 56), loc="left", size=10)
        axes.set_yticks([0, 1], ["base", "new"])
        axes.set_ylim(1.55, -0.55)
        highest = max(max(side["repeats"]) for side in row["sides"]) * 1.25
        canvas.tick_for(row["unit"], axes.xaxis, highest)
        axes.set_xlim(0, highest or 1)
    return figure
