"""The benchmark measures and judges correctly. Nothing here depends on the machine's speed."""

import sys
from pathlib import Path

import pytest

from scripts.overhead import markdown, targets
from scripts.overhead.catalogue import Targets, Workload
from scripts.overhead.rounds import Sample, Series
from scripts.overhead.timing import RunFailed, Usage, run_timed

MIB = 1 << 20
WORKLOAD = Workload("job", ["job"], Targets(profile=2.5, counting=1.5, leads={"heaptrack": 10}))


def series_of(rss_mib=None, **cpu_seconds):
    def sample(tool, seconds):
        rss = rss_mib[tool] * MIB if rss_mib else None
        return Sample(Usage(cpu_seconds=seconds, program_rss_bytes=rss, program_anon_bytes=rss))

    samples = {tool: [sample(tool, s) for s in rounds] for tool, rounds in cpu_seconds.items()}
    return Series(WORKLOAD, samples)


def verdicts(series, allowance=1.0):
    checks = targets.overhead_checks(series, ["counting", "profile", "heaptrack"], allowance)
    return {check.figure: check.verdict for check in checks}


def test_each_target_is_judged_on_the_median_of_paired_rounds():
    series = series_of(
        {"bare": 100, "counting": 116, "profile": 134, "heaptrack": 200},
        bare=[1, 2, 1],
        counting=[1.4, 2.8, 9],
        profile=[2.6, 5.2, 1],
        heaptrack=[27],
    )

    assert verdicts(series) == {
        "counting CPU over bare": "holds",
        "counting extra RSS": "MISSED",
        "profile CPU over bare": "MISSED",
        "profile extra RSS": "holds",
        "heaptrack CPU over profile": "holds",
    }
    with_allowance = verdicts(series, allowance=1.3)
    assert with_allowance.pop("counting extra RSS") == "MISSED"
    assert set(with_allowance.values()) == {"holds"}


@pytest.mark.parametrize(
    ("extra_mib", "file_mib", "expected"),
    [(35, 3, ["holds", "holds", "MISSED"]), (37, 2, ["holds", "MISSED", "holds"])],
)
def test_an_everyday_job_is_also_held_to_its_memory_and_its_file(extra_mib, file_mib, expected):
    bare = Sample(Usage(cpu_seconds=1, machine_bytes=200 * MIB))
    ours = Sample(Usage(cpu_seconds=2, machine_bytes=(200 + extra_mib) * MIB), file_mib * MIB)
    series = Series(WORKLOAD, {"bare": [bare], "profile": [ours]})

    assert [check.verdict for check in targets.everyday_checks(series, 1)] == expected
    row = f"| job | 1.00 s | 2.00x | {extra_mib}.0 MiB | {file_mib}.0 MiB |"
    assert row in markdown.summary([series], [])


def test_a_tool_that_failed_meets_no_target():
    assert set(verdicts(series_of(bare=[1])).values()) == {"not measured"}


@pytest.mark.parametrize(("tenfold_seconds", "verdict"), [(21, "holds"), (40, "MISSED")])
def test_cost_that_outgrows_the_work_is_a_miss(tenfold_seconds, verdict):
    usual = series_of(bare=[1], profile=[2])
    tenfold = series_of(bare=[10], profile=[tenfold_seconds])

    [check] = targets.scaling_checks(usual, tenfold, ["profile"])

    assert check.verdict == verdict


@pytest.mark.parametrize(("tenfold_mib", "verdict"), [(1100, "holds"), (1130, "MISSED")])
def test_memory_that_outgrows_the_work_is_a_miss(tenfold_mib, verdict):
    usual = series_of({"bare": 100, "profile": 110}, bare=[1], profile=[2])
    tenfold = series_of({"bare": 1000, "profile": tenfold_mib}, bare=[10], profile=[20])

    [_, check] = targets.scaling_checks(usual, tenfold, ["profile"])

    assert check.verdict == verdict


def test_a_childs_cpu_and_memory_are_measured(tmp_path):
    job = (
        "import time; held = b'x' * (64 << 20)\n"
        "while time.process_time() < 0.3: pass\n"
        "time.sleep(1)"
    )
    command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, "-c", job]

    usage = run_timed(command, {}, tmp_path, 300, Path(sys.executable).resolve().name)

    assert usage.cpu_seconds >= 0.29
    assert 64 * MIB < usage.program_rss_bytes < 96 * MIB
    assert 0 < usage.helper_rss_bytes < 16 * MIB


@pytest.mark.parametrize(
    ("script", "timeout_seconds", "reason"),
    [("echo broken; exit 3", 300, "ended with 3: broken"), ("sleep 600", 0.1, "did not end")],
)
def test_a_run_that_fails_gives_no_figure(script, timeout_seconds, reason, tmp_path):
    with pytest.raises(RunFailed, match=reason):
        run_timed(["sh", "-c", script], {}, tmp_path, timeout_seconds)
