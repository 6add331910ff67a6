"""The dataset scenario, against a model of its caches and a checksum worked out here."""

import os
import random
import shutil
import zlib
from collections import OrderedDict

import numpy as np
import pytest
import zarr
from measuring import KIB, MIB

IMAGE = 3072
COUNT = 1030  # Leaves the last chunk short.
CHUNK_IMAGES = 100
CHUNK = CHUNK_IMAGES * IMAGE

# Too heavy for CI. They run with --full, when PEAKMARK_PYTHON has them.
TFDATA = pytest.param("tfdata", marks=pytest.mark.full)
DEEPLAKE = pytest.param("deeplake", marks=pytest.mark.full)
LIBRARIES = ["native", "hdf5", "zarr", "tensorstore", "tiledb", TFDATA, DEEPLAKE]


@pytest.fixture
def records(tmp_path):
    """The rows of cifar.bin, a small file in CIFAR-100's format."""
    rows = np.random.default_rng(1).integers(0, 256, (COUNT, 2 + IMAGE), np.uint8)
    rows[:, :2] %= np.array([20, 100], np.uint8)
    rows.tofile(tmp_path / "cifar.bin")
    return rows


@pytest.fixture
def measure(measure, records):
    """The cases of a run, by default on cifar.bin."""

    def run(env=None, **params):
        params = {"source": "cifar.bin", "chunk": CHUNK} | params
        cases = measure("dataset", env=env, **params)
        if params.get("library") in ("tfdata", "deeplake") and cases[0]["status"] == "skipped":
            assert "Not installed" in cases[0]["reason"]
            pytest.skip(cases[0]["reason"])
        assert [case["reason"] for case in cases if case["status"] != "ok"] == []
        return cases

    return run


def reading(case):
    return next(phase["metrics"] for phase in case["phases"] if phase["name"] == "read")


def growth(case):
    return reading(case)["heap_growth_bytes"]


def chunks_in_bytes_read(case):
    return case["counters"]["sample_read_bytes"] * int(case["params"]["samples"]) / CHUNK


def pixels_of(records):
    return records[:, 2:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)


def checksum_of(records, indices):
    pixels = pixels_of(records)
    crcs = (zlib.crc32(records[i, :2].tobytes() + pixels[i].tobytes()) for i in indices)
    return sum((2 * i + 1) * crc for i, crc in zip(indices, crcs, strict=True)) % 2**32


def take_samples(dataset):
    (path,) = dataset.scratch.glob("*.samples")
    indices = np.fromfile(path, np.uint32)[1:].tolist()
    path.unlink()
    return indices


def model(requests, *slots):
    """The counters of a chain of LRU caches, for these chunks in this order."""
    levels = [OrderedDict() for _ in slots]
    served = [0, 0, 0]
    for chunk in requests:
        depth = next((d for d, level in enumerate(levels) if chunk in level), len(levels))
        served[depth] += 1
        for level, size in zip(levels[: depth + 1], slots, strict=False):
            level[chunk] = None
            level.move_to_end(chunk)
            if len(level) > size:
                level.popitem(last=False)
    return dict(zip(("cache_hits", "storage_cache_hits", "chunks_read"), served, strict=True))


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_library_gives_the_checksum_of_the_users_file(measure, records, library):
    threads = 1 if library in ("hdf5", "deeplake") else 3
    cases = measure(
        library=library, order="sequential,shuffled", samples=2 * COUNT, batch=256, threads=threads
    )
    expected = checksum_of(records, [*range(COUNT)] * 2)
    for case in cases:
        assert case["counters"]["checksum"] == expected
        seconds = case["counters"]["sample_microseconds"] * 2 * COUNT / 1e6
        assert 0 < seconds <= reading(case)["wall_seconds"]
        name = "tensorflow" if library == "tfdata" else library
        assert library == "native" or any(key.startswith(name) for key in case["libraries"])


