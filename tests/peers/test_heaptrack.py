"""On real programs, the temporary allocations are those that heaptrack counts."""

import re

import pytest
from test_massif import COMMANDS, ENVIRONMENT, run_peer


def heaptrack_counts(command, folder):
    """From its recorder, which compares addresses. Its viewers compare only stacks and sizes."""
    ran = run_peer(["heaptrack", "-o", "trace", *command], folder)
    return {name: int(count) for name, count in re.findall(rb"\t([a-z ]+):\s+(\d+)", ran.stderr)}


@pytest.mark.parametrize("name", ["sqlite3", "python3"])
def test_temporary_allocations_are_heaptracks(name, peakmark, show_cases, tmp_path):
    expected = heaptrack_counts(COMMANDS[name], tmp_path)

    ran = peakmark("profile", "-o", "out.json", "--", *COMMANDS[name], env=ENVIRONMENT)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    sites = [site for site in show_cases("out.json")[0]["peak_sites"] if site["memory"] == "heap"]
    assert expected[b"temporary allocations"] > 100
    # Each tool adds variables to the environment, which Python copies.
    assert sum(site["temporary_allocations"] for site in sites) == pytest.approx(
        expected[b"temporary allocations"], abs=5
    )
