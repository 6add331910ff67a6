"""`find_package(peakmark)`, against an installed prefix."""

import json
import re

import pytest
from products import MIB, SOURCE_DIR

BENCHMARKS = """
#include <benchmark/benchmark.h>
#include <vector>
static void hold(benchmark::State& state, int mib) {
  if (mib == 0) throw "no room";
  for (auto _ : state) benchmark::DoNotOptimize(std::vector<char>(mib << 20, 1).data());
}
static void small(benchmark::State& state) { hold(state, 1); }
static void large(benchmark::State& state) { hold(state, MIB); }
BENCHMARK(small);
BENCHMARK(large);
BENCHMARK_MAIN();
"""
BENCHMARK_PROJECT = """
    find_package(benchmark REQUIRED)
    find_package(peakmark REQUIRED)
    add_executable(bench bench.cpp)
    target_compile_definitions(bench PRIVATE MIB=${MIB})
    target_link_libraries(bench PRIVATE benchmark::benchmark)
    enable_testing()
"""


def failed_tests(printed):
    failed = printed.split("The following tests FAILED:")[1].split("Errors")[0]
    return [line.split()[2] for line in failed.strip().splitlines()]


@pytest.fixture
def configure(installed, tmp_path):
    """Configures a folder, or else a project whose CMakeLists.txt ends in the given text."""

    def run(project, *flags, languages="CXX", **options):
        if isinstance(project, str):
            start = f"cmake_minimum_required(VERSION 3.20)\nproject(user {languages})\n"
            (tmp_path / "CMakeLists.txt").write_text(start + project)
            project = tmp_path
        search = f"-DCMAKE_PREFIX_PATH={installed.prefix}"
        command = ["cmake", "-S", project, "-B", "out dir", "-G", "Ninja", search, *flags]
        return " ".join(installed.call(*command, **options).split())

    return run


@pytest.fixture
def ctest(installed):
    def run(*flags, **options):
        return installed.call("ctest", "--test-dir", "out dir", "-V", *flags, **options)

    return run


def test_the_example_builds_and_its_suites_pass(configure, ctest, installed):
    configure(SOURCE_DIR / "examples/cmake")
    installed.call("cmake", "--build", "out dir")

    assert "0 tests failed out of 2" in ctest("-L", "peakmark")
    assert len(json.loads(installed("show", "out dir/memory.json", "--json"))["cases"]) == 6
    in_place, stable = installed.cases("out dir/sort", "-p", "size=8MiB", "-p", "stable=no,yes")
    assert stable["phases"][0]["metrics"]["heap_growth_bytes"] == 4 * MIB
    assert in_place["phases"][0]["metrics"]["heap_growth_bytes"] == 0


def test_a_broken_assertion_or_a_regression_fails_its_test(configure, ctest, installed, tmp_path):
    suite = '[[benchmark]]\nscenario = "npy"\nrepeats = 1\nparams = {{ size = "8MiB" }}\n{}'
    (tmp_path / "roomy.toml").write_text(suite.format('assert = "heap <= 16MiB"'))
    (tmp_path / "tight.toml").write_text(suite.format('assert = "heap <= 4MiB"'))
    (tmp_path / "job.toml.in").write_text(
        '[[benchmark]]\nname = "job"\ncommand = "dd if=/dev/zero of=/dev/null count=1 bs=@BLOCK@"'
    )
    job = ["dd", "if=/dev/zero", "of=/dev/null", "count=1", "bs=1M"]
    installed("run", "--name=job", "-o", "base.json", "--", *job)
    project = """
        find_package(peakmark REQUIRED)
        enable_testing()
        peakmark_add_suite(roomy roomy.toml)
        peakmark_add_suite(tight tight.toml)
        peakmark_add_suite(built_in npy ARGS -p size=1MiB --repeats 1)
        set(BLOCK 1M)
        peakmark_add_suite(same job.toml.in BASELINE base.json ARGS --tolerance rss=off)
        set(BLOCK 9M)
        peakmark_add_suite(grown job.toml.in BASELINE base.json ARGS --tolerance rss=off)
    """
    configure(project, languages="NONE")

    assert failed_tests(ctest(exit_code=8)) == ["tight", "grown"]
    installed.call("cmake", "--build", "out dir", "--target", "peakmark_baseline_grown")
    assert failed_tests(ctest(exit_code=8)) == ["tight"]


