"""Against cgroups that kill, on Debian's kernel in an emulated machine.

Run with -s to see the table of docs/accuracy.md.
"""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from holding import MIB, PROGRAMS_DIR, about, footprint_of, held_by, name_of

pytestmark = pytest.mark.full

HERE = Path(__file__).parent
JOBS = {
    "One block": "./memory heap 100",
    "A brief spike": "./memory spike 100",
    "1 GiB reserved, 64 MiB touched": "./memory reserved 64",
    "Small blocks in a thread": "./memory thread 64",
    "400 threads' stacks": "./memory stacks 50 400 3",
    "8 workers": "./memory workers 16 8 2",
    "4 forks that only read": "./memory inherited 100 4 2",
    "3 forks that write": "./memory copied 32 3 2",
    "Shared memory, 4 forks": "./memory shared-by-forks 100 4 2",
    "System V segment": "./memory sysv 100",
    "Written to memfd": "./memory memfd-written 100",
    "A closed file in a tmpfs": "sh -c 'head -c 100M /dev/zero >/dev/shm/table'",
    "Static, 8 workers": "./static workers 16 8 2",
    "A Python pool of 4": "/usr/bin/python3 pool.py",
    "g++ on one file": "g++ -fsyntax-only source.cpp",
}


@pytest.fixture
def in_machine(peakmark_binary, memory, tmp_path):
    """Runs a script there, in the test's folder, and gives what it printed."""
    if not shutil.which("qemu-system-x86_64"):
        pytest.skip("needs qemu-system-x86: run scripts/setup full")
    shutil.copy(memory("")[0], tmp_path / "memory")
    shutil.copy(memory("", "-static")[0], tmp_path / "static")
    shutil.copy(PROGRAMS_DIR / "pool.py", tmp_path)
    (tmp_path / "source.cpp").write_text("#include <map>\n#include <string>\n#include <vector>\n")

    def run(script, **variables):
        (tmp_path / "script").write_text(
            f"PATH={shlex.quote(str(peakmark_binary.parent))}:$PATH\n{script}\ntrue"
        )
        command = [HERE.parents[1] / "scripts/vm/run", "script"]
        ran = subprocess.run(
            command,
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=3000,
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    return run


@pytest.mark.parametrize("job", JOBS)
def test_the_footprint_is_the_smallest_limit_that_the_job_survives(
    in_machine, show_cases, tmp_path, job
):
    # The first run brings the programs into the page cache, as on a machine that has run them.
    in_machine(f"""
        /usr/bin/time -f %M -o time {JOBS[job]}; rm -f /dev/shm/*
        peakmark run --repeats 1 --setup 'rm -f /dev/shm/*' -o run.json -- {JOBS[job]}
        rm -f /dev/shm/*
        peakmark profile -o profile.json -- {JOBS[job]}; rm -f /dev/shm/*
        bash {HERE}/smallest_limit.sh 8 200 {JOBS[job]} >limit""")

    limit = int((tmp_path / "limit").read_text())
    [ran], [profiled] = show_cases("run.json"), show_cases("profile.json")
    heap = ran["metrics"]["peak_heap_bytes"]
    heap = "n/a" if heap is None else f"{heap / MIB:.1f}"
    print(
        f"\n| {job} | {limit} | {footprint_of(ran):.1f} | {footprint_of(profiled):.1f}"
        f" | {int((tmp_path / 'time').read_text()) / 1024:.1f} | {heap} |"
    )
    assert (footprint_of(ran), footprint_of(profiled)) == (about(limit), about(limit))


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_kill_is_named_with_its_limit_and_holders(in_machine, show_cases, tmp_path, version):
    in_machine(
        """
        in-container 100M peakmark profile -o command.json -- ./memory heap 300 2>command.txt
        in-container 100M peakmark profile -o worker.json -- ./memory lost-worker 300 2>worker.txt
        in-container 100M peakmark profile -o static.json -- ./static lost-worker 300
        peakmark profile -o inside.json -- in-container 100M ./memory heap 300
        echo 1 >/proc/sys/vm/overcommit_memory
        peakmark profile -o machine.json -- ./memory heap 3000 2>machine.txt
        in-container 100M peakmark profile -o other.json -- sh -c 'kill -9 $$'""",
        CGROUP_VERSION=version,
    )

    def first_line(name):
        return (tmp_path / name).read_text().splitlines()[0]

    limit = "for lack of memory: it reached its container's limit of 100.0 MiB"
    assert first_line("command.txt") == f"memory was killed {limit}"
    assert first_line("worker.txt").endswith(f"killed {limit}, and exited with 0")
    assert first_line("machine.txt").startswith(
        "memory was killed for lack of memory: the machine's 1.9 GiB"
    )
    for name in ("command", "worker", "static", "inside"):
        [case] = show_cases(f"{name}.json")
        assert case["out_of_memory"]["limit_bytes"] == 100 * MIB, name
        assert held_by(case, "untraced" if name == "static" else "take_heap") > 80, name
    assert "out_of_memory" not in show_cases("other.json")[0]


def test_a_job_that_only_the_probe_gets_killed_still_has_its_figure(in_machine, show_cases):
    in_machine("""
        in-container 110M peakmark run --stacks --repeats 1 -o run.json -- ./memory tiny-blocks 100
        in-container 110M peakmark profile -o profile.json -- ./memory tiny-blocks 100""")

    [ran], [profiled] = show_cases("run.json"), show_cases("profile.json")
    assert (ran["status"], footprint_of(ran), ran["metrics"]["peak_heap_bytes"]) == (
        "ok",
        about(100),
        None,
    )
    assert any("under the probe, and not without it" in warning for warning in ran["warnings"])
    assert any("peakmark itself held" in warning for warning in profiled["warnings"])


NFS = """
    mkdir /tmp/served /tmp/out
    mount -t tmpfs none /var/lib && mkdir -p /var/lib/nfs/v4recovery
    touch /var/lib/nfs/etab /var/lib/nfs/rmtab
    mount -t nfsd none /proc/fs/nfsd && echo 10 | tee /proc/fs/nfsd/nfsv4{grace,lease}time
    PATH=$tools/usr/sbin:$PATH
    exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check 127.0.0.1:/tmp/served
    rpc.mountd -N 3 && rpc.nfsd -N 3 -H 127.0.0.1
    busybox mount -t nfs4 -o vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1 127.0.0.1:/ /tmp/out
"""


@pytest.mark.parametrize("file_system", ["ext4", "nfs"])
def test_a_job_that_dies_with_peakmark_is_recovered(
    in_machine, peakmark, show_cases, tmp_path, file_system
):
    tools = HERE.parents[1] / ".venv/nfs"
    if file_system == "nfs" and not tools.exists():
        pytest.skip("needs the programs of an NFS server: run scripts/setup full")

    said = in_machine(f"""
        tools={shlex.quote(str(tools))}
        {NFS if file_system == "nfs" else "mkdir /tmp/out"}
        echo "on $(stat -fc%T /tmp/out)"
        peakmark profile -o /tmp/out/whole.json -- ./memory workers 10 3
        OOM_GROUP=1 in-container 100M peakmark profile -o /tmp/out/job.json -- ./memory workers 60 3
        echo "exit code $?, /dev/shm has [$(ls -A /dev/shm)]"
        cp -a /tmp/out .
        peakmark recover /tmp/out/job.json
        echo left: $(ls -A /tmp/out)""")

    assert ("on nfs" in said) == (file_system == "nfs"), said
    assert "exit code 137, /dev/shm has []" in said
    assert "left: job.json whole.json\n" in said
    assert held_by(show_cases("out/whole.json")[0], "take_heap") == about(30)
    assert "its container's limit 100.0 MiB" in peakmark("recover", "out/job.json").stdout
    [case] = show_cases("out/job.json")
    assert (name_of(case["holders"][0]), held_by(case, "take_heap") > 70) == ("take_heap", True)
