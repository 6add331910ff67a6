"""Whom `peakmark profile` blames, from end to end."""

import os
import re
import shutil
from pathlib import Path

import pytest
from naming import line_of, run, tool

MIB = 2**20
MANGLINGS = ["", " -Csymbol-mangling-version=v0"]


def place_of(entry):
    return Path(entry["blame"]["file"]).name, entry["blame"]["line"]


@pytest.fixture
def save_past_the_limit(peakmark, show_cases, tmp_path):
    def profile(program):
        done = peakmark(
            *["profile", "--limit-heap", "24MiB", "-o", "save.json"],
            *["--", program, "16", "array.bin"],
            env=os.environ | {"RUST_BACKTRACE": "0"},
        )
        (case,) = show_cases(tmp_path / "save.json")
        assert (case["status"], case["signal"]) == ("over_budget", "SIGABRT")
        (failure,) = case["failed_allocations"]
        assert failure["bytes"] == failure["holders"][0]["bytes"] == 16 * MIB
        return failure, done.stderr

    return profile


@pytest.mark.parametrize("mangling", MANGLINGS)
def test_a_hidden_copy_in_rust_is_blamed_on_the_copying_line(sample, save_past_the_limit, mangling):
    failure, summary = save_past_the_limit(sample("rustc -g" + mangling))

    copy_line = line_of("save_array.rs", "// the copy")
    array = failure["holders"][0]
    assert failure["blame"]["function"] == "<alloc::vec::Vec<f64> as save_array::Encode>::encode"
    assert place_of(failure) == ("save_array.rs", copy_line)
    assert array["blame"]["function"] == "save_array::build_features"
    assert place_of(array) == ("save_array.rs", line_of("save_array.rs", "// the array"))
    assert f"save_array.rs:{copy_line}" in summary


@pytest.mark.parametrize("mangling", MANGLINGS)
def test_without_debug_information_the_blame_is_still_the_users_function(
    sample, save_past_the_limit, mangling
):
    failure, _ = save_past_the_limit(sample("rustc" + mangling))

    # Which of the two depends on what the compiler inlines.
    assert failure["blame"]["function"].endswith(
        ("save_array::Encode>::encode", "save_array::main")
    )
    assert failure["blame"]["line"] == 0


def test_a_program_rebuilt_during_the_run_gets_offsets_and_a_warning(
    sample, peakmark, show_cases, tmp_path
):
    shutil.copy(sample("gcc -g"), tmp_path / "job")
    shutil.copy(sample("gcc -g -O0"), tmp_path / "rebuilt")

    peakmark("profile", "-o", "job.json", "--", "sh", "-c", "./job; mv rebuilt job")

    (case,) = show_cases(tmp_path / "job.json")
    assert [warning for warning in case["warnings"] if "/job was replaced" in warning]
    assert "make_rows" not in (tmp_path / "job.json").read_text()


def test_a_program_that_is_started_through_the_loader_has_its_names(profile, tmp_path):
    (tmp_path / "job.c").write_text(
        "#include <stdlib.h>\n#include <unistd.h>\n"
        'int main(void) { return chdir("/") || !malloc(1 << 20); }\n'
    )
    run("gcc", "-g", "job.c", "-o", "job", cwd=tmp_path)
    loader = re.search(r"interpreter: (.*)\]", run("readelf", "-l", tmp_path / "job").stdout)[1]

    case = profile(loader, "./job")

    assert place_of(case["peak_sites"][0]) == ("job.c", 3)
    assert not case["warnings"]


def test_a_stripped_program_says_which_flag_would_name_it(sample, profile):
    (warning,) = profile(sample("gcc -s"))["warnings"]

    assert "Build it with -g and without -s" in warning


def test_a_stripped_system_program_says_which_package_would_name_it(profile):
    tool("dpkg")

    case = profile("dd", "if=/dev/zero", "of=/dev/null", "bs=8M", "count=1")

    if case["peak_sites"][0]["blame"]["function"]:
        pytest.skip("dd has its debug symbols here")
    (warning,) = case["warnings"]
    assert "coreutils-dbgsym" in warning


def test_a_small_stripped_tool_gets_no_warning_however_often_it_runs(profile):
    loop = "for i in $(seq 40); do dd if=/dev/zero of=/dev/null bs=100K count=1; done"

    case = profile("sh", "-c", loop)

    assert sum(process["metrics"]["peak_heap_bytes"] for process in case["processes"]) > 2 << 20
    assert case["warnings"] == []
