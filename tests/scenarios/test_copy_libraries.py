"""The copy scenario through TensorStore and zarr."""

import sys

import numpy as np
import pytest
from measuring import MIB, figure, growth
from scenario_program import spoiling

needs_zarr = pytest.mark.skipif(sys.version_info < (3, 11), reason="zarr 3 needs Python 3.11")
each_library = pytest.mark.parametrize(
    "library", ["tensorstore", pytest.param("zarr", marks=needs_zarr)]
)

BOOKKEEPING = MIB // 2


@each_library
def test_the_peak_grows_with_the_array_unless_there_is_a_limit(sweep, library):
    params = {"size": "32MiB,64MiB", "limit": "off,8MiB", "threads": 2}
    cases = sweep("copy", library=library, **params)

    for size in (32, 64):
        assert growth(cases[f"{size}MiB off"], "copy") >= 0.75 * size * MIB
        assert 2 * MIB <= growth(cases[f"{size}MiB 8MiB"], "copy") <= 8 * MIB + BOOKKEEPING
    assert library in cases["32MiB off"]["libraries"]


def test_tensorstores_own_knobs_do_not_bound_its_memory(sweep):
    cases = sweep("copy", library="tensorstore", size="64MiB", threads="1,16", cache="8MiB,1GiB")

    for threads in (1, 16):
        assert growth(cases[f"{threads} 8MiB"], "copy") >= 48 * MIB
        # The pool keeps the source's chunks and the copy's.
        assert growth(cases[f"{threads} 1GiB"], "copy") == pytest.approx(128 * MIB, rel=0.1)


@each_library
def test_the_limit_holds_when_rechunking_and_compressing(sweep, library):
    params = {"size": "32MiB", "codec": "zstd", "limit": "20MiB", "threads": 2}
    cases = sweep("copy", library=library, dest_chunk="700KB,3MB", **params)

    for case in cases.values():
        assert case["counters"]["peak_in_flight_bytes"] <= 20 * MIB
        assert growth(case, "copy") <= case["counters"]["peak_in_flight_bytes"] + BOOKKEEPING


@each_library
def test_a_limit_of_a_few_large_chunks_holds_and_leaves_room_for_one_thread(sweep, library):
    (case,) = sweep(
        "copy", library=library, size="48MiB", chunk="4MiB", limit="16MiB", threads=8
    ).values()

    assert growth(case, "copy") <= 16 * MIB + BOOKKEEPING
    assert case["counters"] == {"threads_used": 1, "peak_in_flight_bytes": 16 * MIB}


@each_library
def test_the_cache_saves_bytes_read(sweep, library):
    params = {"size": "8MiB", "dest_chunk": "256KiB", "limit": "3.25MiB"}
    cases = sweep("copy", library=library, cache="0,4MiB", **params)

    assert figure(cases["0"], "read_bytes", "copy") == pytest.approx(32 * MIB, abs=MIB)
    assert figure(cases["4MiB"], "read_bytes", "copy") == pytest.approx(8 * MIB, abs=MIB)


@needs_zarr
@each_library
@pytest.mark.parametrize(
    ("shape", "chunks", "params"),
    [
        ((13, 40, 9), (4, 16, 5), {"limit": "1MiB", "dest_chunk": "1KB", "codec": "zstd"}),
        ((), (), {"limit": "1MiB"}),
        ((0, 3), (2, 2), {"limit": "1MiB"}),
    ],
)
def test_a_users_array_is_copied_equal(copy, tmp_path, library, shape, chunks, params):
    import zarr

    data = np.random.default_rng(1).random(shape)
    data[data < 0.1] = np.nan
    zarr.create_array(tmp_path / "in", data=data, chunks=chunks)

    copy.run(library=library, source="in", dest="the copy", **params)

    np.testing.assert_array_equal(zarr.open_array(tmp_path / "the copy")[...], data)
    # It is known for the scenario's own, until the user changes it.
    assert copy.set_up(source="in", dest="the copy").returncode == 0


@needs_zarr
@each_library
@pytest.mark.parametrize("fill", [0.0, 7.5, np.nan])
def test_missing_chunks_stay_missing_under_a_limit(copy, tmp_path, library, fill):
    import zarr

    source = zarr.create_array(tmp_path / "in", shape=39, chunks=8, dtype="f8", fill_value=fill)
    source[8:16], source[23] = 1, 2

    copy.run(library=library, source="in", dest="out", limit="1MiB")

    assert sorted(path.name for path in (tmp_path / "out/c").iterdir()) == ["1", "2"]


@needs_zarr
def test_a_cache_whose_size_zarr_would_ignore_is_not_applicable(copy):
    done = copy.attempt(library="zarr", size="2MiB", cache="100KiB")

    assert done.returncode == 77
    assert done.stdout.splitlines()[-1].startswith("Not applicable")


@needs_zarr
def test_a_type_that_tensorstore_lacks_is_not_applicable(copy, tmp_path):
    import zarr

    zarr.create_array(tmp_path / "in", data=np.arange(5).astype("datetime64[s]"))

    done = copy.attempt(library="tensorstore", source="in")

    assert done.returncode == 77
    assert done.stdout.splitlines()[-1].startswith("Not applicable")


@each_library
def test_a_limit_with_no_room_names_the_bytes_and_leaves_no_array(copy, tmp_path, library):
    done = copy.attempt(library=library, size="2MiB", limit="1MiB", dest="out")

    assert done.returncode == 1
    assert f"{4 * MIB} bytes is required" in done.stdout
    assert not (tmp_path / "out/zarr.json").exists()


@needs_zarr
def test_one_wrong_bit_in_the_copy_is_caught(copy, build_dir, tmp_path):
    params = {"library": "zarr", "size": "4MiB", "dest": "out"}
    copy.set_up(**params)

    done = copy.measure(env=spoiling(build_dir, tmp_path / "out/c/2"), **params)

    assert done.returncode == 1
    assert done.stdout.splitlines()[-1].startswith("The output is wrong")
