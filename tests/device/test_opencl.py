"""The OpenCL layer, on PoCL."""

import json
import re
import sys
from pathlib import Path

import pytest

MIB = 1 << 20
POCL = Path("/etc/OpenCL/vendors/pocl.icd")

pytestmark = pytest.mark.skipif(not POCL.exists(), reason="PoCL is missing: run scripts/setup")


@pytest.fixture(autouse=True)
def on_pocl(monkeypatch, build_dir):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(POCL))
    # A cold kernel build takes ten seconds.
    monkeypatch.setenv("POCL_CACHE_DIR", str(build_dir / "pocl-cache"))
    monkeypatch.setenv("PYOPENCL_NO_CACHE", "1")


@pytest.fixture(scope="session")
def scenes(compile_program):
    return compile_program("opencl_scenes.c", "-lOpenCL")


def phase(case, name):
    [metrics] = [phase["metrics"] for phase in case["phases"] if phase["name"] == name]
    return metrics


def device_sites(case):
    return [site for site in case["peak_sites"] if site["memory"] == "device"]


@pytest.mark.parametrize("scene", ["retained", "views", "images", "shared"])
def test_memory_counts_once_and_until_it_is_really_gone(profile, scenes, scene):
    case = profile([scenes, scene])

    assert case["status"] == "ok", case["ran"].stderr
    assert case["metrics"]["peak_device_bytes"] == 5 * MIB
    assert phase(case, "end")["peak_device_bytes"] == MIB


def test_a_pending_command_keeps_a_released_buffer(profile, scenes):
    assert profile([scenes, "pending"])["metrics"]["peak_device_bytes"] == 5 * MIB


def test_the_peak_has_its_line_its_phases_and_its_place_on_the_timeline(profile, scenes):
    case = profile([scenes, "plain"])

    assert case["metrics"]["peak_device_bytes"] == 8 * MIB
    assert case["metrics"]["device_allocations"] == 3
    assert phase(case, "small")["peak_device_bytes"] == 2 * MIB
    assert phase(case, "small")["device_allocations"] == 2
    assert phase(case, "end")["device_allocations"] == 0
    assert max(point["device_bytes"] or 0 for point in case["timeline"]) == 8 * MIB
    site = device_sites(case)[0]
    assert (site["bytes"], site["blame"]["function"]) == (8 * MIB, "hold_buffer")
    assert not any("peakmark" in Path(frame["module"]).name for frame in site["frames"])
    assert "8.0 MiB of device memory" in case["ran"].stderr
    assert "shares the host's memory" in case["ran"].stderr
    # The path of PoCL's own library has the word too.
    assert not any(re.search(r"\bdevices?(?![\w-])", warning) for warning in case["warnings"])


def test_each_context_has_its_own_peak(profile, scenes):
    case = profile([scenes, "contexts"])

    assert case["metrics"]["peak_device_bytes"] == 4 * MIB
    assert [device["peak_bytes"] for device in case["devices"]] == [MIB, 2 * MIB, 3 * MIB]
    assert all(device["shares_host_memory"] for device in case["devices"])


def test_the_peak_and_its_stack_survive_sigkill(profile, scenes):
    case = profile([scenes, "killed"])

    assert case["signal"] == "SIGKILL"
    assert case["metrics"]["peak_device_bytes"] == 5 * MIB
    assert device_sites(case)[0]["blame"]["function"] == "hold_buffer"


def test_the_limit_refuses_with_opencls_own_error(profile, scenes):
    case = profile([scenes, "refusals"], "--limit-device", "4MiB")

    assert (case["status"], case["exit_code"]) == ("over_budget", 0)
    assert case["metrics"]["peak_device_bytes"] == case["limits"]["device_bytes"] == 4 * MIB
    failures = case["failed_allocations"]
    assert [(f["bytes"], f["memory"], f["refused"]) for f in failures] == [
        (size, "device", True) for size in (4 * MIB, MIB + 1, 2 * MIB)
    ]
    assert failures[-1]["holders"][0]["bytes"] == failures[-1]["live_bytes"] == 3 * MIB
    assert "reached its device limit of 4.0 MiB" in case["ran"].stderr
    assert "carried on after a request for 2.0 MiB of device memory was" in case["ran"].stderr
    assert "needs at least" not in case["ran"].stderr


def test_the_drivers_own_failure_is_recorded_and_its_errors_are_unchanged(profile, scenes):
    case = profile([scenes, "too_large"])

    assert case["status"] == "ok", case["ran"].stderr
    [failure] = case["failed_allocations"]
    assert (failure["bytes"], failure["refused"]) == (100 << 40, False)
    assert case["metrics"]["peak_device_bytes"] == 0


