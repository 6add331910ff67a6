"""The npy scenario: what it writes, and what each writer costs."""

import io

import numpy as np
import pytest
from measuring import MIB, figure, growth
from scenario_program import spoiling

LAYOUTS = ["c", "fortran", "strided"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("writer", ["stream", "buffer"])
@pytest.mark.parametrize("library", ["native", "numpy"])
def test_numpy_reads_the_file_back_equal(npy, tmp_path, library, writer, layout):
    # More than one block, and not a whole number of blocks or planes.
    row = npy.run(size="2.5MB", library=library, writer=writer, layout=layout, dest="an array")

    expected = np.arange(305 * 32 * 32, dtype=float).reshape(305, 32, 32)
    loaded = np.load(tmp_path / "an array")
    np.testing.assert_array_equal(loaded, expected, strict=True)
    assert loaded.flags.f_contiguous == (layout == "fortran")
    assert row["array_bytes"] == expected.nbytes
    np.save(numpys_own := io.BytesIO(), loaded)
    assert (tmp_path / "an array").read_bytes() == numpys_own.getvalue()


@pytest.mark.parametrize("library", ["native", "numpy"])
def test_streaming_needs_two_mebibytes_and_buffering_a_second_copy(sweep, library):
    cases = sweep(
        "npy", size="24MiB", library=library, writer="stream,buffer", layout=",".join(LAYOUTS)
    )

    for layout in LAYOUTS:
        streamed, buffered = cases[f"stream {layout}"], cases[f"buffer {layout}"]
        assert 24 * MIB <= growth(streamed, "fill") <= 25 * MIB
        assert growth(streamed, "save") <= 2 * MIB
        assert 24 * MIB <= growth(buffered, "save") <= 26 * MIB
        extra_rss = figure(buffered, "peak_rss_bytes") - figure(streamed, "peak_rss_bytes")
        assert extra_rss == pytest.approx(24 * MIB, abs=4 * MIB)
        if library == "native":
            assert figure(streamed, "peak_heap_bytes") <= 26 * MIB


@pytest.mark.full
@pytest.mark.parametrize(
    ("library", "layout"), [("native", "strided"), ("native", "fortran"), ("numpy", "c")]
)
def test_streaming_above_four_gibibytes(sweep, tmp_path, library, layout):
    (case,) = sweep("npy", size="4.125GiB", library=library, layout=layout, dest="big.npy").values()

    assert growth(case, "fill") >= 4224 * MIB
    assert growth(case, "save") <= 2 * MIB
    loaded = np.load(tmp_path / "big.npy", mmap_mode="r")
    assert loaded.shape == (4224 * 128, 32, 32)
    for first in range(0, len(loaded), 8192):
        block = loaded[first : first + 8192]
        assert np.array_equal(block.ravel(), np.arange(block.size) + first * 1024)


def test_a_file_that_was_there_is_left_alone(npy, tmp_path):
    (tmp_path / "mine").write_text("precious")

    assert "it exists" in npy.set_up(dest="mine").stdout
    assert [npy.set_up(dest="mine").returncode, npy.measure(dest="mine").returncode] == [2, 1]
    assert (tmp_path / "mine").read_text() == "precious"


def test_each_pass_replaces_the_last_ones_file(npy, tmp_path):
    npy.run(size="64KiB", dest="out")
    npy.run(size="8KiB", dest="out")

    assert np.load(tmp_path / "out").shape == (1, 32, 32)


@pytest.mark.parametrize(
    ("params", "exit_code", "message"),
    [
        ({"size": "8191"}, 2, "at least 8KiB"),
        ({"dest": "no/such"}, 2, "folder is missing"),
        ({"size": "900TiB"}, 1, "Not enough disk space"),
    ],
)
def test_what_cannot_work_is_refused_in_set_up(npy, params, exit_code, message):
    done = npy.set_up(**params)

    assert done.returncode == exit_code
    assert message in done.stdout


@pytest.mark.parametrize("library", ["native", "numpy"])
def test_one_wrong_bit_in_the_file_is_caught(npy, build_dir, library):
    npy.set_up(size="1MiB", library=library)

    done = npy.measure(
        env=spoiling(build_dir, npy.scratch / "output"), size="1MiB", library=library
    )

    assert done.returncode == 1
    assert done.stdout.splitlines()[-1].startswith("The output is wrong")
