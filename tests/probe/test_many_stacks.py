"""A program with very many stacks costs little, and folding its small ones loses no total."""

import json
import mmap
import subprocess
from collections import Counter

import pytest

MIB = 1 << 20
DEPTH = 17
FIGURES = ("bytes", "allocations", "allocated_bytes", "leaked_bytes", "temporary_allocations")
MARK = "(smaller stacks)"


def true_figures(depth, rounds):
    kept = rounds * sum(MIB if path == 5 else 16 + path % 100 for path in range(1, 2**depth, 2))
    calls = rounds * (2**depth // 2 + 9999)
    used = 24 * calls + rounds * (MIB // 2 - 24)
    return {
        "keep": [kept, rounds * 2**depth // 2, kept, kept, 0],
        "use": [0, calls, used, 0, calls],
    }


def figures_by_function(case):
    totals = {}
    for site in case["peak_sites"]:
        sums = totals.setdefault(site["blame"]["function"], [0] * len(FIGURES))
        sums[:] = [total + site[name] for total, name in zip(sums, FIGURES, strict=True)]
    return totals


def functions_of(site):
    return [frame["function"] for frame in site["frames"]]


@pytest.fixture
def saved(tmp_path):
    return lambda name: json.loads((tmp_path / name).read_text())["cases"][0]["profile"]


def test_folding_keeps_each_lines_totals_and_every_notable_stack(program, profile, tmp_path):
    case = profile([program("many_stacks.c"), DEPTH, 1])

    assert (tmp_path / "out.json").stat().st_size < 2 * MIB
    assert figures_by_function(case) == true_figures(DEPTH, 1)
    assert (
        sum(holder["bytes"] for holder in case["holders"])
        == case["metrics"]["peak_footprint_bytes"]
    )
    whole = [site for site in case["peak_sites"] if MARK not in functions_of(site)]
    notable = {(site["highest_bytes"], site["allocations"]) for site in whole}
    assert notable >= {(MIB, 1), (24, 10_000), (MIB // 2, 1)}
    assert {functions_of(site).count("left") for site in whole} == {DEPTH + 1}
    # The folded ones still say which part of the program they are in.
    folded = [site for site in case["peak_sites"] if MARK in functions_of(site)]
    assert {functions_of(site).index(MARK) for site in folded} == {1}
    deep_bytes = sum(site["bytes"] for site in folded if functions_of(site).count("left") > 5)
    assert deep_bytes > 0.9 * sum(site["bytes"] for site in folded)


def test_stacks_that_the_probe_has_to_find_again_are_not_split(program, peakmark, saved):
    """They are more than its caches hold, and by the last round their tallies have all grown up."""
    peakmark("profile", "--all-stacks", "-o", "out.json", "--", program("many_stacks.c"), 16, 40)

    sites = saved("out.json")["processes"][0]["sites"]
    assert Counter(site[4] for site in sites) == {40: 2**16 - 1, 400_000: 1}
    assert all(site[3] == site[6] for site in sites if site[6])


def test_compare_finds_no_change_in_folding(program, peakmark):
    for name, flags, extra in [("base", ["--all-stacks"], 0), ("new", [], 4 * MIB)]:
        command = [program("many_stacks.c"), 16, 1, extra]
        peakmark("profile", *flags, "--name", "job", "-o", f"{name}.json", "--", *command)

    compared = json.loads(peakmark("compare", "base.json", "new.json", "--json").stdout)

    changes = compared["cases"][0]["site_changes"]
    requested = [change for change in changes if change["metric"] != "peak_footprint_bytes"]
    assert [(one["blame"]["function"], one["bytes"]) for one in requested] == [("keep", 4 * MIB)]


def test_a_sweep_is_not_folded(program, peakmark, saved):
    command = [program("many_stacks.c"), "{depth}", 1]

    peakmark(
        "run", "--stacks", "--repeats", 1, "--param", "depth=15", "-o", "out.json", "--", *command
    )

    assert len(saved("out.json")["processes"][0]["sites"]) == 2**15


def test_the_probe_takes_under_120_bytes_for_a_stack(program, peakmark):
    command = [program("many_stacks.c"), str(DEPTH), "1"]
    bare = subprocess.check_output(command, text=True)

    probed = peakmark("profile", "-o", "out.json", "--", *command).stdout

    extra_pages = int(probed.split()[1]) - int(bare.split()[1])
    assert 30 < extra_pages * mmap.PAGESIZE / 2**DEPTH < 120
