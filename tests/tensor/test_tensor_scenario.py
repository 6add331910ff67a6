"""The tensor scenario and `peakmark plan`, as a user calls them."""

import json
import shutil
import subprocess

import pytest

KIB = 1024


def as_flags(params):
    return [flag for name, value in params.items() for flag in ("-p", f"{name}={value}")]


@pytest.fixture
def run_tensor(peakmark, show_cases):
    def run(**params):
        flags = ["--repeats", "1", "--single-pass", "-o", "out.json", *as_flags(params)]
        return peakmark("run", "tensor", *flags), show_cases("out.json")

    return run


@pytest.fixture
def plans_of(peakmark, skip_backend):
    def ask(**params):
        done = peakmark("plan", "tensor", "--json", *as_flags(params))
        assert done.returncode == 0, done.stderr
        plans = json.loads(done.stdout)["plans"]
        if plans[0]["status"] == "skipped":
            skip_backend(params.get("backend", "cpu"), plans[0]["reason"])
        return plans

    return ask


def phase_of(case, name):
    return next(phase["metrics"] for phase in case["phases"] if phase["name"] == name)


@pytest.mark.parametrize("backend", ["opencl", "cuda"])
def test_each_operation_reports_its_plan_and_keeps_to_it(run_tensor, plans_of, backend):
    ops = "contract,qr,svd,contract_decompose"
    params = {"op": ops, "backend": backend, "n": 24, "dtype": "complex128", "max_rank": 10}
    plans = plans_of(**params)

    done, cases = run_tensor(**params)

    assert done.returncode == 0, done.stdout
    assert [case["counters"].get("rank") for case in cases] == [None, None, 10, 10]
    for case, plan in zip(cases, plans, strict=True):
        planned = case["counters"]["planned_device_bytes"]
        assert 0 < case["metrics"]["peak_device_bytes"] <= planned
        if backend == "opencl":
            assert case["metrics"]["peak_device_bytes"] == planned == plan["bytes"]


def test_the_cpu_plans_its_heap_and_nothing_on_a_device(run_tensor, plans_of):
    params = {"op": "contract,qr,svd,contract_decompose", "dtype": "float32,complex128", "n": 96}
    plans = plans_of(**params)

    done, cases = run_tensor(**params)

    assert done.returncode == 0, done.stdout
    for case, plan in zip(cases, plans, strict=True):
        assert case["counters"]["planned_device_bytes"] == case["metrics"]["peak_device_bytes"] == 0
        assert case["counters"]["planned_heap_bytes"] == plan["bytes"]
        assert plan["bytes"] <= phase_of(case, "run")["heap_growth_bytes"]


def test_a_budget_of_the_plan_runs_and_one_byte_less_allocates_nothing(run_tensor, plans_of):
    params = {"op": "svd", "backend": "opencl", "n": 10}
    needed = plans_of(**params)[0]["bytes"]

    done, (fits, refused) = run_tensor(**params, budget=f"{needed},{needed - 1}")

    assert (done.returncode, fits["status"], refused["status"]) == (1, "ok", "failed")
    assert f"({needed} bytes) is required" in done.stdout
    assert refused["metrics"]["peak_device_bytes"] == 0


def test_a_sweep_gives_up_accuracy_to_finish_within_its_budget(run_tensor, plans_of):
    plans_of(backend="opencl")
    params = {"op": "sweep", "backend": "opencl", "n": 16, "dtype": "complex128"}

    done, (free, tight) = run_tensor(**params, budget="off,24KiB")

    assert done.returncode == 0, done.stdout
    assert tight["metrics"]["peak_device_bytes"] <= 24 * KIB < free["metrics"]["peak_device_bytes"]
    assert tight["metrics"]["peak_device_bytes"] == tight["counters"]["planned_device_bytes"]
    assert tight["counters"]["retries"] > free["counters"]["retries"] == 0
    assert tight["counters"]["rank"] < free["counters"]["rank"] == 16
    assert tight["counters"]["truncation_error"] > free["counters"]["truncation_error"]


def test_a_sweep_reaches_its_bond_dimension(run_tensor, plans_of):
    plans_of()
    _, (case,) = run_tensor(op="sweep", n=70)
    assert (case["status"], case["counters"]["rank"]) == ("ok", 70)


