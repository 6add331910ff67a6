"""A change inside a timed loop fails the default gate, and is named."""

import json
import os

import pytest

CHOSEN = "quiet|^after_set_up$|pieces|^leak|paused|batch|^threads|random_sizes|ring|drains"
CULPRITS = {
    "after_set_up": ("encode", "allocated_bytes_per_iteration", 32 << 10),
    "pieces": ("encode", "allocations_per_iteration", 1),
    "leak": ("remember", "retained_bytes_per_iteration", 3),
    "drains": ("remember", "retained_bytes_per_iteration", 30),
    "batch": ("encode", "allocations_per_iteration", 0.001),
}
WORSE = os.environ | {"WORSE": "1"}


def test_only_changes_inside_the_loop_fail_and_each_is_named(measure, program, peakmark):
    measure(program("loops"), "--filter", CHOSEN, "--stacks", output="base.json")
    measure(program("loops"), "--filter", CHOSEN, "--stacks", output="new.json", env=WORSE)
    judged = peakmark("compare", "base.json", "new.json", "--json")
    cases = {case["name"]: case for case in json.loads(judged.stdout)["cases"]}

    assert judged.returncode == 1
    assert len(cases) == 10
    for name, case in cases.items():
        assert case["verdict"] == ("regressed" if name in CULPRITS else "unchanged"), name
    for name, (function, metric, amount) in CULPRITS.items():
        change = cases[name]["site_changes"][0]
        assert function in change["blame"]["function"]
        assert (change["metric"], change["new"] - change["base"]) == (metric, pytest.approx(amount))
    assert "+1 allocs/iter  encode" in peakmark("compare", "base.json", "new.json").stdout


def test_a_change_of_speed_alone_is_no_regression(measure, program, peakmark):
    measure(program("loops"), "--filter", "periodic", output="base.json")
    measure(program("loops"), "--filter", "periodic", output="new.json", env=WORSE)
    judged = peakmark("compare", "base.json", "new.json")

    assert judged.returncode == 3
    assert "Set its Iterations" in judged.stdout


def test_a_filter_makes_no_case_missing_but_a_removal_does(measure, program, tmp_path):
    measure(program("loops"), "--filter", "quiet|ring", output="base.json")
    again = [program("loops"), "--filter", "quiet", "--baseline", "base.json"]
    measure(*again, exit_code=0)

    baseline = tmp_path / "base.json"
    baseline.write_text(baseline.read_text().replace('"ring"', '"gone"'))
    measure(*again, exit_code=1)
    measure(*again, "--tolerance", "missing=off", exit_code=0)


def test_a_tolerance_widens_a_loops_floor(measure, program):
    measure(program("loops"), "--filter", "pieces", output="base.json")
    again = [program("loops"), "--filter", "pieces", "--baseline", "base.json"]

    measure(*again, env=WORSE, exit_code=1)
    measure(*again, "--tolerance", "allocations_per_iteration=1%", env=WORSE, exit_code=0)


@pytest.mark.parametrize(
    ("name", "exit_code"), [("quiet", 0), ("static_cache", 0), ("batch", 1), ("slow_leak", 1)]
)
def test_that_a_loop_does_not_allocate_can_be_asserted(measure, program, name, exit_code):
    rule = "allocations_per_iteration <= 0"
    measure(program("loops"), "--filter", name, "--assert", rule, exit_code=exit_code)


def test_a_site_whose_count_alone_grew_is_listed_for_any_command(peakmark, program):
    for n in 1, 50:
        words = [program("loops"), "--benchmark_filter=counted/10", f"--benchmark_repetitions={n}"]
        peakmark("run", "--stacks", "--repeats", 1, "-o", f"{n}.json", "--", *words)
    [case] = json.loads(peakmark("compare", "1.json", "50.json", "--json").stdout)["cases"]

    [change] = [c for c in case["site_changes"] if "encode" in c["blame"]["function"]]
    assert [change[key] for key in ("metric", "base", "new", "bytes")] == [
        "allocations",
        10,
        500,
        0,
    ]
