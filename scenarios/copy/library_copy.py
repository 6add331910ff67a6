"""What the drivers of the copy scenario share: the copy itself, and its check."""

import asyncio
import math
import zlib
from collections.abc import Iterator
from typing import Any, Protocol

import numpy
from numpy.typing import NDArray

import peakmark
from peakmark.driver import Case, check

from .library_limit import Layout, share_out

Box = tuple[slice, ...]


class Array(Layout, Protocol):
    """A library's handle on a chunked array."""

    async def read(self, box: Box) -> NDArray[Any]: ...

    async def copy_boxes(self, source: Any, boxes: Iterator[Box]) -> None:
        """Copy these parts of `source`, one after another."""

    async def assign(self, source: Any) -> None:
        """Copy all of `source` in the library's own way, as a user first would."""


class Opener(Protocol):
    async def __call__(self, case: Case, cache_bytes: int, threads: int) -> tuple[Array, Array]:
        """The source and the destination."""


def chunk_boxes(array: Array) -> Iterator[Box]:
    """One at a time, where itertools.product would first list every start."""
    counts = [-(-n // step) for n, step in zip(array.shape, array.chunk_shape, strict=True)]
    strides = [math.prod(counts[axis + 1 :]) for axis in range(len(counts))]
    for chunk in range(math.prod(counts)):
        axes = zip(counts, strides, array.chunk_shape, array.shape, strict=True)
        yield tuple(
            slice(start := chunk // stride % count * step, min(start + step, length))
            for count, stride, step, length in axes
        )


async def copy_in_steps(source: Array, dest: Array, steps: int) -> None:
    boxes = chunk_boxes(dest)
    await asyncio.gather(*(dest.copy_boxes(source, boxes) for _ in range(steps)))


async def copy(case: Case, open_arrays: Opener) -> None:
    cache, limit, threads = map(case.integer, ("cache", "limit", "threads"))
    metadata = case.path("dest") / "zarr.json"
    text = metadata.read_bytes()
    shares = None
    try:
        source, dest = await open_arrays(case, cache, threads)
        if limit:
            shares = share_out(limit, threads, source, dest, bool(case.integer("is_compressed")))
            source, dest = await open_arrays(case, cache, shares.threads)
            case.counters["threads_used"] = shares.threads
            case.counters["peak_in_flight_bytes"] = shares.total_bytes
    finally:
        # Half a copy must never read as an array, so the metadata is away until the end.
        metadata.unlink()
    with peakmark.phase("copy"):
        await (copy_in_steps(source, dest, shares.steps) if shares else dest.assign(source))
        metadata.write_bytes(text)
    case.path("marker").write_text(case.text("seal"), errors="surrogateescape")


async def checksum(array: Array, box: Box) -> int:
    return zlib.crc32(numpy.ascontiguousarray(await array.read(box)).view(numpy.uint8).data)


async def copy_and_check(case: Case, open_arrays: Opener) -> None:
    await copy(case, open_arrays)
    with peakmark.phase("check"):
        source, dest = await open_arrays(case, cache_bytes=0, threads=case.integer("threads"))
        for box in chunk_boxes(dest):
            check(
                await checksum(source, box) == await checksum(dest, box),
                f"the elements of {case.path('dest')} are not those of the source.",
            )
