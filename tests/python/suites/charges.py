"""Tests whose memory is known by construction. test_pytest_plugin.py has the figures."""

import ctypes
import mmap
import multiprocessing
import subprocess
import threading
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

MIB = 1 << 20
# `take` is an allocator that no one knows of, and that never gives a page back.
NATIVE = """#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
void take(long mebibytes) {
  static char* pool;
  if (!pool) pool = mmap(0, 1 << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(pool, 1, mebibytes << 20);
}
int main(int argc, char** argv) {
  memset(malloc(atol(argv[1]) << 20), 1, atol(argv[1]) << 20);
  return sleep(atoi(argv[2]));
}
"""

HELD_SINCE_IMPORT = bytearray(100 * MIB)
survivors = []

pytestmark = pytest.mark.peakmark(limit="64MiB")


@pytest.fixture(scope="module")
def compile_native():
    def build(name, *flags):
        if not Path(name).exists():
            Path("native.c").write_text(NATIVE)
            subprocess.run(["cc", "-g", *flags, "native.c", "-o", name], check=True)
        return Path(name).absolute()

    return build


@pytest.fixture
def program(compile_native):
    return compile_native("program")


@pytest.fixture
def static_program(compile_native):
    return compile_native("static", "-static")


@pytest.fixture
def library(compile_native):
    return ctypes.CDLL(compile_native("library.so", "-shared", "-fPIC"))


@pytest.fixture
def large_fixture():
    bytearray(200 * MIB)
    yield bytearray(100 * MIB)
    bytearray(200 * MIB)


@pytest.fixture
def warm_arrow():
    pa.repeat(7, 100 * MIB // 8)


def test_beside_large_imports_and_fixtures(large_fixture):
    bytearray(4 * MIB)


def test_brief_spike():
    bytearray(80 * MIB)  # The spike.


def test_spikes_in_turn():
    for _ in range(3):
        bytearray(50 * MIB)


def test_untouched_reservations():
    block, mapping = np.empty(1000 * MIB, np.uint8), mmap.mmap(-1, 1000 * MIB)
    assert len(block) == len(mapping)


def test_small_arrow_array(warm_arrow):
    assert len(pa.array([1, 2, 3])) == 3


def test_arrow_that_a_fixture_has_used(warm_arrow):
    assert pa.repeat(7, 80 * MIB // 8)  # The column.


def test_shared_memory(monkeypatch):
    # Or else Python would start a process to track it.
    for name in ("register", "unregister"):
        monkeypatch.setattr(multiprocessing.resource_tracker, name, lambda *_: None)
    block = SharedMemory(create=True, size=80 * MIB)  # The segment.
    block.unlink()
    np.frombuffer(block.buf, np.uint8).fill(1)


def test_small_objects():
    np.broadcast_to(0.5, 2 * MIB).tolist()  # 32 bytes, and 8 in the list.


def test_leaves_holes_in_the_heap():
    blocks = [bytearray(32 << 10) for _ in range(32 * 50)]
    survivors.extend(blocks[::100])


def test_fills_the_holes():
    assert [bytearray(32 << 10) for _ in range(32 * 80)]


def test_leaves_garbage():
    cycle = [bytearray(50 * MIB)]
    cycle.append(cycle)


def test_after_garbage():
    [[] for _ in range(10_000)]
    bytearray(80 * MIB)


def test_unknown_allocator(library):
    library.take(50)


def test_unknown_allocator_again(library):
    library.take(80)


def test_threads_together():
    barrier = threading.Barrier(4)

    def work():
        return bytearray(20 * MIB), barrier.wait()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def hold_for_a_while(size):
    return bytearray(size), threading.Event().wait(0.5)


def test_fork_beside_a_fixture(large_fixture):
    child = multiprocessing.get_context("fork").Process(target=hold_for_a_while, args=[30 * MIB])
    child.start()
    child.join()


def test_children_in_turn(program):
    for _ in range(3):
        subprocess.run([program, "40", "0"], check=True)


def test_parent_and_child_together(program):
    held = bytearray(40 * MIB)
    subprocess.run([program, "40", "0"], check=True)
    del held


def test_static_child(static_program):
    subprocess.run([static_program, "80", "1"], check=True)
