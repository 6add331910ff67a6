"""What scripts/package makes, on systems that are older than the one that built it."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from products import MIB, SOURCE_DIR, Product, call

pytestmark = pytest.mark.full

VENV = (SOURCE_DIR / ".venv").resolve()
TOOLCHAIN = VENV / "toolchain"
TRIPLE = f"{platform.machine()}-conda-linux-gnu"
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14", "3.13t", "3.14t"]
JOB = """\
import sqlite3, sys, threading
def fill():
    return bytearray(int(sys.argv[1]) << 20)
worker = threading.Thread(target=fill)
worker.start()
"""


def set_up(path):
    if not path.exists():
        pytest.skip(f"needs {path}: run scripts/setup full")
    return path


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    if not TOOLCHAIN.exists() and shutil.which("micromamba") is None:
        pytest.skip("the portable wheel needs micromamba")
    folder = tmp_path_factory.mktemp("dist")
    call(SOURCE_DIR / "scripts/package", folder)
    return folder


@pytest.fixture(scope="module")
def wheel(dist):
    [wheel] = dist.glob(f"peakmark-*-py3-none-manylinux_2_28_{platform.machine()}.whl")
    return wheel


@pytest.fixture(scope="module")
def tree(dist, tmp_path_factory):
    """The tarball, unpacked and moved."""
    folder = tmp_path_factory.mktemp("tarball")
    call("tar", "-xf", *dist.glob("*.tar.gz"), "-C", folder)
    [top] = folder.iterdir()
    return top.rename(folder / "moved, with a space")


def debian_11(folder):
    return set_up(VENV / "debian-11"), "glibc 2.31"


def bare_glibc_2_28(folder):
    """That of the toolchain's sysroot, with a shell and what else manylinux takes for granted."""
    root = folder / "root"
    shutil.copytree(TOOLCHAIN / TRIPLE / "sysroot/lib64", root / "lib64")
    for name in ("libgcc_s.so.1", "libstdc++.so.6", "libz.so.1"):
        shutil.copy(TOOLCHAIN / "lib" / name, root / "lib64")
    for name in ("bin", "dev", "mnt", "opt", "proc", "tmp"):
        (root / name).mkdir()
    shutil.copy(set_up(Path("/bin/busybox")), root / "bin/sh")
    return root, "glibc 2.28"


class OldSystem:
    """It has no network. `folder` is its /mnt, and a Python is in its /opt."""

    def __init__(self, make_root, folder):
        self.root, self.libc = make_root(folder)
        self.folder = folder

    def call(self, *command, **options):
        mounts = ["--ro-bind", self.root, "/", "--bind", self.folder, "/mnt", "--chdir", "/mnt"]
        mounts += ["--ro-bind", set_up(VENV / "pythons/3.12"), "/opt"]
        mounts += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        env = {"PATH": "/mnt/venv/bin:/usr/bin:/bin", "HOME": "/tmp"}
        return call(shutil.which("bwrap"), *mounts, "--unshare-net", *command, env=env, **options)

    def cases(self, line):
        """Those that a `peakmark` command saves."""
        command, *rest = line.split()
        self.call("peakmark", command, "-o", "last.json", *rest)
        shown = json.loads(self.call("peakmark", "show", "last.json", "--json", "--top", 0))
        assert shown["machine"]["libc"] == self.libc
        return shown["cases"]


