"""A kill is put down to a lack of memory only if the kernel says so. Here its files are made up;
test_real_kernel.py has a kernel that kills."""

import shlex
import subprocess

import pytest
from holding import MIB, name_of

MOUNTS = """mount --bind vmstat /proc/vmstat && mount --bind groups /sys/fs/cgroup && exec "$@" """
COUNT_ON_MACHINE = r"printf 'nr_free_pages 999999999\noom_kill 1\n' 1<>vmstat"


@pytest.fixture
def killed(sandboxed, peakmark_binary, memory, show_cases, tmp_path):
    """Profiles a worker whose parent runs `events` and kills it, in a container of 100 MiB."""

    def run(events):
        (tmp_path / "vmstat").write_text("nr_free_pages 999999999\noom_kill 0\n")
        files = {
            "memory.stat": "",
            "cgroup.type": "",
            "memory.max": 100 * MIB,
            "memory.events": "max 0\noom 0\noom_kill 0\n",
            "memory/memory.stat": "",
            "memory/memory.limit_in_bytes": 100 * MIB,
            "memory/memory.failcnt": 0,
            "memory/memory.oom_control": "under_oom 0\noom_kill 0\n",
        }
        (tmp_path / "groups/memory").mkdir(parents=True)
        for name, text in files.items():
            (tmp_path / "groups" / name).write_text(str(text))
        worker = shlex.join(map(str, memory("until-killed 80")))
        job = f"{worker} & until [ -e ready ]; do sleep .1; done; sleep .3; "
        job += f"{events}; kill -9 $!; wait"
        command = [
            peakmark_binary,
            "profile",
            "--name=job",
            "-o",
            "out.json",
            "--",
            "sh",
            "-c",
            job,
        ]
        ran = subprocess.run(
            sandboxed(MOUNTS, *command), cwd=tmp_path, capture_output=True, text=True
        )
        return show_cases("out.json")[0], ran.stderr.splitlines()[0]

    return run


def count_in_container(hits):
    return (
        f"printf 'max 0\\noom {hits}\\noom_kill 1\\n' >groups/memory.events; "
        f"echo {hits} >groups/memory/memory.failcnt; "
        "printf 'under_oom 0\\noom_kill 1\\n' >groups/memory/memory.oom_control; "
        + COUNT_ON_MACHINE
    )


def test_the_first_line_names_the_worker_and_the_limit(killed):
    case, first_line = killed(count_in_container(1))

    kill = case["out_of_memory"]
    assert first_line.startswith("job had ")
    assert first_line.endswith(
        f"/memory (pid {kill['pid']}) killed for lack of memory: "
        "it reached its container's limit of 100.0 MiB, and exited with 0"
    )
    assert (kill["limit_of"], kill["limit_bytes"], kill["is_the_command"]) == (
        "container",
        100 * MIB,
        False,
    )
    assert name_of(case["holders"][0]) == "take_heap"


def test_a_limit_that_was_not_reached_is_not_named(killed):
    case, first_line = killed(count_in_container(0))

    assert (case["out_of_memory"]["limit_of"], case["out_of_memory"]["limit_bytes"]) == (
        "unknown",
        None,
    )
    assert "killed for lack of memory, at a limit that cannot be seen" in first_line


@pytest.mark.parametrize(
    "events",
    ["true", COUNT_ON_MACHINE, count_in_container(1) + "; sleep 2"],
    ids=["no kill", "in another container", "long before"],
)
def test_any_other_sigkill_is_only_a_sigkill(killed, events):
    case, first_line = killed(events)

    assert "out_of_memory" not in case
    assert "lack of memory" not in first_line
    assert any("SIGKILL" in warning for warning in case["warnings"])
