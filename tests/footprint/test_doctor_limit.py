"""What `doctor` says of the container's limit. The cgroup's files are made up, in both versions."""

import json
import subprocess

import pytest
from holding import MIB

GROUP = {"memory.stat": "", "memory/memory.stat": ""}
ROOT = GROUP | {"memory/release_agent": ""}
LIMITED = GROUP | {
    "cgroup.type": "",
    "memory.max": 900 * MIB,
    "memory.events": "max 0\noom 0\noom_kill 0\n",
    "memory/memory.limit_in_bytes": 900 * MIB,
    "memory/memory.oom_control": "under_oom 0\noom_kill 0\n",
}


@pytest.mark.parametrize(
    ("files", "limit", "kills"),
    [
        (LIMITED, "found: 900.0 MiB, set in /sys/fs/cgroup", "this cgroup's own count"),
        (ROOT, "found: none but the machine's", "the machine's count"),
        (GROUP | {"cgroup.type": ""}, "missing: This container shows none", "the machine's count"),
        ({}, "missing: No memory cgroup", "the machine's count"),
    ],
    ids=["a limit", "no limit", "a hidden limit", "no cgroups"],
)
def test_it_gives_the_limit_that_a_job_would_have(
    sandboxed, peakmark_binary, tmp_path, files, limit, kills
):
    (tmp_path / "groups/memory").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / "groups" / name).write_text(str(text))
    command = sandboxed('mount --bind groups /sys/fs/cgroup && exec "$@"', peakmark_binary)
    # With no drivers and no Python to try, the rest of the examination is quick.
    environment = {"PATH": "/usr/bin:/bin", "OCL_ICD_VENDORS": str(tmp_path), "PYTHONHOME": "none"}

    printed = subprocess.check_output([*command, "doctor", "--json"], cwd=tmp_path, env=environment)

    found = {
        one["name"]: f"{one['state']}: {one['detail']}" for one in json.loads(printed)["findings"]
    }
    assert found["memory limit"].startswith(limit)
    assert found["OOM kills"].endswith(kills)
