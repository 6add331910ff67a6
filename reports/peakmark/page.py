"""Turns the report JSON into one HTML page that needs no other file."""

import base64
import hashlib
import json
import re
import textwrap
from functools import partial
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from peakmark import (
    comparison_chart,
    gallery,
    heat_map_chart,
    history_chart,
    prediction_charts,
    sweep_charts,
    text,
    timeline_chart,
    trade_off_chart,
)
from peakmark.canvas import Json

TEMPLATES = Path(__file__).parent / "templates"
SCRIPTS = (
    *("dom", "figures", "table", "readings", "nights"),
    *("sites", "flame_box", "flame", "flame_svg"),
    *("holders", "timeline_drawing", "timeline", "explorer", "start"),
)


def visible(value: object) -> object:
    """Every text on its way into the page: bounded, and with its control characters spelled out."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return text.printable(text.shorten(value, 2048))
    return value


def embedded(value: object) -> Markup:
    """JSON for a script element, which only a "<" could end."""
    compact = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return Markup(compact.replace("<", r"\u003c"))


def with_code(sentence: str) -> Markup:
    """A sentence of the terminal's, whose backticks mark code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(visible(sentence)))))


def drawable(digits: str) -> float:
    """NumPy has no integer past 64 bits, and a prediction can be larger."""
    number = int(digits)
    return number if abs(number) < 2**63 else float(number)


def scripts_for(articles: list[Json]) -> list[str]:
    """D3, with its licence, is only in a page that has a profile."""

    def read(name: str) -> str:
        return (TEMPLATES / name).read_text(encoding="utf-8")

    own = "".join(read(f"{name}.js") for name in SCRIPTS)
    if not any(article.get("profiles") for article in articles):
        return [own]
    return [textwrap.indent(read("d3.licence.txt"), "// ") + read("d3.min.js"), own]


def hash_of(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def write_page(json_path: str, html_path: str) -> None:
    content = json.loads(Path(json_path).read_bytes(), parse_int=drawable)
    scripts = scripts_for(content["articles"])
    files = (content["chart_folder"], content["chart_format"])

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        scripts=[Markup(script) for script in scripts],
        # The page lets no other script run.
        script_hashes=[hash_of(script) for script in scripts],
        show=partial(gallery.show, *files),
        save_only=partial(gallery.save_only, *files),
        comparison_chart=comparison_chart,
        heat_map_chart=heat_map_chart,
        history_chart=history_chart,
        prediction_charts=prediction_charts,
        sweep_charts=sweep_charts,
        timeline_chart=timeline_chart,
        trade_off_chart=trade_off_chart,
    )
    environment.filters.update(bytes=text.format_bytes, shorten=text.shorten)
    environment.filters.update(embedded=embedded, with_code=with_code)
    environment.globals["parts"] = environment.get_template("parts.html").module

    page = environment.get_template("page.html").render(content)
    Path(html_path).write_text(page, encoding="utf-8")
