"""A program built with one of GCC's sanitizers runs as it does alone, and is measured."""

import re
import subprocess

import pytest

MIB = 1 << 20


@pytest.fixture(params=["address", "thread"])
def sanitized(request, program):
    binary = program("sanitized.cpp", f"-fsanitize={request.param}")
    alone = subprocess.run([binary], capture_output=True, text=True)
    if alone.returncode != 0:
        pytest.skip(f"this sanitizer does not work on this machine: {alone.stderr[:200]}")
    return binary


@pytest.mark.parametrize("flags", [(), ("--limit-heap", "1GiB")])
def test_a_sound_program_passes(flags, sanitized, profile):
    case = profile([sanitized], *flags)

    assert case["status"] == "ok", case["ran"].stderr
    assert (case["peak_sites"][0]["bytes"], case["peak_sites"][0]["blame"]["line"]) == (
        16 * MIB,
        18,
    )


def test_a_program_with_its_own_sanitizer_defaults_starts(program, profile, tmp_path):
    defaults = tmp_path / "defaults.cpp"
    defaults.write_text('extern "C" const char* __asan_default_options() { return "color=never"; }')
    binary = program("sanitized.cpp", "-fsanitize=address", defaults)
    if subprocess.run([binary], capture_output=True).returncode != 0:
        pytest.skip("AddressSanitizer does not work on this machine")

    case = profile([binary])

    assert (case["status"], case["peak_sites"][0]["bytes"]) == ("ok", 16 * MIB)


def test_a_bug_is_still_caught(sanitized, profile):
    alone = subprocess.run([sanitized, "bug"], capture_output=True, text=True)

    case = profile([sanitized, "bug"])

    assert case["exit_code"] == alone.returncode != 0
    assert re.search("Sanitizer: (heap-use-after-free|data race)", case["ran"].stderr)
