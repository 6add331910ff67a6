"""The effects that scenarios exist to show, by their measured size."""

import json

import numpy as np
import pytest
from measuring import KIB, MIB

SLACK = 2 * MIB


def heap(case_or_phase):
    return case_or_phase["metrics"]["peak_heap_bytes"]


def phases(case):
    return {phase["name"]: phase for phase in case["phases"]}


def assert_bounded(case, limit, cache=0):
    assert heap(case) <= limit + cache + SLACK
    assert heap(phases(case)["check"]) <= heap(phases(case)["copy"])


def test_copy_shows_the_growth_the_flat_line_and_the_cost_of_the_cache(measure):
    cases = measure(
        "copy", size="64MiB,256MiB", limit="off,16MiB", cache="0,32MiB", chunk="1MiB", threads=2
    )
    peak = {tuple(c["params"][name] for name in ("size", "limit", "cache")): heap(c) for c in cases}

    for size in (64, 256):
        # Each of the two threads also holds a source chunk.
        assert 0 <= peak[f"{size}MiB", "off", "0"] - (size + 2) * MIB <= SLACK
        assert 15 * MIB <= peak[f"{size}MiB", "16MiB", "0"] <= 16 * MIB + SLACK
        assert peak[f"{size}MiB", "16MiB", "32MiB"] <= 48 * MIB + SLACK
        for limit in ("off", "16MiB"):
            cost = peak[f"{size}MiB", limit, "32MiB"] - peak[f"{size}MiB", limit, "0"]
            assert cost == pytest.approx(32 * MIB, abs=1.5 * MIB)


@pytest.mark.parametrize(
    ("limit", "cache", "params"),
    [
        pytest.param(12 * MIB, 0, {"codec": "zstd", "threads": 16}, id="zstd-contexts"),
        pytest.param(MIB, MIB, {"size": "8MiB", "chunk": "4KiB", "threads": 1024}, id="threads"),
        pytest.param(9 * MIB, 3 * MIB, {"dest_chunk": "7MB", "threads": 4}, id="merging"),
        pytest.param(9 * MIB, 8 * MIB, {"chunk": "8MiB", "dest_chunk": "1MB"}, id="splitting"),
        pytest.param(16 * MIB, 0, {"chunk": "8MiB", "threads": 2}, id="exactly-two-chunks"),
    ],
)
def test_the_limit_holds(measure, limit, cache, params):
    (case,) = measure("copy", **({"size": "32MiB"} | params), limit=limit, cache=cache)

    assert_bounded(case, limit, cache)


@pytest.mark.parametrize("dest_chunk", ["off", "1MiB"])
def test_the_limit_holds_with_tiny_chunks_and_large_attributes(measure, tmp_path, dest_chunk):
    # Missing chunks take the same bookkeeping as stored ones, and no time to make.
    (tmp_path / "in").mkdir()
    metadata = {
        "zarr_format": 3,
        "node_type": "array",
        "attributes": {"labels": [{"id": n} for n in range(100_000)]},
        "shape": [2 * MIB],
        "data_type": "uint8",
        "fill_value": 1,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [16]}},
        "chunk_key_encoding": {"name": "default"},
        "codecs": [{"name": "bytes"}],
    }
    (tmp_path / "in/zarr.json").write_text(json.dumps(metadata))

    (case,) = measure("copy", source="in", dest_chunk=dest_chunk, limit="2MiB", cache="2MiB")

    assert case["counters"]["chunks_read"] == 2 * MIB // 16
    assert 3 * MIB < heap(case) <= 4 * MIB + SLACK


def test_the_limit_holds_for_an_array_that_zarr_wrote(measure, tmp_path):
    zarr = pytest.importorskip("zarr", minversion="3", reason="zarr 3 needs Python 3.11 or later")
    data = np.random.default_rng(1).random((40, 300, 300))
    zarr.create_array(tmp_path / "in", data=data, chunks=(16, 64, 64))

    (case,) = measure("copy", source="in", dest_chunk="2MiB", limit="8MiB", cache="4MiB", threads=3)

    assert_bounded(case, 8 * MIB, 4 * MIB)


def test_the_cache_saves_bytes_read(measure):
    without, cached = measure("copy", size="8MiB", dest_chunk="256KiB", cache="0,2MiB")

    for case, expected in [(without, 32 * MIB), (cached, 8 * MIB)]:
        read_bytes = phases(case)["copy"]["metrics"]["read_bytes"]
        assert read_bytes == pytest.approx(expected, abs=64 * KIB)


@pytest.mark.full
@pytest.mark.parametrize("codec", ["raw", "zstd"])
def test_the_limit_holds_above_four_gibibytes(measure, codec):
    (case,) = measure("copy", size="4.1GiB", codec=codec, limit="16MiB", cache="8MiB", threads=2)

    assert_bounded(case, 16 * MIB, 8 * MIB)


@pytest.mark.parametrize("name", ["phases_pie", "phases_no_pie"])
def test_phases_have_their_own_metrics_and_change_no_figure(measure, build_dir, name):
    (marked,) = measure("--", build_dir / "tests/scenarios" / name)
    (unmarked,) = measure("--", build_dir / "tests/scenarios/phases_unmarked")
    outer, inner = phases(marked)["outer"], phases(marked)["inner"]

    assert heap(marked) - heap(outer) == 12 * MIB
    assert heap(outer) - heap(inner) == 3 * MIB
    assert (outer["metrics"]["allocations"], inner["metrics"]["allocations"]) == (4, 3)
    for metric in ("peak_heap_bytes", "allocations", "allocated_bytes", "leaked_bytes"):
        assert marked["metrics"][metric] == unmarked["metrics"][metric]
