"""What a signal handler does is counted and does no harm, whatever it has interrupted."""

import platform

import pytest

MIB = 1 << 20
SIGNALS = 200

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="signals wait on x86-64")


@pytest.fixture
def interrupted(program):
    return program("interrupted.c", program("toy_malloc.c", "-shared", "-fPIC"))


def whole_mib(process):
    return process["metrics"]["peak_heap_bytes"] // MIB


@pytest.mark.parametrize("handler", ["allocate", "once", "info", "jump"])
def test_every_call_of_a_handler_is_counted(handler, interrupted, profile):
    case = profile([interrupted, handler], "--timeout", "60s")

    assert case["status"] == "ok"
    assert whole_mib(case) == SIGNALS
    # A site with no frames would take whatever the others leave of the peak.
    named = [site for site in case["peak_sites"] if site["frames"]]
    assert sum(site["bytes"] for site in named) == case["metrics"]["peak_heap_bytes"]


def test_a_handler_that_exits_is_counted(interrupted, profile):
    for _ in range(10):
        case = profile([interrupted, "exit"])

        assert whole_mib(case) == 1


def test_a_child_may_return_from_the_handler_that_forked_it(interrupted, profile):
    case = profile([interrupted, "fork"], "--timeout", "60s")

    assert case["status"] == "ok"
    assert [whole_mib(child) for child in case["processes"][1:]] == [1] * SIGNALS


def test_where_a_signal_cannot_wait_the_heap_is_not_measured(interrupted, program, profile):
    sandbox = [program("sandbox.c", "-lseccomp"), "prctl", "kill:rt_tgsigqueueinfo"]

    case = profile([*sandbox, interrupted, "allocate"], "--timeout", "60s")

    assert (case["status"], case["metrics"]["peak_heap_bytes"]) == ("ok", None)
    assert "signal broke into the probe" in case["warnings"][0]


def test_counting_goes_on_after_an_allocators_callback_jumps_away(interrupted, profile):
    case = profile([interrupted, "callback"])

    assert case["metrics"]["peak_heap_bytes"] == MIB
