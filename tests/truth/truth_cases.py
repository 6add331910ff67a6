"""The table of programs whose memory use is known by construction, and checks against it."""

import signal
import sys
from pathlib import Path

import pytest

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PROGRAMS_DIR = Path(__file__).parent / "programs"
CASES = tomllib.loads((Path(__file__).parent / "cases.toml").read_text())["case"]
ALLOCATORS = ("glibc", "jemalloc", "mimalloc", "tcmalloc")
RANGES = ("peak_heap_bytes", "peak_mapped_bytes", "peak_rss_bytes", "allocations", "leaked_bytes")


def with_every_allocator(cases):
    """Parametrize a test by `case` and `allocator`."""

    def pair(case, allocator):
        is_skipped = allocator in case.get("skip_allocators", [])
        marks = [pytest.mark.skip(reason=f"{case['name']}: {case['note']}")] if is_skipped else []
        return pytest.param(case, allocator, id=f"{case['name']}-{allocator}", marks=marks)

    pairs = [pair(case, allocator) for case in cases for allocator in ALLOCATORS]
    return pytest.mark.parametrize(("case", "allocator"), pairs)


def shell_status(case):
    return 128 + signal.Signals[case["signal"]] if "signal" in case else case["exit"]


def figure_faults(case, got, allocator, unchecked=()):
    """Yield a sentence for each figure in `got`, a case of `show --json`, that is not true."""
    if (got["exit_code"], got["signal"]) != (case.get("exit"), case.get("signal")):
        yield f"recorded exit {got['exit_code']}, signal {got['signal']}"
    if len(got["processes"]) != case["processes"]:
        yield f"{len(got['processes'])} processes, not {case['processes']}"

    for metric in RANGES:
        if metric not in case or metric in unchecked:
            continue
        if metric == "peak_rss_bytes" and allocator != "glibc":
            continue
        value = got["metrics"].get(metric)
        low, high = case[metric]
        if value is None and metric == "peak_heap_bytes" and case.get("heap_may_be_unmeasured"):
            if not got["warnings"]:
                yield "does not say that the heap went unmeasured"
        elif value is None or not low <= value <= high:
            yield f"{metric} is {value}, not within {low} to {high}"
