"""`peakmark doctor`, on a machine that has each thing and on one that lacks it."""

import json
import os
import platform
import shutil
import subprocess
import sys
import venv
from importlib import metadata

import pyopencl
import pytest
from products import SOURCE_DIR, Product, call

HOLDER = SOURCE_DIR / "tests/install/holder.c"
PYTHON_LIBRARIES = ["numpy", "zarr", "tensorstore", "tiledb", "tfdata", "deeplake"]

CUDA_DRIVER = """
#include <string.h>
int cuInit(unsigned flags) { return INIT; }
int cuDeviceGetCount(int* count) { return *count = 2, 0; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal + 1, 0; }
int cuDeviceGetName(char* name, int room, int device) { return strcpy(name, "Made-up GPU"), 0; }
int cuDeviceTotalMem_v2(size_t* bytes, int device) { return *bytes = (40UL * device) << 30, 0; }
"""


@pytest.fixture
def doctor(peakmark):
    def run(*arguments, **environment):
        env = os.environ | {name: str(value) for name, value in environment.items()}
        done = peakmark("doctor", "--json", *arguments, env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        findings = json.loads(done.stdout)["findings"]
        for finding in findings:
            assert finding["detail"]
            assert bool(finding["remedy"]) == (finding["state"] != "found")
        return findings

    return run


def by_name(findings):
    return {finding["name"]: finding for finding in findings}


def test_it_finds_what_the_tests_install(doctor):
    found = by_name(doctor(PEAKMARK_PYTHON=sys.executable))

    names = ["probe", "scenarios", "suites", "glibc", "jemalloc", "mimalloc", "tcmalloc", "stacks"]
    names += ["OpenCL", "OpenCL layer", "reports", "hdf5", "tensor cpu", "tensor opencl", "git"]
    names += ["Python lines", "footprint"]
    assert {name: found[name]["state"] for name in names} == dict.fromkeys(names, "found")
    assert found["glibc"]["detail"] == os.confstr("CS_GNU_LIBC_VERSION").split()[1]
    assert pyopencl.get_platforms()[-1].get_devices()[-1].name in found["OpenCL"]["detail"]
    for name in ("numpy", "zarr", "tensorstore", "tiledb"):
        assert found[name]["detail"].startswith(f"{name} {metadata.version(name)},")


def test_on_a_bare_machine_it_says_how_to_get_each_thing(doctor, peakmark, show_cases, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    python = tmp_path / "bare/bin/python3"
    (tmp_path / "libmimalloc.so.2").write_text("not a library")
    (tmp_path / "no drivers").mkdir()

    found = by_name(
        doctor(
            PEAKMARK_PYTHON=python,
            PEAKMARK_ALLOCATOR_PATH=tmp_path,
            OCL_ICD_VENDORS=tmp_path / "no drivers",
            PATH=python.parent,
            PYTHONPATH="",
        )
    )

    assert "apt-get install libjemalloc2" in found["jemalloc"]["remedy"]
    assert "could not be preloaded" in found["mimalloc"]["detail"]
    assert "pocl-opencl-icd" in found["OpenCL"]["remedy"]
    assert "share/peakmark/python to PYTHONPATH" in found["import peakmark"]["remedy"]
    assert found["git"]["remedy"] == "sudo apt-get install git"

    # The doctor has its own list of requirements, so hold it to the scenarios'.
    env = os.environ | {"PEAKMARK_PYTHON": str(python)}
    listed = peakmark("list", "dataset").stdout.split("  library ")[1].split()[0]
    assert set(listed.split(",")) - {"native", "hdf5"} == set(PYTHON_LIBRARIES[1:])
    for scenario, libraries in (("npy", PYTHON_LIBRARIES[:1]), ("dataset", PYTHON_LIBRARIES[1:])):
        peakmark("run", scenario, "-p", f"library={','.join(libraries)}", "-o", "r", env=env)
        advice = [case["reason"].split("run: ")[1] for case in show_cases("r")]
        assert [found[name]["remedy"] for name in libraries] == advice


@pytest.mark.parametrize(
    ("init", "expected"),
    [
        ("0", ["found: Made-up GPU, 40.0 GiB", "found: Made-up GPU, 80.0 GiB"]),
        ("*(volatile int*)0", ["missing: It crashed when it was tried (SIGSEGV)"]),
    ],
)
def test_it_asks_the_cuda_driver_and_survives_a_bad_one(doctor, tmp_path, init, expected):
    (tmp_path / "driver.c").write_text(CUDA_DRIVER)
    call("cc", "-shared", "-fPIC", f"-DINIT={init}", "driver.c", "-o", "libcuda.so.1", cwd=tmp_path)

    findings = doctor(LD_LIBRARY_PATH=tmp_path, PEAKMARK_PYTHON="no-such-python")

    assert [f"{f['state']}: {f['detail']}" for f in findings if f["name"] == "CUDA"] == expected
    assert by_name(findings)["PEAKMARK_PYTHON"]["state"] == "missing"


def test_without_its_probe_it_exits_with_1(prefix, tmp_path):
    shutil.copytree(prefix, tmp_path / "damaged", symlinks=True)
    (tmp_path / "damaged/libexec/peakmark/libpeakmark-probe.so").unlink()

    printed = Product(tmp_path / "damaged", tmp_path)("doctor", exit_code=1)

    [line] = [line for line in printed.splitlines() if line.startswith("  broken")]
    assert "libpeakmark-probe.so is missing" in line
    assert "jemalloc" not in printed


@pytest.mark.parametrize(
    ("flags", "missing"),
    [
        (["-g"], []),
        ([], ["source lines"]),
        (["-s"], ["function names", "source lines"]),
        (["-g", "-static"], ["heap"]),
    ],
)
def test_it_foretells_what_a_programs_profile_has(
    doctor, peakmark, show_cases, tmp_path, flags, missing
):
    subprocess.run(["cc", *flags, HOLDER, "-o", tmp_path / "job"], check=True)

    findings = doctor("./job")

    assert [f["name"] for f in findings if f["state"] == "missing"] == missing
    peakmark("profile", "-o", "r", "--", "./job")
    [case] = show_cases("r")
    assert (case["metrics"]["peak_heap_bytes"] is None) == ("heap" in missing)
    if "heap" not in missing:
        site = case["peak_sites"][0]
        assert (site["blame"]["function"] == "") == ("function names" in missing)
        assert (site["blame"]["line"] == 0) == ("source lines" in missing)


def test_a_program_with_another_c_library_has_no_heap(doctor, tmp_path):
    (tmp_path / "ld-musl-x86_64.so.1").write_text("another loader")
    call("cc", HOLDER, f"-Wl,-I{tmp_path}/ld-musl-x86_64.so.1", "-o", "job", cwd=tmp_path)

    assert "musl" in by_name(doctor("./job"))["heap"]["detail"]


def test_a_python_is_tried_on_a_script(doctor):
    [finding] = doctor(sys.executable)

    assert (finding["name"], finding["state"]) == ("Python lines", "found")
    assert finding["detail"].endswith(f"Python {platform.python_version()}, {sys.executable}")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo 'found: Python 3.9.0, old'", "None was recorded under Python 3.9.0"),
        ("echo 'No such version'; exit 127", "does not run. No such version"),
    ],
)
def test_a_python_that_gives_no_lines_is_missing_them(doctor, tmp_path, script, words):
    (tmp_path / "python3.9").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "python3.9").chmod(0o755)

    [finding] = doctor("./python3.9")

    assert finding["state"] == "missing"
    assert words in finding["detail"]


def test_it_finds_a_separate_debug_file(doctor, tmp_path):
    call("cc", "-g", HOLDER, "-o", "job", cwd=tmp_path)
    call("objcopy", "--only-keep-debug", "job", "job.debug", cwd=tmp_path)
    call("objcopy", "--strip-all", "--add-gnu-debuglink=job.debug", "job", cwd=tmp_path)

    assert by_name(doctor("./job"))["source lines"]["detail"].endswith("/job.debug")


@pytest.mark.parametrize(
    ("program", "words"), [("no-such-job", "There is no program"), (HOLDER, "not ELF")]
)
def test_what_is_no_program_is_refused(peakmark, program, words):
    done = peakmark("doctor", program)

    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
