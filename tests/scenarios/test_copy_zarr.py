"""zarr-python writes what the copy scenario reads, and reads what it writes."""

import json
import math
import random

import numpy as np
import pytest

zarr = pytest.importorskip("zarr", minversion="3", reason="zarr 3 needs Python 3.11 or later")
pytestmark = pytest.mark.filterwarnings("ignore:The data type .* does not have a Zarr V3 spec")


def create(path, **options):
    return zarr.create_array(path, **({"shape": (10,), "chunks": (4,), "dtype": "i4"} | options))


def edit_metadata(folder, **members):
    path = folder / "zarr.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | members))


def assert_same(path, original):
    copied = zarr.open_array(path, mode="r")
    assert (copied.shape, copied.dtype) == (original.shape, original.dtype)
    assert np.asarray(copied[...]).tobytes() == np.asarray(original[...]).tobytes()
    return copied


@pytest.mark.parametrize("codec", ["raw", "zstd"])
@pytest.mark.parametrize("dest_chunk", [1000, 4096, 30_000])
def test_a_generated_array_and_its_copy_are_real_zarr(copy, tmp_path, codec, dest_chunk):
    copy.run(size=100_003, chunk=4096, dest_chunk=dest_chunk, codec=codec, threads=3, dest="out")

    (fixture,) = copy.scratch.iterdir()
    original = zarr.open_array(fixture, mode="r")
    copied = assert_same(tmp_path / "out", original)
    assert (original.shape, original.chunks, copied.chunks) == ((100_003,), (4096,), (dest_chunk,))
    assert len(np.unique(original[...])) == 16
    assert len(copied.compressors) == len(original.compressors) == (codec == "zstd")


