"""Peak RSS is the one that GNU time finds with no probe, whatever launched peakmark."""

import statistics
import subprocess
import sys

import pytest

MIB = 1 << 20
# A million small blocks make the probe's own tables large.
COMMANDS = {
    "tiny": ["true"],
    "large_block": ["/usr/bin/python3", "-I", "-c", "block = b'x' * (64 << 20)"],
    "small_blocks": [
        *("env", "PYTHONMALLOC=malloc", "/usr/bin/python3", "-c"),
        "blocks = [str(n) for n in range(1_000_000)]",
    ],
}
# The kernel carries a resident high-water mark across exec, into the next program's figure.
HEAVY_LAUNCHER = "import os, sys; held = b'x' * (300 << 20); os.execv(sys.argv[1], sys.argv[1:])"


def unprobed_rss_bytes(command):
    ran = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, check=True)
    return int(ran.stderr.splitlines()[-1]) * 1024


@pytest.mark.parametrize("name", COMMANDS)
def test_peak_rss_is_the_programs_own(name, peakmark_binary, show_cases, tmp_path):
    expected = statistics.median(unprobed_rss_bytes(COMMANDS[name]) for _ in range(3))

    run = [peakmark_binary, "run", "--repeats", "3", "-o", "out.json", "--", *COMMANDS[name]]
    subprocess.run([sys.executable, "-c", HEAVY_LAUNCHER, *run], cwd=tmp_path, check=True)

    [case] = show_cases("out.json")
    assert case["metrics"]["peak_rss_bytes"] == pytest.approx(expected, abs=expected * 0.02 + MIB)
