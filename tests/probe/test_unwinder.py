"""The probe's unwinder gives libunwind's stacks, frame by frame."""

import itertools
import json
import platform
from collections import Counter
from pathlib import Path

import pytest

MARKED_BYTES = 7919

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="stacks need x86-64")


def recorded_stacks(results_file):
    profile = json.loads(results_file.read_text())["cases"][0]["profile"]
    stacks = Counter()
    for _, stack, _, _, allocations, allocated_bytes, *_ in profile["processes"][0]["sites"]:
        if allocated_bytes != allocations * MARKED_BYTES:
            continue
        offsets = []
        while stack is not None:
            frame, stack = profile["stacks"][stack]
            offset, is_inlined = profile["frames"][frame][4:6]
            if not is_inlined:
                offsets.append(offset)
        stacks[tuple(offsets)] += allocations
    return stacks


@pytest.mark.parametrize("flags", ["-O2", "-O0", "-O3 -fno-omit-frame-pointer", "-Os -no-pie"])
@pytest.mark.parametrize("walks", [200, pytest.param(3000, marks=pytest.mark.full)])
def test_stacks_are_libunwinds(flags, walks, program, peakmark, tmp_path):
    wander = program("wander.cpp", *flags.split(), "-lunwind")

    ran = peakmark("profile", "--all-stacks", "-o", "out.json", "--", wander, len(flags), walks)

    assert ran.returncode == 0, ran.stderr
    expected = Counter(tuple(map(int, line.split())) for line in ran.stdout.splitlines())
    assert len(expected) > 5 * walks
    recorded = recorded_stacks(tmp_path / "out.json")
    assert (len(recorded - expected), len(expected - recorded)) == (0, 0)


def thue_morse(stride, shift, flip):
    """The order that is hardest on a polynomial hash, in every `stride`th frame."""
    turns = ["0"] * 250
    for at in range(shift, len(turns), stride)[:64]:
        turns[at] = str((at // stride).bit_count() % 2 ^ flip)
    return "".join(turns)


@pytest.mark.parametrize(
    "paths",
    [
        ["".join(turns) for turns in itertools.product("01", repeat=9)],
        [thue_morse(*kind, flip) for kind in [(1, 0), (2, 0), (2, 1), (3, 0)] for flip in (0, 1)],
    ],
    ids=["every short path", "long paths"],
)
def test_stacks_with_the_same_frames_in_another_order_stay_apart(paths, program, profile, tmp_path):
    repeats = 40_000 // len(paths)

    profile([program("paths.c"), repeats, *paths])

    saved = json.loads((tmp_path / "out.json").read_text())["cases"][0]["profile"]
    counts = sorted((row[4], row[5]) for row in saved["processes"][0]["sites"])
    assert counts == [(repeats, repeats * size) for size in range(1, len(paths) + 1)]


def test_a_library_at_an_unloaded_ones_address_has_its_own_sites(program, profile):
    plugins = [program("plugin.c", "-shared", "-fPIC", f"-DNAME={name}") for name in ("one", "two")]

    case = profile([program("plugin.c"), *plugins, *plugins])

    assert len(set(case["ran"].stdout.split())) == 1, "the libraries must share an address"
    counts = {site["blame"]["function"]: site["allocations"] for site in case["peak_sites"]}
    assert (counts["one"], counts["two"]) == (20_000, 20_000)


@pytest.mark.parametrize("stack", ["main", "thread", "coroutine"])
@pytest.mark.parametrize("function", ["huge_frame", "stray_rbp", "realigned", "false_signal"])
def test_a_wrong_unwind_table_only_cuts_the_stack_short(function, stack, program, profile):
    case = profile([program("wrong_tables.c"), function, stack])

    assert case["status"] == "ok"
    largest = case["peak_sites"][0]
    assert (largest["blame"]["function"], largest["bytes"]) == (function, 1_000_000)


def heap_stacks(case):
    """The bytes of each large site, by its functions as far as main."""
    stacks = Counter()
    for site in case["peak_sites"]:
        names = [frame["function"] for frame in site["frames"]]
        if site["bytes"] > 100_000:
            stacks[tuple(itertools.takewhile(lambda name: name != "main", names))] += site["bytes"]
    return stacks


def test_a_stack_goes_on_through_generated_code_by_its_frame_pointer(program, profile):
    case = profile([program("generated.c"), "framed"])

    assert heap_stacks(case) == {
        ("keep", "(generated code)", "run_query"): 3_000_000,
        ("keep", "(generated code)", "run_report"): 2_000_000,
    }
    assert not case["warnings"]


@pytest.mark.parametrize(
    ("kind", "name"), [("map", "JS:*plan app.js:3"), ("stale-map", "(generated code)")]
)
def test_a_perf_map_of_this_run_names_generated_code(kind, name, program, profile):
    case = profile([program("generated.c"), "framed", kind])
    Path(case["ran"].stdout.strip()).unlink()

    assert {stack[1] for stack in heap_stacks(case)} == {name}


@pytest.mark.parametrize("code", ["unframed", "junk"])
def test_a_stack_that_is_cut_short_says_so_and_invents_no_frame(code, program, profile):
    case = profile([program("generated.c"), code])

    assert heap_stacks(case) == {("keep", "(generated code)", "(stack cut short)"): 5_000_000}
    (warning,) = case["warnings"]
    assert "cut short at generated code" in warning


def test_a_program_with_frame_pointers_needs_no_unwind_tables(program, profile):
    flags = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fno-omit-frame-pointer"]

    case = profile([program("generated.c", *flags), "framed"])

    assert heap_stacks(case) == heap_stacks(profile([program("generated.c"), "framed"]))
    assert case["peak_sites"][0]["frames"][-1]["function"] == "_start"


def test_a_librarys_constructor_has_a_whole_stack(program, profile, tmp_path):
    (tmp_path / "early.c").write_text(
        "#include <stdlib.h>\nvoid* p;\n"
        "__attribute__((constructor)) void early(void) { p = malloc(8 << 20); }\n"
    )
    library = program(str(tmp_path / "early.c"), "-shared", "-fPIC")

    case = profile([program("generated.c", "-Wl,--no-as-needed", str(library)), "framed"])

    frames = case["peak_sites"][0]["frames"]
    assert frames[0]["function"] == "early"
    assert "ld-linux" in frames[-1]["module"]
    assert not case["warnings"]
