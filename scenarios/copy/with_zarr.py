"""The copy scenario through zarr-python."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy
from numpy.typing import NDArray
from zarr.abc.store import Store
from zarr.api.asynchronous import open_array
from zarr.experimental.cache_store import CacheStore
from zarr.storage import LocalStore, MemoryStore

from peakmark.driver import Case

from .library_copy import Box, copy_and_check


class Array:
    copies_to_write = 2

    def __init__(self, array: Any) -> None:
        self.array = array
        self.shape: tuple[int, ...] = array.shape
        self.chunk_shape: tuple[int, ...] = array.chunks
        self.item_bytes: int = array.dtype.itemsize

    async def read(self, box: Box) -> NDArray[Any]:
        return numpy.asarray(await self.array.getitem(box))

    async def write(self, box: Box, elements: NDArray[Any]) -> None:
        await self.array.setitem(box, elements)

    async def assign(self, source: "Array") -> None:
        await self.array.setitem(..., await source.array.getitem(...))


async def open_arrays(case: Case, cache_bytes: int) -> tuple[Array, Array]:
    store: Store = LocalStore(case.path("source"), read_only=True)
    if cache_bytes:
        store = CacheStore(store, cache_store=MemoryStore(), max_size=cache_bytes)
    source = await open_array(store=store, zarr_format=3, mode="r")
    dest = await open_array(store=LocalStore(case.path("dest")), zarr_format=3, mode="r+")
    return Array(source), Array(dest)


async def run_on_threads(case: Case) -> None:
    # zarr works on its loop's pool, which is what its threading.max_workers sets.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(case.integer("threads")))
    await copy_and_check(case, open_arrays)


def run(case: Case) -> None:
    asyncio.run(run_on_threads(case))
