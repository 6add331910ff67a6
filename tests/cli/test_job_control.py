"""What becomes of a job and its results when it, a child or peakmark gets a signal."""

import contextlib
import json
import os
import signal
import subprocess
import sys

import pytest
from waiting import is_running, pid_in, state_of, wait_until

# Its child leaves the session, as a daemon does.
ESCAPING = ("sh", "-c", "setsid sh -c 'echo $$ > pid; exec sleep 300' & wait")


@pytest.fixture
def start(peakmark_binary, tmp_path):
    """Start peakmark as a shell's job: in a group of its own, which is not orphaned."""
    started = []

    def popen(*args):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        command = [peakmark_binary, *args]
        started.append(subprocess.Popen(command, cwd=tmp_path, preexec_fn=os.setpgrp, **quiet))
        return started[-1]

    yield popen
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize("name", ["SIGKILL", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGQUIT"])
def test_finished_cases_are_on_disk_whatever_ends_the_run(start, show_cases, tmp_path, name):
    script = 'if [ "$1" = 4 ]; then echo $$ > pid; exec sleep 300; fi'
    running = start("run", "-o", "out.json", "-p", "k=1,2,3,4", "--", "sh", "-c", script, "", "{k}")
    job = pid_in(tmp_path / "pid")
    os.killpg(running.pid, signal.Signals[name])
    running.wait()

    assert json.loads((tmp_path / "out.json").read_text())["interrupted"]
    assert [(case["params"]["k"], case["repeats"]) for case in show_cases("out.json")] == [
        (k, 3) for k in "123"
    ]
    wait_until(lambda: not is_running(job))


def test_finished_cases_come_back_if_the_job_removed_their_file(start, show_cases, tmp_path):
    script = "case $1 in 2) rm out.json -f;; 3) echo $$ > pid; exec sleep 300;; esac"
    running = start("run", "-o", "out.json", "-p", "k=1,2,3", "--", "sh", "-c", script, "", "{k}")
    pid_in(tmp_path / "pid")
    running.kill()

    assert [case["params"]["k"] for case in show_cases("out.json")] == ["1", "2"]


def test_a_file_that_was_cut_while_a_case_was_added_keeps_the_others(run, show_cases, tmp_path):
    run("-p", "k=1,2,3", "--", "true", "{k}")
    text = (
        (tmp_path / "out.json").read_text().replace('"interrupted": false', '"interrupted": true')
    )
    last = text.rindex("\n  {")

    for length in (last - 1, last, last + 9, len(text) - 99):
        (tmp_path / "cut.json").write_text(text[:length])
        assert [case["params"]["k"] for case in show_cases("cut.json")] == ["1", "2"]


@pytest.mark.parametrize(
    "flags", [["run"], ["profile", "--limit-rss", "1GiB"], ["profile", "--timeout", "1h"]], ids=str
)
def test_a_job_under_run_or_a_limit_ends_with_peakmark(start, tmp_path, flags):
    running = start(*flags, "--", *ESCAPING)
    daemon = pid_in(tmp_path / "pid")
    running.kill()

    wait_until(lambda: not is_running(daemon))


def test_a_job_under_a_plain_profile_goes_on_without_peakmark(start, tmp_path):
    script = "echo $$ > pid; until [ -e go ]; do sleep 0.05; done; sleep 0.5; /bin/echo done > out"
    running = start("profile", "--", "sh", "-c", script)
    job = pid_in(tmp_path / "pid")
    running.kill()
    running.wait()
    (tmp_path / "go").touch()

    wait_until(lambda: not is_running(job))
    assert (tmp_path / "out").read_text() == "done\n"


@pytest.mark.parametrize("flags", [["run"], ["profile", "--limit-rss", "1GiB"]], ids=str)
def test_ctrl_z_stops_the_whole_job_until_it_is_continued(start, tmp_path, flags):
    running = start(*flags, "--", *ESCAPING)
    daemon = pid_in(tmp_path / "pid")

    os.killpg(running.pid, signal.SIGTSTP)
    wait_until(lambda: state_of(running.pid) == "T" and state_of(daemon) == "T")
    os.killpg(running.pid, signal.SIGCONT)
    wait_until(lambda: state_of(daemon) == "S")


def test_time_spent_stopped_is_not_the_job_s(start, show_cases, tmp_path):
    script = "echo $$ > pid; until [ -e go ]; do sleep 0.01; done"
    flags = ("--repeats", "1", "--single-pass", "--timeout", "4", "-o", "out.json")
    running = start("run", *flags, "--", "sh", "-c", script)
    pid_in(tmp_path / "pid")
    running.send_signal(signal.SIGTSTP)
    with contextlib.suppress(subprocess.TimeoutExpired):
        running.wait(4.5)
    (tmp_path / "go").touch()
    running.send_signal(signal.SIGCONT)

    assert running.wait() == 0
    assert show_cases("out.json")[0]["metrics"]["wall_seconds"] < 4


def test_sigint_reaches_a_job_that_a_script_started_in_the_background(shell):
    job = (
        "import signal, sys, time; signal.signal(2, lambda *_: sys.exit(7));"
        "open('ready', 'w'); time.sleep(100)"
    )
    wait = "until [ -e ready ]; do sleep 0.05; done"

    ran = shell(f'peakmark profile -- {sys.executable} -c "{job}" & {wait}; kill -INT $!; wait $!')
    assert ran.returncode == 7


def test_a_background_job_inherits_the_signals_that_were_ignored(shell):
    signals = "grep -E '^Sig(Ign|Blk)' /proc/self/status"

    assert (
        shell(f"peakmark profile -- {signals} & wait").stdout == shell(f"{signals} & wait").stdout
    )


def test_run_ends_a_daemon_before_the_next_pass(run, tmp_path):
    script = (
        "if [ -e pid ] && kill -0 $(cat pid); then exit 9; fi; setsid sleep 300 & echo $! > pid"
    )

    [case], _ = run("--repeats", "1", "--", "sh", "-c", script)

    assert not is_running(pid_in(tmp_path / "pid"))
    [warning] = case["warnings"]
    assert "That was ended" in warning


def killings(peakmark, show_cases, *command):
    ran = peakmark("profile", "-o", "out.json", "--", *command)
    [case] = show_cases("out.json")
    assert (ran.returncode, case["status"]) == (0, "ok"), ran.stderr
    killed = [
        (one["command"][0], one["killed_by"]) for one in case["processes"] if "killed_by" in one
    ]
    for program, name in killed:
        assert f"{program}, was killed by {name}" in ran.stderr
    return killed


# A child that has not yet become `sleep` would have its parent's name.
STARTED = "until grep -q sleep /proc/$!/comm; do :; done; sleep 0.2"
PYTHON = "import os, subprocess, time; child = subprocess.Popen(['sleep', '99']); time.sleep(0.3)\n"


@pytest.mark.parametrize(
    ("command", "killed"),
    [
        (["sh", "-c", f"sleep 99 & {STARTED}; kill -KILL $!; wait"], [("sleep", "SIGKILL")]),
        (["bash", "-c", f"sleep 99 & {STARTED}; kill -SEGV $!; wait"], [("sleep", "SIGSEGV")]),
        (["sh", "-c", "sh -c 'kill -TERM $$'; true"], [("sh", "SIGTERM")]),
        (["sh", "-c", "sh -c 'sleep 0.3; kill -KILL $$' &"], [("sh", "SIGKILL")]),
        ([sys.executable, "-c", PYTHON + "child.kill(); child.wait()"], [("sleep", "SIGKILL")]),
        (
            [sys.executable, "-c", PYTHON + "child.kill(); os.waitid(os.P_ALL, 0, os.WEXITED)"],
            [("sleep", "SIGKILL")],
        ),
        ([sys.executable, "-c", "import os; os.system('kill -KILL $$')"], [("sh", "SIGKILL")]),
        (["sh", "-c", f"sleep 99 & {STARTED}; kill $!; wait"], []),
        (["sh", "-c", "yes | head -n 1 >/dev/null"], []),
        (["sh", "-c", "timeout 0.2 sleep 99; true"], []),
        ([sys.executable, "-c", PYTHON + "child.terminate(); child.wait()"], []),
    ],
)
def test_a_killed_child_is_named_unless_that_is_routine(peakmark, show_cases, command, killed):
    assert killings(peakmark, show_cases, *command) == killed


def test_a_sigterm_from_outside_the_job_is_not_routine(start, show_cases, tmp_path):
    script = f"sleep 99 & {STARTED}; echo $! > pid; wait"
    running = start("profile", "-o", "out.json", "--", "sh", "-c", script)
    os.kill(pid_in(tmp_path / "pid"), signal.SIGTERM)

    assert running.wait() == 0
    assert "sleep, was killed by SIGTERM" in show_cases("out.json")[0]["warnings"][0]
