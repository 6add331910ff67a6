"""`peakmark profile` leaves a program alone, and gives its true figures and who held them."""

import re
from collections import Counter

import pytest
from truth_cases import CASES, figure_faults, shell_status, with_every_allocator

THREADED = [case for case in CASES if "-pthread" in case["build"]]
# A kill can land between two of the probe's stores, which leaves a small block or two in doubt.
KILLED_SLACK_BYTES = 65536


def blamed(site):
    return (site.get("blame") or {}).get("function") or ""


def is_named(function, name):
    return re.search(rf"\b{name}\b", function) is not None


def site_faults(case, got):
    held = Counter()
    for site in got["peak_sites"]:
        # A site with no frames takes whatever the others leave of the peak.
        if site["memory"] == "heap" and site["frames"]:
            held[blamed(site)] += site["bytes"]

    top = held.most_common(1)[0][0] if held else ""
    if "top_function" in case and not is_named(top, case["top_function"]):
        yield f"blames {top!r}, not {case['top_function']}"
    peak = got["metrics"].get("peak_heap_bytes")
    slack = KILLED_SLACK_BYTES if "signal" in case else 0
    if peak is not None and abs(held.total() - peak) > slack:
        yield f"the sites hold {held.total()}, but the peak is {peak}"


def failed_allocation_faults(case, got):
    if "failed_allocation_bytes" not in case:
        return
    size = case["failed_allocation_bytes"]
    failures = [failure for failure in got["failed_allocations"] if failure["bytes"] == size]
    if not failures:
        yield "misses the failed allocation"
    elif not is_named(blamed(failures[0]), case["failed_function"]):
        yield f"blames the failure on {blamed(failures[0])!r}, not {case['failed_function']}"


@pytest.fixture
def profile_faults(command_of, peakmark, show_cases):
    def profile(case, allocator):
        options = ("--allocator", allocator, "-o", "out.json")
        ran = peakmark("profile", *options, "--", *command_of(case), input=case.get("stdin", ""))

        assert (ran.returncode, ran.stdout) == (shell_status(case), case["stdout"]), ran.stderr
        [got] = show_cases("out.json")
        return [
            *figure_faults(case, got, allocator),
            *site_faults(case, got),
            *failed_allocation_faults(case, got),
        ]

    return profile


@with_every_allocator(CASES)
def test_profile_gives_the_true_figures_and_sites(case, allocator, profile_faults):
    assert profile_faults(case, allocator) == []


def test_a_stack_that_is_too_deep_says_so(command_of, peakmark, show_cases):
    [case] = [case for case in CASES if case["name"] == "deep_recursion"]

    peakmark("profile", "-o", "out.json", "--", *command_of(case))

    frames = show_cases("out.json")[0]["peak_sites"][0]["frames"]
    assert frames[-1]["function"] == "(outer frames omitted)"


@pytest.mark.full
@pytest.mark.parametrize("case", THREADED, ids=lambda case: case["name"])
def test_threaded_program_is_right_200_times_in_a_row(case, profile_faults):
    for attempt in range(200):
        assert profile_faults(case, "glibc") == [], f"on attempt {attempt}"
