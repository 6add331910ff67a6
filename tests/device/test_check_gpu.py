"""The checks of `peakmark check-gpu`, on stand-ins for a GPU. Nothing here runs on one."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from peakmark.gpu_checks import frameworks, scenes, tensors
from peakmark.gpu_checks.harness import Harness


def failures(checks):
    return [(title, detail) for title, is_right, detail in checks if not is_right]


@pytest.fixture(scope="module")
def programs(compile_program, driver, tmp_path_factory):
    if not shutil.which("nvcc"):
        pytest.skip("the CUDA toolkit (nvcc) is not installed")
    folder = tmp_path_factory.mktemp("programs")
    shared = compile_program("simulated_runtime.cpp", "-shared", "-fPIC", name="libcudart.so")
    static = compile_program("simulated_runtime.cpp", "-c", name="runtime.o")
    needs = ["-Wl,--no-as-needed", driver]
    scenes.build_programs(folder, {"static": [static, *needs], "shared": [shared, *needs]})
    return folder


def test_every_scene_has_its_figures_on_a_simulated_runtime(
    peakmark_binary, programs, driver, monkeypatch
):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver.parent))

    checks = list(scenes.check_recording(Harness(peakmark_binary, programs)))

    assert (len(checks), failures(checks)) == (16, [])


def test_every_scene_fails_if_nothing_is_recorded(peakmark_binary, tmp_path):
    for runtime in scenes.RUNTIMES:
        (tmp_path / runtime).symlink_to(shutil.which("true"))

    assert len(failures(scenes.check_recording(Harness(peakmark_binary, tmp_path)))) == 16


@pytest.mark.full
@pytest.mark.skipif(not Path("/etc/OpenCL/vendors/pocl.icd").exists(), reason="PoCL is missing")
def test_the_tensor_checks_pass_on_opencl(peakmark_binary, build_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("POCL_CACHE_DIR", str(build_dir / "pocl-cache"))
    monkeypatch.setattr(tensors, "SWEEP", ["op=contract,qr", "backend=opencl", "n=16"])

    checks = list(tensors.check_tensors(Harness(peakmark_binary, tmp_path)))

    assert (len(checks), failures(checks)) == (2, [])


@pytest.mark.skipif(not shutil.which("nvcc"), reason="the CUDA toolkit (nvcc) is not installed")
def test_the_programs_build_on_nvidias_runtimes(tmp_path):
    assert scenes.build_programs(tmp_path)


TOY = """
import os
from ctypes import *
driver, held, blocks = CDLL("libcuda.so.1"), 0, []
CDLL(os.path.dirname(__file__) + "/libc10_cuda.so")

def array(size):
    global held
    if "PYTORCH_NO_CUDA_MEMORY_CACHING" in os.environ or held + size > card():
        while blocks: driver.cuMemFree_v2(blocks.pop())
        held = 0
    blocks.append(c_size_t())
    assert driver.cuMemAlloc_v2(byref(blocks[-1]), c_size_t(size)) == 0
    held += size

def card():
    total = c_size_t()
    driver.cuDeviceTotalMem_v2(byref(total), 0)
    return total.value
"""


@pytest.mark.parametrize(
    ("fault", "verdicts"),
    [
        ({}, [True, True, True]),
        ({"cached": "toy.held // 2"}, [False, True, True]),
        ({"off_switch": ""}, [True, False, True]),
        ({"card": "80 << 30"}, [True, True, False]),
        ({"start": "exit('built without CUDA')"}, []),
    ],
)
def test_a_framework_is_held_to_its_own_figures(
    peakmark_binary, tmp_path, monkeypatch, capsys, driver, compile_program, fault, verdicts
):
    # As an installed package, so that blame passes over it.
    packages = tmp_path / "site-packages"
    packages.mkdir()
    (packages / "toy.py").write_text(TOY)
    library = compile_program("look_ups.c", "-DLIBRARY", "-shared", "-fPIC")
    shutil.copy(library, packages / "libc10_cuda.so")
    toy = frameworks.FRAMEWORKS["PyTorch"]._replace(
        start="import toy", array="toy.array(size)", cached="toy.held", card="toy.card()"
    )
    monkeypatch.setattr(frameworks, "FRAMEWORKS", {"PyTorch": toy._replace(**fault)})
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver.parent))
    monkeypatch.setenv("PYTHONPATH", str(packages))

    checks = list(frameworks.check_frameworks(Harness(peakmark_binary, tmp_path)))

    assert [check.is_right for check in checks] == verdicts, checks
    assert ("skipped  PyTorch: built without CUDA" in capsys.readouterr().out) == (not verdicts)


def test_with_nothing_to_check_it_does_not_pass(peakmark_binary, with_driver, tmp_path):
    environment = with_driver | {"PATH": str(tmp_path), "PEAKMARK_PYTHON": sys.executable}

    ran = subprocess.run(
        [peakmark_binary, "check-gpu"], env=environment, capture_output=True, text=True
    )

    assert (ran.returncode, ran.stdout.splitlines()[0]) == (2, "Simulated, CUDA 99.0")
    assert "nothing could be checked" in ran.stderr
