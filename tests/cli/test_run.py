"""`peakmark run` on commands: the matrix, the passes, the faults and the terminal."""

import contextlib
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from waiting import is_running, wait_until

MIB = 1 << 20
ONCE = ("--repeats", "1", "--single-pass")


def test_every_combination_is_measured(run, holder, tmp_path, check_schema):
    sweep = ("-p", "size=1MiB,8 mib", "-p", "copies=1,3", "--allocator", "glibc,mimalloc")
    cases, ran = run(*sweep, "--repeats", "2", "--", holder, "{size:bytes}", "{copies}")

    assert [(*case["params"].values(), case["allocator"]) for case in cases] == [
        (size, copies, allocator)
        for size in ("1MiB", "8 mib")
        for copies in ("1", "3")
        for allocator in ("glibc", "mimalloc")
    ]
    peaks = [case["metrics"]["peak_heap_bytes"] for case in cases]
    assert peaks[::2] == [MIB, 3 * MIB, 8 * MIB, 24 * MIB]
    for case in cases:
        assert case["name"] == "cli_holder"
        assert case["bound_allocator"]["name"] == case["allocator"]
        assert (case["repeats"], case["rss_and_time_from"]) == (2, "unprobed")
        assert case["metrics"]["peak_rss_bytes"] > case["metrics"]["peak_heap_bytes"]
    assert "24.0 MiB" in ran.stdout
    assert "[8/8]" in ran.stderr
    assert "\x1b" not in ran.stdout + ran.stderr
    check_schema(json.loads((tmp_path / "out.json").read_text()))


@pytest.mark.parametrize(
    ("flags", "log", "source"),
    [
        ((), "set-up probed set-up bare " * 2, "unprobed"),
        (("--single-pass",), "set-up probed " * 2, "probed"),
        (("--limit-heap", "1GiB"), "set-up probed " * 2, "probed"),
        (("--limit-heap", "off"), "set-up probed set-up bare " * 2, "unprobed"),
    ],
)
def test_the_set_up_comes_before_each_pass(run, tmp_path, flags, log, source):
    script = "case $LD_PRELOAD in *peakmark*) echo probed;; *) echo bare;; esac >> log"
    cases, _ = run(
        *flags, "--repeats", 2, "--setup", "echo set-up >> log", "--", "sh", "-c", script
    )

    assert (tmp_path / "log").read_text().split() == log.split()
    assert cases[0]["rss_and_time_from"] == source


def test_the_set_up_is_not_measured(run, holder):
    cases, _ = run(*ONCE, "--setup", f"'{holder}' {64 * MIB}", "--", holder, 1000)

    assert cases[0]["metrics"]["peak_heap_bytes"] == 1000
    assert cases[0]["metrics"]["peak_rss_bytes"] < 32 * MIB


def test_a_failed_set_up_gives_no_figures(run, tmp_path):
    cases, ran = run("--setup", "echo no disk; exit 4", "--", "touch", "ran", exit_code=1)

    assert (cases[0]["status"], cases[0]["exit_code"]) == ("failed", 4)
    assert set(cases[0]["metrics"].values()) == {None}
    assert "set-up failed" in ran.stdout
    assert "no disk" in ran.stdout
    assert not (tmp_path / "ran").exists()


def test_a_value_is_one_argument_and_never_code(run, tmp_path):
    value = "a b; touch owned $(touch owned) '\"*"
    flags = ("-p", f"v={value}", "--setup", "printf %s {v} > set-up")
    run(*ONCE, *flags, "--", "sh", "-c", 'printf "%s\n" "$@" > args', "sh", "{v}", "[{w}]", "")

    assert (tmp_path / "args").read_text() == f"{value}\n[{{w}}]\n\n"
    assert (tmp_path / "set-up").read_text() == value
    assert not (tmp_path / "owned").exists()


