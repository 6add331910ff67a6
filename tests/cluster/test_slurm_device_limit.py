"""--limit-device reaches a Slurm task, and the arguments that run a case again."""

import sys
from pathlib import Path

import pytest

MIB = 1 << 20
POCL = Path("/etc/OpenCL/vendors/pocl.icd")
HOLD = (
    "import sys, pyopencl as cl; "
    "cl.Buffer(cl.create_some_context(False), cl.mem_flags.READ_WRITE, int(sys.argv[1]))"
)


@pytest.mark.skipif(not POCL.exists(), reason="PoCL is missing: run scripts/setup")
def test_the_limit_holds_on_a_node_and_in_a_rerun(peakmark, show_cases, slurm):
    env = slurm.env | {"OCL_ICD_VENDORS": str(POCL)}
    flags = ["--repeats=1", "--limit-device=2MiB", "-p", f"n={2 * MIB},{2 * MIB + 1}"]

    done = peakmark(
        "run", "--slurm", *flags, "-o", "r.json", "--", sys.executable, "-c", HOLD, "{n}", env=env
    )

    assert done.returncode == 1, done.stderr
    fits, refused = show_cases("r.json")
    assert (fits["status"], fits["metrics"]["peak_device_bytes"]) == ("ok", 2 * MIB)

    peakmark("run", "-o", "again.json", *refused["run_arguments"], env=env)

    for case in refused, *show_cases("again.json"):
        assert (case["status"], case["limits"]["device_bytes"]) == ("over_budget", 2 * MIB)
        assert case["failed_allocations"][0]["bytes"] == 2 * MIB + 1
