"""The batches that a case reads, and the measured loop over them. See samples.hpp."""

import time
import zlib
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from peakmark.driver import Case, check

IMAGE_SHAPE = (32, 32, 3)
IMAGE_BYTES = 32 * 32 * 3

Bytes = NDArray[np.uint8]
Indices = NDArray[np.intp]


def _bytes_read_so_far() -> int | None:
    """None on a kernel without I/O accounting."""
    try:
        with open("/proc/self/io", "rb") as file:
            return int(file.readline().removeprefix(b"rchar:"))
    except OSError:
        return None


class Sampler:
    def __init__(self, case: Case) -> None:
        self._case = case
        numbers = np.fromfile(case.path("samples"), np.uint32)
        self._checksum = int(numbers[0])
        self._indices = numbers[1:].astype(np.intp)
        self.samples = len(self._indices)

    def epochs(self) -> Iterator[Indices]:
        images = self._case.integer("images")
        for first in range(0, self.samples, images):
            yield self._indices[first : first + images]

    def batches(self) -> Iterator[Indices]:
        """Each has distinct indices, in rising order."""
        batch = self._case.integer("batch")
        for epoch in self.epochs():
            for first in range(0, len(epoch), batch):
                yield epoch[first : first + batch]

    def consume(self, labels: Bytes, batches: Iterable[tuple[Indices, Bytes]]) -> None:
        """Draw the batches, check them, and set the counters that every library has."""
        bytes_before = _bytes_read_so_far()
        start = time.perf_counter()
        checksum = 0
        for indices, images in batches:
            for index, image in zip(indices.tolist(), images, strict=True):
                crc = zlib.crc32(image.tobytes(), zlib.crc32(labels[index].tobytes()))
                checksum = (checksum + (2 * index + 1) * crc) % 2**32
            # Otherwise the loop would hold this batch while the library reads the next.
            del images, image
        seconds = time.perf_counter() - start
        bytes_after = _bytes_read_so_far()
        check(checksum == self._checksum, "the images or labels read are not the dataset's.")

        counters = self._case.counters
        counters["checksum"] = checksum
        counters["sample_microseconds"] = seconds * 1e6 / self.samples
        if bytes_before is not None and bytes_after is not None:
            counters["sample_read_bytes"] = (bytes_after - bytes_before) / self.samples


def as_selection(indices: Indices) -> slice | Indices:
    """A slice for consecutive images, which is how a user would ask for them."""
    first, last = int(indices[0]), int(indices[-1])
    return slice(first, last + 1) if last - first + 1 == len(indices) else indices
