"""Shares out a limit on the bytes in flight, for a library that has none of its own."""

import math
from dataclasses import dataclass
from typing import Protocol

from peakmark.driver import fail

# Each step in flight has some bookkeeping that the limit does not cover.
MAX_STEPS_IN_FLIGHT = 64


class Layout(Protocol):
    shape: tuple[int, ...]
    chunk_shape: tuple[int, ...]
    item_bytes: int
    copies_to_write: int  # How many copies of a chunk the library makes on its way to the disk.
    thread_pools: int


@dataclass(frozen=True)
class Shares:
    steps: int  # Destination chunks that are copied at once.
    threads: int  # In each pool.
    total_bytes: int


def bytes_of_chunk(array: Layout) -> int:
    return array.item_bytes * math.prod(array.chunk_shape)


def bytes_of_step(source: Layout, dest: Layout, is_compressed: bool) -> int:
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


def bytes_of_thread(source: Layout, dest: Layout, is_compressed: bool) -> int:
    """The most that a thread of each pool still holds of work that it has reported as done.

    It drops its chunk only after it has woken the caller, and on a busy machine the next step
    starts first. The one that runs a codec has the chunk in both forms.
    """
    return max(map(bytes_of_chunk, (source, dest))) * (dest.thread_pools + is_compressed)


def share_out(
    limit: int, threads: int, source: Layout, dest: Layout, is_compressed: bool
) -> Shares:
    step = bytes_of_step(source, dest, is_compressed)
    thread = bytes_of_thread(source, dest, is_compressed)
    if step + thread > limit:
        fail(
            f"Memory limit exceeded: {step + thread} bytes is required at once, but the limit is "
            f"{limit} bytes. Raise the limit, or work in smaller pieces."
        )
    threads = min(threads, limit // (step + thread))
    chunks = math.prod(-(-n // size) for n, size in zip(dest.shape, dest.chunk_shape, strict=True))
    steps = min((limit - threads * thread) // step, chunks, MAX_STEPS_IN_FLIGHT)
    return Shares(steps, threads, steps * step + threads * thread)
