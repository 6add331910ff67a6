"""The timeline, phases and the breakdown of RSS."""

import pytest

MIB = 1 << 20
PARTS = [
    "inherited_heap",
    "touched_heap",
    "allocator_slack",
    "mapped",
    "file",
    "stack",
    "static_data",
    "probe",
]


def test_a_spike_between_samples_is_on_the_timeline(actor, profile):
    case = profile(actor("hold 8 sleep 300 reserve 900 drop 1 sleep 300"))

    heap = [point["heap_bytes"] for point in case["timeline"]]
    assert (heap.count(908 * MIB), heap[-1]) == (1, 8 * MIB)
    assert max(point["rss_anon_bytes"] or 0 for point in case["timeline"]) == pytest.approx(
        8 * MIB, abs=MIB
    )


def test_phases_have_their_own_figures_even_the_one_it_died_in(actor, profile):
    script = "begin load hold 40 drop 1 hold 3 end load begin work hold 10 sleep 50 raise 9"

    case = profile(actor(script))

    load, work = (phase["metrics"] for phase in case["phases"])
    assert [load[name] for name in ("peak_heap_bytes", "allocations")] == [40 * MIB, 2]
    assert [work[name] for name in ("peak_heap_bytes", "heap_growth_bytes")] == [13 * MIB, 10 * MIB]
    assert load["peak_rss_bytes"] == pytest.approx(42 * MIB, abs=2 * MIB)
    assert (work["allocations"], work["cpu_seconds"]) == (1, None)
    first, second = case["phase_spans"]
    assert first["end_seconds"] <= second["start_seconds"] <= second["end_seconds"] - 0.05


def test_jemalloc_gives_its_statistics_at_phase_marks(actor, profile):
    case = profile(actor("begin load hold 32 end load"), "--allocator", "jemalloc")

    [span] = case["phase_spans"]
    before, after = (span[f"allocator_at_{edge}"]["stats.allocated"] for edge in ("start", "end"))
    assert after - before == pytest.approx(32 * MIB, abs=MIB)


def breakdown_in_mib(case):
    parts = case["rss_breakdown"]
    explained = sum(parts[f"{name}_bytes"] for name in PARTS)
    assert explained == pytest.approx(parts["rss_bytes"], abs=MIB)
    return {name.removesuffix("_bytes"): value / MIB for name, value in parts.items()}


def test_rss_is_explained(actor, profile):
    case = profile(actor("stack 5 reserve 300 quarter 80 map 17 hold 30 sleep 1000"))

    parts = breakdown_in_mib(case)
    expected = {"touched_heap": 50, "untouched_heap": 360, "mapped": 17, "stack": 5}
    expected |= {"allocator_slack": 0, "static_data": 0, "remainder": 0}
    assert {name: parts[name] for name in expected} == pytest.approx(expected, abs=2.5)
    resident = {
        site["blame"]["function"]: site["resident_bytes"] / MIB for site in case["peak_sites"]
    }
    assert resident == pytest.approx(
        {"reserve": 0, "hold_quarter": 20, "hold": 30, "map": 17}, abs=2.5
    )


def test_fragmentation_is_the_allocators_slack(actor, profile):
    case = profile(actor("fragment 40 hold 50 sleep 1500"))

    parts = breakdown_in_mib(case)
    assert (parts["touched_heap"], parts["allocator_slack"]) == pytest.approx((60, 31.25), abs=2.5)
    # Four bytes for each 32 of the small blocks' 41.25 MiB, taken in chunks.
    assert 41.25 / 8 < parts["probe"] < 41.25 / 6
    assert case["metrics"]["peak_rss_bytes"] / MIB == pytest.approx(
        parts["rss"] - parts["probe"], abs=2
    )


def test_a_forked_childs_inherited_heap_is_not_slack(actor, profile):
    case = profile(actor("hold 32 fork 2 hold 20 sleep 1000 wait 1"))

    parts = breakdown_in_mib(case)
    named = [parts[name] for name in ("inherited_heap", "touched_heap", "allocator_slack")]
    assert named == pytest.approx([32, 20, 0], abs=2.5)
    assert f"RSS of pid {case['processes'][1]['pid']}" in case["ran"].stderr
