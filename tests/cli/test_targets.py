"""Google Benchmark binaries, scenarios and suites as targets of `run` and `list`."""

import json
import os
import shutil
from pathlib import Path

import pytest

MIB = 1 << 20
SAMPLE_SUITE = Path(__file__).parent.parent / "suite/sample.toml"


@pytest.fixture
def gbench(build_dir):
    return build_dir / "tests/cli/cli_gbench_program"


@pytest.fixture
def suite(gbench, tmp_path):
    folder = tmp_path / "a suite"
    folder.mkdir()
    (folder / "gbench_program").symlink_to(gbench)
    return Path(shutil.copy(SAMPLE_SUITE, folder))


def test_each_benchmark_gets_a_process_of_its_own(peakmark, show_cases, gbench):
    ran = peakmark("run", "--gbench", gbench, "--repeats", 1, "-o", "out.json")
    cases = {case["name"]: case for case in show_cases("out.json")}

    assert ran.returncode == 0
    skipped = cases.pop("give_up")
    assert (skipped["status"], skipped["reason"]) == ("skipped", "the input is missing")
    assert {name: case["metrics"]["peak_heap_bytes"] // MIB for name, case in cases.items()} == {
        "hold/1": 1,
        "hold/16": 16,
        r'odd<a, b>(c*)[1]+{2}|^$.\d? "é"': 2,
        "-odd\nlines": 3,
        "odd\x1b[2J\ufffdff": 4,
        "cache": 8,
        "threads/threads:4": 16,
    }
    assert {case["status"] for case in cases.values()} == {"ok"}
    assert cases["hold/16"]["counters"] == {"mib": 16, "turns": 1}
    assert "\x1b" not in ran.stdout + ran.stderr


def test_a_filter_chooses_benchmarks(peakmark, gbench):
    assert peakmark("list", "--gbench", gbench, "--filter", "^hold").stdout == "hold/1\nhold/16\n"


def test_a_scenario_records_its_defaults_and_phases(peakmark, show_cases, build_dir, tmp_path):
    own = shutil.copy(build_dir / "libexec/peakmark/scenarios/copy", tmp_path / "mine")
    (tmp_path / "scratch").mkdir()
    environment = os.environ | {"TMPDIR": str(tmp_path / "scratch")}
    ran = peakmark("run", own, "-p", "size=8 mib", "--repeats", 1, "-o", "r.json", env=environment)
    (case,) = show_cases("r.json")

    assert ran.returncode == 0, ran.stdout
    assert (case["name"], case["params"]) == ("copy", {"size": "8 mib"})
    assert case["defaults"]["limit"] == "off"
    assert "size" not in case["defaults"]
    assert case["counters"]["chunks_read"] == 8
    assert case["metrics"]["peak_heap_bytes"] >= 8 * MIB
    assert [phase["name"] for phase in case["phases"]] == ["copy", "check"]
    assert not list((tmp_path / "scratch").iterdir())


def test_a_failed_scenario_says_why_once_and_nothing_else(peakmark, show_cases):
    ran = peakmark("run", "copy", "-p", "size=2MiB", "-p", "limit=1KiB")
    (case,) = show_cases("peakmark-copy.json")

    assert ran.returncode == 1
    assert ran.stdout.count("Memory limit exceeded") == 1
    assert case["output_tail"] == case["reason"] + "\n"


def test_a_suite_mixes_all_three_kinds(peakmark, show_cases, suite, tmp_path, check_schema):
    ran = peakmark("run", suite)
    cases = show_cases("peakmark-sample.json")

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert [(case["kind"], case["repeats"]) for case in cases] == [
        *[("scenario", 2)] * 4,
        *[("command", 2)] * 2,
        *[("gbench", 1)] * 2,
    ]
    assert cases[5]["command"] == ["head", "-c", "1000000", "/dev/zero"]
    check_schema(json.loads((tmp_path / "peakmark-sample.json").read_text()))


def test_flags_win_over_a_suite(peakmark, suite):
    listed = peakmark("list", suite, "-p", "size=1MiB", "--allocator", "glibc")

    assert listed.stdout.splitlines() == [
        "copy size=1MiB limit=off",
        "données size=1MiB",
        "hold/1",
        "hold/16",
    ]


def test_a_suite_saved_on_windows_reads_the_same(peakmark, suite):
    clean = peakmark("list", suite).stdout
    text = suite.read_bytes().replace(b"\n", b"\r\n").replace(b'"64MiB"', b'"64 MIB"')
    suite.write_bytes(b"\xef\xbb\xbf" + text)

    assert len(clean.splitlines()) == 8
    assert peakmark("list", suite).stdout == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"copy"', '"cpy"', "sample.toml:6:12: Unknown scenario 'cpy'. Did you mean 'copy'?"),
        ("limit =", "limt =", "sample.toml:12:1: Unknown parameter 'limt'. Did you mean 'limit'?"),
        ('"4MiB"', '"4,5MiB"', "sample.toml:11:1: '4,5MiB' is not a size: a comma"),
        ("^hold/", "nothing", "No benchmark in ./gbench_program matches 'nothing'"),
    ],
)
def test_a_fault_in_a_suite_is_named_with_its_place(peakmark, suite, old, new, message):
    suite.write_bytes(suite.read_bytes().replace(old.encode(), new.encode()))
    ran = peakmark("run", suite)

    assert ran.returncode == 2
    assert message in ran.stderr


def test_results_never_replace_the_suite(peakmark, suite):
    assert peakmark("run", suite, "-o", suite).returncode == 2
    assert suite.read_bytes() == SAMPLE_SUITE.read_bytes()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("run", "cpoy"), "Did you mean 'copy'?"),
        (("run", "copy", "-p", "sise=1MiB"), "Did you mean 'size'?"),
        (("run", "quick", "-p", "sise=1MiB"), "Did you mean 'size'?"),
        (("run", "copy", "-p", "codec=zstdd"), "Did you mean 'zstd'?"),
        (("run", "copy", "-p", "size=1,5G"), "Write 1.5G"),
        (("run", "copy", "-p", "threads=0"), "threads"),
        (("run", "/bin/true"), "peakmark run -- /bin/true"),
        (("run", "--gbench", "/bin/true"), "lists no benchmarks"),
        (("run", "--", "no-such-program"), "Cannot run 'no-such-program'"),
        (("run", "ls", "-l"), "Put -- before a command"),
        (("run", "--"), "Name a command"),
        (("rn",), "Did you mean 'run'?"),
    ],
)
def test_a_wrong_target_gets_the_remedy(peakmark, args, message):
    ran = peakmark(*args)

    assert ran.returncode == 2
    assert message in ran.stderr + ran.stdout


def test_list_names_what_is_built_in(peakmark):
    listed = peakmark("list").stdout

    for word in ("copy", "dest_chunk", "quick", "jemalloc"):
        assert word in listed


def test_the_quick_suite_shows_its_four_effects(peakmark, show_cases):
    ran = peakmark("run", "--repeats", 1, "--single-pass")
    cases = show_cases("peakmark-quick.json")

    def peaks(name, **params):
        return [
            case["metrics"]["peak_heap_bytes"] / MIB
            for case in cases
            if case["name"] == name and params.items() <= case["params"].items()
        ]

    assert ran.returncode == 0, ran.stdout
    assert peaks("copy", limit="off") == pytest.approx([16, 32, 64, 128], abs=5)
    assert max(peaks("copy", limit="8MiB")) <= 10
    assert peaks("copy-cache")[2] - peaks("copy-cache")[0] == pytest.approx(32, abs=8)
    assert peaks("copy-allocators") == pytest.approx([64] * 4, abs=3)
