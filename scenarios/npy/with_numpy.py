"""The npy scenario through NumPy, with the same array as the native one."""

from collections.abc import Iterator
from pathlib import Path

import numpy
from numpy.lib import format as npy_format
from numpy.typing import NDArray

import peakmark
from peakmark.driver import Case, check

SIDE = 32
BLOCK_PLANES = 16

Array = NDArray[numpy.float64]


def blocks_of(array: Array) -> Iterator[tuple[int, Array]]:
    """Views that are small enough not to set the peak, each with the index of its first element."""
    for plane in range(0, len(array), BLOCK_PLANES):
        yield plane * SIDE * SIDE, array[plane : plane + BLOCK_PLANES]


def make_array(planes: int, layout: str) -> Array:
    array: Array = numpy.empty((planes, SIDE, SIDE), order="F" if layout == "fortran" else "C")
    if layout == "strided":
        array = array.swapaxes(1, 2)
    for first, block in blocks_of(array):
        block[...] = numpy.arange(first, first + block.size).reshape(block.shape)
    return array


def save_buffered(path: Path, array: Array) -> None:
    with path.open("wb") as file:
        npy_format.write_array_header_1_0(file, npy_format.header_data_from_array_1_0(array))
        file.write(array.tobytes(order="A"))


def save_streaming(path: Path, array: Array) -> None:
    with path.open("wb") as file:  # Given a name, NumPy would add .npy to it.
        numpy.save(file, array)


def is_saved(path: Path, array: Array) -> bool:
    """Reads in blocks, since loading or mapping the file would raise the case's peak."""
    with path.open("rb") as file:
        npy_format.read_magic(file)
        shape, is_fortran, dtype = npy_format.read_array_header_1_0(file)
        if (shape, dtype) != (array.shape, array.dtype):
            return False
        elements = (array.T if is_fortran else array).flat
        step = BLOCK_PLANES * SIDE * SIDE
        for first in range(0, array.size, step):
            if file.read(step * array.itemsize) != elements[first : first + step].tobytes():
                return False
        return not file.read(1)


def run(case: Case) -> None:
    path = case.path("path")
    with peakmark.phase("fill"):
        array = make_array(case.integer("planes"), case.text("layout"))
    with peakmark.phase("save"):
        (save_streaming if case.text("writer") == "stream" else save_buffered)(path, array)
    with peakmark.phase("check"):
        check(is_saved(path, array), f"{path} does not hold the array.")
    case.counters["array_bytes"] = array.nbytes
