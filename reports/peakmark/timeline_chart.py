"""A profile's memory over time, under its phases."""

from itertools import pairwise

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from peakmark import canvas
from peakmark.canvas import Json
from peakmark.text import format_bytes

# By key in a point: the label, the colour and the line's style.
LINES = {
    "footprint": ("footprint", canvas.COLOURS[4], "-"),
    "heap": ("heap", canvas.COLOURS[0], "-"),
    "device": ("device", canvas.COLOURS[2], "-."),
    "mapped": ("mapped", canvas.COLOURS[3], ":"),
    "rss": ("RSS (sampled)", canvas.COLOURS[1], "--"),
}
MOST_LANES = 4
LANE_INCHES = 0.24
LETTERS_PER_INCH = 12


def lanes_of(phases: list[Json]) -> list[list[Json]]:
    """Spans that overlap go in different lanes, with the outer one first."""
    lanes: list[list[Json]] = []
    for span in sorted(phases, key=lambda span: (span["start"], -span["end"])):
        lane = next((lane for lane in lanes if lane[-1]["end"] <= span["start"]), None)
        if lane is None:
            lanes.append([span])
        else:
            lane.append(span)
    return lanes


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


def mark_peak(axes: Axes, profile: Json, key: str, end: float, is_above: bool) -> None:
    highest = max(profile["timeline"], key=lambda point: point[key] or 0)
    seconds, size = highest["seconds"] or 0, highest[key] or 0
    exact = profile["metrics"].get(f"peak_{key}_bytes")
    if profile["process_count"] > 1 or exact is None:
        text = f"peak {key} in all, {format_bytes(size)}"
    elif size >= exact * 0.99:
        # With threads, a point can be a little too high.
        text = f"peak {key}, {format_bytes(exact)}"
    else:
        text = f"highest {key} seen, {format_bytes(size)}"
    axes.plot(seconds, size, "o", color=LINES[key][1], markersize=7, clip_on=False, zorder=5)
    is_left = seconds > end / 2
    axes.annotate(
        text,
        (seconds, size),
        (-6 if is_left else 6, 7 if is_above else -8),
        textcoords="offset points",
        ha="right" if is_left else "left",
        va="bottom" if is_above else "top",
        weight="bold",
        gid="halo",
        zorder=6,
    )


def draw(profile: Json, width_inches: float) -> Figure | None:
    points = profile["timeline"]
    highest = {key: max((point[key] or 0 for point in points), default=0) for key in LINES}
    if not any(highest.values()):
        return None
    seconds = [point["seconds"] or 0 for point in points]
    end = max([*seconds, *(span["end"] for span in profile["phases"])]) or 1e-3
    lanes = lanes_of(profile["phases"])[:MOST_LANES]

    figure = canvas.new_figure(2.9 + len(lanes) * LANE_INCHES, width_inches)
    if lanes:
        grid = figure.add_gridspec(2, height_ratios=[len(lanes) * LANE_INCHES, 2.5], hspace=0)
        axes = figure.add_subplot(grid[1])
        letters = (width_inches - 0.8) * LETTERS_PER_INCH / end
        draw_phases(figure.add_subplot(grid[0], sharex=axes), axes, lanes, letters)
    else:
        axes = figure.add_subplot()

    handles: list[Artist] = []
    labels = []
    for key, (label, colour, style) in LINES.items():
        if not highest[key]:
            continue
        # A point holds the most since the one before, so its step reaches back.
        xs = [x for step in pairwise([0, *seconds]) for x in step]
        ys = [canvas.or_gap(point[key]) for point in points for _ in range(2)]
        handles += axes.plot(xs, ys, style, color=colour, linewidth=1.6)
        labels.append(label)
        if key == "heap":
            axes.fill_between(xs, ys, color=colour, alpha=0.15, linewidth=0)
    marked = sorted((key for key in ("heap", "device") if highest[key]), key=lambda k: -highest[k])
    if highest["mapped"] > highest["heap"] and "device" not in marked:
        marked.insert(0, "mapped")
    top = max(highest.values())
    for index, key in enumerate(marked):
        is_clear = index == 0 or highest[marked[0]] - highest[key] > top / 5
        mark_peak(axes, profile, key, end, is_above=is_clear)
    for key, colour in (
        ("footprint", canvas.COLOURS[4]),
        ("heap", canvas.COLOURS[5]),
        ("rss", canvas.GREY),
        ("device", "#b8ab1c"),
    ):
        limit = profile["limits"].get(f"{key}_bytes")
        if limit and limit <= top * 3:
            handles.append(axes.axhline(limit, color=colour, linewidth=1.2, dashes=(8, 3)))
            labels.append(f"{key.replace('rss', 'RSS')} limit, {format_bytes(limit)}")
            top = max(top, limit)

    canvas.tick_in_bytes(axes.yaxis, top * 1.12)
    canvas.tick_in_seconds(axes.xaxis, end)
    axes.set_xlim(0, end)
    axes.set_ylim(bottom=0)
    axes.grid(axis="y")
    canvas.add_legend(figure, handles, labels)
    return figure