def test_faults_are_recorded_and_the_other_cases_go_on(run):
    scripts = r"s=printf 'last \377\033[2Jwords'; exit 3,kill -SEGV $$,kill -KILL $$,true"
    cases, ran = run("-p", scripts, "--", "sh", "-c", "{s}", exit_code=1)

    assert [(c["status"], c["exit_code"], c["signal"], c["repeats"]) for c in cases] == [
        ("failed", 3, None, 1),
        ("killed", None, "SIGSEGV", 1),
        ("killed", None, "SIGKILL", 1),
        ("ok", 0, None, 3),
    ]
    assert "| last \\xff\\x1b[2Jwords" in ran.stdout
    assert "\x1b" not in ran.stdout


def test_a_timeout_ends_the_children_too(run, tmp_path):
    script = "sleep 600 & echo $! > pid; wait"
    cases, ran = run("--timeout", "2s", "--", "sh", "-c", script, exit_code=1)

    assert cases[0]["status"] == "timeout"
    assert "timed out after 2.00 s" in ran.stdout
    wait_until(lambda: not is_running(int((tmp_path / "pid").read_text())))


def test_a_late_failure_is_not_mixed_with_the_good_repeats(run, holder):
    script = 'echo >> n; [ $(wc -l < n) = 3 ] && exit 1; exec "$0" 8000000'
    cases, _ = run("--single-pass", "--", "sh", "-c", script, holder, exit_code=1)

    assert cases[0]["metrics"]["peak_heap_bytes"] < MIB


def test_a_command_that_can_only_run_once_is_explained(run):
    cases, _ = run("--", "mkdir", "folder", exit_code=1)

    assert cases[0]["status"] == "failed"
    assert any("second did not" in warning for warning in cases[0]["warnings"])


def test_a_missing_allocator_names_its_package(peakmark, tmp_path):
    environment = os.environ | {"PEAKMARK_ALLOCATOR_PATH": str(tmp_path)}
    ran = peakmark("run", "--allocator", "glibc,jemalloc", "--", "touch", "ran", env=environment)

    assert ran.returncode == 2
    assert "apt-get install libjemalloc2" in ran.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("link_flags", "label", "is_measured"),
    [
        (["-ljemalloc"], "glibc (got jemalloc)", True),
        (
            ["-l:libjemalloc_pic.a", "-lm", "-pthread"],
            "mimalloc (unconfirmed)",
            os.uname().machine == "x86_64",
        ),
        (["-l:libjemalloc_pic.a", "-lm", "-pthread", "-s"], "mimalloc (unconfirmed)", False),
        (["-static"], "mimalloc (unconfirmed)", False),
    ],
)
def test_an_allocator_that_was_not_used_is_labelled(run, tmp_path, link_flags, label, is_measured):
    source = Path(__file__).with_name("holder.c")
    subprocess.run(["cc", source, "-o", tmp_path / "linked", *link_flags], check=True)
    (case,), ran = run(*ONCE, "--allocator", label.split()[0], "--", "./linked", 8 * MIB)

    assert f"allocator={label}" in ran.stdout
    assert any(label.split()[0] in warning for warning in case["warnings"])
    assert (case["metrics"]["peak_heap_bytes"] is not None) == is_measured
    assert case["metrics"]["peak_rss_bytes"] > 8 * MIB


