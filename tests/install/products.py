"""Builds that are thrown away, and what every installed peakmark must be able to do."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[2]
REUSE_OBJECT = Path(__file__).with_name("reuse_object.py")
NOT_THE_PRODUCT = {
    "tests",
    "Testing",
    "_CPack_Packages",
    "sanitized",
    "portable",
    "pocl-cache",
    "otava-venv",
}
MIB = 1 << 20


def call(*command, exit_code=0, **options):
    """Gives all that the command printed."""
    done = subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    assert done.returncode == exit_code, done.stdout[-6000:]
    return done.stdout


@contextmanager
def copy_of_build(build_dir):
    """A build folder that starts with the objects of `build_dir`, and is deleted afterwards.

    It lies beside the original, since dependency files may hold relative paths.
    """
    with tempfile.TemporaryDirectory(prefix=f"{build_dir.name}-", dir=build_dir.parent) as name:
        copy = Path(name)

        def of_tests(folder, names):
            """Other tests may be writing in these."""
            return NOT_THE_PRODUCT if Path(folder) == build_dir else {"__pycache__"}

        shutil.copytree(build_dir, copy, symlinks=True, ignore=of_tests, dirs_exist_ok=True)
        cache = copy / "CMakeCache.txt"
        settings = cache.read_text()
        # CMake may know the folder by a path with symbolic links.
        original = re.search("^CMAKE_CACHEFILE_DIR:INTERNAL=(.*)", settings, re.MULTILINE)[1]
        settings = settings.replace(original, name)
        settings = settings.replace("BUILD_TESTS:BOOL=ON", "BUILD_TESTS:BOOL=OFF")
        launcher = f"{sys.executable};-IS;{REUSE_OBJECT};{build_dir}/compile_commands.json"
        cache.write_text(f"{settings}CMAKE_CXX_COMPILER_LAUNCHER:STRING={launcher}\n")
        yield copy


def build(folder, *flags):
    """Gives what configuring printed."""
    printed = call("cmake", "-S", SOURCE_DIR, "-B", folder, "--log-level=NOTICE", *flags)
    call("cmake", "--build", folder)
    return printed


class Product:
    """An installed peakmark, called from `folder` with nothing of the checkout in its environment.

    `python_bin` leads PATH, as in an active environment.
    """

    def __init__(self, prefix, folder, python_bin=Path(sys.executable).parent):
        self.prefix = prefix
        self.folder = folder
        unwanted = ("PEAKMARK_", "PYTHON", "PYTEST_", "VIRTUAL_ENV", "LD_LIBRARY_PATH")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(unwanted)}
        self.env["PATH"] = os.pathsep.join(map(str, filter(None, [python_bin, "/usr/bin", "/bin"])))

    def call(self, *command, **options):
        return call(*command, **{"cwd": self.folder, "env": self.env} | options)

    def __call__(self, *arguments, **options):
        return self.call(self.prefix / "bin/peakmark", *arguments, **options)

    def cases(self, *arguments):
        """Those that `run` gives."""
        self("run", "--repeats=1", "--single-pass", "-o", "run.json", *arguments)
        return json.loads(self("show", "run.json", "--json"))["cases"]

    def findings(self):
        return {one["name"]: one for one in json.loads(self("doctor", "--json"))["findings"]}

    def check_scenario_profile_and_report(self):
        stream, buffer = self.cases("npy", "-p", "size=16MiB", "-p", "writer=stream,buffer")
        assert 16 * MIB < stream["metrics"]["peak_heap_bytes"] < 19 * MIB
        assert 32 * MIB < buffer["metrics"]["peak_heap_bytes"] < 35 * MIB

        self.call("cc", "-g", SOURCE_DIR / "tests/install/holder.c", "-o", "holder")
        assert "hold_buffer" in self("profile", "-o", "profile.json", "--", "./holder")
        [case] = json.loads(self("show", "profile.json", "--json"))["cases"]
        site = case["peak_sites"][0]
        assert (site["bytes"], site["blame"]["line"]) == (5 * MIB, 3)

        self("report", "run.json", "profile.json", "-o", "page.html")
        page = (self.folder / "page.html").read_text()
        assert "d3js.org" in page
        assert "holder" in page

    def check_it_stands_alone(self):
        """No program or library looks in the checkout, and each one loads."""
        for part in ("bin/peakmark", "libexec/peakmark/**/*", "lib/peakmark/**/*", "lib/*.so*"):
            for file in filter(Path.is_file, self.prefix.glob(part)):
                assert str(SOURCE_DIR) not in call("readelf", "--dynamic", file)
                assert "not found" not in self.call("ldd", file)
        assert not (self.prefix / "source-venv").exists()