@pytest.mark.parametrize("seed", range(40))
def test_any_layout_is_copied_exactly(copy, tmp_path, seed):
    pick = random.Random(seed)
    shape = [pick.randint(1, 11) for _ in range(pick.randint(1, 4))]
    original = create(
        tmp_path / "in",
        shape=shape,
        chunks=[pick.randint(2, length + 2) for length in shape],
        dtype=pick.choice(["u1", "i2", "f4", "u8", "c16"]),
        fill_value=pick.choice([0, 7]),
        serializer=zarr.codecs.BytesCodec(endian=pick.choice(["little", "big"])),
        compressors=pick.choice([None, zarr.codecs.ZstdCodec(level=9, checksum=True)]),
        chunk_key_encoding={"name": pick.choice(["default", "v2"]), "separator": pick.choice("./")},
        dimension_names=list("wxyz"[: len(shape)]),
    )
    written = tuple(slice(pick.choice([0, 0, length // 2]), length) for length in shape)
    original[written] = np.arange(1, math.prod(shape) + 1).reshape(shape)[written]
    dest_chunk = pick.choice([0, 100, 333, 5000])

    copy.run(
        source="in",
        dest="out",
        dest_chunk=dest_chunk,
        codec=pick.choice(["raw", "zstd"]),
        cache=pick.choice([0, 300, "1MiB"]),
        limit=pick.choice(["off", "1MiB"]),
        threads=pick.choice([1, 2, 7]),
    )

    copied = assert_same(tmp_path / "out", original)
    assert copied.metadata.dimension_names == original.metadata.dimension_names
    if dest_chunk:
        assert math.prod(copied.chunks) * copied.dtype.itemsize <= dest_chunk
    else:
        assert copied.chunks == original.chunks


@pytest.mark.parametrize("endian", ["little", "big"])
@pytest.mark.parametrize(
    ("dtype", "fill_value"),
    [
        ("bool", True),
        ("i1", -3),
        ("i8", -(2**63)),
        ("u8", 2**64 - 1),
        ("f2", 0.1),
        ("f2", -6e-8),
        ("f2", 65504),
        ("f2", math.nan),
        ("f4", math.nan),
        ("f4", -math.inf),
        ("f8", -0.0),
        ("f8", 1e-300),
        ("c8", complex(1.5, math.inf)),
        ("M8[s]", np.datetime64("NaT")),
        ("m8[ms]", np.timedelta64(-5, "ms")),
        ("U4", "aé€😀"),
        ("S5", b"abcd"),
        ("V3", b"\x01\x00\xff"),
    ],
)
def test_missing_chunks_become_the_fill_value(copy, tmp_path, dtype, fill_value, endian):
    serializer = zarr.codecs.BytesCodec(endian=endian)
    original = create(tmp_path / "in", dtype=dtype, fill_value=fill_value, serializer=serializer)
    original[4:8] = np.zeros(4, dtype=dtype)
    # Otherwise zarr may drop the chunk, as it takes 0.0 and -0.0 for equal.
    original[5:6] = np.frombuffer(b"\1".ljust(np.dtype(dtype).itemsize, b"\0"), dtype=dtype)

    row = copy.run(source="in", dest="out", dest_chunk="1KiB")

    assert row["chunks_written"] == 1
    assert_same(tmp_path / "out", original)


def test_records_are_copied(copy, tmp_path):
    dtype = np.dtype([("id", "<i4"), ("score", "<f8")])
    original = create(tmp_path / "in", dtype=dtype, fill_value=np.array((1, 2.5), dtype)[()])
    original[:4] = np.array([(n, n / 2) for n in range(4)], dtype)

    copy.run(source="in", dest="out", dest_chunk=84)

    assert_same(tmp_path / "out", original)


def test_a_fill_value_may_be_given_as_bits(copy, tmp_path):
    create(tmp_path / "in", dtype="f4")[:4] = 1
    edit_metadata(tmp_path / "in", fill_value="0x40490fdb")

    copy.run(source="in", dest="out", dest_chunk="1KiB")

    assert np.fromfile(tmp_path / "out/c/0", "<f4")[-1] == np.float32(math.pi)


FIELDS = [{"name": "id", "data_type": "int16"}, {"name": "grade", "data_type": "uint8"}]


@pytest.mark.parametrize(
    ("data_type", "fill_value"),
    [
        ("r24", [1, 0, 255]),
        ({"name": "struct", "configuration": {"fields": FIELDS}}, {"id": 1, "grade": 255}),
    ],
)
def test_types_that_zarr_python_does_not_write_are_copied(copy, tmp_path, data_type, fill_value):
    create(tmp_path / "in", dtype="V3", compressors=None)[:4] = np.full(4, b"abc", "V3")
    edit_metadata(tmp_path / "in", data_type=data_type, fill_value=fill_value)

    copy.run(source="in", dest="out", dest_chunk="1KiB")

    assert (tmp_path / "out/c/0").read_bytes() == 4 * b"abc" + 6 * b"\x01\x00\xff"


@pytest.mark.parametrize("keys", ["default", "v2"])
@pytest.mark.parametrize(("shape", "chunks"), [((), ()), ((0, 5), (2, 2))])
def test_scalar_and_empty_arrays_are_copied(copy, tmp_path, shape, chunks, keys):
    encoding = {"name": keys, "separator": "."}
    original = create(tmp_path / "in", shape=shape, chunks=chunks, chunk_key_encoding=encoding)
    original[...] = 42

    row = copy.run(source="in", dest="out", dest_chunk="1KiB")

    assert row["chunks_written"] == math.prod(shape)
    assert_same(tmp_path / "out", original)


def test_a_sparse_array_stays_sparse(copy, tmp_path):
    original = create(tmp_path / "in", shape=(100, 100), chunks=(10, 10), fill_value=-1)
    original[55, 55] = 3

    assert copy.run(source="in", dest="out")["chunks_written"] == 1
    assert assert_same(tmp_path / "out", original).nchunks_initialized == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shards": (8,)}, "[sharding_indexed] are not supported"),
        ({"compressors": zarr.codecs.BloscCodec()}, "[bytes, blosc] are not supported"),
        ({"filters": zarr.codecs.TransposeCodec(order=[0])}, "transpose"),
        ({"dtype": str}, "vlen-utf8"),
        ({"zarr_format": 2}, "zarr_format=3"),
    ],
)
def test_what_is_not_supported_is_named(copy, tmp_path, options, message):
    create(tmp_path / "in", **options)

    done = copy.attempt(source="in", dest="out")

    assert done.returncode == 2
    assert message in done.stdout
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"node_type": "group"}, "group"),
        ({"shape": [-1]}, "[-1] is not valid"),
        ({"shape": [2**62]}, "over 1 EiB"),
        ({"shape": [1, 1]}, "rank"),
        ({"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [0]}}}, "[0] is not"),
        ({"chunk_grid": {"name": "rectilinear"}}, "regular"),
        ({"data_type": "int4"}, "'int4' is not supported"),
        ({"data_type": "float8"}, "'float8' is not supported"),
        ({"data_type": "r12"}, "'r12' is not supported"),
        ({"fill_value": "soon"}, "fill value"),
        ({"codecs": 3}, "zarr.json is not valid"),
        ({"novelty": {"must_understand": True}}, "'novelty' is not supported"),
    ],
)
def test_bad_metadata_is_named(copy, tmp_path, members, message):
    create(tmp_path / "in")
    edit_metadata(tmp_path / "in", **members)

    done = copy.attempt(source="in")

    assert done.returncode == 2
    assert message in done.stdout


@pytest.mark.parametrize("compressors", [None, zarr.codecs.ZstdCodec(checksum=True)])
@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: data + b"x"])
def test_a_damaged_chunk_is_named(copy, tmp_path, compressors, damage):
    create(tmp_path / "in", compressors=compressors)[...] = np.arange(10)
    chunk = tmp_path / "in/c/1"
    chunk.write_bytes(damage(chunk.read_bytes()))

    done = copy.attempt(source="in", dest="out", threads=2)

    assert done.returncode == 1
    assert "in/c/1 is damaged" in done.stdout
    assert not (tmp_path / "out/zarr.json").exists()
