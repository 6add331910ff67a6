"""A green gate means that memory was judged, and did not grow."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from made_up_parts import MACHINE
from made_up_runs import MIB, case

UNMEASURED = [None] * 3


def outcome(comparison):
    return comparison["exit_code"], [one["verdict"] for one in comparison["cases"]]


@pytest.mark.parametrize(
    ("base", "new", "facts", "expected"),
    [
        (case(UNMEASURED), case(UNMEASURED), {}, (0, ["unchanged"])),
        (case([9] * 3), case([9] * 3), {"machine": MACHINE | {"cpu": "Other"}}, (0, ["unchanged"])),
        (case(UNMEASURED), case([9] * 3), {}, (0, ["unchanged"])),
        (case([9] * 3), case(UNMEASURED), {}, (3, ["inconclusive"])),
        (case([9] * 3), case(UNMEASURED, rss=[900] * 3), {}, (1, ["regressed"])),
        (
            case(UNMEASURED),
            case(UNMEASURED),
            {"machine": MACHINE | {"cpu_count": 1}},
            (3, ["inconclusive"]),
        ),
        (case([9], status="killed"), case([9], status="killed"), {}, (3, ["inconclusive"])),
        (case([9], status="skipped"), case([9], status="skipped"), {}, (3, ["unchanged"])),
        (case([9], status="skipped"), case([9]), {}, (3, ["added"])),
        ([], case([9]), {}, (3, ["added"])),
        ([], [], {}, (3, [])),
        (case([9]), [case([9]), case([9], name="new")], {}, (0, ["unchanged", "added"])),
        (
            [case([9]), case([9], name="mended", status="killed")],
            [case([9]), case([90], name="mended")],
            {},
            (3, ["unchanged", "improved"]),
        ),
        (case([90, 9, 9]), case([90, 20, 20]), {}, (3, ["inconclusive"])),
        (case([9]), case([9]), {"interrupted": True}, (3, ["unchanged"])),
    ],
)
def test_it_passes_only_if_something_was_judged_and_nothing_lost(
    compare, base, new, facts, expected
):
    assert outcome(compare(base, new, **facts)) == expected


@pytest.mark.parametrize(("new_mib", "exit_code"), [(4, 0), (5, 1)])
def test_one_more_of_python_s_arenas_is_no_regression(compare, new_mib, exit_code):
    base, new = (case([9] * 3, series={"peak_mapped_bytes": [n * MIB] * 3}) for n in (3, new_mib))

    assert compare(base, new)["exit_code"] == exit_code


def test_a_case_that_is_taken_out_of_the_gate_holds_nothing_up_and_proves_nothing(compare):
    base = [case([9], name="noisy"), case([9])]
    new = [case([90], name="noisy"), case([9])]

    assert compare(base, new, "--tolerance", "all=off for noisy")["exit_code"] == 0
    assert compare(base, new, "--tolerance", "all=off")["exit_code"] == 3


def test_a_limit_that_could_not_be_enforced_does_not_pass(peakmark, tmp_path):
    source = Path(__file__).parents[1] / "cli/holder.c"
    subprocess.run(["cc", "-static", source, "-o", tmp_path / "static"], check=True)

    ran = peakmark("run", "--limit-heap", "1MiB", "--", "./static", 9 * MIB)

    assert ran.returncode == 3
    assert "not checked: peak_heap_bytes was not measured" in ran.stdout


def test_an_interrupted_baseline_does_not_let_its_missing_cases_pass(peakmark, compare, tmp_path):
    compare([case([9]), case([9], name="late")], case([9]), interrupted=True)

    assert peakmark("compare", "new.json", "base.json").returncode == 3


def test_idle_repeats_that_were_saved_without_a_flag_give_no_verdict(compare):
    assert outcome(compare(case([20, 1, 1]), case([300, 1, 1]))) == (1, ["regressed"])


@pytest.fixture
def make(peakmark, build_dir, tmp_path):
    """Measure a make whose one target takes that many MiB."""
    holder = build_dir / "tests/cli/cli_holder"
    (tmp_path / "Makefile").write_text(f"out:\n\t{holder} $(BYTES) && touch out\n")

    def run(mib, *flags, is_clean=True):
        if is_clean:
            (tmp_path / "out").unlink(missing_ok=True)
        return peakmark("run", *flags, "--", "make", env=os.environ | {"BYTES": str(mib * MIB)})

    return run


@pytest.mark.parametrize("flags", [[], ["--repeats", "1"], ["--single-pass"]], ids=str)
def test_a_job_that_caches_its_result_has_its_first_pass_s_figures(make, show_cases, flags):
    ran = make(50, "-o", "out.json", "--assert", "rss <= 40MiB", *flags)

    [case] = show_cases("out.json")
    assert (case["idle_passes"], case["repeats"], ran.returncode) == (True, 1, 1)
    assert (
        case["metrics"]["peak_heap_bytes"] // MIB == 50 <= case["metrics"]["peak_rss_bytes"] / MIB
    )
    assert "--setup" in ran.stdout


def test_no_verdict_comes_from_idle_passes(make):
    make(50, "-o", "old.json")
    gate = ("--baseline", "old.json")

    all_idle = make(90, *gate, is_clean=False)
    assert all_idle.returncode == 3
    assert "--setup" in all_idle.stdout
    assert make(90, *gate).returncode == 1
    assert make(50, *gate).returncode == 0
    assert make(50, *gate, "--setup", "rm -f out", "-o", "new.json").returncode == 0


def test_a_fall_after_a_new_set_up_is_an_improvement(make):
    make(50, "-o", "old.json")

    assert "Passed: 1 improved" in make(9, "--baseline", "old.json", "--setup", "rm -f out").stdout


@pytest.mark.parametrize(("steady_mib", "old_mib", "new_mib"), [(0, 1, 3), (60, 70, 110)])
def test_cached_work_need_not_dwarf_the_rest(
    peakmark, build_dir, tmp_path, steady_mib, old_mib, new_mib
):
    holder = build_dir / "tests/cli/cli_holder"
    script = f"test -e out && exec {holder} {steady_mib * MIB}; touch out; exec {holder} $0"
    peakmark("run", "-o", "old.json", "--", "sh", "-c", script, old_mib * MIB)
    (tmp_path / "out").unlink()

    ran = peakmark("run", "--baseline", "old.json", "--", "sh", "-c", script, new_mib * MIB)

    assert ran.returncode == 1


def test_compiling_python_in_the_first_pass_is_no_finding(peakmark, show_cases, tmp_path):
    (tmp_path / "table.py").write_text(f"TABLE = { {n: f'v{n}' for n in range(20_000)} }\n")
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def run(mib, *flags, is_cold):
        if is_cold:
            shutil.rmtree(tmp_path / "__pycache__", ignore_errors=True)
        job = (sys.executable, "-c", f"import table; held = b'x' * ({mib} << 20)")
        return peakmark("run", *flags, "--", *job, env=env).returncode

    run(1, "-o", "old.json", is_cold=True)

    [case] = show_cases("old.json")
    assert (tmp_path / "__pycache__").exists()
    assert (case["idle_passes"], case["repeats"], case["warnings"]) == (False, 3, [])
    assert run(1, "--baseline", "old.json", is_cold=False) == 0
    assert run(12, "--baseline", "old.json", is_cold=True) == 1


def test_a_child_that_is_killed_in_only_one_repeat_does_not_pass(peakmark):
    script = "echo >> passes; test $(wc -l < passes) = $0 && sh -c 'kill -9 $$'; true"
    peakmark("run", "-o", "old.json", "--", "sh", "-c", script, 0)

    assert peakmark("run", "--baseline", "old.json", "--", "sh", "-c", script, 11).returncode == 3


def test_a_job_that_works_in_every_pass_is_not_called_idle(make, show_cases):
    make(50, "--setup", "rm -f out", "-o", "out.json")

    [case] = show_cases("out.json")
    assert (case["idle_passes"], case["repeats"], case["warnings"]) == (False, 3, [])


def test_a_child_that_is_now_killed_does_not_pass(peakmark):
    def run(*flags, signal):
        script = f"sh -c 'kill -{signal} $$'; true"
        return peakmark("run", *flags, "--", "sh", "-c", script)

    run("-o", "old.json", signal=0)
    killed = run("--baseline", "old.json", "-o", "killed.json", signal=9)

    assert killed.returncode == 3
    assert "A child is now killed (SIGKILL)" in killed.stdout
    assert run("--baseline", "killed.json", signal=9).returncode == 0


@pytest.mark.parametrize(
    ("command", "is_outside"),
    [
        (["docker", "run", "--rm", "image"], True),
        (["sh", "-c", "kubectl exec pod -- job; true"], True),
        (["timeout", "99", "ssh", "host", "job"], True),
        (["sh", "-c", "ssh host git-upload-pack; true"], False),
        (["docker", "images"], False),
    ],
)
def test_work_that_a_client_hands_to_a_daemon_gets_no_verdict(
    peakmark, show_cases, tmp_path, command, is_outside
):
    for name in ("docker", "kubectl", "ssh"):
        (tmp_path / name).write_text("#!/bin/sh\n")
        (tmp_path / name).chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    peakmark("run", "-o", "old.json", "--", *command, env=env)

    ran = peakmark("run", "--baseline", "old.json", "--", *command, env=env)

    metrics = show_cases("old.json")[0]["metrics"]
    assert (metrics["peak_heap_bytes"] is None) == (metrics["peak_rss_bytes"] is None) == is_outside
    assert ran.returncode == (3 if is_outside else 0)
    assert ("Run peakmark" in ran.stdout) == is_outside


LATIN1 = [os.fsdecode(name) for name in (b"r\xe9sum\xe9", b"r\xe8sum\xe8")]


def test_names_that_are_not_utf8_stay_apart_and_match_their_baseline(peakmark, build_dir, tmp_path):
    script = f'exec {build_dir / "tests/cli/cli_holder"} $(cat "$1")'
    job = (
        "--name",
        LATIN1[0],
        "-p",
        "file=" + ",".join(LATIN1),
        "--",
        "sh",
        "-c",
        script,
        "",
        "{file}",
    )
    for name, size in zip(LATIN1, (MIB, 9 * MIB), strict=True):
        (tmp_path / name).write_text(str(size))
    night = ("nightly", "--history", LATIN1[0] + ".nights", "--no-report", *job)
    assert peakmark("run", "-o", "old.json", *job).returncode == 0
    assert peakmark("run", "--baseline", "old.json", *job).returncode == 0
    assert [peakmark(*night).returncode for _ in range(2)] == [0, 0]
    (tmp_path / LATIN1[1]).write_text(str(30 * MIB))

    assert peakmark(*night).returncode == 1
    ran = peakmark("run", "--baseline", "old.json", "--markdown", "comment.md", *job)
    assert "Failed: 1 regressed, 1 unchanged" in ran.stdout
    [rerun] = [
        line
        for line in (tmp_path / "comment.md").read_text().splitlines()
        if "peakmark run" in line
    ]
    line = f"{build_dir}/bin/{rerun}"
    again = subprocess.run(["bash", "-c", line], cwd=tmp_path, capture_output=True, input=b"")
    assert b"Failed: 1 regressed." in again.stdout


def test_such_a_name_matches_a_baseline_that_lost_its_bytes(peakmark, tmp_path):
    job = ("-p", f"file={LATIN1[0]}", "--", "true", "{file}")
    peakmark("run", "-o", "old.json", *job)
    saved = json.loads((tmp_path / "old.json").read_text())
    saved["cases"][0]["params"][0]["value"] = "r\ufffdsum\ufffd"
    (tmp_path / "old.json").write_text(json.dumps(saved))

    assert peakmark("run", "--baseline", "old.json", *job).returncode == 0
