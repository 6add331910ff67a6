"""The copy scenario through zarr-python."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy
import zarr
from numpy.typing import NDArray
from zarr.abc.store import Store
from zarr.api.asynchronous import open_array
from zarr.experimental.cache_store import CacheStore
from zarr.storage import LocalStore, MemoryStore

from peakmark.driver import Case, skip

from .library_copy import Box, bytes_of_chunk, copy_and_check


class Array:
    copies_to_write = 2
    thread_pools = 1

    def __init__(self, array: Any) -> None:
        self.array = array
        self.shape: tuple[int, ...] = array.shape
        self.chunk_shape: tuple[int, ...] = array.chunks
        self.item_bytes: int = array.dtype.itemsize

    async def read(self, box: Box) -> NDArray[Any]:
        return numpy.asarray(await self.array.getitem(box))

    def is_all_fill(self, elements: NDArray[Any]) -> bool:
        """Unlike zarr's own test, which takes up to five more chunks, this allocates nothing."""
        fill = numpy.full(1, self.array.metadata.fill_value, elements.dtype).tobytes()
        raw = elements.reshape(-1).view(numpy.uint8).data
        return raw[: len(fill)] == fill and raw[len(fill) :] == raw[: -len(fill)]

    async def copy_boxes(self, source: "Array", boxes: Iterator[Box]) -> None:
        for box in boxes:
            elements = await source.read(box)
            if not self.is_all_fill(elements):
                await self.array.setitem(box, elements)
            del elements

    async def assign(self, source: "Array") -> None:
        await self.array.setitem(..., await source.array.getitem(...))


async def open_arrays(case: Case, cache_bytes: int, threads: int) -> tuple[Array, Array]:
    # zarr works on its loop's pool, which is what its threading.max_workers sets.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(threads))
    store: Store = LocalStore(case.path("source"), read_only=True)
    if cache_bytes:
        store = CacheStore(store, cache_store=MemoryStore(), max_size=cache_bytes)
    source = Array(await open_array(store=store, zarr_format=3, mode="r"))
    if 0 < cache_bytes < bytes_of_chunk(source):
        skip("Not applicable: zarr ignores the size of a cache that is smaller than one chunk.")
    dest = await open_array(store=LocalStore(case.path("dest")), zarr_format=3, mode="r+")
    return source, Array(dest)


def run(case: Case) -> None:
    zarr.config.set({"array.write_empty_chunks": bool(case.integer("limit"))})
    asyncio.run(copy_and_check(case, open_arrays))
