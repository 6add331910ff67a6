"""Under gVisor, whose vDSO is linked for a fixed address and whose /proc has few figures."""

import json
import shutil
import subprocess
import sys

import pytest

MIB = 1 << 20
FORKING_JOB = """\
import os, time
parents = b"x" * (40 << 20)
if os.fork() == 0:
    childs = b"y" * (10 << 20)
    os._exit(0)
os.wait()
"""
NOT_GIVEN = ["footprint", "rss_anon", "rss_file", "tree_pss"]


@pytest.fixture
def sandboxed(peakmark_binary, tmp_path):
    """Runs a shell script in the test's folder, as the sandbox sees it. Its writes stay inside."""
    if shutil.which("runsc") is None:
        pytest.skip("needs gVisor: install runsc")

    def run(script):
        command = ["runsc", f"--root={tmp_path}/state", "--network=none", "--ignore-cgroups"]
        command += ["--rootless", "do", "sh", "-c", script, "sh", peakmark_binary, sys.executable]
        options = {"cwd": tmp_path, "stdin": subprocess.DEVNULL, "timeout": 300}
        return subprocess.run(command, capture_output=True, text=True, **options)

    if (trial := run("true")).returncode != 0:
        pytest.skip(f"gVisor does not start here: {trial.stderr}")
    return run


@pytest.fixture
def sandboxed_case(sandboxed):
    def measure(arguments):
        ran = sandboxed(f'"$1" {arguments} >&2; "$1" show out.json --json')
        assert ran.returncode == 0, ran.stderr
        return json.loads(ran.stdout)["cases"][0]

    return measure


def test_the_heap_is_exact_and_what_proc_lacks_is_not_measured(sandboxed_case, tmp_path):
    (tmp_path / "job.py").write_text(FORKING_JOB)

    case = sandboxed_case('profile -o out.json -- "$2" -IS job.py')

    largest, metrics = case["peak_sites"][0], case["metrics"]
    assert case["status"] == "ok"
    assert (largest["bytes"], largest["blame"]["line"]) == (sys.getsizeof(b"") + 40 * MIB, 2)
    assert 50 * MIB < metrics["peak_rss_bytes"] < 100 * MIB
    assert [metrics[f"peak_{name}_bytes"] for name in NOT_GIVEN] == [None] * len(NOT_GIVEN)
    assert metrics["read_bytes"] is None
    assert any("footprint was not measured" in warning for warning in case["warnings"])


@pytest.mark.parametrize("limit", ["rss", "footprint"])
def test_a_limit_stops_the_job(limit, sandboxed_case):
    job = "import time; block = b'x' * (80 << 20); time.sleep(600)"

    case = sandboxed_case(f'run --limit-{limit} 60MiB -o out.json -- "$2" -ISc "{job}"')

    assert case["status"] == "over_budget"


def test_a_block_is_refused_and_not_taken_to_need_nothing(sandboxed, build_dir):
    job = "import peakmark; peakmark.measure().__enter__()"

    ran = sandboxed(
        f'PYTHONPATH="{build_dir}/share/peakmark/python" "$1" profile -- "$2" -c "{job}"'
    )

    assert "PeakmarkError: A block cannot be measured here" in ran.stderr


def test_doctor_says_that_there_is_no_footprint(sandboxed):
    ran = sandboxed('OCL_ICD_VENDORS=/nowhere "$1" doctor --json')

    states = {one["name"]: one["state"] for one in json.loads(ran.stdout)["findings"]}
    assert (states["probe"], states["footprint"]) == ("found", "missing")
