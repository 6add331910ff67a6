"""Reserved huge pages are resident memory, though the kernel's RSS leaves them out."""

import subprocess

import pytest

MIB = 1 << 20
HELD_MIB = 32


@pytest.fixture
def hold(program):
    def command(way, *flags):
        words = [program("huge_pages.c", *flags), way, str(HELD_MIB)]
        if subprocess.run(words, check=False).returncode != 0:
            pytest.skip("needs 32 MiB of huge pages: run sysctl vm.nr_overcommit_hugepages=16")
        return words

    return command


def is_held(value):
    return HELD_MIB <= value / MIB < HELD_MIB + 4


@pytest.mark.parametrize("way", ["anonymous", "memfd", "segment"])
def test_they_are_in_the_rss_and_its_parts(way, hold, profile):
    case = profile(hold(way))

    assert is_held(case["metrics"]["peak_rss_bytes"])
    assert is_held(case["rss_breakdown"]["rss_bytes"])
    assert way == "segment" or case["metrics"]["peak_mapped_bytes"] == HELD_MIB * MIB


def test_they_are_in_the_gated_rss_of_a_static_program(hold, peakmark, show_cases):
    peakmark("run", "--repeats", 1, "-o", "out.json", "--", *hold("memfd", "-static"))

    assert is_held(show_cases("out.json")[0]["metrics"]["peak_rss_bytes"])


def test_shared_ones_count_once_against_a_limit(hold, profile):
    case = profile(hold("shared"), "--limit-rss", f"{2 * HELD_MIB}MiB")

    assert case["status"] == "ok"
    assert is_held(case["metrics"]["peak_tree_pss_bytes"])
