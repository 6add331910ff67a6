"""What PyTorch, CuPy, JAX and tools that share a GPU do, on the simulated driver."""

import shutil
import subprocess
import sys

import pytest

GIB = 1 << 30
DRIVER = """
import os
from ctypes import *
driver = CDLL('libcuda.so.1')
def allocate(size, function=driver.cuMemAlloc_v2):
    address = c_size_t()
    return None if function(byref(address), c_size_t(size)) else address
"""
ASKS_FOR_ROOM = """
allocate(1 << 30)
free, total, card = c_size_t(), c_size_t(), c_size_t()
driver.cuMemGetInfo_v2(byref(free), byref(total))
driver.cuDeviceTotalMem_v2(byref(card), 0)
print(free.value >> 30, total.value >> 30, card.value >> 30)
"""


@pytest.fixture
def play(profile, with_driver):
    def run(script, *flags, **variables):
        command = [sys.executable, "-S", "-c", DRIVER + script]
        return profile(command, *flags, env=with_driver | variables)

    return run


@pytest.mark.parametrize(
    ("flags", "answer"),
    [
        ([], "79 80 80"),
        (["--limit-device", "16GiB"], "15 16 16"),
        (["--limit-device", "100GiB"], "79 80 80"),
    ],
)
def test_the_card_seems_no_larger_than_the_limit(play, flags, answer):
    assert play(ASKS_FOR_ROOM, *flags)["ran"].stdout.strip() == answer


@pytest.mark.parametrize("gives_back", [True, False])
def test_a_refusal_is_a_need_only_if_it_was_fatal(play, gives_back):
    script = f"""
cached = allocate(3 << 30)
assert allocate(2 << 30) is None
if {gives_back}: driver.cuMemFree_v2(cached)
assert allocate(2 << 30)
"""
    case = play(script, "--limit-device", "4GiB")

    assert case["status"] == "over_budget"
    assert ("needs at least 5.0 GiB of device memory" in case["ran"].stderr) != gives_back
    assert ("carried on after a request for 2.0 GiB" in case["ran"].stderr) == gives_back


def test_another_librarys_dlsym_keeps_its_quota_and_gains_no_calls(
    play, compile_program, with_driver
):
    sharer = str(compile_program("gpu_sharer.c", "-shared", "-fPIC", name="sharer.so"))
    script = """
found = c_void_p()
driver.cuGetProcAddress(b'cuMemAlloc', byref(found), 12000, c_size_t(0))
past_the_quota = CFUNCTYPE(c_int, c_void_p, c_size_t)(found.value)
blocks = allocate(2 << 30), allocate(1 << 30), allocate(4 << 30, past_the_quota)
print([block is None for block in blocks])
"""
    command = [sys.executable, "-S", "-c", DRIVER + script]
    bare = subprocess.check_output(command, env=with_driver | {"LD_PRELOAD": sharer}, text=True)

    case = play(script, LD_PRELOAD=sharer)

    assert case["ran"].stdout == bare == "[True, False, False]\n"
    assert case["metrics"]["peak_device_bytes"] == 5 * GIB


@pytest.mark.parametrize(
    ("library", "name", "setting"),
    [
        ("torch/lib/libc10_cuda.so", "PyTorch", "PYTORCH_NO_CUDA_MEMORY_CACHING=1"),
        ("cupy/cuda/memory.cpython-312.so", "CuPy", "cupy.cuda.set_allocator(None)"),
        ("xla_cuda13/xla_cuda_plugin.so", "JAX", "XLA_PYTHON_CLIENT_ALLOCATOR=platform"),
    ],
)
def test_a_cache_is_named_with_what_turns_it_off(
    play, compile_program, tmp_path, library, name, setting
):
    path = tmp_path / library
    path.parent.mkdir(parents=True)
    shutil.copy(compile_program("look_ups.c", "-DLIBRARY", "-shared", "-fPIC"), path)
    load = f"CDLL('{path}').getpid; "

    def notes(script):
        return [warning for warning in play(script)["warnings"] if "caches" in warning]

    [note] = notes(f"allocate(1); {load} allocate(1); os.kill(os.getpid(), 9)")
    assert note.startswith(name) and setting in note
    assert notes(load) == []
    variable, _, value = setting.partition("=")
    if value:
        assert notes(f"os.environ['{variable}'] = '{value}'; {load} allocate(1)") == []
