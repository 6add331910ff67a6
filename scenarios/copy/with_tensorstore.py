"""The copy scenario through TensorStore."""

import asyncio
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
import tensorstore
from numpy.typing import NDArray

from peakmark.driver import Case, skip

from .library_copy import Box, copy_and_check


class Array:
    copies_to_write = 1
    thread_pools = 2

    def __init__(self, store: Any, context: Any) -> None:
        self.context = context
        self.store = store
        self.shape: tuple[int, ...] = store.shape
        self.chunk_shape: tuple[int, ...] = store.chunk_layout.write_chunk.shape or ()
        self.item_bytes: int = store.dtype.numpy_dtype.itemsize

    async def read(self, box: Box) -> NDArray[Any]:
        elements: NDArray[Any] = await self.store[box].read()
        return elements

    async def copy_boxes(self, source: "Array", boxes: Iterator[Box]) -> None:
        # One buffer for all: a thread may hold on to the last box's, which would then count twice.
        buffer = numpy.empty(math.prod(self.chunk_shape), self.store.dtype.numpy_dtype)
        for box in boxes:
            shape = [side.stop - side.start for side in box]
            elements = buffer[: math.prod(shape)].reshape(shape)
            await tensorstore.array(elements, context=self.context).write(source.store[box])
            await self.store[box].write(elements)

    async def assign(self, source: "Array") -> None:
        await self.store.write(source.store)


async def open_array(folder: Path, context: Any) -> Array:
    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": f"{folder}/"}}
    # By default, each read asks the disk whether a cached chunk is still current.
    return Array(await tensorstore.open(spec, context=context, recheck_cached="open"), context)


async def open_arrays(case: Case, cache_bytes: int, threads: int) -> tuple[Array, Array]:
    settings = {
        "cache_pool": {"total_bytes_limit": cache_bytes},
        "data_copy_concurrency": {"limit": threads},
    }
    if case.integer("limit"):
        settings["file_io_concurrency"] = {"limit": threads}
    context = tensorstore.Context(settings)
    try:
        source = await open_array(case.path("source"), context)
    except ValueError as error:
        skip(f"Not applicable: TensorStore cannot open the source: {str(error).split(' [')[0]}")
    return source, await open_array(case.path("dest"), context)


def run(case: Case) -> None:
    asyncio.run(copy_and_check(case, open_arrays))