def test_a_back_end_with_no_device_is_skipped_with_the_reason(run_tensor, monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    (tmp_path / "no-drivers").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "no-drivers"))

    done, cases = run_tensor(backend="opencl,cuda")

    assert done.returncode == 0
    assert [case["status"] for case in cases] == ["skipped", "skipped"]
    assert "no OpenCL device" in done.stdout or "opencl back end was not built" in done.stdout
    assert "no usable CUDA device" in done.stdout or "cuda back end was not built" in done.stdout


def test_nvcc_means_that_its_back_end_is_built(build_dir):
    if (
        not shutil.which("nvcc")
        or "TENSOR_CUDA:BOOL=OFF" in (build_dir / "CMakeCache.txt").read_text()
    ):
        pytest.skip("There is no nvcc, or the CUDA back end is turned off.")
    assert (build_dir / "lib/peakmark/tensor/cuda.so").is_file()


def test_plan_sizes_what_is_far_too_large_to_run(peakmark, plans_of):
    n = 100_000_001  # The total is beyond what a double holds exactly.
    (plan,) = plans_of(op="contract", tensors=2, n=n)
    parts = plan["steps"][0]["parts"]
    assert (parts["inputs"], parts["outputs"]) == (8 * 2 * 2 * n * n, 8 * 4 * n * n)
    assert plan["bytes"] == 64 * n * n

    done = peakmark("plan", "tensor", *as_flags({"op": "svd", "n": "1e6", "budget": "80GiB"}))
    assert done.returncode == 1
    for words in ("working copies", "peak", "over the budget of 80.0 GiB", "32-bit"):
        assert words in done.stdout


def test_a_plan_is_too_large_for_the_device_though_each_buffer_fits(plans_of, monkeypatch):
    monkeypatch.setenv("POCL_MEMORY_LIMIT", "1")  # In GiB, and a buffer may have a quarter.

    # Five matrices of 239 MiB each, at the larger size.
    fits, too_large = plans_of(backend="opencl", physical=1, n="1024,5600")

    assert (fits["obstacle"], fits["bytes"] < 1 << 30 < too_large["bytes"]) == (None, True)
    assert too_large["obstacle"].endswith("and the device has 1.0 GiB.")


def test_an_svd_that_is_over_its_budget_runs_in_place(run_tensor, plans_of):
    (usual,) = plans_of(op="svd", n=96)
    (small,) = plans_of(op="svd", n=96, budget=usual["bytes"] - 1)

    _, (case,) = run_tensor(op="svd", n=96, budget=usual["bytes"] - 1)

    assert (small["status"], small["steps"][1]["name"]) == ("ok", "svd in place")
    assert (case["status"], case["counters"]["planned_heap_bytes"]) == ("ok", small["bytes"])


@pytest.mark.parametrize("n", [2**16, 2**22])
def test_a_huge_plan_has_clblasts_temporary_and_no_wild_excess(plans_of, n):
    """At 2**22, CLBlast's own count of the products wraps to 0."""
    (plan,) = plans_of(op="contract", backend="opencl", tensors=2, n=n + 1)
    (exact_tiles,) = plans_of(op="contract", backend="opencl", tensors=2, n=n)

    assert 64 * n * n < exact_tiles["bytes"] <= plan["bytes"] <= 1.01 * 128 * n * n
    assert plan["obstacle"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["tensor", "-p", "n=1e10"], "overflows 64 bits"),
        (["tensor", "-p", "op=sweep"], "op=contract_decompose"),
        (["tensor", "-p", "cutoff=2"], "from 0 to 1"),
        (["copy"], "makes no plan"),
    ],
)
def test_plan_says_why_there_is_none(peakmark, plans_of, arguments, words):
    plans_of()
    done = peakmark("plan", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_the_documented_application_builds_on_an_install(build_dir, plans_of, tmp_path, request):
    plans_of()
    page = (request.config.rootpath / "docs/tensor.md").read_text()
    for language, file in (("cpp", "app.cpp"), ("cmake", "CMakeLists.txt")):
        (tmp_path / file).write_text(page.split(f"```{language}\n")[1].split("```")[0])

    def call(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    for command in (
        ("cmake", "--install", build_dir, "--component", "tensor", "--prefix", tmp_path / "prefix"),
        ("cmake", "-S", ".", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"),
        ("cmake", "--build", "out"),
        ("out/app", "cpu"),
    ):
        done = call(*command)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "refused" in done.stdout and "rank 16" in done.stdout

    (tmp_path / "prefix/lib/peakmark/tensor/cpu.so").unlink()
    assert "The cpu back end was not built" in call("out/app", "cpu").stderr
