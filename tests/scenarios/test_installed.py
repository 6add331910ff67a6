"""The product that `cmake --install` makes, away from the build tree."""

import json
import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def prefix(build_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    install = ["cmake", "--install", build_dir, "--prefix", folder / "first"]
    subprocess.run(install, check=True, capture_output=True)
    return (folder / "first").rename(folder / "moved, with a space")


@pytest.fixture
def installed(prefix, tmp_path):
    """Runs it with the libraries' Python first in PATH, as an active environment has it."""
    env = os.environ | {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}

    def run(*args):
        command = [prefix / "bin/peakmark", *args]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def files_in(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in paths if path.is_file()}


def test_every_part_is_installed(prefix, build_dir, pytestconfig):
    for part in ("bin", "libexec", "share"):
        assert files_in(prefix / part) == files_in(build_dir / part)
    headers = pytestconfig.rootpath / "bench/include/peakmark"
    assert files_in(prefix / "include/peakmark") >= files_in(headers)


def test_it_runs_a_python_library_and_draws_a_report(installed, prefix, tmp_path):
    before = set(prefix.rglob("*"))

    installed("run", "npy", "-p", "library=numpy", "-p", "size=4MiB,8MiB", "--repeats=1", "-o", "r")
    installed("report", "r", "-o", "r.html")

    for case in json.loads(installed("show", "r", "--json"))["cases"]:
        assert case["status"] == "ok"
        assert [phase["name"] for phase in case["phases"]] == ["fill", "save", "check"]
        assert str(prefix / "share/peakmark/python") in case["processes"][0]["command"]
    page = (tmp_path / "r.html").read_text()
    assert "<svg" in page
    assert "numpy 2." in page
    assert set(prefix.rglob("*")) == before


@pytest.mark.parametrize(
    "suite", ["quick", *(pytest.param(s, marks=pytest.mark.full) for s in ("nightly", "libraries"))]
)
def test_it_runs_each_suite(installed, suite):
    installed("run", suite, "--repeats=1", "--single-pass", "-o", "r")

    cases = json.loads(installed("show", "r", "--json"))["cases"]
    expected_skips = ("Not applicable", "Not installed: tensorflow", "Not installed: deeplake")
    assert len(cases) > 10
    for case in cases:
        assert case["status"] == "ok" or case["reason"].startswith(expected_skips), case["reason"]
