"""Reads a dense TileDB array that has one uncompressed tile for each chunk."""

import numpy as np
import tiledb

import peakmark
from peakmark.driver import Case

from . import native_copy
from .samples import Bytes, Indices, Sampler, as_selection


def _create(uri: str, shape: tuple[int, ...], tile_rows: int) -> None:
    tile = (tile_rows, *shape[1:])
    dimensions = [
        tiledb.Dim(f"d{axis}", domain=(0, size - 1), tile=tile[axis], dtype=np.int64)
        for axis, size in enumerate(shape)
    ]
    attribute = tiledb.Attr("bytes", dtype=np.uint8, filters=tiledb.FilterList())
    tiledb.Array.create(uri, tiledb.ArraySchema(tiledb.Domain(*dimensions), attrs=[attribute]))


def set_up(case: Case) -> None:
    folder = case.path("dataset")
    folder.mkdir()
    # One write each, since every write makes a fragment that every read must then consider.
    images = np.concatenate([images for _, images in native_copy.chunks(case)])
    for name, array, tile_rows in (
        ("images", images, case.integer("chunk_images")),
        ("labels", native_copy.labels(case), len(images)),
    ):
        _create(str(folder / name), array.shape, tile_rows)
        with tiledb.open(str(folder / name), "w") as stored:
            stored[:] = array


def _read(images: tiledb.DenseArray, indices: Indices) -> Bytes:
    selection = as_selection(indices)
    if isinstance(selection, slice):
        return np.asarray(images[selection]["bytes"])
    return np.asarray(images.multi_index[indices.tolist()]["bytes"])


def run(case: Case) -> None:
    sampler = Sampler(case)
    folder = case.path("dataset")
    threads = case.text("threads")
    settings = {"sm.compute_concurrency_level": threads, "sm.io_concurrency_level": threads}
    with peakmark.phase("read"):
        context = tiledb.default_ctx(tiledb.Config(settings))
        with tiledb.open(str(folder / "labels"), ctx=context) as stored:
            labels = stored[:]["bytes"]
        with tiledb.open(str(folder / "images"), ctx=context) as images:
            sampler.consume(labels, ((batch, _read(images, batch)) for batch in sampler.batches()))
