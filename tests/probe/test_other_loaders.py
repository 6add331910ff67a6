"""A program that cannot load the probe or an allocator runs as it does alone, and says nothing."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

MIB = 1 << 20
HOLDER = """
#include <stdlib.h>
#include <string.h>
char* volatile block;
int main(void) { memset(block = malloc(40 << 20), 1, 40 << 20); }
"""
EXITS_ON_I386 = ".globl _start\n_start: movl $1, %eax; xorl %ebx, %ebx; int $0x80\n"


def build_with_musl(binary):
    if shutil.which("musl-gcc") is None:
        pytest.skip("needs musl-gcc: install musl-tools")
    subprocess.run(["musl-gcc", "-xc", "-", "-o", binary], input=HOLDER, text=True, check=True)


def build_for_32_bits(binary):
    if platform.machine() != "x86_64" or not Path("/lib/ld-linux.so.2").exists():
        pytest.skip("needs the 32-bit loader of x86: install libc6-i386")
    command = ["cc", "-m32", "-nostdlib", "-pie", "-xassembler", "-", "-o", binary]
    subprocess.run(command, input=EXITS_ON_I386, text=True, check=True)
    try:
        subprocess.run([binary], check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this kernel or container does not run 32-bit programs")


@pytest.fixture(scope="module")
def musl(tmp_path_factory):
    binary = tmp_path_factory.mktemp("musl") / "holder"
    build_with_musl(binary)
    return binary


@pytest.fixture(scope="module", params=[build_with_musl, build_for_32_bits])
def stranger(request, tmp_path_factory):
    binary = tmp_path_factory.mktemp("stranger") / "stranger"
    request.param(binary)
    return binary


def assert_undisturbed(case):
    assert case["status"] == "ok"
    # peakmark's own summary starts with the name of the case.
    assert case["ran"].stderr.startswith(case["name"])


def test_a_musl_program_has_its_rss_and_a_reason(musl, profile):
    case = profile([musl])

    assert case["metrics"]["peak_heap_bytes"] is None
    assert case["metrics"]["peak_rss_bytes"] == pytest.approx(40 * MIB, rel=0.1)
    assert "musl" in case["warnings"][0]


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_as_the_command(allocator, stranger, profile):
    assert_undisturbed(profile([stranger], "--allocator", allocator))


@pytest.mark.parametrize("way", ["execv", "execvp", "fexecve", "system", "posix_spawnp"])
def test_as_a_child(way, stranger, program, profile):
    found = os.environ | {"PATH": f"/nowhere:{stranger.parent}:{os.environ['PATH']}"}

    case = profile([program("starter.c"), way, stranger], "--allocator", "jemalloc", env=found)

    assert_undisturbed(case)


@pytest.mark.parametrize("launcher", [[], ["env"]])
def test_as_the_interpreter_of_a_script(launcher, stranger, profile, tmp_path):
    script = tmp_path / "script"
    script.write_text(f"#! {stranger} flag\n")
    script.chmod(0o755)

    assert_undisturbed(profile([*launcher, script], "--allocator", "jemalloc"))


def test_the_pass_without_the_probe_gives_the_allocator_to_the_same_children(
    stranger, peakmark, tmp_path
):
    script = f"{stranger} 2>>errors && env -i grep -c jemalloc /proc/self/maps >>loaded"

    ran = peakmark("run", "--repeats", 1, "--allocator", "jemalloc", "--", "sh", "-c", script)

    assert (ran.returncode, (tmp_path / "errors").read_text()) == (0, "")
    assert [int(count) > 0 for count in (tmp_path / "loaded").read_text().split()] == [True, True]


def test_what_the_user_preloads_is_left_in(musl, profile, tmp_path):
    source = '#include <stdio.h>\n#include <stdlib.h>\nint main() { puts(getenv("LD_PRELOAD")); }'
    subprocess.run(["musl-gcc", "-xc", "-", "-o", tmp_path / "show"], input=source, text=True)

    case = profile(["sh", "-c", "LD_PRELOAD=first.so:$LD_PRELOAD:last.so ./show"])

    assert case["ran"].stdout == "first.so:last.so\n"


def test_musl_can_take_the_probe_from_a_static_parent(musl, program, profile):
    assert_undisturbed(profile([program("starter.c", "-static"), "execv", musl]))
