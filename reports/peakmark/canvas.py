"""The look that all charts share."""

import contextlib
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from peakmark.text import byte_unit, printable, shorten

# An object of the report's JSON. bench/present/page writes it.
Json = dict[str, Any]

# Okabe and Ito's colours, with grey for black and a darker yellow, to show on light and dark.
# Each series also has a marker or a hatch of its own, so that colour is never the only cue.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c", "#b8ab1c")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
HATCHES = ("", "///", "...", "xxx", "\\\\\\", "|||", "ooo", "+++")
GREY = "#888888"
WIDTH_INCHES = 4.8

STYLE = {
    "svg.fonttype": "none",  # Text stays text, which the page colours for light or dark.
    "svg.hashsalt": "peakmark",
    "font.size": 10,
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": GREY,
    "grid.alpha": 0.25,
    "hatch.linewidth": 0.5,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "legend.frameon": False,
}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Draw in our style, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # The browser draws the text, with fonts that matplotlib may not have.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_figure(height_inches: float, width_inches: float = WIDTH_INCHES) -> Figure:
    return Figure(figsize=(width_inches, height_inches), layout="constrained")


def or_gap(value: float | None) -> float:
    return math.nan if value is None else value


def plain(text: str) -> str:
    """A text that matplotlib will not read as mathematics."""
    return printable(text).replace("$", r"\$")


def literal_line(text: str, length: int) -> str:
    return plain(shorten(" ".join(text.split()), length))


def literal(text: str, line_length: int) -> str:
    """A user's text on at most two lines, which matplotlib will not read as mathematics."""
    line = shorten(printable(" ".join(text.split())), 2 * line_length)
    lines = textwrap.wrap(line, line_length, break_on_hyphens=False)
    return plain("\n".join([*lines[:1], " ".join(lines[1:])]).strip())


def label_in_colour(axes: Axes, place: tuple[float, float], text: str, colour: str) -> None:
    """A label on a coloured mark, which the page must not turn light or dark."""
    axes.text(*place, text, color=colour, ha="center", va="center_baseline", size=9, gid="coloured")


def tick_in_bytes(axis: Axis, highest: float, steps: int = 5) -> None:
    """Tick from zero at round numbers of one binary unit, in at most so many steps."""
    unit, name = byte_unit(highest)
    locator = MaxNLocator(steps, steps=[1, 2, 4, 5, 8, 10], integer=unit == 1)
    axis.set_ticks([tick * unit for tick in locator.tick_values(0, max(highest / unit, 1))])
    axis.set_major_formatter(FuncFormatter(lambda size, _: f"{size / unit:g} {name}"))


def tick_in_seconds(axis: Axis, highest: float) -> None:
    unit, name = next(
        (unit, name)
        for unit, name, least in ((3600, "h", 3), (60, "min", 5), (1, "s", 1), (1e-3, "ms", -1))
        if highest >= unit * least
    )
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, highest / unit or 1)
    axis.set_ticks([tick * unit for tick in ticks])
    axis.set_major_formatter(FuncFormatter(lambda seconds, _: f"{seconds / unit:g} {name}"))


def tick_for(unit: str, axis: Axis, highest: float) -> None:
    if unit == "bytes":
        tick_in_bytes(axis, highest)
    elif unit == "seconds":
        tick_in_seconds(axis, highest)
    else:
        axis.set_ticks(MaxNLocator(4, integer=True).tick_values(0, max(highest, 1)))
        axis.set_major_formatter(FuncFormatter(lambda count, _: f"{count:,.0f}"))


def tick_in_powers_of_two(axis: Axis, most: int = 8) -> None:
    def label(size: float, _: int) -> str:
        unit, name = byte_unit(size)
        return f"{size / unit:g} {name}"

    axis.set_major_locator(LogLocator(base=2, numticks=most))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(label))


def add_legend(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """Put the legend below the figure, unless it has nothing to say."""
    if not any(labels):
        return
    longest = max(map(len, labels))
    columns = max(1, int(figure.get_figwidth() * 14 / (longest + 7)))
    # matplotlib drops a label that starts with an underscore, so the real ones come afterwards.
    blanks = ["-"] * len(handles)
    legend = figure.legend(
        handles, blanks, loc="upper center", bbox_to_anchor=(0.5, 0), ncol=columns
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(literal(label, 64))
