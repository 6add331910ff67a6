"""What a benchmark's timed loop allocates, against known answers and the library's own count."""

import json
import os
import shutil
import subprocess

import pytest

KIB = 1 << 10
MIB = 1 << 20
FIGURES = (
    "loop_heap_bytes",
    "allocations_per_iteration",
    "allocated_bytes_per_iteration",
    "retained_bytes_per_iteration",
)
ABSENT = "does not apply"
KNOWN = {
    "Table/fixture": (300, 1, 300, 0),
    "quiet": (0, 0, 0, 0),
    "after_set_up": (170 * KIB, 1, 170 * KIB, 0),
    "after_set_up/repeats:2": (170 * KIB, 1, 170 * KIB, 0),
    "after_set_up/min_time:0.010": (170 * KIB, 1, 170 * KIB, 0),
    "pieces": (4 * KIB, 1001, 4 * KIB + 40_000, 0),
    "leak": (3, 1, 3, 0),
    "paused": (100, 1, 100, 0),
    "static_cache": (MIB, 0, 0, 0),
    "local_cache": (MIB, 0, 0, 0),
    "ring": (8 * KIB, 0, 0, 0),
    "evicts": (100, 1, 100, 0),
    "drains": (0, 1, 30, -100),
    "prepared/threads:2": (2 * MIB, 2, MIB + 500, 0),
    "batch": (2000, 0.001, 2, 0),
    "threads/threads:4": (4 * MIB, 2, MIB + 500, 0),
    "counted/10/iterations:10": (KIB + 50, 1, 50, 0),
    "counted/1/iterations:1": (KIB + 50, 2, KIB + 50, ABSENT),
    "runs_once": (None, None, None, None),
}
LIBRARIES = [
    "shared",
    "static",
    *(pytest.param(version, marks=pytest.mark.full) for version in ("1.6.1", "1.9.5")),
]


def figures_of(case):
    return tuple(case["metrics"].get(name, ABSENT) for name in FIGURES)


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_kind_of_loop_has_its_known_figures(measure, program, library, check_schema, tmp_path):
    cases = measure(program("loops", library), exit_code=1)

    assert {name: figures_of(cases[name]) for name in KNOWN} == KNOWN
    assert 3.5 < cases["slow_leak"]["metrics"]["retained_bytes_per_iteration"] < 4.5
    assert MIB < cases["helper_thread"]["metrics"]["allocated_bytes_per_iteration"] < MIB + KIB
    assert "with 4 iterations" in cases["runs_once"]["warnings"][0]
    faults = {name: (c["status"], c["reason"]) for name, c in cases.items() if c["status"] != "ok"}
    assert faults == {
        "declines": ("skipped", "no such device"),
        "finds_a_fault": ("failed", "a wrong answer"),
    }
    check_schema(json.loads((tmp_path / "out.json").read_text()))


@pytest.mark.parametrize(
    "flags", [["--stacks"], ["--allocator", "jemalloc"], ["--limit-heap=1GiB"]]
)
def test_other_settings_give_the_same_figures(measure, program, flags):
    cases = measure(program("loops"), "--filter", "paused|^threads|evicts", *flags)

    assert len(cases) == 3
    for name, case in cases.items():
        assert figures_of(case) == KNOWN[name]


def test_a_loops_sites_add_up_to_its_figures(measure, program, peakmark):
    cases = measure(program("loops"), "--filter", "^threads|pieces|evicts", "--stacks")

    for case in cases.values():
        sums = [sum(site[name] for site in case["loop"]["sites"]) for name in FIGURES]
        assert tuple(sums) == figures_of(case)
    shown = peakmark("show", "out.json", "--top", "1").stdout
    assert "encode" in shown.partition("threads/threads:4 in its timed loop")[2].splitlines()[2]


@pytest.mark.parametrize(("name", "most_bytes"), [("quiet", MIB), ("brief_spike", 3.5 * MIB)])
def test_a_brief_benchmarks_footprint_lacks_its_files(measure, program, name, most_bytes):
    values = measure(program("loops"), "--filter", name, "--repeats", 30)[name]["values"]

    assert max(values["peak_footprint_bytes"]) < most_bytes < min(values["peak_rss_bytes"])


def test_repeats_go_where_there_is_noise(measure, program):
    cases = measure(program("loops"), "--filter", "^leak|slow_leak|random_sizes")
    asked = measure(program("loops"), "--filter", "^leak", "--repeats", 3)

    assert (cases["leak"]["repeats"], asked["leak"]["repeats"]) == (1, 3)
    assert (cases["slow_leak"]["repeats"], cases["random_sizes"]["repeats"]) == (1, 3)


def test_the_librarys_variables_change_nothing(measure, program, tmp_path):
    variables = {"MIN_WARMUP_TIME": "0.05", "REPETITIONS": "3", "LIST_TESTS": "1", "OUT": "mine"}
    variables |= {"FILTER": "ring", "MIN_TIME": "5", "FORMAT": "json", "CONTEXT": "a=b"}
    environment = os.environ | {f"BENCHMARK_{name}": value for name, value in variables.items()}
    plain = measure(program("loops"), "--filter", "pieces")["pieces"]
    given = measure(program("loops"), "--filter", "pieces", env=environment)["pieces"]

    assert figures_of(given) == KNOWN["pieces"]
    # The library copies each variable's text, and one more iteration would take 1,001 blocks.
    assert 0 <= given["metrics"]["allocations"] - plain["metrics"]["allocations"] < 20
    assert not (tmp_path / "mine").exists()


def test_a_loop_that_cannot_be_found_is_not_measured(measure, program, tmp_path):
    stripped = shutil.copy(program("loops", "static"), tmp_path / "stripped")
    subprocess.run(["strip", stripped], check=True)
    check = ["--assert", "allocations_per_iteration <= 0"]
    case = measure(stripped, "--filter", "quiet", *check, exit_code=3)["quiet"]

    assert figures_of(case) == (None, None, None, None)
    assert case["metrics"]["peak_heap_bytes"] > 0
    assert "Do not strip it" in case["warnings"][0]


def test_the_librarys_memory_manager_agrees(measure, program):
    binary = program("managed")
    flags = ["--benchmark_format=json", "--benchmark_min_time=0.01"]
    rows = json.loads(subprocess.check_output([binary, *flags]))["benchmarks"]
    theirs = {row["name"]: (row["allocs_per_iter"], row["total_allocated_bytes"]) for row in rows}
    cases = measure(binary)

    # It runs 16 iterations, and counts the library's own blocks with them.
    for name in "table", "regex":
        allocations, allocated_bytes = (
            a - b for a, b in zip(theirs[name], theirs["empty"], strict=True)
        )
        assert figures_of(cases[name])[1:3] == (allocations, allocated_bytes / 16)


HABITS = "prints-a-seed prints-no-newline signs-off fails-if-none-ran own-file-reporter"


@pytest.mark.parametrize("habit", [*HABITS.split(), "needs-its-variable", "varies-its-lines"])
def test_a_program_with_its_own_main(measure, program, habit):
    cases = measure(program("own_main"), env=os.environ | {"HABIT": habit, "BENCHMARK_DATA": "d"})

    found = {name: (c["status"], c["metrics"].get(FIGURES[0])) for name, c in cases.items()}
    assert found == {"hold/5": ("ok", 5), "hold/50": ("ok", 50), "hold/0": ("skipped", None)}
