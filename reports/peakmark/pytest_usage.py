"""What a test is charged, from the profile of the process that ran it. See docs/python.md."""

from dataclasses import dataclass
from itertools import pairwise

from peakmark.pytest_child import MARGINS_PHASE, START_PHASE, TEST_PHASE
from peakmark.result_types import Case, PhaseSpan, Process


@dataclass(frozen=True)
class Usage:
    heap_bytes: int
    mapped_bytes: int
    held_before_bytes: int
    unseen_children: list[Process]  # Each is charged its RSS, as heap.

    @property
    def bytes(self) -> int:
        return self.heap_bytes + self.mapped_bytes


def _tree_growth(case: Case, series: str, test: PhaseSpan, margins: PhaseSpan) -> float:
    """A lower bound on how far all the processes together rose during the test."""
    before = [getattr(p, series) for p in case.timeline if p.seconds <= test.start_seconds]
    during = [
        getattr(point, series) or 0
        for previous, point in pairwise(case.timeline)
        if margins.start_seconds <= previous.seconds
        and test.start_seconds < point.seconds <= margins.end_seconds
    ]
    if not during or not before or before[-1] is None:
        return 0
    return float(max(during) - before[-1])


def usage_of(case: Case) -> Usage | None:
    """None if the test's own process was not measured."""
    spans = {span.name: span for span in reversed(case.phase_spans)}
    if not {TEST_PHASE, MARGINS_PHASE} <= spans.keys():
        return None
    test, margins = spans[TEST_PHASE], spans[MARGINS_PHASE]
    during, at_start = case.phases[TEST_PHASE], case.phases[START_PHASE]
    heap, own_heap = during["peak_heap_bytes"], during["heap_growth_bytes"]
    mapped, mapped_before = during["peak_mapped_bytes"], at_start["peak_mapped_bytes"]
    if heap is None or own_heap is None or mapped is None or mapped_before is None:
        return None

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
    heap_bounds = (
        own_heap,
        highest(children, "peak_heap_bytes"),
        highest(unseen, "peak_rss_bytes"),
        _tree_growth(case, "heap_bytes", test, margins),
    )
    mapped_bounds = (
        mapped - mapped_before,
        highest(children, "peak_mapped_bytes"),
        _tree_growth(case, "mapped_bytes", test, margins),
    )
    held_before = heap - own_heap + mapped_before
    return Usage(int(max(heap_bounds)), int(max(mapped_bounds)), int(held_before), unseen)
