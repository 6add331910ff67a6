"""What a test that is over its limit fails with."""

import os
import shlex
from collections import Counter
from pathlib import Path

from peakmark.pytest_usage import Usage
from peakmark.result_types import Case, Site
from peakmark.text import format_bytes

_SHOWN_SITES = 5
_SHOWN_CHILDREN = 3
_COMMAND_WIDTH = 70
# Imports hold large mappings, which would head the list of a test that made none.
_LEAST_SHOWN_SHARE = 0.1


def _label(site: Site) -> str:
    blame = site.blame
    place = (
        f"{os.path.basename(blame.file)}:{blame.line}"
        if blame.file
        else f"{os.path.basename(blame.module)}+{blame.offset:#x}"
    )
    # In a stripped Python, only a caller may have a name.
    named = (frame.function for frame in site.frames if frame.function and not frame.runtime)
    return f"{blame.function or 'within ' + next(named, 'unnamed code')}  {place}"


def _site_lines(case: Case, usage: Usage) -> list[str]:
    growth = {"heap": usage.heap_bytes, "mapped": usage.mapped_bytes}
    held: Counter[tuple[str, str]] = Counter()
    for site in case.peak_sites:
        if site.bytes and growth.get(site.memory, 0) >= usage.bytes * _LEAST_SHOWN_SHARE:
            held[site.memory, _label(site)] += site.bytes
    return [
        f"  {memory:6} {format_bytes(count):>12}  {label}"
        for (memory, label), count in held.most_common(_SHOWN_SITES)
    ]


def _child_lines(usage: Usage) -> list[str]:
    peaks = []
    for child in usage.children:
        command = " ".join(" ".join(child.command).split())[:_COMMAND_WIDTH]
        for kind in ("rss",) if child.unmeasured_reason else ("heap", "mapped"):
            if peak := child.metrics.get(f"peak_{kind}_bytes"):
                line = f"  {kind:6} {format_bytes(peak):>12}  pid {child.pid}  {command}"
                peaks.append((peak, line))
    return [line for _, line in sorted(peaks, reverse=True)[:_SHOWN_CHILDREN]]


def explain(case: Case, usage: Usage, limit_bytes: int, profile: Path) -> str:
    taken, excess, limit = map(format_bytes, (usage.bytes, usage.bytes - limit_bytes, limit_bytes))
    lines = [f"The test took {taken}, which is {excess} over its limit of {limit}."]
    if usage.mapped_bytes:
        lines.append(
            f"Its heap peaked at {format_bytes(usage.heap_bytes)}. Its mappings, which hold "
            f"Python's small objects, peaked at {format_bytes(usage.mapped_bytes)}."
        )
    lines += ["", "The top sites of the largest process:", *_site_lines(case, usage)]
    if children := _child_lines(usage):
        lines += ["", "The largest child processes:", *children]
    lines += [
        "",
        f"Python, imports and fixtures held {format_bytes(usage.held_before_bytes)} before the "
        "test. That is not charged, but may be among the sites.",
        f"Draw the whole profile with: peakmark report {shlex.quote(str(profile))}",
    ]
    return "\n".join(lines)
