"""Tests whose memory is known by construction. test_pytest_plugin.py has the figures."""

import ctypes
import mmap
import multiprocessing
import subprocess
import threading
import time

import pytest

MIB = 1 << 20
NATIVE = """#include <stdlib.h>
void* hold_buffer(long mebibytes) { return malloc(mebibytes << 20); }
#include <string.h>
#include <unistd.h>
int main(int argc, char** argv) {
  memset(hold_buffer(atol(argv[1])), 1, atol(argv[1]) << 20);
  return sleep(atoi(argv[2]));
}
"""

MAPPED_AT_IMPORT = mmap.mmap(-1, 200 * MIB)

pytestmark = pytest.mark.peakmark(limit="64MiB")


@pytest.fixture
def compile_native(tmp_path):
    def build(*flags):
        (tmp_path / "native.c").write_text(NATIVE)
        subprocess.run(["cc", "-g", *flags, "native.c", "-o", "native"], cwd=tmp_path, check=True)
        return tmp_path / "native"

    return build


@pytest.fixture
def program(compile_native):
    return compile_native()


@pytest.fixture
def static_program(compile_native):
    return compile_native("-static")


@pytest.fixture
def library(compile_native):
    return ctypes.CDLL(compile_native("-shared", "-fPIC"))


@pytest.fixture
def large_fixture():
    bytearray(200 * MIB)
    yield bytearray(100 * MIB), mmap.mmap(-1, 100 * MIB)
    bytearray(200 * MIB)


def test_beside_large_imports_and_fixtures(large_fixture):
    bytearray(4 * MIB)
    time.sleep(0.3)


def test_native_block(library):
    library.hold_buffer(80)


@pytest.mark.peakmark(limit="4MiB")
def test_small_objects():
    numbers = [0.5] * 100_000
    for index in range(len(numbers)):
        numbers[index] += index  # 24 bytes, and 8 in the list.


def test_mapping_and_heap_in_turn():
    mmap.mmap(-1, 50 * MIB).close()
    time.sleep(2)
    bytes(40 * MIB)


def test_mapping_and_heap_together():
    with mmap.mmap(-1, 50 * MIB):
        bytes(40 * MIB)


def test_threads_together():
    barrier = threading.Barrier(4)
    threads = [threading.Thread(target=lambda: (bytes(20 * MIB), barrier.wait())) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_fork_beside_a_fixture(large_fixture):
    child = multiprocessing.get_context("fork").Process(target=bytes, args=[10 * MIB])
    child.start()
    child.join()


def test_children_in_turn(program):
    for _ in range(3):
        subprocess.run([program, "40", "0"], check=True)


def test_parent_and_child_together(program):
    held = bytearray(40 * MIB)
    subprocess.run([program, "40", "2"], check=True)
    del held


def test_static_child(static_program):
    subprocess.run([static_program, "80", "2"], check=True)
