"""What the pointer shows on a chart in the page. readings.js does the showing."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from peakmark.canvas import Json
from peakmark.text import printable

# The directions in which the pointer must be near a mark.
Reach = Literal["x", "y", "xy"]


class Reading(NamedTuple):
    x: float
    y: float
    heading: str
    figure: str
    note: str = ""


class Readings(Artist):
    """It draws nothing, and only travels with its figure."""

    def __init__(self, axes: Axes, readings: Sequence[Reading], reach: Reach) -> None:
        super().__init__()
        self.plot, self.readings, self.reach = axes, readings, reach
        self.set_in_layout(False)


def add(axes: Axes, readings: Sequence[Reading], reach: Reach = "xy") -> None:
    axes.patch.set_gid("plot")
    axes.add_artist(Readings(axes, readings, reach))


def of_case(x: float, y: float, point: Json) -> Reading:
    return Reading(x, y, point["label"], point.get("gap") or point["text"], point.get("range", ""))


def attributes(figure: Figure) -> Markup:
    """For the element around a figure that has been drawn, and so has its final limits."""
    for one in figure.findobj(Readings):
        to_shares = one.plot.transData - one.plot.transAxes
        places = to_shares.transform([(x, y) for x, y, *_ in one.readings]).round(4).tolist()
        marks = [
            [*place, *map(printable, reading[2:])]
            for place, reading in zip(places, one.readings, strict=True)
        ]
        try:
            text = json.dumps(marks, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        except ValueError:  # An axis that spans more than a float holds has no places.
            break
        return Markup(' data-reach="{}" data-marks="{}"').format(one.reach, text)
    return Markup()
