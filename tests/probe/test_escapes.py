"""Where the probe is shut out or interrupted, the program is unchanged and the loss is stated."""

import os
import resource
import shutil
import subprocess

import pytest

MIB = 1 << 20

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user or root")


@pytest.mark.parametrize(
    "route",
    [
        "no_descriptors",
        "no_file_size",
        pytest.param("other_root", marks=needs_root),
        pytest.param("other_user", marks=needs_root),
    ],
)
def test_a_brief_child_with_no_record_is_not_passed_over(route, program, profile):
    case = profile([program("escapes.c"), route])

    assert case["status"] == "ok"
    assert [process["metrics"]["peak_heap_bytes"] for process in case["processes"]] == [1000, None]
    assert case["metrics"]["peak_heap_bytes"] is None
    assert "left no record" in case["warnings"][0]


@needs_root
def test_the_loader_does_not_complain_in_a_chroot(program, profile, tmp_path):
    actor = program("actor.c")
    libraries = subprocess.check_output(["ldd", actor], text=True).split()
    for path in [str(actor), *(word for word in libraries if word.startswith("/"))]:
        copy = tmp_path / "root" / path.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)

    case = profile([shutil.which("chroot", path="/usr/sbin:/usr/bin"), "root", actor, "say", 7])

    assert case["ran"].stdout == "07\n"
    assert "ld.so" not in case["ran"].stderr
    assert "left no record" in case["warnings"][0]


@pytest.mark.parametrize("route", ["jump_from_mmap", "jump_from_realloc"])
def test_counting_goes_on_after_a_handler_jumps_out(route, program, profile):
    case = profile([program("escapes.c"), route])

    assert (case["metrics"]["peak_heap_bytes"], case["warnings"]) == (64 * MIB, [])


@pytest.mark.parametrize("route", ["failed_mremap", "failed_mprotect"])
def test_a_mapping_that_cannot_grow_is_a_failed_allocation(route, program, profile):
    case = profile([program("escapes.c"), route])

    [failure] = case["failed_allocations"]
    assert (case["status"], failure["bytes"]) == ("ok", 1 << 30)
    assert failure["blame"]["function"] == route


def test_a_file_size_limit_is_an_error_and_leaves_nothing_behind(peakmark, tmp_path):
    def forbid_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    ran = peakmark("profile", "--", "true", preexec_fn=forbid_files)

    assert ran.returncode == 125
    assert "File too large" in ran.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_functions_of_mimalloc_3_are_counted(program, profile):
    library = program("mimalloc_3.c", "-shared", "-fPIC", "-DLIBRARY")

    metrics = profile([program("mimalloc_3.c", library)])["metrics"]

    counted = [metrics[name] for name in ("peak_heap_bytes", "allocations", "leaked_bytes")]
    assert counted == [10_000, 16, 0]


@pytest.mark.parametrize("flags", ["-fPIE -pie", "-fno-pic -no-pie"])
def test_deep_binding_is_followed_however_dlopen_is_imported(flags, program, profile):
    library = program("deep_opener.c", "-DLIBRARY", "-shared", "-fPIC")

    case = profile([program("deep_opener.c", *flags.split()), library])

    largest = case["peak_sites"][0]
    assert (largest["blame"]["function"], largest["bytes"]) == ("take", 3 << 20)
