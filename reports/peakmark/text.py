"""Sizes and users' names, as a reader sees them."""

import re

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


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shorten(text: str, length: int) -> str:
    """Cut the middle, since names that are alike tend to differ at one end."""
    if len(text) <= length:
        return text
    half = (length - 1) // 2
    return f"{text[:half]}…{text[-half:]}"
