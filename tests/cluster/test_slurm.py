import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
from local_slurm import wait_until

QUICKLY = ["--repeats", "1", "--single-pass"]

# Notes each start. Case 2 then waits for the file `go`, and makes a clean exit if it is cut short.
GATED = """
trap 'exit 0' TERM
echo "$1" >> started
while [ "$1" = 2 ] && [ ! -e go ]; do sleep 0.1; done
"""
GATED_RUN = ["run", "--slurm", "--slurm-tasks", "2", *QUICKLY, "-p", "n=1,2,3", "-o", "out.json"]
GATED_COMMAND = ["--", "sh", "-c", GATED, "sh", "{n}"]


def values(cases):
    return [case["params"]["n"] for case in cases]


@pytest.fixture
def started(tmp_path):
    path = tmp_path / "started"
    return lambda: sorted(path.read_text().split()) if path.exists() else []


@pytest.fixture
def in_background(peakmark_binary, slurm, tmp_path):
    @contextmanager
    def start(*arguments):
        with subprocess.Popen(
            [peakmark_binary, *arguments],
            cwd=tmp_path,
            env=slurm.env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


@pytest.fixture
def stuck_run(in_background, started, tmp_path):
    """A run whose cases 1 and 3 are done, while case 2 waits in task 1."""
    with in_background(*GATED_RUN, *GATED_COMMAND) as process:
        folder = tmp_path / "out.json.slurm"
        wait_until(lambda: len(started()) == 3 and len(list(folder.glob("case-*.json"))) == 2)
        yield process


def test_the_test_cluster_listens_only_on_loopback(slurm):
    addresses = slurm.listening_addresses()
    assert len(addresses) == 2
    assert {address.split(":")[0] for address in addresses} == {"0100007F"}


def test_a_suite_has_the_cases_and_heap_peaks_of_a_local_run(peakmark, show_cases, slurm, tmp_path):
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites/both.toml").write_text("""
repeats = 2
[[benchmark]]
command = "dd if=/dev/zero of=/dev/null count=1 bs={size:bytes}"
allocators = ["glibc", "jemalloc"]
params = { size = ["1MiB", "5MiB"] }
stacks = true
timeout = "5m"
[[benchmark]]
name = "refused"
command = "dd if=/dev/zero of=/dev/null count=1 bs=9M"
limit_heap = "4MiB"
limit_rss = "1GiB"
[[benchmark]]
name = "in its folder, with its variables"
setup = "touch made"
command = ["env", "test", "-e", "made", "-a", "-e", "both.toml"]
env = { LC_ALL = "C" }
""")
    local = peakmark("run", "suites/both.toml", "-o", "local.json", env=slurm.env)
    there = peakmark("run", "suites/both.toml", "--slurm", "--slurm-tasks", "4", env=slurm.env)

    assert local.returncode == there.returncode == 1, there.stderr
    ours, theirs = show_cases("local.json"), show_cases("peakmark-both.json")
    assert [case["status"] for case in theirs] == [*["ok"] * 4, "over_budget", "ok"]
    for here, node in zip(ours, theirs, strict=True):
        for field in ("name", "params", "allocator", "command", "limits", "repeats", "has_stacks"):
            assert node[field] == here[field]
        assert node["rss_and_time_from"] == here["rss_and_time_from"]
        assert node["bound_allocator"] == here["bound_allocator"]
        assert node["values"]["peak_heap_bytes"] == here["values"]["peak_heap_bytes"]
        assert node["machine"]["hostname"]
    assert theirs[2]["metrics"]["peak_heap_bytes"] > 5 * 2**20
    assert not list(tmp_path.glob("*.slurm"))


def test_assertions_are_checked_over_all_tasks(peakmark, slurm):
    flags = [*QUICKLY, "-p", "n=1,30", "--assert", "heap flat in n", "--slurm"]
    command = ["--", "dd", "if=/dev/zero", "of=/dev/null", "count=1", "bs={n}M"]
    done = peakmark("run", *flags, *command, env=slurm.env)
    assert done.returncode == 1, done.stderr
    assert "heap flat in n" in done.stdout


def test_scenarios_run_and_shards_merge(peakmark, show_cases, slurm):
    matrix = ["run", "copy", "-p", "size=2MiB,4MiB", *QUICKLY]
    assert peakmark(*matrix, "--shard", "1/2").returncode == 0
    there = peakmark(*matrix, "--shard", "2/2", "--slurm", env=slurm.env)
    assert there.returncode == 0, there.stderr

    assert peakmark("merge", "peakmark-copy-1of2.json", "peakmark-copy-2of2.json").returncode == 0
    assert [c["params"]["size"] for c in show_cases("peakmark-merged.json")] == ["2MiB", "4MiB"]


def test_text_reaches_the_node_as_it_was_typed(peakmark, slurm, tmp_path):
    text = os.fsdecode(b"$(touch x) `touch x`; 'a' \"b\" %41 %j \xff\n#SBATCH --hold")
    folder = tmp_path / text
    folder.mkdir()
    (folder / "suite.toml").write_text("""
[[benchmark]]
name = "$(touch x)"
command = ["sh", "-c", 'printf %s "$1$WORD" > seen', "sh", "{n}"]
env = { WORD = "{n}" }
params = { n = "to be replaced" }
""")
    suite = (folder / "suite.toml").rename(folder / "$(touch x) %j.toml")
    flags = [*QUICKLY, "-p", f"n={text}", f"--slurm-option=--comment={text}"]

    done = peakmark("run", suite, "--slurm", *flags, cwd=folder, env=slurm.env)

    assert done.returncode == 0, done.stderr
    assert (folder / "seen").read_bytes() == os.fsencode(text) * 2
    assert not list(tmp_path.rglob("x"))


def test_options_reach_slurm_and_ctrl_c_cancels_the_array(in_background, slurm):
    flags = ["--slurm-partition", "other", "--slurm-memory", "1.5GiB", "--slurm-exclusive"]
    flags += ["--slurm-option=--time=7", "--slurm-option", "--hold", "--slurm-at-once", "2"]
    with in_background("run", "--slurm", *flags, "-p", "n=1,2,3", "--", "true", "{n}") as run:
        job = re.search(r"Submitted Slurm job (\d+)", run.stderr.readline())[1]
        assert "3 PENDING (JobHeldUser)" in run.stderr.readline()
        facts = slurm.ask("scontrol", "show", "job", job).split()

        os.killpg(run.pid, signal.SIGINT)

        assert run.wait() == 130
    assert slurm.queue() == []
    assert {"Partition=other", "MinMemoryNode=1.50G", "OverSubscribe=NO"} <= set(facts)
    assert {"TimeLimit=00:07:00", "ArrayTaskThrottle=2"} <= set(facts)


def test_ctrl_c_keeps_the_finished_cases(stuck_run, slurm, show_cases, tmp_path):
    os.killpg(stuck_run.pid, signal.SIGINT)

    assert stuck_run.wait() == 130
    wait_until(lambda: not slurm.queue())
    assert values(show_cases("out.json")) == ["1", "3"]
    assert len(list(tmp_path.glob("*.slurm/case-*.json"))) == 2


def test_a_cancelled_task_is_reported_and_resumed(
    stuck_run, peakmark, slurm, show_cases, started, tmp_path
):
    job = (tmp_path / "out.json.slurm/job").read_text()
    slurm.ask("scancel", f"{job}_1")

    said = stuck_run.communicate()[1]
    assert stuck_run.returncode == 1
    assert "sh n=2: task 1 is CANCELLED" in said
    assert "with --resume" in said
    assert json.loads((tmp_path / "out.json").read_text())["interrupted"]

    (tmp_path / "go").touch()
    refused = peakmark(*GATED_RUN, *GATED_COMMAND, env=slurm.env)
    assert refused.returncode == 2
    assert "Add --resume" in refused.stderr
    resumed = peakmark(*GATED_RUN, "--resume", *GATED_COMMAND, env=slurm.env)
    assert resumed.returncode == 0, resumed.stderr
    assert values(show_cases("out.json")) == ["1", "2", "3"]
    assert started() == ["1", "2", "2", "3"]


def test_a_resumed_run_measures_again_what_a_rebuild_has_changed(
    in_background, peakmark, slurm, started, tmp_path
):
    helper = tmp_path / "helper"
    shutil.copy("/bin/true", helper)
    command = [word.replace("echo", '[ "$1" = 3 ] || ./helper; echo') for word in GATED_COMMAND]
    with in_background(*GATED_RUN, *command) as process:
        wait_until(
            lambda: len(started()) == 3 and len(list(tmp_path.glob("*.slurm/case-*.json"))) == 2
        )
        process.send_signal(signal.SIGINT)
        process.wait()
    assert not list(tmp_path.glob("*.slurm/tasks.json"))
    shutil.copy("/bin/echo", helper)
    (tmp_path / "go").touch()

    resumed = peakmark(*GATED_RUN, "--resume", *command, env=slurm.env)

    assert resumed.returncode == 0, resumed.stderr
    assert started() == ["1", "1", "2", "2", "3"]


def test_the_array_of_a_killed_run_is_taken_over(
    stuck_run, in_background, peakmark, slurm, show_cases, started, tmp_path
):
    again = [*GATED_RUN, "--resume", *GATED_COMMAND]
    assert "in use by another run" in peakmark(*again, env=slurm.env).stderr
    stuck_run.kill()
    stuck_run.wait()
    damaged = next(tmp_path.glob("*.slurm/case-*.json"))
    lost = json.loads(damaged.read_text())["cases"][0]["params"][0]["value"]
    damaged.write_text("{")

    with in_background(*again) as resumed:
        assert any("Waiting for Slurm job" in line for line in resumed.stderr)
        (tmp_path / "go").touch()
        assert resumed.wait() == 0

    assert values(show_cases("out.json")) == ["1", "2", "3"]
    assert started() == sorted(["1", "2", "3", lost])


def test_a_run_resumes_after_slurm_has_forgotten_its_job(stuck_run, peakmark, slurm, tmp_path):
    os.killpg(stuck_run.pid, signal.SIGINT)
    stuck_run.wait()
    (tmp_path / "out.json.slurm/job").write_text("999999")
    (tmp_path / "go").touch()

    resumed = peakmark(*GATED_RUN, "--resume", *GATED_COMMAND, env=slurm.env)

    assert resumed.returncode == 0, resumed.stderr
    assert "2 of 3 cases done" in resumed.stderr


def test_a_night_resumes_after_a_cancelled_task(in_background, peakmark, slurm, started, tmp_path):
    command = json.dumps(GATED_COMMAND[1:])
    suite = f"[[benchmark]]\ncommand = {command}\nparams = {{ n = [1, 2, 3] }}\n"
    (tmp_path / "suite.toml").write_text(suite)
    nightly = ["nightly", "suite.toml", "--history", "history", "--no-report", "--slurm", *QUICKLY]
    with in_background(*nightly) as night:
        job = re.search(r"job (\d+)", night.stderr.readline())[1]
        wait_until(lambda: len(started()) == 3)
        slurm.ask("scancel", f"{job}_1")
        assert "task 1 is CANCELLED" in night.communicate()[1]
        assert night.returncode == 1
    assert not list(tmp_path.glob("history/suite/*/*.json"))

    (tmp_path / "go").touch()
    resumed = peakmark(*nightly, env=slurm.env)

    assert resumed.returncode == 0, resumed.stderr
    assert "Stored" in resumed.stdout
    assert started() == ["1", "2", "2", "3"]


def test_a_task_that_dies_is_reported_with_its_log(peakmark, slurm, tmp_path):
    # The user's own view of the queue must not hide the array.
    env = slurm.env | {"SQUEUE_PARTITION": "other"}
    option = f"--slurm-option=--export=ALL,PEAKMARK_ALLOCATOR_PATH={tmp_path}"
    flags = [option, "--allocator", "jemalloc", "-o", "100%j.json"]

    done = peakmark("run", "--slurm", *flags, "--", "true", env=env)

    assert done.returncode == 1
    assert re.search(r"\): task 0 is FAILED\n +\| peakmark: .*jemalloc", done.stderr), done.stderr
    assert not (tmp_path / "100%j.json").exists()


def test_an_outage_of_the_controller_is_waited_out(peakmark, slurm, tmp_path):
    squeue = tmp_path / "squeue"
    squeue.write_text(
        f'#!/bin/sh\nmkdir once && echo down >&2 && exit 1\nexec {shutil.which("squeue")} "$@"\n'
    )
    squeue.chmod(0o755)
    env = slurm.env | {"PATH": f"{tmp_path}:{slurm.env['PATH']}"}

    done = peakmark("run", "--slurm", *QUICKLY, "--", "true", env=env)

    assert done.returncode == 0, done.stderr
    assert "Slurm does not answer" in done.stderr


def test_set_ups_that_share_a_folder_take_turns(in_background, slurm):
    flags = ["--slurm-option=--hold", "-p", "n=1,2", "--setup", "seq {n} > in"]
    with in_background("run", "--slurm", *flags, "--", "sort", "in") as run:
        assert "one at a time" in run.stderr.readline()
        job = re.search(r"job (\d+)", run.stderr.readline())[1]
        assert "ArrayTaskThrottle=1" in slurm.ask("scontrol", "show", "job", job).split()


def test_a_refused_submission_leaves_nothing(peakmark, slurm, tmp_path):
    done = peakmark("run", "--slurm", "--slurm-partition", "nowhere", "--", "true", env=slurm.env)
    assert done.returncode == 2
    assert "invalid partition" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_folder_of_the_users_is_left_alone(peakmark, slurm, tmp_path):
    notes = tmp_path / "out.json.slurm/notes"
    notes.parent.mkdir()
    notes.touch()
    done = peakmark(*GATED_RUN, "--resume", "--", "true", env=slurm.env)
    assert done.returncode == 2
    assert list(notes.parent.iterdir()) == [notes]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--slurm"], "no sbatch in PATH"),
        (["--slurm-exclusive"], "requires --slurm"),
        (["--resume"], "requires --slurm"),
        (["--slurm", "--slurm-memory", "4000"], "with a unit"),
        (["--slurm", "--slurm-memory", "much"], "--slurm-memory"),
        (["--slurm", "--slurm-tasks", "0"], "1 or more"),
        (["--slurm", "--slurm-at-once", "-1"], "1 or more"),
        (["--slurm", "--slurm-option", "job.sh"], "not a whole option"),
        (["--slurm", "--slurm-option=-t"], "not a whole option"),
        (["--slurm", "--slurm-option=--array=1-3"], "leave out --array"),
    ],
)
def test_bad_flags_are_refused(peakmark, tmp_path, flags, complaint):
    done = peakmark("run", *flags, "--", shutil.which("true"), env={"PATH": str(tmp_path)})
    assert done.returncode == 2
    assert complaint in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_night_resumes_through_slurm(peakmark, in_background, slurm, started, tmp_path):
    night = ["nightly", "--history", "h", "--no-report", *GATED_RUN[1:-2], *GATED_COMMAND]
    with in_background(*night) as process:
        wait_until(lambda: len(list(tmp_path.glob("h/.unfinished/*/*.json"))) == 2)
        wait_until(lambda: len(started()) == 3)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    (tmp_path / "go").touch()

    resumed = peakmark(*night, env=slurm.env)

    assert resumed.returncode == 0, resumed.stderr
    assert started() == ["1", "2", "2", "3"]
    [stored] = tmp_path.glob("h/sh/*/*.night.json")
    cases = json.loads(stored.read_text())["cases"]
    assert [case["params"][0]["value"] for case in cases] == ["1", "2", "3"]
