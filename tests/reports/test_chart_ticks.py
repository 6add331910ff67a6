"""The labels along an axis leave each other room."""

import itertools
import random

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from peakmark import canvas, sweep_charts


@pytest.mark.parametrize("letters", [3, 12, 20, 28])
def test_the_ticks_of_bars_do_not_overlap_beside_long_names(letters):
    chance = random.Random(letters)
    for _ in range(6):
        size = chance.uniform(300, 1000) * 2**20
        heap = dict.fromkeys(("median", "low", "high"), size) | {"label": "", "text": "512.0 MiB"}
        chart = {"kind": "bars", "places": [{"label": ("chunk=64MiB" * 3)[:letters]}]}
        panel = {"series": [{"label": "", "points": [heap]}]}

        with canvas.styled():
            figure = sweep_charts.draw(chart, panel)
            FigureCanvasAgg(figure).draw()
            boxes = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]

        assert len(boxes) >= 2
        assert all(left.x1 + 4 < right.x0 for left, right in itertools.pairwise(boxes)), size