@pytest.mark.parametrize("seed", range(25))
def test_native_counters_and_checksum_match_a_model(dataset, records, seed):
    pick = random.Random(seed)
    images = pick.choice([1, 7, 100, COUNT - 1, COUNT, 5000])
    chunk = min(images, COUNT) * IMAGE
    slots = [pick.choice([0, 1, 3, 8, 2000]) for _ in range(2)]
    samples = pick.choice([1, 300, COUNT, COUNT + 1, 2500])
    batch = pick.choice([1, 2, 64, 4000])
    params = {
        "source": "cifar.bin",
        "chunk": images * IMAGE + pick.randrange(IMAGE),
        "cache": slots[0] * chunk + pick.randrange(IMAGE),
        "storage_cache": slots[1] * chunk + pick.randrange(IMAGE),
        "order": pick.choice(["sequential", "shuffled"]),
        "samples": samples,
        "batch": batch,
        "seed": seed,
    }
    row = dataset.run(**params)
    crowd = dataset.run(**params, threads=5)
    order = take_samples(dataset)

    epochs = [order[first : first + COUNT] for first in range(0, samples, COUNT)]
    assert len(order) == samples
    assert all(len(set(epoch)) == len(epoch) for epoch in epochs)
    assert row["checksum"] == crowd["checksum"] == checksum_of(records, order)
    requests = [
        number
        for epoch in epochs
        for first in range(0, len(epoch), batch)
        for number in sorted({index // images for index in epoch[first : first + batch]})
    ]
    expected = model(requests, *slots)
    assert {name: row[name] for name in expected} == expected
    assert sum(crowd[name] for name in expected) == len(requests)


@pytest.mark.parametrize("library", ["native", "zarr", DEEPLAKE])
def test_each_cache_acts_by_itself_and_only_one_costs_memory(measure, library):
    # The extra is for the headers and labels that some libraries count.
    memory, disk = 4 * CHUNK + 32 * KIB, 11 * CHUNK + 32 * KIB
    neither, on_disk, in_memory, both = cases = measure(
        library=library, samples=200, cache=f"0,{memory}", storage_cache=f"0,{disk}"
    )
    names = ("cache_hits", "storage_cache_hits", "chunks_read")
    counts = [tuple(case["counters"][name] for name in names) for case in cases]
    hits = counts[2][0]
    # Deep Lake makes room for each chunk twice, as bytes and as an object, and so keeps one fewer.
    slots = 3 if library == "deeplake" else 4
    assert hits == pytest.approx(200 * slots / 10.3, abs=15)
    assert counts == [(0, 0, 200), (0, 189, 11), (hits, 0, 200 - hits), (hits, 189 - hits, 11)]

    assert growth(on_disk) - growth(neither) <= CHUNK + 100 * KIB
    for case in in_memory, both:
        assert growth(case) - growth(neither) == pytest.approx(slots * CHUNK, abs=1.4 * CHUNK)
        assert chunks_in_bytes_read(case) == pytest.approx(200 - hits, rel=0.05)
    for case in on_disk, both:
        assert reading(case)["written_bytes"] == pytest.approx(11 * CHUNK, rel=0.08)


def test_tensorstore_hits_as_the_native_cache_does(measure):
    cases = measure(library="native,tensorstore", samples=200, cache=f"0,{4 * CHUNK + 64 * KIB}")
    for native, other in zip(cases[:2], cases[2:], strict=True):
        for name in "cache_hits", "chunks_read":
            assert other["counters"][name] == native["counters"][name]
        assert chunks_in_bytes_read(other) == pytest.approx(other["counters"]["chunks_read"], 0.01)
    assert growth(cases[3]) - growth(cases[2]) == pytest.approx(4 * CHUNK, abs=1.4 * CHUNK)


def test_at_full_size_a_cache_saves_native_reads_and_multiplies_those_of_hdf5(measure):
    native_off, native_on, hdf5_off, hdf5_on = cases = measure(
        source=None, chunk=None, library="native,hdf5", cache="0,64MiB"
    )
    assert len({case["counters"]["checksum"] for case in cases}) == 1
    assert reading(native_off)["read_bytes"] == pytest.approx(2000 * 750 * KIB, rel=0.001)
    assert reading(hdf5_off)["read_bytes"] == pytest.approx(2000 * IMAGE, rel=0.05)
    for off, on in (native_off, native_on), (hdf5_off, hdf5_on):
        assert growth(off) < 1.5 * MIB
        assert growth(on) - growth(off) == pytest.approx(64 * MIB, abs=1.5 * MIB)
        # The cache has room for 87 of the 200 chunks.
        assert reading(on)["read_bytes"] == pytest.approx(2000 * 750 * KIB * 113 / 200, rel=0.06)
    assert "cache_hits" not in hdf5_on["counters"]


def test_shuffling_reads_a_chunk_for_each_image_unless_batches_or_order_share_it(measure):
    cases = measure(order="sequential,shuffled", batch="1,100", cache=f"0,{CHUNK}", samples=1000)
    read = [round(chunks_in_bytes_read(case)) for case in cases]
    assert read[:5] == [1000, 10, 10, 10, 1000]
    assert read[5] == pytest.approx(900, abs=40)
    assert read[6] == pytest.approx(110, abs=2)


def test_each_thread_costs_a_chunk_and_a_batch(measure):
    one, four = measure(threads="1,4", batch=50, samples=1000)
    assert growth(four) - growth(one) == pytest.approx(3 * (CHUNK + 50 * IMAGE), abs=32 * KIB)


def test_tiledb_reads_a_whole_tile_for_each_image(measure):
    (case,) = measure(library="tiledb", samples=40)
    assert chunks_in_bytes_read(case) == pytest.approx(40, rel=0.02)


@pytest.mark.full
def test_the_shuffle_buffer_of_tfdata_holds_every_sample(measure):
    sequential, shuffled = measure(
        library="tfdata", source=None, order="sequential,shuffled", samples=20_000, batch=64
    )
    assert 1 <= growth(shuffled) / (20_000 * IMAGE) <= 1.25
    assert growth(sequential) / (20_000 * IMAGE) <= 0.25


@pytest.mark.parametrize("library", [TFDATA, DEEPLAKE])
def test_heavy_libraries_call_nobody_and_leave_the_home_folder_alone(measure, tmp_path, library):
    (tmp_path / "home").mkdir()
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        f"open({str(tmp_path / 'watched')!r}, 'w').close()\n"
        "calls = ('socket.connect', 'socket.getaddrinfo', 'socket.sendto')\n"
        "sys.addaudithook(lambda event, _: event in calls and os._exit(3))\n"
    )
    env = os.environ | {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)}
    measure(env=env, library=library, samples=5)
    assert (tmp_path / "watched").exists()
    assert list((tmp_path / "home").iterdir()) == []


