"""A job of thousands of processes keeps a small file, and its totals."""

import json

MIB = 1 << 20
LISTED = 2000


def profiled(program, peakmark, children, *flags):
    peakmark("profile", *flags, "-o", "out.json", "--", program("many_children.c"), children)
    shown = peakmark("show", "out.json", "--json", "--by", "process", "--top", 0)
    return json.loads(shown.stdout)["cases"][0]


def test_the_smallest_are_joined_and_every_total_stays(program, peakmark, tmp_path):
    children = 5000

    case = profiled(program, peakmark, children)

    *listed, joined = case["processes"]
    assert len(listed) == LISTED
    assert (joined["pid"], joined["command"]) == (0, ["(others)"])
    assert joined["count"] == children + 1 - LISTED
    assert (tmp_path / "out.json").stat().st_size < 2 * MIB
    assert "5,001 processes" in peakmark("show", "out.json").stdout
    assert [one["metrics"]["peak_heap_bytes"] for one in listed if "killed_by" in one] == [1000]
    assert max(one["metrics"]["peak_heap_bytes"] for one in listed) == 8 * MIB

    true_bytes = sum(1000 + child for child in range(children) if child != children - 2) + 8 * MIB
    sites = [site for site in case["peak_sites"] if site["blame"]["function"] == "work"]
    assert sum(site["allocated_bytes"] for site in sites) == true_bytes
    assert sum(one["metrics"]["allocated_bytes"] for one in case["processes"]) == true_bytes
    (own,) = [site for site in sites if site["pid"] == 0]
    assert own["allocations"] == joined["count"]
    assert own["bytes"] == own["highest_bytes"] == joined["metrics"]["peak_heap_bytes"]
    assert own["bytes"] < 1000 + children


def test_a_small_parent_stays_with_its_large_child(program, peakmark):
    child = f"{program('many_children.c')} 2"

    peakmark(
        "profile", "-o", "out.json", "--", "sh", "-c", f"for i in $(seq 1100); do {child}; done"
    )

    case = json.loads(peakmark("show", "out.json", "--json").stdout)["cases"][0]
    _, *children, joined = case["processes"]
    assert joined["count"] == 3 * 1100 + 2 - LISTED
    assert {one["parent_pid"] for one in children} <= {one["pid"] for one in case["processes"]}
    assert "1,302 others" in peakmark("show", "out.json", "--top", 0).stdout


def test_all_stacks_keeps_every_process(program, peakmark):
    case = profiled(program, peakmark, LISTED + 10, "--all-stacks")

    assert len(case["processes"]) == LISTED + 11
