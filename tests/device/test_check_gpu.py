"""The checks of scripts/check-gpu, on stand-ins for a GPU. Nothing here runs on one."""

import shutil
from pathlib import Path

import check_gpu
import pytest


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
    check_gpu.build_programs(folder, {"static": [static, *needs], "shared": [shared, *needs]})
    return folder


def test_every_scene_has_its_figures_on_a_simulated_runtime(
    peakmark_binary, programs, driver, monkeypatch
):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver.parent))

    checks = list(check_gpu.check_recording(peakmark_binary, programs))

    assert (len(checks), failures(checks)) == (16, [])


def test_every_scene_fails_if_nothing_is_recorded(peakmark_binary, tmp_path):
    for runtime in check_gpu.RUNTIMES:
        (tmp_path / runtime).symlink_to(shutil.which("true"))

    assert len(failures(check_gpu.check_recording(peakmark_binary, tmp_path))) == 16


@pytest.mark.full
@pytest.mark.skipif(not Path("/etc/OpenCL/vendors/pocl.icd").exists(), reason="PoCL is missing")
def test_the_tensor_checks_pass_on_opencl(peakmark_binary, build_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("POCL_CACHE_DIR", str(build_dir / "pocl-cache"))
    monkeypatch.setattr(check_gpu, "TENSOR_SWEEP", ["op=contract,qr", "backend=opencl", "n=16"])

    checks = list(check_gpu.check_tensors(peakmark_binary, tmp_path))

    assert (len(checks), failures(checks)) == (2, [])


def test_a_framework_that_cannot_use_the_gpu_by_itself_is_skipped(
    peakmark_binary, tmp_path, monkeypatch, capsys, with_driver
):
    hold = "from ctypes import *; CDLL('libcuda.so.1').cuMemAlloc_v2(byref(c_long()), 1 << {})"
    programs = {"a": hold.format(28), "b": hold.format(20), "c": "exit('built without CUDA')"}
    monkeypatch.setattr(check_gpu, "FRAMEWORKS", programs)
    monkeypatch.setenv("LD_LIBRARY_PATH", with_driver["LD_LIBRARY_PATH"])

    checks = list(check_gpu.check_frameworks(peakmark_binary, tmp_path))

    assert [is_right for _, is_right, _ in checks] == [True, False]
    assert "skipped  c: built without CUDA" in capsys.readouterr().out
