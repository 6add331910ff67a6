"""Figures and users' names, as a reader sees them."""

import re

METRIC_TITLES = {
    "peak_heap_bytes": "Peak heap",
    "heap_growth_bytes": "Heap growth",
    "peak_rss_bytes": "Peak RSS",
    "peak_mapped_bytes": "Peak mapped",
    "peak_device_bytes": "Peak device",
    "peak_pinned_bytes": "Peak pinned",
    "peak_managed_bytes": "Peak managed",
    "allocations": "Allocations",
    "leaked_bytes": "Leaked",
    "read_bytes": "Read",
    "wall_seconds": "Time",
}
BYTE_UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
# Control characters but tab and line feed, and those that reorder the text around them.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def byte_unit(size: float) -> tuple[int, str]:
    """The largest unit of which the size has at least one: its bytes and its name."""
    power = 0
    while round(abs(size) / 1024**power, 1) >= 1024 and power + 1 < len(BYTE_UNITS):
        power += 1
    return 1024**power, BYTE_UNITS[power]


def format_bytes(size: float) -> str:
    unit, name = byte_unit(size)
    # Halves round up, as in the terminal.
    return f"{size:.0f} B" if unit == 1 else f"{size / unit + 1e-12:.1f} {name}"


def format_metric(value: float, metric: str) -> str:
    if metric.endswith("_bytes"):
        return format_bytes(value)
    if metric.endswith("_seconds"):
        return f"{value * 1000:.1f} ms" if value < 0.9995 else f"{value:.2f} s"
    return f"{value:,.0f}"


def format_counter(value: float, name: str) -> str:
    """A scenario's own figure, as the terminal gives it."""
    if not 0 <= value <= 1e18:
        return f"{value:.3g}"
    if name.endswith("_bytes"):
        return format_bytes(value)
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shorten(text: str, length: int) -> str:
    """Cut the middle, since names that are alike tend to differ at one end."""
    if len(text) <= length:
        return text
    half = (length - 1) // 2
    return f"{text[:half]}…{text[-half:]}"
