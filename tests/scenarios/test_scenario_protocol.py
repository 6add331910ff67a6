"""What <peakmark/scenario.hpp> promises to peakmark and to a scenario's author."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from scenario_program import ScenarioProgram


@pytest.fixture
def program(build_dir, tmp_path):
    return ScenarioProgram(build_dir / "tests/scenarios/every_feature", tmp_path)


def test_it_describes_itself(program):
    description = json.loads(program.call("--peakmark_describe").stdout)
    parameters = description["parameters"]

    assert (description["name"], description["help"]) == ("every_feature", "For tests.")
    assert [p["type"] for p in parameters] == ["size", "integer", "real", "flag", "text", "choice"]
    assert parameters[1] == {
        "name": "count",
        "type": "integer",
        "default": "3",
        "help": 'A "quoted" help.',
    }
    assert parameters[5]["choices"][:2] == ["right", "wrong"]
    assert b"peakmark_describe" in program.binary.read_bytes()
    assert "size=1KiB (size)" in program.call("--help").stdout


def test_values_arrive_typed_with_defaults_for_the_rest(program):
    label = "a=b, 'c' $HOME é"
    names = ["size", "count", "ratio", "cold"]

    assert [program.run()[name] for name in names] == [1024, 3, 0.5, 0]
    row = program.run(size="1.5 kib", count="1e3", ratio="-2e-3", cold="On", label=label)
    assert [row[name] for name in names] == [1536, 1000, -0.002, 1]
    assert row["label"] == label
    assert program.run(count="-5")["count"] == -5


def test_a_measured_run_is_one_iteration_whatever_the_environment_says(program):
    program.set_up()
    env = os.environ | {"BENCHMARK_REPETITIONS": "3", "BENCHMARK_FILTER": "other"}

    assert program.measure(env=env | {"BENCHMARK_OUT_FORMAT": "csv"}).returncode == 0
    assert program.row()["iterations"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--param=szie=1", "Did you mean 'size'?"),
        ("--param=size=1,5GiB", "ambiguous"),
        ("--param=size", "NAME=VALUE"),
        ("--param=size=1 --param=size=2", "twice"),
        ("--param=count=1.5", "whole number"),
        ("--param=count=1k", "whole number"),
        ("--param=count=", "whole number"),
        ("--param=count=-6", "at least -5"),
        ("--param=count=1e7", "at most 1000000"),
        ("--param=ratio=nan", "finite"),
        ("--param=ratio=0,5", "finite"),
        ("--param=cold=maybe", "true or false"),
        ("--param=ending=rigth", "Did you mean 'right'?"),
        ("--parm=size=1", "nearest flag is --param"),
        ("--benchmark_nonsense=1", "--benchmark_nonsense"),
        ("--peakmark_setup", "--peakmark_scratch=DIR"),
        ("--peakmark_scratch=absent", "missing"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(program, arguments, message):
    done = program.call(*arguments.split())

    assert done.returncode == 2
    assert message in done.stdout


@pytest.mark.parametrize(
    ("ending", "exit_code", "last_line"),
    [
        ("wrong", 1, "The output is wrong: it was told to be."),
        ("throw", 1, "It broke."),
        ("error", 1, "The benchmark reported an error."),
        ("no_loop", 1, "The scenario did no work"),
        ("skip", 77, "No GPU here. Buy one."),
    ],
)
def test_the_exit_code_and_last_line_tell_how_it_ended(program, ending, exit_code, last_line):
    done = program.attempt(ending=ending)

    assert done.returncode == exit_code
    assert done.stdout.splitlines()[-1].startswith(last_line)


def test_a_fixture_is_made_once_and_never_while_measured(program):
    assert "--peakmark_setup" in program.measure().stdout
    assert program.run(count=7)["fixture_count"] == 7
    assert program.run(count=8)["fixture_count"] == 7


@pytest.mark.parametrize(
    ("params", "message"),
    [({"ending": "half_fixture"}, "broke"), ({"size": "7EiB"}, "Not enough disk space")],
)
def test_a_fixture_that_fails_leaves_nothing(program, params, message):
    done = program.set_up(**params)

    assert done.returncode == 1
    assert message in done.stdout
    assert not list(program.scratch.iterdir())


def test_alone_it_is_a_google_benchmark_program_that_cleans_up(program):
    env = os.environ | {"TMPDIR": str(program.scratch)}
    flags = ["--benchmark_repetitions=2", "--benchmark_min_time=0.01", "--benchmark_out=out.json"]

    assert program.call("--param=count=9", *flags, env=env).returncode == 0
    report = json.loads((program.folder / "out.json").read_text())
    rows = [row for row in report["benchmarks"] if row["run_type"] == "iteration"]
    assert [row["fixture_count"] for row in rows] == [9, 9]
    assert rows[0]["iterations"] > 1
    assert report["context"]["param.count"] == "9"
    assert program.call("--benchmark_list_tests", env=env).stdout.startswith("every_feature")
    assert not list(program.scratch.iterdir())


def test_alone_it_cleans_up_when_it_is_stopped(program):
    with subprocess.Popen(
        [program.binary, "--param=ending=hang"],
        env=os.environ | {"TMPDIR": str(program.scratch)},
        stdout=subprocess.PIPE,
    ) as process:
        process.stdout.readline()
        fixtures = list(program.scratch.glob("*/input"))
        process.terminate()
        process.wait()

    assert len(fixtures) == 1
    assert process.returncode == -signal.SIGTERM
    assert not list(program.scratch.iterdir())


def test_the_example_in_the_docs_is_built_and_runs(build_dir, tmp_path):
    here = Path(__file__).parent
    example = ScenarioProgram(build_dir / "tests/scenarios/sort_example", tmp_path)

    source = (here / "../../examples/cmake/sort.cpp").read_text()
    assert source in (here / "../../docs/library.md").read_text()
    assert example.run(size="80kB", stable="true")["numbers"] == 10_000


@pytest.mark.parametrize("name", ["phases_pie", "phases_no_pie"])
def test_phases_do_nothing_without_peakmark(build_dir, name):
    assert subprocess.run([build_dir / "tests/scenarios" / name]).returncode == 0
