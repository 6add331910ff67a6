"""The whole benchmark runs, at a size too small for its figures to mean anything."""

import subprocess
import sys

import pytest


@pytest.fixture
def rows_of(peakmark_binary, pytestconfig):
    """The workload and tool of each row that has a ratio."""

    def run(*options):
        tiny = ["--peakmark", peakmark_binary, "--scale", "0.001", "--rounds", "1"]
        ran = subprocess.run(
            [sys.executable, "-m", "scripts.overhead", *tiny, *options],
            cwd=pytestconfig.rootpath,
            capture_output=True,
            text=True,
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        measurements = ran.stdout.partition("## Targets")[0]
        rows = [line.split(" | ") for line in measurements.splitlines() if line.startswith("| ")]
        return {(row[0].removeprefix("| "), row[1]) for row in rows if row[2].endswith("x")}

    return run


def test_every_workload_runs_under_both_of_our_modes(rows_of):
    rows = rows_of("--tools", "counting,profile")

    workloads = {workload for workload, _ in rows}
    assert len(workloads) == 5 + 8 + 1 + 6 * 2
    assert rows == {(workload, tool) for workload in workloads for tool in ("counting", "profile")}


@pytest.mark.parametrize(
    ("allocator", "peers"),
    [("glibc", {"heaptrack", "massif", "jemalloc-prof"}), ("jemalloc", {"heaptrack"})],
)
def test_peers_run(rows_of, allocator, peers):
    rows = rows_of("--workloads", "churn", "--allocator", allocator, "--tools", ",".join(peers))

    assert rows == {("churn", peer) for peer in peers}
