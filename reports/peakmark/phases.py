"""Named stretches of a Python program that get their own metrics."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def _find_mark(symbol: str) -> Callable[[bytes], None]:
    """The probe's function, or else one that does nothing."""
    try:
        return ctypes.CFUNCTYPE(None, ctypes.c_char_p)((symbol, ctypes.CDLL(None)))
    except (AttributeError, OSError, TypeError):
        return lambda name: None


_begin = _find_mark("peakmark_phase_begin")
_end = _find_mark("peakmark_phase_end")


@contextmanager
def phase(name: str) -> Iterator[None]:
    """Measure a `with` block, or a decorated function, apart. Does nothing outside peakmark.

    A phase covers every thread of the process. Phases may nest and be entered many times.
    """
    encoded = name.encode(errors="replace")
    _begin(encoded)
    try:
        yield
    finally:
        _end(encoded)
