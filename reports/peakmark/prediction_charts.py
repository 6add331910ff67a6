"""A prediction from its runs to its target: the band and the budget, and the sites' shares."""

import math

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter

from peakmark import canvas
from peakmark.canvas import Json
from peakmark.text import format_bytes


def tick_sizes(axes: Axes, prediction: Json, sizes: list[float]) -> None:
    first, last = min(sizes), max(sizes)
    axes.set_xscale("log")
    if prediction["is_axis_in_bytes"]:
        canvas.tick_in_powers_of_two(axes.xaxis, 5)
    else:
        steps = (1,) if last > first * 100 else (1, 2, 5)
        axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=6))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: format_size(size)))
    axes.set_xlabel(canvas.literal(prediction["axis"], 48) + " (log scale)")


def format_size(size: float) -> str:
    return f"{size:,g}" if size < 1e6 else f"{size:.2g}".replace("e+0", "e").replace("e+", "e")


def draw_band(prediction: Json, metric: Json) -> Figure | None:
    points = [point for point in metric["points"] if point["size"] > 0 and point["bytes"] > 0]
    curve = [point for point in metric["curve"] if point["size"] > 0 and point["estimate"] > 0]
    if not points and not curve:
        return None
    figure = canvas.new_figure(3.3)
    axes = figure.add_subplot()
    keys: dict[str, Artist] = {}
    heights = [point["bytes"] for point in points]
    for label, style, is_on_curve in (
        ("measured", "o", True),
        ("measured, off this curve", "x", False),
    ):
        if chosen := [point for point in points if point["is_on_curve"] == is_on_curve]:
            xs, ys = [point["size"] for point in chosen], [point["bytes"] for point in chosen]
            colour = canvas.COLOURS[0] if is_on_curve else canvas.GREY
            (keys[label],) = axes.plot(xs, ys, style, color=colour, markersize=5, zorder=4)
    if curve:
        xs = [point["size"] for point in curve]
        estimates = [point["estimate"] for point in curve]
        lows, highs = [point["low"] for point in curve], [point["high"] for point in curve]
        (keys["estimate"],) = axes.plot(xs, estimates, "--", color=canvas.COLOURS[0], linewidth=1.2)
        keys["low to high"] = axes.fill_between(xs, lows, highs, color=canvas.COLOURS[4], alpha=0.4)
        heights += [*estimates, *highs, lows[-1] or estimates[-1]]
    target = prediction["target_size"]
    if (estimate := metric["estimate"]) is not None:
        axes.plot(target, estimate, "D", color=canvas.COLOURS[0], markersize=6, zorder=4)
        axes.annotate(
            format_bytes(estimate),
            (target, estimate),
            (-9, 3),
            textcoords="offset points",
            ha="right",
            weight="bold",
            gid="halo",
        )
    if budget := metric["budget_bytes"]:
        line = axes.axhline(budget, color=canvas.COLOURS[5], linewidth=1.4)
        keys[f"budget, {format_bytes(budget)}"] = line
        heights.append(budget)
    if (largest := prediction["largest_measured_size"]) < target:
        keys["not measured"] = axes.axvspan(largest, target, color=canvas.GREY, alpha=0.12, lw=0)

    tick_sizes(axes, prediction, [target, *(point["size"] for point in points)])
    axes.set_yscale("log", base=2)
    axes.set_ylim(
        min(heights) / 2, max(heights) * 2 ** (1 + math.log2(max(heights) / min(heights)) / 20)
    )
    axes.set_ylabel("log scale")
    canvas.tick_in_powers_of_two(axes.yaxis)
    axes.grid(axis="y")
    canvas.add_legend(figure, list(keys.values()), list(keys))
    return figure


def draw_sites(prediction: Json, metric: Json) -> Figure | None:
    """As shares, since in bytes the target would dwarf the sizes at which a site takes over."""
    sites, curve = metric["sites"][: len(canvas.COLOURS)], metric["curve"]
    if not sites or len(curve) < 2:
        return None
    figure = canvas.new_figure(3.3)
    axes = figure.add_subplot()
    xs = [point["size"] for point in curve]
    held = [sum(parts) for parts in zip(*(site["curve"] for site in sites), strict=True)]
    totals = [max(point["estimate"], part, 1) for point, part in zip(curve, held, strict=True)]
    floor = [0.0] * len(xs)
    handles: list[Artist] = []
    for site, colour, hatch in zip(sites, canvas.COLOURS, canvas.HATCHES, strict=False):
        top = [y + part / all_ for y, part, all_ in zip(floor, site["curve"], totals, strict=True)]
        axes.fill_between(xs, floor, top, facecolor=colour, hatch=hatch, edgecolor="white", lw=0)
        handles.append(Patch(facecolor=colour, hatch=hatch, edgecolor="white", linewidth=0))
        floor = top
    labels = [site["name"] for site in sites]
    if min(floor) < 0.99:
        handles.append(axes.fill_between(xs, floor, 1, color=canvas.GREY, alpha=0.2, linewidth=0))
        labels.append("the rest")
    if (measured := prediction["largest_measured_size"]) < xs[-1]:
        axes.axvline(measured, color="black", linewidth=1, dashes=(4, 3))
        place = axes.get_xaxis_transform()
        axes.text(measured, 1.02, "largest run", transform=place, ha="center", size=9)

    tick_sizes(axes, prediction, xs)
    axes.set_xlim(xs[0], xs[-1])
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    canvas.add_legend(figure, handles, labels)
    return figure
