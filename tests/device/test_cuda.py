"""The CUDA hook, on a simulated driver. Nothing here runs on a GPU."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

MIB = 1 << 20
KINDS = ("device", "pinned", "managed")
ROUTES = ("linked", "dlsym", "cuGetProcAddress", "cuGetProcAddress through itself")
ROOT = Path(__file__).parents[2]

NVCC = shutil.which("nvcc")
TOOLKIT = Path(NVCC).resolve().parents[1] if NVCC else None
needs_toolkit = pytest.mark.skipif(not NVCC, reason="the CUDA toolkit (nvcc) is not installed")
needs_no_gpu = pytest.mark.skipif(
    Path("/dev/nvidiactl").exists()
    or Path("/dev/dxg").exists()
    or b"libcuda.so.1" in Path("/etc/ld.so.cache").read_bytes(),
    reason="this machine has a CUDA driver",
)


@pytest.fixture
def play(profile, cuda_scenes, with_driver):
    """Gives the case, and the driver's own ledger."""

    def run(scene, *flags, route=0):
        case = profile([cuda_scenes, scene, route], *flags, env=with_driver)
        assert case["ran"].stdout, case["ran"].stderr
        return case, json.loads(case["ran"].stdout)

    return run


def peaks(metrics):
    return {kind: metrics[f"peak_{kind}_bytes"] for kind in KINDS}


def live_at_end(case):
    return peaks(case["phases"][-1]["metrics"])


@pytest.mark.parametrize("route", range(4), ids=ROUTES)
@pytest.mark.parametrize(
    ("scene", "peak_mib", "live_mib"),
    [
        ("linear", (4, 0, 0), (3, 0, 0)),
        ("apart", (0, 15, 7), (0, 11, 0)),
        ("primary", (7, 0, 0), (1, 0, 0)),
        ("detach", (3, 0, 0), (0, 0, 0)),
        ("virtual", (4, 0, 0), (2, 0, 0)),
        ("graphs", (6, 0, 0), (3, 0, 0)),
    ],
)
def test_every_class_by_every_route(play, scene, peak_mib, live_mib, route):
    case, ledger = play(scene, route=route)

    def in_bytes(sizes):
        return {kind: size * MIB for kind, size in zip(KINDS, sizes, strict=True)}

    assert peaks(case["metrics"]) == ledger["peak"] == in_bytes(peak_mib)
    assert live_at_end(case) == ledger["live"] == in_bytes(live_mib)
    assert any("estimates" in warning for warning in case["warnings"]) == (scene == "graphs")


def test_100_000_random_operations_on_8_threads_give_the_drivers_peaks(play):
    case, ledger = play("wander")

    assert live_at_end(case) == ledger["live"]
    assert case["metrics"]["device_allocations"] == ledger["allocations"] > 20_000
    assert peaks(case["metrics"]) == ledger["peak"]
    devices = sorted(case["devices"], key=lambda device: device["name"])
    assert [device["name"] for device in devices] == [
        f"CUDA device {number} (Simulated)" for number in (0, 1)
    ]
    assert [device["peak_bytes"] for device in devices] == ledger["device_peaks"]


def test_no_block_is_lost_when_calls_do_not_wait_their_turn(play):
    case, ledger = play("jostle")

    assert live_at_end(case) == ledger["live"]
    assert case["metrics"]["device_allocations"] == ledger["allocations"] > 20_000


def test_sites_add_up_to_each_peak(play, show_cases):
    play("wander")

    [case] = show_cases("out.json")
    for kind, peak in peaks(case["metrics"]).items():
        sites = [site for site in case["peak_sites"] if site["memory"] == kind]
        assert sum(site["bytes"] for site in sites) == peak > 0
        assert all(site["blame"]["file"].endswith("cuda_scenes.cpp") for site in sites)


@pytest.mark.parametrize("route", [0, 3])
def test_the_limit_refuses_every_class_with_cudas_own_error(play, route):
    case, ledger = play("refusals", "--limit-device", "4MiB", route=route)

    assert (case["status"], case["exit_code"]) == ("over_budget", 0)
    assert peaks(case["metrics"]) == {"device": 4 * MIB, "pinned": 9 * MIB, "managed": 9 * MIB}
    assert live_at_end(case) == ledger["live"]
    failures = case["failed_allocations"]
    assert [(failure["memory"], failure["refused"]) for failure in failures] == [
        ("device", True)
    ] * 8
    assert failures[-1]["needed_bytes"] == 5 * MIB
    assert "hold_linear" in failures[-1]["holders"][0]["blame"]["function"]


