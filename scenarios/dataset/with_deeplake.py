"""Reads a Deep Lake 3 dataset through its caches in memory and on local disk."""

import importlib
import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import peakmark
from peakmark.driver import Case

from . import native_copy
from .opened_files import OpenedFiles
from .samples import IMAGE_BYTES, Sampler

MEGABYTE = 1_000_000


def _import_deeplake(home: Path) -> Any:
    """Import it with a home of its own, in which it reports no usage and seeks no update."""
    settings = home / ".activeloop"
    settings.mkdir(exist_ok=True)
    (settings / "reporting_config.json").write_text('{"consent": false, "client_id": "none"}')
    # It asks PyPI for its latest version unless it finds an answer from the last day.
    (settings / "pypi_version.json").write_text(json.dumps(["0.0.0", time.time()]))
    os.environ.update(HOME=str(home), BUGGER_OFF="true")
    return importlib.import_module("deeplake")


def set_up(case: Case) -> None:
    deeplake = _import_deeplake(case.path("work"))
    plain = {
        "dtype": "uint8",
        "tiling_threshold": -1,
        "create_id_tensor": False,
        "create_shape_tensor": False,
        "create_sample_info_tensor": False,
    }
    with deeplake.empty(case.path("dataset"), verbose=False, lock_enabled=False) as dataset:
        dataset.create_tensor("labels", **plain).extend(native_copy.labels(case))
        # It closes a chunk at half of this size.
        size = 2 * case.integer("chunk_images") * IMAGE_BYTES
        tensor = dataset.create_tensor("images", max_chunk_size=size, **plain)
        for _, images in native_copy.chunks(case):
            tensor.extend(images)


def run(case: Case) -> None:
    sampler = Sampler(case)
    deeplake = _import_deeplake(case.path("work"))
    with tempfile.TemporaryDirectory(dir=case.path("work")) as disk, peakmark.phase("read"):
        os.environ["LOCAL_CACHE_PREFIX"] = disk
        dataset = deeplake.load(
            case.path("dataset"),
            read_only=True,
            verbose=False,
            memory_cache_size=case.integer("cache") / MEGABYTE,
            local_cache_size=case.integer("storage_cache") / MEGABYTE,
        )
        labels = dataset.labels.numpy()
        images = dataset.images

        from_dataset = OpenedFiles(case.path("dataset") / "images/chunks")
        from_disk = OpenedFiles(Path(disk))
        # Never a slice, which takes a path that goes around the cache on disk, and that divides by
        # the size of the one in memory.
        sampler.consume(
            labels, ((batch, images[batch.tolist()].numpy()) for batch in sampler.batches())
        )

    case.counters["chunks_read"] = from_dataset.count
    case.counters["storage_cache_hits"] = from_disk.count
    # It asks for a chunk once for each image, whatever the batch.
    case.counters["cache_hits"] = sampler.samples - from_dataset.count - from_disk.count
