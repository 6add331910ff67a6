"""Reads the native arrays with zarr-python, through a CacheStore for each level."""

import tempfile
from pathlib import Path

import numpy as np
import zarr
from zarr.abc.store import Store
from zarr.experimental.cache_store import CacheStore
from zarr.storage import LocalStore, MemoryStore

import peakmark
from peakmark.driver import Case

from .opened_files import OpenedFiles
from .samples import Sampler, as_selection


def run(case: Case) -> None:
    sampler = Sampler(case)
    folder = case.path("dataset")
    threads = case.integer("threads")
    zarr.config.set({"async.concurrency": threads, "threading.max_workers": threads})

    with tempfile.TemporaryDirectory(dir=case.path("work")) as disk, peakmark.phase("read"):
        store: Store = LocalStore(folder / "images", read_only=True)
        caches = {}
        for name, backing in ("storage_cache", LocalStore(Path(disk))), ("cache", MemoryStore()):
            if size := case.integer(name):
                store = caches[name] = CacheStore(store, cache_store=backing, max_size=size)
        images = zarr.open_array(store, mode="r", zarr_format=3)
        labels = np.asarray(zarr.open_array(folder / "labels", mode="r")[:])

        opened = OpenedFiles(folder)
        sampler.consume(
            labels, ((b, np.asarray(images.oindex[as_selection(b)])) for b in sampler.batches())
        )

    case.counters["chunks_read"] = opened.count
    for name in "cache", "storage_cache":
        case.counters[f"{name}_hits"] = caches[name].cache_stats()["hits"] if name in caches else 0
