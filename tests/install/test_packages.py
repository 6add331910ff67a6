"""The wheel, a git URL and the .deb, each used after its build folder is gone."""

import os
import sys
import zipfile

import pytest
from products import SOURCE_DIR, Product, build, call, copy_of_build


def documented(language):
    page = (SOURCE_DIR / "docs/python.md").read_text()
    return [block.split("```")[0] for block in page.split(f"```{language}\n")[1:]]


def pip_install(environment, *arguments, **options):
    """Makes a fresh environment, and fills it with the pip of the one that runs the tests."""
    call(sys.executable, "-m", "venv", "--without-pip", environment)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python"]
    call(*pip, "install", "--no-compile", *arguments, **options)


@pytest.fixture(scope="module")
def wheel(peakmark_binary, build_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    with copy_of_build(build_dir) as copy:
        generator = "Ninja" if (copy / "build.ninja").exists() else "Unix Makefiles"
        env = os.environ | {"SKBUILD_BUILD_DIR": str(copy), "CMAKE_GENERATOR": generator}
        env["SKBUILD_CMAKE_DEFINE"] = "PEAKMARK_TENSOR_CUDA=OFF"  # nvcc would run again.
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, SOURCE_DIR, env=env)
    [wheel] = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pip") / "fresh environment"
    pip_install(folder, f"{wheel}[wheel-test]")
    return folder


@pytest.fixture
def from_wheel(environment, tmp_path):
    """The environment is not active, so nothing is found through PATH."""
    return Product(environment, tmp_path, python_bin=None)


def test_the_wheel_suits_any_python_and_has_the_binarys_version(wheel, from_wheel):
    name, version, python, abi, _ = wheel.stem.split("-")

    assert (python, abi) == ("py3", "none")
    assert from_wheel("--version") == f"{name} {version}\n"
    assert "peakmark/py.typed" in zipfile.ZipFile(wheel).namelist()


def test_the_wheel_runs_a_scenario_a_profile_and_a_report(from_wheel):
    from_wheel.check_it_stands_alone()
    from_wheel.check_scenario_profile_and_report()


def test_the_wheel_gives_phases_and_rows_for_pandas(from_wheel, environment):
    python = environment / "bin/python"
    job = "import peakmark\nwith peakmark.phase('fill'): bytearray({mebibytes} << 20)"
    from_wheel.cases("-p", "mebibytes=4,8", "--", python, "-c", job)
    analysis = """
import pandas, peakmark
results = peakmark.load("run.json")
phases = pandas.DataFrame(results.phase_rows()).set_index("param.mebibytes")
print((phases.heap_growth_bytes / 2**20).round().to_dict())
print(pandas.DataFrame(results.rows()).peak_heap_bytes.dtype)
"""

    assert from_wheel.call(python, "-c", analysis) == "{'4': 4.0, '8': 8.0}\nint64\n"


def test_the_documented_analysis_runs(from_wheel, environment):
    from_wheel(*documented("sh")[0].split()[1:])

    printed = from_wheel.call(environment / "bin/python", "-c", documented("python")[0])

    size, buffer, stream = map(int, printed.splitlines()[-1].split())
    assert (size, round(buffer / size), round(stream / size)) == (32 << 20, 2, 1)


def test_the_wheels_plugin_needs_no_setting_and_works_under_xdist(from_wheel, environment):
    (from_wheel.folder / "test_job.py").write_text(documented("python")[1])

    printed = from_wheel.call(environment / "bin/pytest", "-n", "1", exit_code=1)

    assert "FAILED test_job.py::test_one_buffer_is_enough" in printed
    assert float(printed.split("The test took ")[1].split()[0]) == pytest.approx(80, abs=1.5)


def test_the_wheel_holds_the_cmake_package(from_wheel, environment):
    search = f"-DCMAKE_PREFIX_PATH={environment}"

    from_wheel.call("cmake", "-S", SOURCE_DIR / "examples/cmake", "-B", "out", "-GNinja", search)

    assert "Total Tests: 2" in from_wheel.call("ctest", "--test-dir", "out", "-N")


@pytest.mark.full
def test_pip_installs_the_last_commit_from_a_git_url(tmp_path):
    (tmp_path / "tmp").mkdir()
    # With the paths and the flags of .ci/run, so that ccache can answer where it has base_dir set.
    env = os.environ | {
        "TMPDIR": str(tmp_path / "tmp"),
        "CCACHE_BASEDIR": str(tmp_path),
        "CC": "cc",
        "CXX": "c++",
        "SKBUILD_BUILD_DIR": "build",
        "SKBUILD_CMAKE_DEFINE": "PEAKMARK_WERROR=ON",
    }

    pip_install(tmp_path / "environment", f"git+{SOURCE_DIR.as_uri()}", env=env)

    assert not list((tmp_path / "tmp").glob("**/CMakeCache.txt"))
    installed = Product(tmp_path / "environment", tmp_path, python_bin=None)
    installed.check_it_stands_alone()
    installed.check_scenario_profile_and_report()


@pytest.mark.full
def test_the_deb_resolves_and_its_files_run(peakmark_binary, build_dir, tmp_path):
    with copy_of_build(build_dir) as copy:
        build(copy)
        call("cpack", "-B", tmp_path, cwd=copy)
    [deb] = tmp_path.glob("*.deb")

    # It is only unpacked, since a test must leave the system alone.
    call("dpkg-deb", "--extract", deb, tmp_path / "root")
    installed = Product(tmp_path / "root/usr", tmp_path)

    assert "Inst peakmark" in call("apt-get", "install", "--simulate", deb)
    depends = call("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("libdw1", "libbenchmark", "python3-matplotlib"))
    assert "cublas" not in depends
    installed.check_it_stands_alone()
    installed.check_scenario_profile_and_report()
    script = "import site; site.addsitedir('root/usr/lib/python3/dist-packages'); import peakmark"
    loaded = installed.call("/usr/bin/python3", "-c", script + "; print(peakmark.load('run.json'))")
    assert "'writer': 'buffer'" in loaded
