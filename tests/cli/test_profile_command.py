"""What `peakmark profile` does around the command: its streams, status and summary."""

import json
import re

import pytest

MIB = 1 << 20


def test_the_command_runs_once_and_keeps_its_streams(peakmark, show_cases, tmp_path):
    script = "echo ran >> log; cat; echo complaint >&2; exit 7"
    ran = peakmark("profile", "--", "sh", "-c", script, input="{text}\n")

    assert (ran.returncode, ran.stdout) == (7, "{text}\n")
    assert ran.stderr.startswith("complaint\nsh exited with 7\n")
    assert (tmp_path / "log").read_text() == "ran\n"
    assert show_cases("peakmark-sh.json")[0]["exit_code"] == 7


@pytest.mark.parametrize(
    ("args", "exit_code"),
    [
        (("--", "sh", "-c", "kill -KILL $$"), 137),
        (("--", "no-such-program"), 127),
        (("--", "/etc/passwd"), 126),
        (("-o", "missing/out.json", "--", "true"), 125),
        (("--allocator", "glibc,jemalloc", "--", "true"), 125),
        (("--no-such-flag", "--", "true"), 125),
        ((), 125),
    ],
)
def test_exit_codes_are_those_of_env(peakmark, args, exit_code):
    ran = peakmark("profile", *args)

    assert (ran.returncode, ran.stdout) == (exit_code, "")
    assert ran.stderr


def test_the_summary_starts_with_the_peak(peakmark, build_dir):
    ran = peakmark("profile", "--", build_dir / "tests/cli/cli_holder", 8 * MIB, 2)

    assert re.match(
        r"cli_holder peaked at a footprint of 1\d\.\d MiB, with 16\.0 MiB of heap", ran.stderr
    )
    assert len(ran.stderr.splitlines()) <= 24


def test_a_refusal_says_how_much_was_needed(peakmark, build_dir):
    holder = build_dir / "tests/cli/cli_holder"
    ran = peakmark("profile", "--limit-heap", "12MiB", "--", holder, 8 * MIB, 2)

    assert ran.returncode == 134
    assert "after an allocation was refused" in ran.stderr.splitlines()[0]
    assert "It needs at least 16.0 MiB." in ran.stderr


def test_a_real_profile_fits_the_schema(peakmark, build_dir, tmp_path, check_schema):
    script = f'"$0" {MIB}; "$0" {8 * MIB} 2'
    holder = build_dir / "tests/cli/cli_holder"
    peakmark("profile", "--limit-heap", "12MiB", "--", "sh", "-c", script, holder)
    results = json.loads((tmp_path / "peakmark-sh.json").read_text())
    last = results["cases"][0]["profile"]["processes"][-1]

    assert last["sites"]
    assert last["failed_allocations"]
    check_schema(results)
