"""The product that `cmake --install` makes, away from the build tree."""

import sys

import pytest
from products import SOURCE_DIR, Product, build, call, copy_of_build


def files_in(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in paths if path.is_file()}


def test_every_part_is_installed(installed, prefix, build_dir):
    for part in ("bin", "libexec", "share"):
        assert files_in(prefix / part) == files_in(build_dir / part)
    headers = SOURCE_DIR / "bench/sdk/include/peakmark"
    assert files_in(prefix / "include/peakmark") >= files_in(headers)
    installed.check_it_stands_alone()


def test_it_runs_a_scenario_a_profile_and_a_report_and_stays_unchanged(installed, prefix):
    before = set(prefix.rglob("*"))

    installed.check_scenario_profile_and_report()

    assert set(prefix.rglob("*")) == before


def test_it_runs_a_python_library_and_reports_its_version(installed, prefix, tmp_path):
    before = set(prefix.rglob("*"))
    python = tmp_path / "logged-python"
    python.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >> arguments\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    installed.env["PEAKMARK_PYTHON"] = str(python)

    cases = installed.cases("npy", "-p", "library=numpy", "-p", "size=4MiB,8MiB")
    arguments = (tmp_path / "arguments").read_text().splitlines()
    del installed.env["PEAKMARK_PYTHON"]
    installed("report", "run.json", "-o", "run.html")

    for case in cases:
        assert case["status"] == "ok"
        assert [phase["name"] for phase in case["phases"]] == ["fill", "save", "check"]
    assert arguments.count(str(prefix / "share/peakmark/python")) >= len(cases)
    assert "numpy 2." in (tmp_path / "run.html").read_text()
    assert set(prefix.rglob("*")) == before


def test_one_folder_on_pythons_path_gives_load_and_the_plugin(installed, prefix, tmp_path):
    installed.env |= {
        "PYTHONPATH": str(prefix / "share/peakmark/python"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    installed.cases("--", "true")
    script = "import peakmark; print(peakmark.load('run.json').cases[0].name)"

    assert installed.call(sys.executable, "-c", script) == "true\n"
    assert "mark.peakmark(limit)" in installed.call(sys.executable, "-m", "pytest", "--markers")


@pytest.mark.parametrize("suite", ["quick", "nightly", "libraries"])
def test_it_lists_each_suite(installed, peakmark, suite):
    cases = installed("list", suite)

    assert len(cases.splitlines()) > 10
    assert cases == peakmark("list", suite).stdout


@pytest.mark.parametrize(
    "suite", ["quick", *(pytest.param(s, marks=pytest.mark.full) for s in ("nightly", "libraries"))]
)
def test_it_runs_each_suite(installed, suite):
    cases = installed.cases(suite)

    expected_skips = ("Not applicable", "Not installed: tensorflow", "Not installed: deeplake")
    assert len(cases) > 10
    for case in cases:
        assert case["status"] == "ok" or case["reason"].startswith(expected_skips), case["reason"]


# By the option's name: what the doctor calls the part.
OPTIONAL_PARTS = {
    "HDF5": "hdf5",
    "OPENCL_LAYER": "OpenCL layer",
    "TENSOR_CPU": "tensor cpu",
    "TENSOR_OPENCL": "tensor opencl",
    "TENSOR_CUDA": "tensor cuda",
}


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(list(OPTIONAL_PARTS), id="all"),
        *(pytest.param([name], id=name, marks=pytest.mark.full) for name in OPTIONAL_PARTS),
    ],
)
def test_an_optional_part_drops_out_with_one_line(peakmark_binary, build_dir, tmp_path, options):
    with copy_of_build(build_dir) as copy:
        printed = build(copy, *(f"-DPEAKMARK_{name}=OFF" for name in options))
        call("cmake", "--install", copy, "--prefix", tmp_path / "prefix")
    installed = Product(tmp_path / "prefix", tmp_path)

    findings = installed.findings()
    for name in options:
        [notice] = [line for line in printed.splitlines() if f"PEAKMARK_{name}=" in line]
        assert "is left out. It needs" in notice
        assert findings[OPTIONAL_PARTS[name]]["state"] == "missing"
        assert "build peakmark again" in findings[OPTIONAL_PARTS[name]]["remedy"]
    assert installed.cases("npy", "-p", "size=1MiB")[0]["status"] == "ok"
    [tensor] = installed.cases("tensor", "-p", "backend=cpu", "-p", "n=16")
    assert tensor["status"] == ("skipped" if "TENSOR_CPU" in options else "ok")
    if "HDF5" in options:
        [dataset] = installed.cases("dataset", "-p", "library=hdf5")
        assert (dataset["status"], "libhdf5-dev" in dataset["reason"]) == ("skipped", True)
