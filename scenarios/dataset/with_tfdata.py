"""Reads a TFRecord file for each chunk with tf.data.

TFRecord has no index, so this does what its users do: it scans the files, keeps the wanted images,
and shuffles them in a buffer. It reads the same images as the other libraries, in its own order.
"""

import importlib
import os
from typing import Any

import numpy as np

import peakmark
from peakmark.driver import Case

from . import native_copy
from .samples import IMAGE_SHAPE, Indices, Sampler


def _import_tensorflow(case: Case) -> Any:
    os.environ["KERAS_HOME"] = case.text("work")  # The import writes settings there.
    os.environ["ENABLE_RUNTIME_UPTIME_TELEMETRY"] = "0"  # The import turns it on unless it is set.
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    return importlib.import_module("tensorflow")


def _path(case: Case, name: object) -> str:
    return str(case.path("dataset") / f"{name}.tfrecord")


def set_up(case: Case) -> None:
    tf = _import_tensorflow(case)
    case.path("dataset").mkdir()
    with tf.io.TFRecordWriter(_path(case, "labels")) as file:
        file.write(native_copy.labels(case).tobytes())
    for first, images in native_copy.chunks(case):
        with tf.io.TFRecordWriter(_path(case, first)) as file:
            for image in images:
                file.write(image.tobytes())


def _pipeline(tf: Any, case: Case, epoch: Indices) -> Any:
    """Gives batches of indices and images."""
    threads = case.integer("threads")
    chunk_images = case.integer("chunk_images")
    firsts = np.unique(epoch // chunk_images) * chunk_images
    mask = np.zeros(case.integer("images"), bool)
    mask[epoch] = True
    is_wanted = tf.constant(mask)

    files = tf.data.Dataset.from_tensor_slices(([_path(case, first) for first in firsts], firsts))
    records = files.interleave(
        lambda path, first: tf.data.TFRecordDataset(path).enumerate(first),
        cycle_length=threads,
        block_length=chunk_images,
        num_parallel_calls=threads if threads > 1 else None,
    ).filter(lambda index, _: is_wanted[index])
    if case.text("order") == "shuffled":
        records = records.shuffle(len(epoch), seed=case.integer("seed"))
    batches = records.batch(min(case.integer("batch"), len(epoch))).map(
        lambda index, raw: (index, tf.reshape(tf.io.decode_raw(raw, tf.uint8), (-1, *IMAGE_SHAPE)))
    )
    options = tf.data.Options()
    options.threading.private_threadpool_size = threads
    return batches.with_options(options)


def run(case: Case) -> None:
    sampler = Sampler(case)
    tf = _import_tensorflow(case)
    # TensorFlow starts its runtime and loads its tracer on first use, which is part of importing.
    list(tf.data.Dataset.range(1).map(lambda number: number + 1).as_numpy_iterator())
    with peakmark.phase("read"):
        (record,) = tf.data.TFRecordDataset(_path(case, "labels")).as_numpy_iterator()
        sampler.consume(
            np.frombuffer(record, np.uint8).reshape(-1, 2),
            (
                b
                for epoch in sampler.epochs()
                for b in _pipeline(tf, case, epoch).as_numpy_iterator()
            ),
        )
