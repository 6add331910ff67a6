"""The constants scenario: what it writes, and where each writer's memory shows."""

import random
import struct

import pytest
from measuring import KIB, MIB, figure, growth
from scenario_program import spoiling

WRITERS = ["buffer", "stream", "mmap"]


def sizes_after_checking_offsets(data, alignment):
    """Constants have no zero byte and padding has no other, so an offset can be only one place."""
    (count,) = struct.unpack("=Q", data[-8:])
    table = len(data) - 8 - 16 * count
    assert data[:8] == b"CONSTS01"
    end, sizes = 8, []
    for offset, size in struct.iter_unpack("=QQ", data[table:-8]):
        assert offset == -(-end // alignment) * alignment
        assert data[end:offset] == bytes(offset - end)
        assert data.find(0, offset, offset + size) == -1
        end = offset + size
        sizes.append(size)
    assert end == table
    return sizes


@pytest.mark.parametrize("seed", range(12))
def test_the_writers_give_the_same_bytes_at_the_recorded_offsets(constants, tmp_path, seed):
    choose = random.Random(seed).choice
    size, count = choose([1, 100, 128, KIB, 4097, 256 * KIB]), choose([1, 2, 7, 30])
    alignment = choose([1, 8, 64, 100, 4096, 64 * KIB])

    for writer in WRITERS:
        row = constants.run(size=size, count=count, alignment=alignment, writer=writer, dest=writer)

    (data,) = {(tmp_path / writer).read_bytes() for writer in WRITERS}
    assert sizes_after_checking_offsets(data, alignment) == [size] * count
    assert (row["mean_constant_bytes"], row["file_bytes"]) == (size, len(data))


def test_mixed_has_every_size(constants, tmp_path):
    row = constants.run(size="mixed", count=8, alignment="4KiB", dest="out")

    sizes = sizes_after_checking_offsets((tmp_path / "out").read_bytes(), 4 * KIB)
    assert sizes == [128, KIB, 256 * KIB, MIB, 10 * MIB, 100 * MIB, 128, KIB]
    assert row["mean_constant_bytes"] == sum(sizes) / 8


def test_mmap_looks_like_streaming_by_heap_and_like_buffering_by_rss(sweep):
    cases = sweep("constants", size="1MiB", count=60, writer=",".join(WRITERS))

    def beyond_streaming(writer, value_of):
        return (value_of(cases[writer]) - value_of(cases["stream"])) / MIB

    def rss(case):
        return figure(case, "peak_rss_bytes")

    def anonymous(case):
        return case["counters"]["rss_anon_bytes"]

    def file_backed(case):
        return case["counters"]["rss_file_bytes"]

    assert growth(cases["stream"], "write") < 64 * KIB
    assert growth(cases["mmap"], "write") < 64 * KIB
    # The last doubling holds 32 MiB and 64 MiB at once, and touches half of the latter.
    assert growth(cases["buffer"], "write") == pytest.approx(96 * MIB, abs=MIB)
    assert beyond_streaming("buffer", rss) == pytest.approx(64, abs=6)
    assert beyond_streaming("mmap", rss) == pytest.approx(60, abs=3)
    assert beyond_streaming("buffer", anonymous) == pytest.approx(64, abs=6)
    assert beyond_streaming("buffer", file_backed) == pytest.approx(0, abs=2)
    assert beyond_streaming("mmap", anonymous) == pytest.approx(0, abs=2)
    assert beyond_streaming("mmap", file_backed) == pytest.approx(60, abs=2)


def test_the_table_and_the_report_give_the_counters(peakmark, tmp_path):
    flags = ["-p", "writer=stream,mmap", "-p", "size=256KiB", "-p", "count=20", "--repeats=1"]
    table = peakmark("run", "constants", *flags, "-o", "r.json").stdout
    assert peakmark("report", "r.json", "-o", "r.html").returncode == 0

    assert "mean_constant_bytes 256.0 KiB" in table
    header = next(line for line in table.splitlines() if "rss_file_bytes" in line)
    assert header.split()[0] == "writer"
    assert "mean_constant_bytes <b>256.0 KiB</b>" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("params", "exit_code", "message"),
    [
        ({"size": "mixd"}, 2, "or mixed"),
        ({"size": "0"}, 2, "at least one byte"),
        ({"count": "0"}, 2, "at least 1"),
        ({"alignment": "0"}, 2, "at least 1"),
        ({"size": "1TiB", "count": "1e15"}, 2, "over 1 EiB"),
        ({"size": "1GiB", "count": "1e6"}, 1, "Not enough disk space"),
    ],
)
def test_what_cannot_work_is_refused_in_set_up(constants, params, exit_code, message):
    done = constants.set_up(**params)

    assert done.returncode == exit_code
    assert message in done.stdout


@pytest.mark.parametrize(
    "params",
    [
        pytest.param({"count": 1}, id="in a constant"),
        pytest.param({"count": 1, "size": 1, "alignment": 4096}, id="in the padding"),
        pytest.param({"count": 100, "size": 1, "alignment": 1}, id="in a size"),
        pytest.param({"count": 101, "size": 1, "alignment": 1}, id="in an offset"),
    ],
)
def test_one_wrong_bit_in_the_file_is_caught(constants, build_dir, params):
    constants.set_up(**params)

    done = constants.measure(env=spoiling(build_dir, constants.scratch / "output"), **params)

    assert done.returncode == 1
    assert done.stdout.splitlines()[-1].startswith("The output is wrong")
