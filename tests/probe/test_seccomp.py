"""Under a seccomp filter the program runs as it does alone, and is counted or "not measured"."""

import subprocess

import pytest

MIB = 1 << 20
# Those that the probe makes, and that neither the loader nor the program needs.
PROBE_CALLS = [
    *("clock_gettime", "faccessat", "flock", "ftruncate", "futex", "getpid", "getppid"),
    *("getrusage", "gettid", "madvise", "mremap", "readlinkat", "rt_sigprocmask", "tgkill"),
]
NEEDED_FOR_A_RECORD = {"clock_gettime", "flock", "ftruncate"}


@pytest.fixture
def sandbox(program):
    return program("sandbox.c", "-lseccomp")


def has_twenty_mib(process):
    # The rest is libseccomp's.
    return 20 * MIB <= process["metrics"]["peak_heap_bytes"] < 20.1 * MIB


@pytest.mark.parametrize("route", ["prctl", "syscall", "libseccomp"])
def test_a_program_that_allows_only_its_own_calls_is_counted(route, sandbox, profile):
    case = profile([sandbox, route, "few"])

    assert (case["status"], case["ran"].stdout) == ("ok", "done\n")
    assert has_twenty_mib(case)


def test_strict_mode_is_survived(sandbox, profile):
    command = [sandbox, "strict", "few"]
    if subprocess.run(command, capture_output=True, check=False).returncode != 0:
        pytest.skip("strict mode cannot be set under a filter, such as a container's")

    case = profile(command)

    assert (case["status"], case["ran"].stdout) == ("ok", "done\n")


def test_a_filter_that_the_kernel_refused_costs_nothing(sandbox, profile):
    case = profile([sandbox, "refused", "kill:mmap"])

    assert has_twenty_mib(case)
    assert case["warnings"] == []


def test_a_filter_that_denies_the_probe_its_memory_is_named(sandbox, profile):
    case = profile([sandbox, "prctl", "kill:mmap"])

    assert (case["status"], case["metrics"]["peak_heap_bytes"]) == ("ok", None)
    assert "seccomp filter denies mmap" in case["warnings"][0]


def test_a_child_that_may_not_make_a_record_is_not_passed_over(sandbox, profile):
    case = profile([sandbox, "libseccomp", "few", "fork"])

    assert (case["status"], case["metrics"]["peak_heap_bytes"]) == ("ok", None)
    assert "seccomp" in case["warnings"][0]


@pytest.mark.parametrize("rule", ["errno:getpid", "kill:getpid"])
def test_a_forked_child_is_counted_without_getpid(rule, sandbox, profile):
    case = profile([sandbox, "prctl", rule, "fork"])

    assert (case["status"], case["warnings"]) == ("ok", [])
    assert has_twenty_mib(case["processes"][1])


@pytest.mark.parametrize("call", PROBE_CALLS)
def test_a_filter_is_heeded_after_exec(call, sandbox, actor, profile):
    case = profile([sandbox, "libseccomp", f"kill:{call}", *actor("hold 20")])

    assert case["status"] == "ok"
    assert case["metrics"]["peak_heap_bytes"] == (None if call in NEEDED_FOR_A_RECORD else 20 * MIB)


def test_a_filter_that_the_probe_did_not_see_is_not_tried(program, actor, profile):
    static = program("sandbox.c", "-static", "-lseccomp")

    case = profile([static, "prctl", "kill:getrusage", *actor("hold 20")])

    assert (case["status"], case["metrics"]["peak_heap_bytes"]) == ("ok", None)


@pytest.mark.parametrize("rule", ["kill:getrusage", "errno:gettid", "errno:getpid"])
def test_a_filter_from_before_peakmark_is_heeded(
    rule, sandbox, actor, peakmark_binary, show_cases, tmp_path
):
    filters = [sandbox, "prctl", "kill:reboot", sandbox, "prctl", rule]
    command = [*filters, peakmark_binary, "profile", "-o", "out.json", "--", *actor("hold 20")]

    subprocess.run(command, cwd=tmp_path, check=True, timeout=300)

    assert show_cases("out.json")[0]["metrics"]["peak_heap_bytes"] == 20 * MIB
