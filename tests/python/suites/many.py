"""Each process that runs some of these notes its id."""

import ctypes
import os
import resource

import pytest


@pytest.fixture(scope="session")
def noted_worker():
    with open("workers", "a") as workers:
        print(os.getpid(), file=workers)


@pytest.mark.peakmark(limit="32MiB")
@pytest.mark.parametrize("number", range(50))
def test_one_of_many(noted_worker, number):
    bytearray(20 << 20)
    if number == 25:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)
