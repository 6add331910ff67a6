"""Every pass of `run` gets the same input, however the shell supplies it."""

import os
import socket
import subprocess

import pytest
from waiting import wait_until

COUNT = "-- sh -c 'wc -l >> counts'"


def counts(tmp_path):
    return (tmp_path / "counts").read_text().split()


@pytest.mark.parametrize(
    "line",
    [
        f"seq 200000 > numbers; peakmark run {COUNT} < numbers",
        f"seq 200001 > numbers; {{ read -r first; peakmark run {COUNT}; }} < numbers",
        f"seq 200000 | peakmark run {COUNT}",
        f"(sleep 1; seq 100000; sleep 0.5; seq 100000) | peakmark run {COUNT}",
        f'peakmark run {COUNT} <<< "$(seq 200000)"',
        "peakmark run -- sh -c 'wc -l < \"$1\" >> counts' sh <(seq 200000)",
        f"(sleep 1; seq 200000) | timeout 200 peakmark run {COUNT}",
        "seq 200000 > numbers; peakmark run -- sh -c 'wc -l <&3 >> counts' 3< numbers",
    ],
    ids=[
        "file",
        "partly read",
        "pipe",
        "slow pipe",
        "here-string",
        "substitution",
        "timeout",
        "3<",
    ],
)
def test_each_of_six_passes_reads_it_all(shell, tmp_path, line):
    ran = shell(line)

    assert ran.returncode == 0, ran.stderr
    assert counts(tmp_path) == ["200000"] * 6


def test_every_case_gets_a_socket_s_data(peakmark, tmp_path):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"a\nb\n")
        ours.shutdown(socket.SHUT_WR)
        command = ("sh", "-c", "wc -l >> counts", "{k}")
        assert peakmark("run", "-p", "k=1,2", "--", *command, stdin=theirs).returncode == 0

    assert counts(tmp_path) == ["2"] * 12


def test_a_pipe_stays_a_pipe_and_may_be_endless(shell, tmp_path):
    ran = shell("yes | peakmark run -- sh -c 'test -p /dev/stdin && head -n 9 | wc -l >> counts'")

    assert ran.returncode == 0, ran.stderr
    assert counts(tmp_path) == ["9"] * 6


@pytest.mark.parametrize("loop", ["seq 3 | {}", "seq 3 > list; {} < list"])
def test_a_job_that_reads_nothing_leaves_a_loop_its_list(shell, loop):
    body = "while read -r n; do peakmark run --repeats 1 -- true >/dev/null; echo $n; done"

    assert shell(loop.format(body)).stdout.split() == ["1", "2", "3"]


def test_a_silent_open_pipe_is_no_input_and_no_wait(peakmark, tmp_path):
    reader, writer = os.pipe()
    ran = peakmark("run", "--", "sh", "-c", "wc -l >> counts", stdin=reader)
    os.close(reader)
    os.close(writer)

    assert ran.returncode == 0
    assert counts(tmp_path) == ["0"] * 6


def test_input_that_comes_after_a_pass_has_begun_is_refused(peakmark_binary, tmp_path):
    script = "touch ready; until [ -e sent ]; do sleep 0.01; done"
    command = [peakmark_binary, "run", "--", "sh", "-c", script]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, bufsize=0, **pipes) as running:
        wait_until((tmp_path / "ready").exists)
        running.stdin.write(b"late\n")
        (tmp_path / "sent").touch()

        assert b"use < FILE" in running.stderr.read()
        assert running.wait() == 2


def test_a_pipe_that_cannot_be_spooled_is_refused(shell):
    ran = shell("head -c 9000000 /dev/zero | (ulimit -f 4000; peakmark run -- wc -c)")

    assert ran.returncode == 2
    assert "Cannot keep the piped input" in ran.stderr


def test_slurm_refuses_an_input_that_its_tasks_would_not_get(shell):
    ran = shell("seq 3 | peakmark run --slurm -- sort")

    assert ran.returncode == 2
    assert "cannot read this standard input" in ran.stderr
