"""The probe where glibc has neither `_dl_find_object` nor `__libc_single_threaded`.

A copy of it asks for other names, which the loader leaves null. tests/install has a real old glibc.
"""

import re
import shutil
import subprocess
import sys

import pytest
from test_unwinder import (  # noqa: F401
    test_a_library_at_an_unloaded_ones_address_has_its_own_sites,
    test_a_librarys_constructor_has_a_whole_stack,
    test_a_stack_goes_on_through_generated_code_by_its_frame_pointer,
)

RECENT = (b"_dl_find_object", b"__libc_single_threaded")
# Each of these is in glibc 2.28 too, under an earlier version.
RENEWED = {b"dlvsym", b"stat"}


@pytest.fixture(scope="module")
def peakmark_binary(peakmark_binary, build_dir, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("old glibc")
    shutil.copytree(build_dir / "bin", prefix / "bin")
    shutil.copytree(
        build_dir / "libexec", prefix / "libexec", ignore=shutil.ignore_patterns("scenarios")
    )
    (prefix / "lib").symlink_to(build_dir / "lib")
    probe = prefix / "libexec/peakmark/libpeakmark-probe.so"
    code = probe.read_bytes()
    for name in RECENT:
        assert name + b"\0" in code
        code = code.replace(name + b"\0", name.upper() + b"\0")
    probe.write_bytes(code)
    return prefix / "bin/peakmark"


@pytest.mark.parametrize("name", ["probe", "guard", "cuda"])
def test_what_is_preloaded_needs_nothing_that_came_after_2_28(name, build_dir):
    library = build_dir / f"libexec/peakmark/libpeakmark-{name}.so"

    listing = subprocess.check_output(["nm", "--dynamic", "--undefined-only", library])

    needed = re.findall(rb" U (\w+)@GLIBC_2\.(\d+)", listing)
    assert needed
    assert {symbol for symbol, minor in needed if int(minor) > 28} <= RENEWED


def test_threads_may_load_and_unload_libraries_while_others_allocate(program, profile):
    names = ["one", "two", "three"]
    plugins = [program("plugin.c", "-shared", "-fPIC", f"-DNAME={name}") for name in names]

    case = profile([program("churning_loader.c"), *plugins])

    assert case["status"] == "ok"
    sites = [site for site in case["peak_sites"] if site["blame"]["function"] in names]
    assert sum(site["allocations"] for site in sites) == 600


def test_a_python_line_is_blamed(profile, tmp_path):
    (tmp_path / "job.py").write_text("import ctypes, sqlite3\nblock = bytearray(30 << 20)\n")

    largest = profile([sys.executable, "job.py"])["peak_sites"][0]

    assert (largest["blame"]["file"][-6:], largest["blame"]["line"]) == ("job.py", 2)
    assert largest["bytes"] == (30 << 20) + 1