def test_a_benchmark_s_gate_fails_until_it_has_a_baseline_and_after_growth(
    configure, ctest, installed, tmp_path
):
    (tmp_path / "bench.cpp").write_text(BENCHMARKS)
    project = f"""{BENCHMARK_PROJECT}
        peakmark_add_benchmark(bench)
        peakmark_add_benchmark(bench NAME "the small/one" BASELINE "kept here/small.json"
          FILTER "^(small|other\\\\[)$" ARGS --markdown small.md --repeats 2 --junit=small.xml)
    """
    configure(project, "-DMIB=1")
    installed.call("cmake", "--build", "out dir")

    first = ctest(exit_code=8)
    assert "2 tests failed out of 2" in first
    remedy = re.search(r"\d: There is no baseline at .*nothing was judged.* with: (.*)", first)[1]
    installed.call("sh", "-c", remedy)
    assert (tmp_path / "bench_memory.baseline.json").is_file()
    assert "1 tests failed out of 2" in ctest(exit_code=8)
    installed.call("cmake", "--build", "out dir", "--target", "peakmark_baselines")
    assert "0 tests failed out of 2" in ctest("-L", "peakmark")
    assert "Passed: 1 unchanged" in (tmp_path / "out dir/small.md").read_text()

    configure(project, "-DMIB=9")
    installed.call("cmake", "--build", "out dir")
    assert failed_tests(ctest(exit_code=8)) == ["bench_memory"]
    installed.call("sh", "-c", remedy)
    assert "0 tests failed out of 2" in ctest()

    kept = (tmp_path / "bench_memory.baseline.json").read_bytes()
    configure(project, "-DMIB=0")
    assert "SIGABRT" in installed.call("sh", "-c", remedy, exit_code=1)
    assert (tmp_path / "bench_memory.baseline.json").read_bytes() == kept


def test_a_benchmark_s_assertions_need_no_baseline(configure, ctest, installed, tmp_path):
    (tmp_path / "bench.cpp").write_text(BENCHMARKS)
    project = f"""{BENCHMARK_PROJECT}
        peakmark_add_benchmark(bench NAME roomy ASSERT "heap <= 16MiB")
        peakmark_add_benchmark(bench NAME tight ASSERT "heap <= 16MiB" "heap <= 4MiB")
        peakmark_add_benchmark(bench NAME filtered FILTER small ASSERT "heap <= 4MiB")
        peakmark_add_benchmark(bench NAME no_case FILTER typo ASSERT "heap <= 16MiB")
    """
    configure(project, "-DMIB=9")
    installed.call("cmake", "--build", "out dir")

    assert failed_tests(ctest(exit_code=8)) == ["tight", "no_case"]


def test_the_tensor_library_is_a_component_and_keeps_its_own_name(configure):
    project = """
        find_package(peakmark REQUIRED COMPONENTS tensor)
        find_package(peakmark_tensor REQUIRED)
        find_package(peakmark REQUIRED)
        get_target_property(file peakmark::tensor LOCATION)
        message("library: ${file}")
    """

    assert "with a space/lib/libpeakmark_tensor.so" in configure(project)


def test_without_google_benchmark_only_the_scenario_target_is_left_out(configure):
    without = "-DCMAKE_DISABLE_FIND_PACKAGE_benchmark=ON"
    project = """
        find_package(peakmark REQUIRED)
        if(TARGET peakmark::budget AND NOT TARGET peakmark::scenario)
          message("budget alone")
        endif()
    """

    printed = configure(project, without)
    refusal = configure("find_package(peakmark REQUIRED scenario)", without, exit_code=1)

    assert "peakmark::scenario is left out" in printed
    assert "budget alone" in printed
    assert "The component scenario needs Google Benchmark" in refusal


@pytest.mark.parametrize(
    ("project", "words"),
    [
        ("find_package(peakmark REQUIRED tensors)", "Choose from: budget, scenario, tensor"),
        ("find_package(peakmark REQUIRED budget)", "needs the language CXX"),
        ("find_package(peakmark 99 REQUIRED)", "compatible with requested version"),
        ("find_package(peakmark)\npeakmark_add_suite(a quick -p)", "Write: peakmark_add_suite"),
        ("find_package(peakmark)\npeakmark_add_benchmark(a ASSERT)", "Write: peakmark_add_bench"),
        ("find_package(peakmark)\npeakmark_add_benchmark(a)", "'a' is not an executable target"),
    ],
)
def test_a_mistake_is_named(configure, project, words):
    assert words in configure(project, languages="NONE", exit_code=1)


def test_a_project_that_asks_for_an_earlier_release_gets_this_one(configure):
    project = 'find_package(peakmark 0.1 REQUIRED)\nmessage("found ${peakmark_VERSION}")'

    assert "found 0.2." in configure(project, languages="NONE")