def test_the_drivers_own_out_of_memory_is_recorded(play):
    case, _ = play("linear")

    [failure] = case["failed_allocations"]
    assert (failure["bytes"], failure["refused"]) == (160 << 30, False)
    assert failure["live_bytes"] == 3 * MIB


def test_the_peak_and_its_open_phase_survive_sigkill(play):
    case, _ = play("killed")

    assert case["signal"] == "SIGKILL"
    assert case["metrics"]["peak_device_bytes"] == 5 * MIB
    assert case["phases"][0]["metrics"]["peak_device_bytes"] == 5 * MIB
    assert case["phases"][0]["metrics"]["device_allocations"] == 1
    assert "hold_linear" in case["peak_sites"][0]["blame"]["function"]


def test_a_free_that_waits_for_another_threads_allocation_is_no_deadlock(play):
    case, ledger = play("waiting_free")

    assert live_at_end(case) == ledger["live"]


def test_a_forked_child_counts_only_its_own(play):
    case, _ = play("forked")

    found = [process["metrics"]["peak_device_bytes"] for process in case["processes"]]
    assert found == [4 * MIB, MIB]


def test_a_driver_that_is_opened_locally(profile, with_driver):
    program = "from ctypes import *; CDLL('libcuda.so.1').cuMemAlloc_v2(byref(c_long()), 4096)"
    case = profile([sys.executable, "-S", "-c", program], env=with_driver)

    assert case["metrics"]["peak_device_bytes"] == 4096


def test_dlsym_and_dlerror_answer_as_they_do_without_the_hook(
    profile, compile_program, with_driver
):
    library = compile_program("look_ups.c", "-DLIBRARY", "-shared", "-fPIC", name="front.so")
    program = compile_program("look_ups.c", library)
    bare = subprocess.run([program], env=with_driver, capture_output=True, text=True, check=True)
    case = profile([program], env=with_driver)

    assert "libc.so" in bare.stdout and "earlier error kept: 1" in bare.stdout
    assert case["ran"].stdout == bare.stdout
    assert case["metrics"]["peak_device_bytes"] == 4096


@needs_no_gpu
def test_a_machine_with_no_driver_never_sees_the_hook(profile):
    case = profile(["cat", "/proc/self/maps"])

    assert "libpeakmark-probe" in case["ran"].stdout
    assert case["ran"].stdout.count("libpeakmark-") == case["ran"].stdout.count("libpeakmark-probe")
    assert (peaks(case["metrics"]), case["warnings"]) == (dict.fromkeys(KINDS, 0), [])


@needs_no_gpu
def test_a_driver_that_peakmark_did_not_find_is_not_measured(profile, cuda_scenes):
    case = profile([cuda_scenes, "linear"])

    assert peaks(case["metrics"]) == live_at_end(case) == dict.fromkeys(KINDS)
    assert any("LD_LIBRARY_PATH" in warning for warning in case["warnings"])


@needs_toolkit
def test_the_hooks_declarations_agree_with_the_toolkits(compile_program):
    compile_program("check_api.cpp", "-c", f"-I{TOOLKIT}/include", "-include", "cuda.h")


@needs_toolkit
@pytest.mark.parametrize(
    "flags",
    [
        ["-lcudart_static", "-lstdc++"],
        ["-lcudart"],
        ["-DCUBLAS", "-lcublas"],
        ["-DCUSOLVER", "-lcusolver"],
    ],
    ids=["static runtime", "shared runtime", "cuBLAS", "cuSOLVER"],
)
def test_nvidias_libraries_bind_through_the_hook_with_their_codes_unchanged(
    profile, compile_program, with_driver, flags
):
    folder = TOOLKIT / "lib64"
    program = compile_program("nvidia_libraries.c", f"-L{folder}", f"-Wl,-rpath,{folder}", *flags)
    environment = with_driver | {"TRACE_LOOK_UPS": "1"}
    bare = subprocess.run([program], env=environment, capture_output=True, text=True, check=True)
    case = profile([program], env=environment)

    def askers(text):
        return [Path(line).name for line in text.splitlines() if "was looked up by" in line]

    assert case["ran"].stdout == bare.stdout != ""
    assert askers(case["ran"].stderr) == ["libpeakmark-cuda.so"] * len(askers(bare.stderr)) != []
    assert (case["status"], case["metrics"]["peak_device_bytes"]) == ("ok", 0)


@needs_no_gpu
def test_check_gpu_says_that_there_is_no_gpu(peakmark_binary):
    ran = subprocess.run([ROOT / "scripts/check-gpu"], capture_output=True, text=True)

    assert ran.returncode == 2
    assert "no usable GPU" in ran.stderr