@pytest.fixture(scope="module", params=[debian_11, bare_glibc_2_28])
def old(request, wheel, tmp_path_factory):
    """With the wheel installed by that system's own pip."""
    set_up(Path("/usr/bin/bwrap"))
    folder = tmp_path_factory.mktemp("old")
    system = OldSystem(request.param, folder)
    tags = [f"--platform=manylinux{age}_{platform.machine()}" for age in ("_2_28", "2014")]
    download = [sys.executable, "-m", "pip", "download", "--only-binary=:all:", *tags]
    call(*download, "--python-version=3.12", "-d", folder / "wheels", wheel)
    system.call("/opt/bin/python", "-m", "venv", "venv")
    system.call("pip", "install", "--no-index", "--no-compile", "-f", "wheels", "peakmark")

    (folder / "job.py").write_text(JOB)
    compile_c = [TOOLCHAIN / f"bin/{TRIPLE}-gcc", "-g", "-pthread"]
    call(*compile_c, SOURCE_DIR / "tests/install/holder.c", "-o", folder / "holder")
    programs = SOURCE_DIR / "tests/probe/programs"
    call(*compile_c, programs / "churning_loader.c", "-o", folder / "loader", "-ldl")
    for name in ("one", "two"):
        plugin = ["-shared", "-fPIC", f"-DNAME={name}", programs / "plugin.c"]
        call(*compile_c, *plugin, "-o", folder / f"{name}.so")
    return system


def test_the_old_system_has_nothing_to_build_with(old):
    assert old.call("sh", "-c", "command -v cc gcc c++ ld || true") == ""
    assert not list(old.root.glob("usr/include/**/*.h"))
    assert not list(old.root.glob("**/lib[de][wl]*.so.1"))


def test_it_profiles_a_c_program_and_a_python_script_and_draws_them(old):
    [in_c] = old.cases("profile -- ./holder")
    [in_python] = old.cases("profile -- python job.py 30")
    old.call("peakmark", "report", "last.json", "-o", "page.html")

    for case, wanted in [(in_c, (5 * MIB, "hold_buffer")), (in_python, (30 * MIB + 1, "fill"))]:
        site = case["peak_sites"][0]
        assert (site["bytes"], site["blame"]["function"], site["blame"]["line"]) == (*wanted, 3)
        assert not case["warnings"]
    assert "job.py" in (old.folder / "page.html").read_text()


def test_it_names_the_code_of_libraries_that_come_and_go(old):
    [case] = old.cases("profile -- ./loader ./one.so ./two.so")

    sites = [site for site in case["peak_sites"] if site["blame"]["function"] in ("one", "two")]
    assert sum(site["allocations"] for site in sites) == 400


def test_it_measures_a_simulated_gpu_wherever_its_driver_is_loaded(old):
    programs = SOURCE_DIR / "tests/device/programs"
    compile_cpp = [TOOLCHAIN / f"bin/{TRIPLE}-g++", "-std=c++20", "-pthread", "-static-libstdc++"]
    driver = old.folder / "libcuda.so.1"
    as_library = ["-shared", "-fPIC", f"-Wl,-soname,{driver.name},-Bsymbolic"]
    call(*compile_cpp, programs / "simulated_driver.cpp", *as_library, "-o", driver)
    call(*compile_cpp, programs / "cuda_scenes.cpp", driver, "-ldl", "-o", old.folder / "scenes")
    run = "peakmark run --repeats 10 --single-pass -p route=0,1,2,3 -o gpu.json"

    old.call("sh", "-c", f"LD_LIBRARY_PATH=/mnt {run} -- ./scenes linear {{route}}")

    cases = json.loads(old.call("peakmark", "show", "gpu.json", "--json"))["cases"]
    assert [case["values"]["peak_device_bytes"] for case in cases] == [[4 * MIB] * 10] * 4


def test_it_runs_and_compares(old):
    for name, size in [("base", 20), ("same", 20), ("more", 30)]:
        old.call("peakmark", "run", "-o", f"{name}.json", "--", "python", "job.py", size)

    old.call("peakmark", "compare", "base.json", "same.json", "--tolerance", "footprint=off")
    assert "+10.0 MiB" in old.call("peakmark", "compare", "base.json", "more.json", exit_code=1)


def test_it_predicts(old):
    line = "peakmark predict -p n=16,32,48,64 --at n=1024 -o fit.json -- python job.py {n}"

    old.call(*line.split())

    [prediction] = json.loads((old.folder / "fit.json").read_text())["forecast"]["predictions"]
    assert prediction["host"]["estimate"] == pytest.approx(1024 * MIB, rel=0.05)


