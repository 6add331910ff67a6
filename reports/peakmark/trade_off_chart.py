"""Memory against time. The best trade-offs are numbered as in the table beside the chart."""

from matplotlib.figure import Figure

from peakmark import canvas, pointer
from peakmark.canvas import Json

MOST_NUMBERED = 20


def draw(memories: Json, times: Json) -> Figure:
    best, others = (
        list(zip(time["points"], memory["points"], strict=True))
        for time, memory in zip(times["series"], memories["series"], strict=True)
    )
    figure = canvas.new_figure(3.2)
    axes = figure.add_subplot()
    handles = []
    for pairs, colour, style in ((others, canvas.GREY, "x"), (best, canvas.COLOURS[0], "o--")):
        xs, ys = [time["median"] for time, _ in pairs], [memory["median"] for _, memory in pairs]
        faint = colour + "66"
        axes.hlines(ys, [t["low"] for t, _ in pairs], [t["high"] for t, _ in pairs], faint, lw=1)
        axes.vlines(xs, [m["low"] for _, m in pairs], [m["high"] for _, m in pairs], faint, lw=1)
        handles += axes.plot(xs, ys, style, color=colour, markersize=5, linewidth=1)
    for number, (time, memory) in enumerate(best[:MOST_NUMBERED], start=1):
        place = (time["median"], memory["median"])
        axes.plot(*place, "o", color=canvas.COLOURS[0], markersize=13, clip_on=False)
        canvas.label_in_colour(axes, place, str(number), "white")

    everything = best + others
    readings = [
        pointer.Reading(t["median"], m["median"], m["label"], m["text"], f"in {t['text']}")
        for t, m in everything
    ]
    pointer.add(axes, readings)
    canvas.tick_in_bytes(axes.yaxis, max(memory["high"] for _, memory in everything) * 1.06)
    canvas.tick_in_seconds(axes.xaxis, max(time["high"] for time, _ in everything))
    axes.set_xlim(0, max(time["high"] for time, _ in everything) * 1.06 or 1)
    axes.set_ylim(bottom=0)
    axes.set_xlabel("time")
    axes.grid()
    shown = 2 if others else 1
    canvas.add_legend(figure, handles[::-1][:shown], [s["label"] for s in times["series"]][:shown])
    return figure
