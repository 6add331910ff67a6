"""The copy scenario checks itself, reports its work, and keeps off the user's files."""

import os
import re
import shutil

import pytest

SMALL = {"size": "256KiB", "chunk": "4KiB"}


@pytest.fixture
def faulty_disk(build_dir):
    return os.environ | {"LD_PRELOAD": str(build_dir / "tests/scenarios/libfaulty_disk.so")}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("source", [SMALL, {"source": "in"}])
def test_one_wrong_bit_in_the_output_is_caught(copy, faulty_disk, source):
    copy.run(**SMALL, dest="in")

    done = copy.measure(env=faulty_disk, **source)

    assert done.returncode == 1
    assert done.stdout.splitlines()[-1].startswith("The output is wrong")


@pytest.mark.parametrize("damage", ["bit", "swap", "loss"])
def test_a_spoiled_input_is_caught(copy, damage):
    copy.set_up(**SMALL)
    first, second = sorted(copy.scratch.glob("*/c/*"))[:2]
    data = first.read_bytes()
    if damage == "bit":
        first.write_bytes(data[:-1] + bytes([data[-1] ^ 0x80]))
    elif damage == "swap":
        first.write_bytes(second.read_bytes())
        second.write_bytes(data)
    else:
        first.unlink()

    done = copy.measure(**SMALL)

    assert done.returncode == 1
    assert "The output is wrong" in done.stdout


@pytest.mark.parametrize("limit", ["off", "40KiB"])
def test_a_full_disk_stops_every_thread(copy, faulty_disk, limit):
    copy.set_up(**SMALL)

    done = copy.measure(env=faulty_disk | {"DISK_IS_FULL": "1"}, **SMALL, threads=4, limit=limit)

    assert done.returncode == 1
    assert "cannot be written: No space left on device" in done.stdout


@pytest.mark.parametrize("threads", [1, 4])
def test_the_cache_saves_reads_when_rechunking(copy, threads):
    params = {"size": "1MiB", "chunk": "64KiB", "dest_chunk": "8KiB", "threads": threads}

    without = copy.run(**params)
    cached = copy.run(**params, cache="1MiB")

    assert (without["chunks_read"], without["cache_hits"]) == (128, 0)
    assert (cached["chunks_read"], cached["cache_hits"]) == (16, 112)


def test_a_cache_of_one_chunk_is_reused(copy):
    row = copy.run(size="1MiB", chunk="64KiB", dest_chunk="8KiB", cache="64KiB")

    assert (row["chunks_read"], row["cache_hits"]) == (16, 112)


@pytest.mark.parametrize("codec", ["raw", "zstd"])
def test_the_limit_that_the_error_asks_for_is_exactly_enough(copy, codec):
    params = SMALL | {"codec": codec, "threads": 4}
    refusal = copy.attempt(**params, limit=5000)
    required = int(re.search(r"\((\d+) bytes\) is required", refusal.stdout)[1])

    assert refusal.returncode == 1
    assert "the limit is 4.9 KiB (5000 bytes)" in refusal.stdout
    assert copy.attempt(**params, limit=required - 1).returncode == 1
    row = copy.run(**params, limit=required)
    assert (row["threads_used"], row["peak_in_flight_bytes"]) == (1, required)


def test_inputs_are_reused_and_outputs_do_not_pile_up(copy):
    copy.run(**SMALL)
    (metadata,) = copy.scratch.glob("copy-262144-*/zarr.json")
    made_at = metadata.stat().st_mtime_ns

    for dest_chunk in ["1KiB", "8KiB", "64KiB"]:
        copy.run(**SMALL, dest_chunk=dest_chunk)

    assert metadata.stat().st_mtime_ns == made_at
    assert sum(map(len, contents(copy.scratch).values())) < 2.1 * 256 * 1024


def test_an_array_too_large_for_the_disk_is_refused_at_once(copy):
    done = copy.set_up(size="1EiB")

    assert done.returncode == 1
    assert "Not enough disk space" in done.stdout


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"chunk": 0}, "at least one byte"),
        ({"threads": 0}, "at least 1"),
        ({"source": "absent"}, "zarr.json cannot be opened"),
        ({"source": "absent", "size": "1MiB"}, "the source array decides this"),
    ],
)
def test_bad_parameters_exit_2(copy, params, message):
    done = copy.attempt(**params)

    assert done.returncode == 2
    assert message in done.stdout


def test_repeats_replace_their_own_output_even_after_a_failure(copy, tmp_path):
    copy.run(**SMALL, dest="kept/out")
    assert copy.attempt(**SMALL, dest="kept/out", limit=1).returncode == 1
    copy.run(**SMALL, dest="kept/out/", dest_chunk="128KiB")

    assert sorted(os.listdir(tmp_path / "kept/out/c")) == ["0", "1"]


@pytest.mark.parametrize("change", ["foreign", "added", "edited", "moved"])
def test_a_destination_that_is_not_ours_is_left_alone(copy, tmp_path, change):
    out = tmp_path / "out"
    copy.run(**SMALL, dest="first" if change == "moved" else "out")
    if change == "foreign":
        (out / ".peakmark-copy").unlink()
    elif change == "added":
        (out / "c/notes.txt").write_text("mine")
    elif change == "edited":
        later = (out / ".peakmark-copy").stat().st_mtime + 1
        os.utime(out / "c/3", (later, later))
    else:
        shutil.move(tmp_path / "first", out)
    before = contents(out)

    for done in [copy.set_up(**SMALL, dest="out"), copy.measure(**SMALL, dest="out")]:
        assert done.returncode == 2
        assert "left alone" in done.stdout
    assert contents(out) == before


@pytest.mark.parametrize("dest", ["in", "./in/", "in/c/new", "link", ".", "in/zarr.json"])
def test_the_source_is_never_the_destination(copy, tmp_path, dest):
    copy.run(**SMALL, dest="in")
    (tmp_path / "link").symlink_to("in")
    before = contents(tmp_path / "in")

    done = copy.attempt(source="in", dest=dest)

    assert done.returncode == 2
    assert "overlaps the source" in done.stdout
    assert contents(tmp_path / "in") == before


def test_alone_it_iterates_and_cleans_up(copy):
    env = os.environ | {"TMPDIR": str(copy.scratch)}

    done = copy.call(
        "--param=size=64KiB", "--benchmark_min_time=0.2", "--benchmark_out=out.json", env=env
    )

    assert done.returncode == 0
    assert copy.row()["iterations"] > 1
    assert copy.row()["chunks_written"] == 1
    assert not list(copy.scratch.iterdir())