@pytest.mark.parametrize(
    ("library", "knob"),
    [
        ("hdf5", "threads"),
        ("hdf5", "storage_cache"),
        ("tensorstore", "storage_cache"),
        ("tiledb", "cache"),
        ("tiledb", "storage_cache"),
        ("tfdata", "cache"),
        ("tfdata", "storage_cache"),
        ("deeplake", "threads"),
    ],
)
def test_a_knob_that_a_library_lacks_is_not_applicable(dataset, library, knob):
    done = dataset.attempt(library=library, **{knob: 2})
    assert done.returncode == 77
    assert done.stdout.startswith(f"Not applicable: {knob}=2. ")


def test_a_build_without_hdf5_skips_it_and_says_how_to_get_it(dataset, tmp_path):
    (tmp_path / "scenarios").mkdir()
    dataset.binary = shutil.copy(dataset.binary, tmp_path / "scenarios")
    done = dataset.attempt(library="hdf5")
    assert done.returncode == 77
    assert done.stdout.endswith("sudo apt-get install libhdf5-dev\n")


@pytest.mark.parametrize(
    ("library", "installed", "advice"),
    [
        ("deeplake", "deeplake-4.0.0", "pip install 'deeplake>=3.9,<4'"),
        ("tfdata", "tensorflow-2.3.0", "pip install 'tensorflow-cpu>=2.16'"),
    ],
)
def test_a_version_that_will_not_do_is_skipped(dataset, tmp_path, library, installed, advice):
    name, version = installed.split("-")
    for package in {name, name.replace("tensorflow", "tensorflow_cpu")}:
        folder = tmp_path / f"{package}-{version}.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text(f"Name: {package}\nVersion: {version}\n")
    done = dataset.call(f"--param=library={library}", env=os.environ | {"PYTHONPATH": tmp_path})
    assert done.returncode == 77
    assert done.stdout.endswith(advice + "\n")


def test_the_users_planes_become_images_and_a_changed_file_is_read_again(dataset, records):
    before = dataset.run(source="cifar.bin", samples=COUNT)["checksum"]
    (folder,) = dataset.scratch.glob("*.zarr")
    np.testing.assert_array_equal(zarr.open_array(folder / "images")[:], pixels_of(records))
    np.testing.assert_array_equal(zarr.open_array(folder / "labels")[:], records[:, :2])

    records[500, 9] ^= 1
    records.tofile(dataset.folder / "cifar.bin")
    after = dataset.run(source="cifar.bin", samples=COUNT)["checksum"]
    assert before != after == checksum_of(records, range(COUNT))


def test_the_seed_decides_the_shuffle_and_each_epoch_has_its_own(dataset, records):
    orders = []
    for seed in 1, 1, 2:
        assert dataset.set_up(source="cifar.bin", samples=2 * COUNT, seed=seed).returncode == 0
        orders.append(take_samples(dataset))
    assert orders[0] == orders[1] != orders[2]
    assert orders[0][:COUNT] != orders[0][COUNT:]
    assert abs(np.corrcoef(orders[0][:COUNT], range(COUNT))[0, 1]) < 0.15


@pytest.mark.parametrize("library", ["native", "tensorstore"])
@pytest.mark.parametrize("damaged", ["images/c.3.0.0.0", "labels/c.0.0"])
def test_one_wrong_bit_fails_the_case(dataset, records, library, damaged):
    params = {"source": "cifar.bin", "library": library, "samples": COUNT, "batch": COUNT}
    assert dataset.set_up(**params).returncode == 0
    (path,) = dataset.scratch.glob(f"*.zarr/{damaged}")
    contents = bytearray(path.read_bytes())
    contents[77] ^= 1
    path.write_bytes(contents)
    done = dataset.measure(**params)
    assert done.returncode == 1
    assert "are not the dataset's" in done.stdout


@pytest.mark.parametrize(
    ("contents", "fault"),
    [
        pytest.param(None, "No such file", id="missing"),
        pytest.param(b"", "it is empty", id="empty"),
        pytest.param(bytes(3073 * 2), "not whole records of 3074", id="cifar-10"),
        pytest.param(bytes(3074) + b"\xff" * 3074, "record 2 has the labels 255", id="labels"),
    ],
)
@pytest.mark.parametrize("library", ["native", "hdf5"])
def test_a_file_of_another_kind_is_refused(dataset, tmp_path, library, contents, fault):
    if contents is not None:
        (tmp_path / "other.bin").write_bytes(contents)
    done = dataset.attempt(source="other.bin", library=library, order="sequential", samples=1)
    assert done.returncode == 2
    assert fault in done.stdout
    assert "train.bin" in done.stdout
