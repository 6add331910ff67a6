"""Reads the native arrays with TensorStore, through its cache pool."""

from typing import Any

import tensorstore as ts

import peakmark
from peakmark.driver import Case

from .samples import Sampler, as_selection


def _file_reads() -> int:
    (metric,) = ts.experimental_collect_matching_metrics("/tensorstore/kvstore/file/open_read")
    return int(metric["values"][0]["value"])


def run(case: Case) -> None:
    sampler = Sampler(case)
    threads = {"limit": case.integer("threads")}
    settings = {
        "cache_pool": {"total_bytes_limit": case.integer("cache")},
        "data_copy_concurrency": threads,
        "file_io_concurrency": threads,
    }

    def open_array(name: str, context: ts.Context) -> Any:
        spec = {
            "driver": "zarr3",
            "kvstore": {"driver": "file", "path": str(case.path("dataset") / name)},
            # The dataset does not change, so a hit need not ask the disk whether it has.
            "recheck_cached_data": "open",
        }
        return ts.open(spec, read=True, context=context).result()

    with peakmark.phase("read"):
        context = ts.Context(settings)
        images = open_array("images", context)
        labels = open_array("labels", context).read().result()
        reads_before = _file_reads()
        sampler.consume(
            labels, ((b, images[as_selection(b)].read().result()) for b in sampler.batches())
        )
        chunks_read = _file_reads() - reads_before

    # Its own hit_count also counts finding an entry that is there only because it is being read.
    chunk_images = case.integer("chunk_images")
    wanted = sum(len(set((batch // chunk_images).tolist())) for batch in sampler.batches())
    case.counters["chunks_read"] = chunks_read
    case.counters["cache_hits"] = wanted - chunks_read