def test_an_unused_parameter_gets_a_warning(run):
    _, ran = run(*ONCE, "-p", "level=1,2", "--", "true")

    assert ran.stdout.count("'level' has no effect") == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_the_finished_cases(peakmark_binary, peakmark, tmp_path, stop):
    (tmp_path / "scratch").mkdir()
    script = "[ {n} = 1 ] || { echo $$ > new; mv new pid; exec sleep 600; }"
    with subprocess.Popen(
        [peakmark_binary, "run", "-o", "out.json", "-p", "n=1,2,3", "--", "sh", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path / "scratch")},
        # A job in the background starts with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until((tmp_path / "pid").exists)
        process.send_signal(stop)
        assert process.wait(timeout=120) == 128 + stop

    shown = json.loads(peakmark("show", "out.json", "--json").stdout)
    assert shown["interrupted"]
    assert [case["params"] for case in shown["cases"]] == [{"n": "1"}]
    assert not list((tmp_path / "scratch").iterdir())
    wait_until(lambda: not is_running(int((tmp_path / "pid").read_text())))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("-o", "missing/out.json"), "Cannot write missing/out.json"),
        (("-o", "."), "Is a directory"),
        (("--allocator", "jemaloc"), "Did you mean 'jemalloc'?"),
        (("--repeat", "2"), "Did you mean '--repeats'?"),
        (("--repeats", "0"), "from 1 to"),
        (("--timeout", "soon"), "is not a time"),
        (("--limit-heap", "1,5GiB"), "comma is ambiguous"),
        (("-p", "size"), "NAME=VALUE"),
        (("-p", "n=1", "-p", "n=2"), "given twice"),
        (("-p", "size=1,5GiB"), "ambiguous"),
        (("-p", "n=1,many", "--setup", "echo {n:bytes}"), "'many' is not a size"),
        ([f"--param=p{i}=0,1,2,3,4,5,6,7,8,9" for i in range(6)], "1000000 cases"),
        (("copy",), "not both"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(peakmark, tmp_path, flags, message):
    ran = peakmark("run", *flags, "--", "touch", "ran")

    assert ran.returncode == 2
    assert message in ran.stderr
    assert not list(tmp_path.iterdir())


def test_results_are_kept_when_their_folder_has_gone(peakmark, show_cases, tmp_path):
    (tmp_path / "out").mkdir()
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    ran = peakmark("run", *ONCE, "-o", "out/r.json", "--", "rmdir", "out", env=environment)

    assert ran.returncode == 2
    (rescued,) = tmp_path.iterdir()
    assert str(rescued) in ran.stderr
    assert show_cases(rescued)[0]["status"] == "ok"


def test_the_machine_and_commit_are_recorded_but_not_the_environment(run, tmp_path):
    def facts():
        run(*ONCE, "--", "true", env=os.environ | {"SOME_TOKEN": "hunter2"})
        text = (tmp_path / "out.json").read_text()
        assert "hunter2" not in text
        return json.loads(text)

    def git(*args):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(["git", *identity, *args], cwd=tmp_path, text=True).strip()

    git("init", "-q")
    assert facts()["git"] is None
    (tmp_path / "source").write_text("1")
    git("add", "source")
    git("commit", "-q", "--no-gpg-sign", "-m", "Start")
    assert facts()["git"] == {"commit": git("rev-parse", "HEAD"), "dirty": False}
    (tmp_path / "source").write_text("22")
    recorded = facts()
    assert recorded["git"]["dirty"]
    assert recorded["machine"]["kernel"] == os.uname().release
    assert recorded["machine"]["page_bytes"] == os.sysconf("SC_PAGESIZE")
    assert recorded["machine"]["libc"] == os.confstr("CS_GNU_LIBC_VERSION")


@pytest.mark.parametrize(("no_color", "has_colour"), [("", True), ("1", False)])
def test_a_terminal_gets_time_left_and_colour(peakmark_binary, tmp_path, no_color, has_colour):
    ours, theirs = pty.openpty()
    output = b""
    with subprocess.Popen(
        [peakmark_binary, "run", "--repeats", "1", "--", "sleep", "0.3"],
        cwd=tmp_path,
        env=os.environ | {"NO_COLOR": no_color, "TERM": "xterm"},
        stdout=theirs,
        stderr=theirs,
    ):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 4096):
                output += piece
    os.close(ours)

    assert b"s left" in output
    assert (b"\x1b[" in output) == has_colour
    assert (tmp_path / "peakmark-sleep.json").exists()


def test_a_closed_pipe_does_not_lose_the_results(peakmark, show_cases):
    ours, theirs = os.pipe()
    os.close(ours)
    ran = peakmark("run", *ONCE, "-o", "out.json", "--", "true", stdout=theirs, stderr=theirs)
    os.close(theirs)

    assert ran.returncode == 0
    assert show_cases("out.json")[0]["status"] == "ok"
