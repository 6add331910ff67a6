"""Reads the native library's files, for a driver that makes a copy in its own format."""

from collections.abc import Iterator

import numpy as np

from peakmark.driver import Case

from .samples import IMAGE_SHAPE, Bytes


def labels(case: Case) -> Bytes:
    return np.fromfile(case.path("native") / "labels/c.0.0", np.uint8).reshape(-1, 2)


def chunks(case: Case) -> Iterator[tuple[int, Bytes]]:
    """The index of each chunk's first image, and its images."""
    images = case.integer("images")
    for number, first in enumerate(range(0, images, case.integer("chunk_images"))):
        pixels = np.fromfile(case.path("native") / f"images/c.{number}.0.0.0", np.uint8)
        yield first, pixels.reshape(-1, *IMAGE_SHAPE)[: images - first]
