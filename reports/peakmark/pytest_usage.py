"""What a test is charged, from the profile of the process that ran it. See docs/python.md."""

from dataclasses import dataclass
from itertools import pairwise

from peakmark.pytest_child import MARGINS_PHASE, START_PHASE, TEST_PHASE
from peakmark.result_types import Case, PhaseSpan, Process, TimelinePoint


@dataclass(frozen=True)
class Usage:
    bytes: int
    heap_bytes: int  # This and `mapped_bytes` may have peaked at different times.
    mapped_bytes: int
    held_before_bytes: int
    children: list[Process]  # One whose heap is unknown is charged its RSS.


def _tree_growth(
    case: Case, series: str, own_before: float, test: PhaseSpan, margins: PhaseSpan
) -> float:
    """A lower bound on how far all the processes together rose during the test."""
    before, during = [], []
    for previous, point in pairwise(case.timeline):
        held = getattr(point, series) or 0
        if margins.start_seconds <= point.seconds <= test.start_seconds:
            before.append(held)
        elif margins.start_seconds <= previous.seconds and point.seconds <= margins.end_seconds:
            during.append(held)
    # The timeline has what the fixtures' children held too.
    return float(max(during, default=0) - max(own_before, min(before, default=0)))


def _most_at_once(timeline: list[TimelinePoint], test: PhaseSpan, margins: PhaseSpan) -> float:
    """Heap and mappings together. Each point has both maxima, so a coarse one errs high."""
    held = [
        float("inf")
        if point.heap_bytes is None or point.mapped_bytes is None
        else point.heap_bytes + point.mapped_bytes
        for previous, point in pairwise(timeline)
        if previous.seconds <= test.end_seconds and margins.start_seconds <= point.seconds
    ]
    return max(held, default=float("inf"))


def usage_of(case: Case) -> Usage | None:
    """None if the test's own process was not measured."""
    spans = {span.name: span for span in case.phase_spans}
    if not {TEST_PHASE, MARGINS_PHASE, START_PHASE} <= spans.keys():
        return None
    test, margins = spans[TEST_PHASE], spans[MARGINS_PHASE]
    own = case.phases[TEST_PHASE]
    own_heap, own_heap_growth = own["peak_heap_bytes"], own["heap_growth_bytes"]
    own_mapped = own["peak_mapped_bytes"]
    mapped_before = case.phases[START_PHASE]["peak_mapped_bytes"]
    if own_heap is None or own_heap_growth is None or own_mapped is None or mapped_before is None:
        return None
    heap_before = own_heap - own_heap_growth

    children = [
        process
        for process in case.processes
        if process.pid != test.pid
        and test.start_seconds <= process.start_seconds <= margins.end_seconds
    ]
    unseen = [child for child in children if child.unmeasured_reason]

    def highest(processes: list[Process], metric: str) -> float:
        return max((process.metrics.get(metric) or 0 for process in processes), default=0)

    # Each is a lower bound on the true peak, and one of them is exact unless processes overlap.
    heap = max(
        own_heap_growth,
        highest(children, "peak_heap_bytes"),
        highest(unseen, "peak_rss_bytes"),
        _tree_growth(case, "heap_bytes", heap_before, test, margins),
    )
    mapped = max(
        own_mapped - mapped_before,
        highest(children, "peak_mapped_bytes"),
        _tree_growth(case, "mapped_bytes", mapped_before, test, margins),
    )
    before = heap_before + mapped_before
    at_once = _most_at_once(case.timeline, test, margins) - before
    total = min(heap + mapped, max(heap, mapped, at_once))
    return Usage(int(total), int(heap), int(mapped), int(before), children)
