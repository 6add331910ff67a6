"""Puts charts into the page and, if asked, into files of their own."""

import io
import re
from collections.abc import Callable
from pathlib import Path

from markupsafe import Markup
from matplotlib.figure import Figure

from peakmark import canvas, pointer

PICTURE_DPI = 160


def show(
    folder: str, extension: str, title: str, draw: Callable[..., Figure | None], *arguments: object
) -> Markup:
    """What `draw(*arguments)` draws, for the page. With a folder and a title, it is also saved."""
    with canvas.styled():
        figure = draw(*arguments)
        if figure is None:
            return Markup()
        svg = Markup(inline_svg(figure))  # matplotlib escapes every text that it writes.
        drawn = Markup('<div class="drawn"{}>{}</div>').format(pointer.attributes(figure), svg)
        if folder and title:
            save(figure, folder, extension, title)
    return drawn


def save_only(
    folder: str, extension: str, title: str, draw: Callable[..., Figure | None], *arguments: object
) -> str:
    """For a chart that the page draws by itself."""
    with canvas.styled():
        if folder and (figure := draw(*arguments)):
            save(figure, folder, extension, title)
    return ""


def save(figure: Figure, folder: str, extension: str, title: str) -> None:
    heading = canvas.literal(title, int(figure.get_figwidth() * 11))
    figure.text(0.5, 1.01, heading, ha="center", va="bottom", weight="bold")
    path = free_path(Path(folder), title, extension)
    figure.savefig(path, dpi=PICTURE_DPI, facecolor="white", bbox_inches="tight")


def free_path(folder: Path, title: str, extension: str) -> Path:
    stem = re.sub("[^a-z0-9]+", "-", title.lower())[:120].strip("-") or "chart"
    path, number = folder / f"{stem}.{extension}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}.{extension}"
    return path


def inline_svg(figure: Figure) -> str:
    buffer = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(
        buffer, format="svg", transparent=True, bbox_inches="tight", metadata=no_metadata
    )
    svg = buffer.getvalue()
    return svg[svg.index("<svg") :]
