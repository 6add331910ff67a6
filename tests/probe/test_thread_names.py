"""Under `profile`, threads with different names have different sites for one stack."""

import json
from collections import Counter

BEFORE_NAMING = 5000


def by_thread(case, figure):
    totals = Counter()
    for site in case["peak_sites"]:
        if site["blame"]["function"] == "take":
            totals[site["thread"]] += site[figure]
    return totals


def test_a_name_is_found_however_the_thread_got_it(program, profile):
    case = profile([program("named_threads.c"), "every-way"])

    assert by_thread(case, "allocations") == {
        "": 6 * BEFORE_NAMING + 6 + 7,
        "itself": 1,
        "longer than the": 2,
        "by its creator": 3,
        "parent": 4 + BEFORE_NAMING + 5,
    }
    # The first thread freed that block.
    assert by_thread(case, "leaked_bytes")["itself"] == 0
    assert by_thread(case, "leaked_bytes")["by its creator"] == 300


def test_names_without_end_make_a_bounded_number_of_sites(program, profile):
    counts = by_thread(profile([program("named_threads.c"), "without-end"]), "allocations")

    assert len(counts) == 97
    assert counts["request-63"] == 1
    assert counts["request-*"] == 2000 - 64
    assert counts["(other threads)"] > 900
    assert counts.total() == 3000


def test_a_forked_child_keeps_its_name(program, profile, tmp_path):
    profile([program("named_threads.c"), "in-a-fork"])

    saved = json.loads((tmp_path / "out.json").read_text())["cases"][0]["profile"]
    [site] = saved["processes"][1]["sites"]
    assert (site[4], site[10]) == (8, "before the fork")


def test_run_does_not_split_sites_by_thread(program, peakmark, show_cases):
    command = [program("named_threads.c"), "every-way"]

    peakmark("run", "--stacks", "--repeats", 1, "-o", "out.json", "--", *command)

    assert by_thread(show_cases("out.json")[0], "allocations") == {"": 7 * BEFORE_NAMING + 28}