@pytest.mark.parametrize("scenario", ["constants", "copy", "dataset", "npy"])
def test_it_runs_a_scenario(old, scenario):
    [case] = old.cases(f"run {scenario} --repeats=1 --single-pass")

    assert case["status"] == "ok", case["reason"]
    assert case["phases"]


def test_it_preloads_the_systems_allocator(old):
    if not list(old.root.glob("usr/lib/*/libjemalloc.so.2")):
        pytest.skip("this system has only glibc")

    [case] = old.cases("run --allocator jemalloc -- ./holder")

    assert case["bound_allocator"]["name"] == "jemalloc"
    assert 5 * MIB <= case["metrics"]["peak_heap_bytes"] < 5.1 * MIB


@pytest.mark.parametrize("version", PYTHONS)
def test_the_wheel_works_with_every_python(version, wheel, tmp_path):
    call(set_up(VENV / "pythons" / version) / "bin/python", "-m", "venv", "--without-pip", tmp_path)
    python = tmp_path / "bin/python"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    (tmp_path / "job.py").write_text(JOB)
    installed = Product(tmp_path, tmp_path, python_bin=None)

    installed("profile", "-o", "job.json", "--", python, "job.py", 30)

    read = "import peakmark; print(peakmark.load('job.json').cases[0].peak_sites[0].blame.function)"
    assert installed.call(python, "-c", read) == "fill\n"


def test_the_tarball_is_the_wheels_tree_and_works_wherever_it_is(dist, wheel, tree, tmp_path):
    with zipfile.ZipFile(wheel) as packed, tarfile.open(*dist.glob("*.tar.gz")) as tarball:
        names = [name.partition(".data/data/")[2] for name in packed.namelist()]
        files = {member.name.partition("/")[2] for member in tarball if not member.isdir()}
    unpacked = Product(tree, tmp_path)

    assert {name for name in names if name and not name.endswith("/")} == files
    unpacked.check_scenario_profile_and_report()
    [tensor] = unpacked.cases("tensor", "-p", "backend=cpu", "-p", "n=16")
    assert tensor["status"] == "ok"


def test_no_bundled_library_reaches_a_measured_program(tree, tmp_path):
    for file in filter(Path.is_file, (tree / "libexec/peakmark").iterdir()):
        dynamic = call("readelf", "--dynamic", file)
        assert "PATH" not in dynamic
        if file.name in ("libpeakmark-probe.so", "libpeakmark-guard.so"):
            assert re.findall(r"NEEDED.*\[(.*)\]", dynamic) == ["libc.so.6"]

    seen = Product(tree, tmp_path)("profile", "--", "sh", "-c", "env; cat /proc/$$/maps")

    assert "libpeakmark-probe.so" in seen
    assert "peakmark/bundled" not in seen


def test_the_users_libraries_do_not_displace_the_bundled_ones(tree, tmp_path):
    (tmp_path / "libdw.so.1").write_text("from a cluster's module")
    env = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}

    assert subprocess.run([tree / "bin/peakmark", "--version"], env=env).returncode == 0


def test_each_bundled_file_has_its_notice(tree):
    notices = (tree / "share/doc/peakmark/NOTICES").read_text()
    titles = "\n".join(re.findall(r"^={100}\n(.*)", notices, re.MULTILINE))
    files = [*(tree / "lib/peakmark/bundled").iterdir(), *tree.glob("share/**/*.min.js")]

    assert len(files) > 5
    assert [file.name for file in files if file.name not in titles] == []
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices


def test_a_cmake_project_builds_and_passes_against_it(tree, tmp_path):
    unpacked = Product(tree, tmp_path)
    example = SOURCE_DIR / "examples/cmake"

    unpacked.call("cmake", "-S", example, "-B", "out", "-GNinja", f"-DCMAKE_PREFIX_PATH={tree}")
    unpacked.call("cmake", "--build", "out", "--parallel", 1)

    assert "100% tests passed" in unpacked.call("ctest", "--test-dir", "out")
