"""What every driver of a Python library can rely on, and peakmark.phase in a user's script."""

import os
import platform
import resource
import shlex
import subprocess
import sys
import tempfile
import venv

import numpy as np
import pytest
from measuring import MIB, figure, growth

SCRIPT = """
import sys
import peakmark

imported = bytearray(16 << 20)

@peakmark.phase("twice")
def load():
    return len(bytearray(2 << 20))

try:
    with peakmark.phase("réad"):
        held = bytearray(8 << 20)
        load(), load()
        raise KeyError
except KeyError:
    after = bytearray(32 << 20)
print(sorted({"matplotlib", "jinja2", "numpy"} & set(sys.modules)))
"""


@pytest.fixture
def with_package(build_dir):
    return os.environ | {"PYTHONPATH": str(build_dir / "share/peakmark/python")}


def test_a_script_marks_phases_that_leave_out_its_imports(peakmark, show_cases, with_package):
    peakmark(
        "run", "--repeats=1", "-o", "r.json", "--", sys.executable, "-c", SCRIPT, env=with_package
    )

    (case,) = show_cases("r.json")
    assert growth(case, "réad") == pytest.approx(10 * MIB, rel=0.01)
    assert growth(case, "twice") == pytest.approx(2 * MIB, rel=0.01)
    assert figure(case, "allocated_bytes", "twice") == pytest.approx(4 * MIB, rel=0.01)


def test_a_phase_does_nothing_outside_peakmark_and_imports_no_library(with_package):
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=with_package, capture_output=True)

    assert (done.returncode, done.stdout, done.stderr) == (0, b"[]\n", b"")


def test_the_driver_is_the_measured_process_and_its_versions_are_kept(sweep, peakmark, tmp_path):
    # A file of the user's must not pass for the library.
    (tmp_path / "numpy.py").write_text("raise SystemExit(3)")

    env = os.environ | {"PEAKMARK_PYTHON": sys.executable}
    cases = sweep("npy", env, size="1MiB", library="numpy,native")

    (process,) = cases["numpy"]["processes"]
    assert process["command"][0] == sys.executable
    versions = {"numpy": np.__version__, "python": platform.python_version()}
    assert cases["numpy"]["libraries"] == versions
    assert cases["native"]["libraries"] == {}
    assert f"numpy {np.__version__}" in peakmark("show", "r.json").stdout


def test_a_missing_library_is_skipped_with_the_command_that_installs_it(sweep, tmp_path):
    venv.create(tmp_path / "bare env", symlinks=True)
    python = str(tmp_path / "bare env/bin/python")

    env = os.environ | {"PEAKMARK_PYTHON": python}
    cases = sweep("npy", env, size="1MiB", library="numpy,native")

    assert [case["status"] for case in cases.values()] == ["skipped", "ok"]
    command = cases["numpy"]["reason"].split("run: ")[1]
    assert shlex.split(command) == [python, "-m", "pip", "install", "numpy>=1.20"]
    assert cases["numpy"]["metrics"]["peak_heap_bytes"] is None


def test_a_library_that_is_too_old_is_skipped(sweep, tmp_path):
    (tmp_path / "old/numpy-1.9.3.dist-info").mkdir(parents=True)
    (tmp_path / "old/numpy-1.9.3.dist-info/METADATA").write_text("Name: numpy\nVersion: 1.9.3\n")

    env = os.environ | {"PYTHONPATH": str(tmp_path / "old")}
    cases = sweep("npy", env, size="1MiB", library="numpy")

    assert cases[""]["status"] == "skipped"
    assert "numpy>=1.20" in cases[""]["reason"]


def test_a_chosen_python_that_does_not_run_is_an_error(peakmark):
    env = os.environ | {"PEAKMARK_PYTHON": "./no-python"}

    done = peakmark("run", "npy", "-p", "library=numpy", env=env)

    assert done.returncode == 2
    assert "PEAKMARK_PYTHON=./no-python does not run" in done.stdout + done.stderr


def test_the_version_is_kept_when_the_case_goes_over_budget(peakmark, show_cases):
    peakmark("run", "npy", "-p", "library=numpy", "--limit-heap", "32MiB", "-o", "r.json")

    (case,) = show_cases("r.json")
    assert (case["status"], "numpy" in case["libraries"]) == ("over_budget", True)


def test_a_scenario_that_runs_alone_reports_its_driver_and_cleans_up(npy):
    flags = ["--param=library=numpy", "--param=size=16KiB", "--benchmark_min_time=0.001"]

    done = npy.call(*flags, "--benchmark_out=out.json", env=os.environ | {"TMPDIR": "scratch"})

    assert done.returncode == 0, done.stdout
    assert npy.row()["array_bytes"] == 16384
    assert list(npy.scratch.iterdir()) == []


def test_a_cold_page_cache_makes_the_copy_read_the_disk(copy):
    def bytes_from_disk(page_cache):
        done = copy.set_up(size="16MiB", page_cache=page_cache)
        if done.returncode == 77:
            pytest.skip(done.stdout)
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
        assert copy.measure(size="16MiB", page_cache=page_cache).returncode == 0
        return (resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock - before) * 512

    assert bytes_from_disk("cold") >= 16 * MIB
    copy.set_up(size="16MiB", page_cache="cold")
    assert bytes_from_disk("warm") < 4 * MIB


def test_a_page_cache_that_cannot_be_cold_is_skipped(sweep):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory:
        env = os.environ | {"TMPDIR": in_memory}
        cases = sweep("copy", env, size="1MiB", page_cache="warm,cold")

    assert [case["status"] for case in cases.values()] == ["ok", "skipped"]
    assert "cannot be made cold" in cases["cold"]["reason"]
