"""What the drivers of the copy scenario share: the copy within a limit, and its check."""

import asyncio
import math
import zlib
from collections.abc import Iterator
from typing import Any, Protocol

import numpy
from numpy.typing import NDArray

import peakmark
from peakmark.driver import Case, check, fail

# Each step in flight has some bookkeeping that the limit does not cover.
MAX_STEPS_IN_FLIGHT = 64

Box = tuple[slice, ...]


class Array(Protocol):
    """A library's handle on a chunked array."""

    shape: tuple[int, ...]
    chunk_shape: tuple[int, ...]
    item_bytes: int
    copies_to_write: int  # How many copies of a chunk the library makes on its way to the disk.
    thread_pools: int

    async def read(self, box: Box) -> NDArray[Any]: ...

    async def copy_boxes(self, source: Any, boxes: Iterator[Box]) -> None:
        """Copy these parts of `source`, one after another."""

    async def assign(self, source: Any) -> None:
        """Copy all of `source` in the library's own way, as a user first would."""


class Opener(Protocol):
    async def __call__(self, case: Case, cache_bytes: int, threads: int) -> tuple[Array, Array]:
        """The source and the destination."""


def chunk_counts(array: Array) -> list[int]:
    return [-(-n // step) for n, step in zip(array.shape, array.chunk_shape, strict=True)]


def bytes_of_chunk(array: Array) -> int:
    return array.item_bytes * math.prod(array.chunk_shape)


def bytes_of_step(source: Array, dest: Array, is_compressed: bool) -> int:
    """The most that copying one destination chunk holds.

    That is its elements, and beside them first the source chunks under it and then the library's
    own copies of it. Compressed bytes may add the size of what they encode.
    """
    under = source.item_bytes
    for length, have, want in zip(source.shape, source.chunk_shape, dest.chunk_shape, strict=True):
        furthest_start = have - math.gcd(have, want)
        under *= have * -(-min(furthest_start + want, length) // have)
    chunk = bytes_of_chunk(dest)
    return chunk + max(under * (1 + is_compressed), chunk * (dest.copies_to_write + is_compressed))


def bytes_of_thread(source: Array, dest: Array, is_compressed: bool) -> int:
    """The most that a thread of each pool still holds of work that it has reported as done.

    It drops its chunk only after it has woken the caller, and on a busy machine the next step
    starts first. The one that runs a codec has the chunk in both forms.
    """
    return max(map(bytes_of_chunk, (source, dest))) * (dest.thread_pools + is_compressed)


def share_out(case: Case, source: Array, dest: Array) -> tuple[int, int]:
    """How many steps may run at once within the limit, and how many threads in each pool."""
    limit, is_compressed = case.integer("limit"), bool(case.integer("is_compressed"))
    step = bytes_of_step(source, dest, is_compressed)
    thread = bytes_of_thread(source, dest, is_compressed)
    if step + thread > limit:
        fail(
            f"Memory limit exceeded: {step + thread} bytes is required at once, but the limit is "
            f"{limit} bytes. Raise the limit, or work in smaller pieces."
        )
    threads = min(case.integer("threads"), limit // (step + thread))
    chunks = math.prod(chunk_counts(dest))
    steps = min((limit - threads * thread) // step, chunks, MAX_STEPS_IN_FLIGHT)
    case.counters["threads_used"] = threads
    case.counters["peak_in_flight_bytes"] = steps * step + threads * thread
    return steps, threads


def chunk_boxes(array: Array) -> Iterator[Box]:
    """One at a time, where itertools.product would first list every start."""
    counts = chunk_counts(array)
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
    try:
        source, dest = await open_arrays(case, cache, threads)
        if limit:
            steps, threads = share_out(case, source, dest)
            source, dest = await open_arrays(case, cache, threads)
    finally:
        # Half a copy must never read as an array, so the metadata is away until the end.
        metadata.unlink()
    with peakmark.phase("copy"):
        await (copy_in_steps(source, dest, steps) if limit else dest.assign(source))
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
