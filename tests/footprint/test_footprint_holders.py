"""Every resident page has a row, in the user's lines or in plain words."""

import json
import sys

import pytest
from holding import MIB, PROGRAMS_DIR, about, footprint_of, held_by


def test_workers_at_one_line_are_one_row(memory, profile, tmp_path, check_schema):
    case = profile(memory("workers 20 12"))

    assert (case["holders"][0]["bytes"] / MIB, case["holders"][0]["processes"]) == (about(240), 12)
    [row] = [
        line for line in case["said"].splitlines() if "resident" in line and "take_heap" in line
    ]
    assert "in 12 processes" in row
    check_schema(json.loads((tmp_path / "out.json").read_text()))


@pytest.mark.parametrize(
    ("words", "line"), [("reserved 32", "map_pages"), ("only-read 32", "reserve_heap")]
)
def test_a_block_that_was_never_written_holds_nothing(memory, profile, words, line):
    assert held_by(profile(memory(words)), line) < 0.1


def test_the_pages_that_forks_copy_are_theirs(memory, profile):
    case = profile(memory("copied 50 3"))

    assert (held_by(case, "take_heap"), held_by(case, "inherited")) == (about(50), about(150))


@pytest.mark.parametrize(
    ("words", "kind", "advice"),
    [
        ("holes 100", "slack", "--allocator glibc,"),
        ("arena-holes 100", "arena_slack", "MALLOC_ARENA_MAX={arenas}"),
    ],
)
def test_what_the_allocator_keeps_comes_with_a_setting_to_try(
    memory, profile, peakmark, words, kind, advice
):
    case = profile(memory(words))

    assert (held_by(case, kind), held_by(case, "take_more")) == (about(100), about(25))
    assert "freed, but kept by the allocator" in case["said"]
    [line] = [line for line in case["said"].splitlines() if advice in line]
    typed = line.split("peakmark run ")[1].replace("COMMAND", "true").split()
    assert peakmark("run", "--repeats", "1", *typed).returncode == 0


def test_a_short_list_still_adds_up(memory, profile, peakmark):
    case = profile(memory("holes 40"))

    [short] = json.loads(peakmark("show", "out.json", "--json", "--top", "1").stdout)["cases"]

    assert [row["kind"] for row in short["holders"]] == ["slack", "smaller"]
    assert sum(row["bytes"] for row in short["holders"]) == case["metrics"]["peak_footprint_bytes"]


def test_nearly_all_of_a_python_pool_has_a_holder(profile):
    case = profile([sys.executable, PROGRAMS_DIR / "pool.py"])

    assert footprint_of(case) > 40 + 4 * 8
    assert held_by(case, "unseen") + held_by(case, "untraced") < 0.05 * footprint_of(case)
    assert max(row["processes"] for row in case["holders"] if row["blame"]) >= 4


@pytest.mark.parametrize("how", ["thread", "spike", "resized"])
def test_the_breakdown_invents_no_slack(memory, profile, how):
    breakdowns = [profile(memory(f"{how} {64 + run} 0 0"))["rss_breakdown"] for run in range(15)]

    assert max(parts["allocator_slack_bytes"] for parts in breakdowns if parts) < 8 * MIB


@pytest.mark.parametrize(
    ("words", "part"),
    [
        ("sysv 64", "shared_bytes"),
        ("memfd-mapped 64", "shared_bytes"),
        ("private-file 64", "mapped_bytes"),
        ("disk-read 64", "file_bytes"),
    ],
)
def test_the_breakdown_calls_pages_what_they_are(memory, profile, words, part):
    parts = profile(memory(words))["rss_breakdown"]

    large = [name for name, size in parts.items() if name.endswith("_bytes") and size > 8 * MIB]
    assert large == ["rss_bytes", part]
