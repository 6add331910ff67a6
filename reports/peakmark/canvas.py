"""The look that all charts share, and their way into a page."""

import contextlib
import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from peakmark.text import byte_unit, printable, shorten

# Okabe and Ito's colours, with grey for black and a darker yellow, to show on light and dark.
# Each series also has a marker or a hatch of its own, so that colour is never the only cue.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c", "#b8ab1c")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
HATCHES = ("", "///", "...", "xxx", "\\\\\\", "|||", "ooo", "+++")
GREY = "#888888"
WIDTH_INCHES = 5.6

STYLE = {
    "svg.fonttype": "none",  # Text stays text, which the page colours for light or dark.
    "svg.hashsalt": "peakmark",
    "font.size": 9,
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


def literal(text: str, line_length: int) -> str:
    """A user's text on at most two lines, which matplotlib will not read as mathematics."""
    line = shorten(printable(" ".join(text.split())), 2 * line_length)
    lines = textwrap.wrap(line, line_length, break_on_hyphens=False)
    return "\n".join([*lines[:1], " ".join(lines[1:])]).strip().replace("$", r"\$")


def tick_in_bytes(axis: Axis, highest: float) -> None:
    """Tick from zero at round numbers of one binary unit."""
    unit, name = byte_unit(highest)
    locator = MaxNLocator(5, steps=[1, 2, 4, 5, 8, 10], integer=unit == 1)
    axis.set_ticks([tick * unit for tick in locator.tick_values(0, max(highest / unit, 1))])
    axis.set_major_formatter(FuncFormatter(lambda size, _: f"{size / unit:g} {name}"))


def tick_in_powers_of_two(axis: Axis) -> None:
    def label(size: float, _: int) -> str:
        unit, name = byte_unit(size)
        return f"{size / unit:g} {name}"

    axis.set_major_locator(LogLocator(base=2, numticks=8))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(label))


def add_legend(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """Put the legend below the figure, unless it has nothing to say."""
    if not any(labels):
        return
    longest = max(map(len, labels))
    columns = 4 if longest <= 12 else 2 if longest <= 32 else 1
    # matplotlib drops a label that starts with an underscore, so the real ones come afterwards.
    blanks = ["-"] * len(handles)
    legend = figure.legend(
        handles, blanks, loc="upper center", bbox_to_anchor=(0.5, 0), ncol=columns
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(literal(label, 64))


def inline_svg(figure: Figure) -> str:
    buffer = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(
        buffer, format="svg", transparent=True, bbox_inches="tight", metadata=no_metadata
    )
    svg = buffer.getvalue()
    return svg[svg.index("<svg") :]
