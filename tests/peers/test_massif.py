"""On real programs, the peak heap is the one that valgrind's massif finds."""

import random
import re
import subprocess

import pytest

SQL = """
CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
  SELECT i, printf('%0100d', i * 7919) AS text FROM n;
CREATE INDEX by_text ON t(text);
SELECT count(DISTINCT text) FROM t;
"""
PYTHON = "import json; json.loads(json.dumps([[n] * 100 + ['x' * 900] for n in range(2000)]))"
# sort sizes its buffer from the free memory unless told, and valgrind changes that.
COMMANDS = {
    "sqlite3": ["sqlite3", ":memory:", SQL],
    "xz": ["xz", "-3", "--threads=1", "--stdout", "words.txt"],
    "sort": ["sort", "--parallel=1", "--buffer-size=16M", "words.txt"],
    "python3": ["/usr/bin/python3", "-I", "-c", PYTHON],
}
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C"}


def run_peer(command, folder):
    return subprocess.run(
        command,
        cwd=folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        timeout=600,
    )


def massif_peak_bytes(command, folder):
    options = ["--peak-inaccuracy=0", "--depth=1", "--massif-out-file=massif.out"]
    run_peer(["valgrind", "--tool=massif", *options, *command], folder)
    return max(map(int, re.findall(r"mem_heap_B=(\d+)", (folder / "massif.out").read_text())))


@pytest.mark.parametrize("name", COMMANDS)
def test_peak_heap_is_within_a_thousandth_of_massifs(name, peakmark, show_cases, tmp_path):
    words = random.Random(1).randbytes(100_000).hex("\n", 8)
    (tmp_path / "words.txt").write_text(words)
    expected = massif_peak_bytes(COMMANDS[name], tmp_path)

    ran = peakmark("run", "--repeats", 1, "-o", "out.json", "--", *COMMANDS[name], env=ENVIRONMENT)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    [case] = show_cases("out.json")
    assert expected > 1 << 20, "too small a peak would hide in the tolerance"
    assert case["metrics"]["peak_heap_bytes"] == pytest.approx(expected, abs=expected / 1000 + 4096)
