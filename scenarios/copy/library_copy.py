"""What the drivers of the copy scenario share: the limit on bytes in flight, and the check."""

import asyncio
import itertools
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

    async def read(self, box: Box) -> NDArray[Any]: ...

    async def write(self, box: Box, elements: NDArray[Any]) -> None: ...

    async def assign(self, source: Any) -> None:
        """Copy all of `source` in the library's own way, as a user first would."""


class Opener(Protocol):
    async def __call__(self, case: Case, cache_bytes: int) -> tuple[Array, Array]:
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


def bytes_of_step(source: Array, dest: Array, is_compressed: bool) -> int:
    """The most that copying one destination chunk holds.

    That is its elements, and beside them first the source chunks under it and then the library's
    own copies of it. Compressed bytes may add the size of what they encode.
    """
    under = source.item_bytes
    for length, have, want in zip(source.shape, source.chunk_shape, dest.chunk_shape, strict=True):
        furthest_start = have - math.gcd(have, want)
        under *= have * -(-min(furthest_start + want, length) // have)
    chunk = dest.item_bytes * math.prod(dest.chunk_shape)
    return chunk + max(under * (1 + is_compressed), chunk * (dest.copies_to_write + is_compressed))


async def copy_limited(source: Array, dest: Array, case: Case) -> None:
    limit = case.integer("limit")
    step_bytes = bytes_of_step(source, dest, bool(case.integer("is_compressed")))
    if step_bytes > limit:
        fail(
            f"Memory limit exceeded: {step_bytes} bytes is required at once, but the limit is "
            f"{limit} bytes. Raise the limit, or work in smaller pieces."
        )
    boxes = chunk_boxes(dest)

    async def copy_from(first: Box) -> None:
        for box in itertools.chain([first], boxes):
            await dest.write(box, await source.read(box))

    firsts = list(itertools.islice(boxes, min(limit // step_bytes, MAX_STEPS_IN_FLIGHT)))
    await asyncio.gather(*map(copy_from, firsts))
    case.counters["peak_in_flight_bytes"] = len(firsts) * step_bytes


async def copy(case: Case, open_arrays: Opener) -> None:
    source, dest = await open_arrays(case, case.integer("cache"))
    # Half a copy must never read as an array, so the metadata is away until the end.
    metadata = case.path("dest") / "zarr.json"
    text = metadata.read_bytes()
    metadata.unlink()
    with peakmark.phase("copy"):
        await (copy_limited(source, dest, case) if case.integer("limit") else dest.assign(source))
        metadata.write_bytes(text)
    case.path("marker").write_text(case.text("seal"), errors="surrogateescape")


async def checksum(array: Array, box: Box) -> int:
    return zlib.crc32(numpy.ascontiguousarray(await array.read(box)).view(numpy.uint8).data)


async def copy_and_check(case: Case, open_arrays: Opener) -> None:
    await copy(case, open_arrays)
    with peakmark.phase("check"):
        source, dest = await open_arrays(case, cache_bytes=0)
        for box in chunk_boxes(dest):
            check(
                await checksum(source, box) == await checksum(dest, box),
                f"the elements of {case.path('dest')} are not those of the source.",
            )