def test_a_child_with_a_cleared_environment_is_followed(profile, scenes):
    case = profile(["env", "-i", f"OCL_ICD_VENDORS={POCL}", scenes, "plain"])

    assert case["metrics"]["peak_device_bytes"] == 8 * MIB


@pytest.mark.parametrize("scene", ["plain", "killed"])
def test_opencl_without_the_layer_is_not_measured(profile, scenes, scene):
    case = profile(["env", "OPENCL_LAYERS=", scenes, scene], "--limit-device", "1")

    assert case["metrics"]["peak_device_bytes"] is None
    assert case["metrics"]["peak_heap_bytes"] > 0
    assert {point["device_bytes"] for point in case["timeline"]} == {None}
    assert any("without peakmark's layer" in warning for warning in case["warnings"])
    assert any("device limit does not hold" in warning for warning in case["warnings"])


def test_a_loader_that_is_linked_and_never_called_is_a_true_zero(profile, scenes):
    case = profile([scenes])

    assert (case["metrics"]["peak_device_bytes"], case["warnings"]) == (0, [])
    assert "device" not in case["ran"].stderr.replace(str(scenes), "")


def test_a_suite_sets_the_limit_and_the_table_has_the_column(peakmark, scenes, tmp_path):
    (tmp_path / "s.toml").write_text(
        f"[[benchmark]]\nname = 'b'\ncommand = ['{scenes}', 'plain', '{{n}}']\n"
        "params = { n = [6, 7] }\nlimit_device = '6MiB'\nrepeats = 1\n"
    )
    ran = peakmark("run", "s.toml", "-o", "r.json")

    cases = json.loads(peakmark("show", "r.json", "--json").stdout)["cases"]
    assert [case["status"] for case in cases] == ["ok", "over_budget"]
    assert " device " in ran.stdout.splitlines()[1] and "6.0 MiB" in ran.stdout


def test_export_writes_the_devices_stacks_and_counter(profile, peakmark, scenes, tmp_path):
    profile([scenes, "plain"])
    peakmark("export", "out.json", "--format", "folded", "--memory", "device", "-o", "d.txt")
    peakmark("export", "out.json", "--format", "perfetto", "-o", "d.json")

    [line] = (tmp_path / "d.txt").read_text().splitlines()
    assert "hold_buffer" in line and line.endswith(f" {8 * MIB}")
    events = json.loads((tmp_path / "d.json").read_text())["traceEvents"]
    assert max(event["args"]["bytes"] for event in events if event["name"] == "device") == 8 * MIB


def test_compare_gates_device_memory_and_blames_the_line(peakmark, scenes):
    for name, mib in (("base.json", 8), ("new.json", 12)):
        peakmark("profile", "-o", name, "--", scenes, "plain", mib)
    compared = peakmark("compare", "base.json", "new.json", "--json")

    [case] = json.loads(compared.stdout)["cases"]
    device = case["metrics"]["peak_device_bytes"]
    assert (compared.returncode, device["verdict"], device["new"]) == (1, "regressed", 12 * MIB)
    change = case["site_changes"][0]
    assert (change["bytes"], change["blame"]["function"]) == (4 * MIB, "hold_buffer")


@pytest.mark.parametrize("compute_units", [1, 2])
def test_clpeak(profile, monkeypatch, compute_units):
    monkeypatch.setenv("POCL_MAX_PTHREAD_COUNT", str(compute_units))
    case = profile(["clpeak", "--kernel-latency"])

    assert f"Compute units   : {compute_units}\n" in case["ran"].stdout
    assert case["metrics"]["peak_device_bytes"] == 32_768 * compute_units


def test_device_memory_has_its_python_line(profile):
    program = """
import pyopencl
context = pyopencl.create_some_context(interactive=False)
small = pyopencl.Buffer(context, pyopencl.mem_flags.READ_WRITE, 1 << 20)
large = pyopencl.Buffer(context, pyopencl.mem_flags.READ_WRITE, 9 << 20)
"""
    sites = device_sites(profile([sys.executable, "-c", program]))

    found = [(site["bytes"], site["blame"]["line"], site["package"]) for site in sites]
    assert found == [(9 * MIB, 5, "pyopencl"), (MIB, 4, "pyopencl")]


def test_pyopencl_which_brings_its_own_loader(peakmark, show_cases):
    program = """
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
a, b = (pyopencl.array.to_device(queue, numpy.ones(1 << 20)) for _ in range(2))
assert (a + b).get()[-1] == 2
"""
    flags = ["--repeats", "1", "--single-pass", "-o", "r.json"]
    peakmark("run", *flags, "--", sys.executable, "-c", program)

    [case] = show_cases("r.json")
    assert (case["status"], case["metrics"]["peak_device_bytes"]) == ("ok", 25_165_824)
