"""Allocators that are linked into a program or a library, whose heap is known by construction."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="Code is patched only on x86-64."
)

MIB = 1 << 20
HEAP, MAPPED = "peak_heap_bytes", "peak_mapped_bytes"
PROGRAMS = Path(__file__).parent / "programs"
LIBRARY = ("-shared", "-fPIC", "-DAS_LIBRARY")
# This jemalloc's thread-local data is too large for dlopen otherwise.
ROOMY = os.environ | {"GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=16384"}


def marked_line(source):
    lines = (PROGRAMS / source).read_text().splitlines()
    [number] = [n for n, text in enumerate(lines, 1) if text.endswith(("/* holds */", "// holds"))]
    return source, number


def line_of(row):
    return Path(row["blame"]["file"]).name, row["blame"]["line"]


def assert_not_measured(case, cause):
    assert (case["metrics"][HEAP], case["metrics"][MAPPED]) == (None, None)
    assert [w for w in case["warnings"] if "was not measured" in w and cause in w]


@pytest.mark.parametrize("how", ["profile", "run"])
@pytest.mark.parametrize(("act", "times"), [("every", 7), ("tiny", 1)])
def test_every_entry_point_is_counted_to_the_byte(measure, built, how, act, times):
    metrics = measure(built("job"), act, 4, how=how)["metrics"]

    assert (metrics[HEAP], metrics["leaked_bytes"]) == (times * 4 * MIB, 0)
    assert metrics[MAPPED] < 64 << 10


@pytest.mark.parametrize("form", ["pie", "no-pie", "through the loader"])
def test_the_heap_is_jemallocs_own_figure_and_has_the_callers_line(measure, built, form):
    program = [built("job", "-no-pie") if form == "no-pie" else built("job")]
    loader = ["/lib64/ld-linux-x86-64.so.2"] if form == "through the loader" else []

    case = measure(*loader, *program, "hold", 32)

    assert case["metrics"][HEAP] == 32 * MIB
    assert int(case["ran"].stdout) == pytest.approx(32 * MIB, rel=0.01)
    assert line_of(case["peak_sites"][0]) == marked_line("job.c")


def test_its_threads_reserve_nothing_that_counts_as_a_mapping(measure, built):
    metrics = measure(built("job"), "threads", 64)["metrics"]

    assert metrics[HEAP] == pytest.approx(64 * MIB, abs=16 << 10)
    assert metrics[MAPPED] < 64 << 10


def test_the_blocks_hold_the_footprint_and_the_rest_of_their_arena_is_slack(measure, built):
    case = measure(built("job"), "stay", 64)

    first = case["holders"][0]
    assert (line_of(first), first["bytes"]) == (marked_line("job.c"), pytest.approx(64 * MIB, 0.03))
    assert sum(row["bytes"] for row in case["holders"]) == case["metrics"]["peak_footprint_bytes"]


@pytest.mark.parametrize("how", ["profile", "run"])
def test_a_heap_limit_refuses_its_blocks(measure, built, how):
    case = measure(built("job"), "hold", 32, flags=["--limit-heap", "8MiB"], how=how)

    assert (case["status"], case["exit_code"], case["metrics"][HEAP]) == ("over_budget", 7, 8 * MIB)


def test_a_forked_child_has_a_heap_of_its_own(measure, built):
    case = measure(built("job"), "fork", 32)

    assert [one["metrics"][HEAP] for one in case["processes"]] == [64 * MIB, 32 * MIB]


@pytest.mark.parametrize("binding", [(), ("-Wl,-z,now",), ("-Wl,-Bsymbolic",)])
def test_a_library_is_hooked_before_its_constructor_each_time_it_is_opened(measure, built, binding):
    times = 40  # More than there is room for, unless each one's hooks are let go.
    case = measure(built("host"), built("job", *LIBRARY, *binding), times, "nothing", env=ROOMY)

    assert case["metrics"][HEAP] == pytest.approx(MIB, abs=16 << 10)
    assert case["metrics"]["allocated_bytes"] // MIB == times


def test_a_private_mimalloc_is_counted(measure, built):
    metrics = measure(built("private_mimalloc"))["metrics"]

    assert metrics[HEAP] == pytest.approx(10 * MIB, abs=16 << 10)
    assert metrics["leaked_bytes"] < 16 << 10
    assert metrics[MAPPED] < 64 << 10


def test_a_rust_program_is_blamed_past_its_global_allocator(measure, jemalloc_archive, tmp_path):
    rustc = shutil.which("rustc") or Path.home() / ".cargo/bin/rustc"
    links = [f"-Clink-arg={word}" for word in (jemalloc_archive, "-lm", "-lc")]
    command = [rustc, "-O", "-g", PROGRAMS / "global_allocator.rs", *links, "-o", "job"]
    subprocess.run(command, cwd=tmp_path, check=True)

    site = measure("./job")["peak_sites"][0]

    assert (line_of(site), site["bytes"]) == (marked_line("global_allocator.rs"), 32 * MIB)


@pytest.mark.parametrize("allocator", ["glibc", "mimalloc"])
def test_a_jemalloc_in_place_of_malloc_is_counted(measure, built, allocator):
    program = built("plain", "-l:libjemalloc_pic.a", "-lm")
    case = measure(program, flags=["--allocator", allocator])

    site = case["peak_sites"][0]
    assert (line_of(site), site["bytes"]) == (marked_line("plain.c"), 32 * MIB)
    assert case["metrics"][HEAP] == pytest.approx(32 * MIB, abs=128 << 10)
    assert case["metrics"][MAPPED] < 64 << 10
    assert case["bound_allocator"] is None


def test_a_stripped_one_in_place_of_malloc_still_has_holders(measure, built):
    case = measure(built("plain", "-l:libjemalloc_pic.a", "-lm", "-s"))

    assert_not_measured(case, "its own malloc")
    held = sum(row["bytes"] for row in case["holders"] if row["frames"])
    assert held == pytest.approx(32 * MIB, rel=0.15)


def test_a_child_may_be_forked_once_such_a_library_is_closed(measure, built):
    library = built("job", *LIBRARY, "-s", "-Wl,--exclude-libs,ALL")
    case = measure(built("host", "-DTHEN_FORK"), library, 1, "hold", 4, env=ROOMY)

    assert (case["status"], len(case["processes"])) == ("ok", 2)


def test_a_program_that_is_built_for_gprof_still_writes_its_profile(measure, built, tmp_path):
    case = measure(built("job", "-pg"), "hold", 8)

    assert case["metrics"][HEAP] >= 8 * MIB
    assert (tmp_path / "gmon.out").stat().st_size > 0


@pytest.mark.parametrize("act", ["hold", "purge", "die", "fork"])
def test_a_stripped_allocator_is_noticed_from_its_pages(measure, built, act):
    case = measure(built("job", "-s"), act, 32, how="run")

    last = case["processes"][-1]
    assert last["metrics"][HEAP] is None
    assert "jemalloc linked in" in last["unmeasured_reason"]


@pytest.mark.parametrize(("mebibytes", "is_measured"), [(1, True), (64, False)])
def test_a_stripped_launcher_costs_the_heap_only_if_it_held_much(
    measure, built, mebibytes, is_measured
):
    case = measure(built("job", "-s"), "exec", mebibytes, built("job"), "hold", 32)

    assert case["metrics"][HEAP] == (32 * MIB if is_measured else None)


@pytest.mark.parametrize("rule", [("--assert", "heap <= 1MiB"), ("--limit-heap", "1MiB")])
def test_no_rule_passes_on_a_heap_that_was_not_measured(measure, built, rule):
    case = measure(built("job", "-s"), "hold", 32, flags=rule, how="run")

    assert_not_measured(case, "Measure a build that is not stripped")
    assert case["ran"].returncode in (1, 3)


def test_the_holders_name_the_line_that_made_a_stripped_allocator_map(measure, built):
    library = built("job", *LIBRARY, "-s", "-Wl,--exclude-libs,ALL")
    case = measure(built("host"), library, 1, "stay", 64, env=ROOMY)

    assert_not_measured(case, "job has jemalloc linked in")
    held = sum(row["bytes"] for row in case["holders"] if "host.c" in json.dumps(row["frames"]))
    assert held == pytest.approx(64 * MIB, rel=0.15)


@pytest.mark.parametrize("act", ["inlined-malloc", "inlined-free"])
def test_calls_that_get_past_the_hooks_are_noticed(measure, built, act):
    assert_not_measured(measure(built("job"), act, 8), "inlined code")


def test_the_holders_name_the_line_whose_inlined_calls_made_it_map(measure, built):
    holder = measure(built("job"), "inlined-stay", 64)["holders"][0]

    assert (holder["blame"]["function"], holder["bytes"]) == ("main", pytest.approx(64 * MIB, 0.2))


@pytest.mark.parametrize("flags", [(), ("-s",)])
def test_a_program_that_merely_maps_memory_keeps_its_figures(measure, built, flags):
    metrics = measure(built("job", *flags), "map", 64)["metrics"]

    assert metrics[HEAP] == 4 * MIB
    assert 64 * MIB <= metrics[MAPPED] < 80 * MIB


def as_first_release(file, heap_bytes=None):
    """Leaves a results or a night file with what 0.1.0 would have said."""
    content = json.loads(file.read_text())
    for case in content["cases"]:
        del case["bundled_heap"]
        for sample in case.get("samples", []) if heap_bytes else []:
            sample["metrics"][HEAP] = heap_bytes
        if "medians" in case and heap_bytes:
            case["medians"][content["metrics"].index(HEAP)] = heap_bytes
    file.write_text(json.dumps(content))


ONCE = ("--name", "job", "--repeats", "1", "--single-pass")
HEAP_ALONE = ("--tolerance", "rss=900%", "--tolerance", "footprint=off")


def test_a_baseline_from_before_it_was_counted_is_no_regression(peakmark, built, tmp_path):
    def compare(old, new):
        return peakmark("compare", f"{old}.json", f"{new}.json", *HEAP_ALONE)

    bundled, plain = [built("job"), "hold", 32], ["dd", "if=/dev/null", "bs=2M"]
    for name, command in {"bundled": bundled, "plain": plain}.items():
        peakmark("run", *ONCE, "-o", f"{name}.json", "--", *command)
        as_first_release(
            Path(shutil.copy(tmp_path / f"{name}.json", tmp_path / f"old-{name}.json")), 99
        )

    widened = compare("old-bundled", "bundled")
    assert widened.returncode == 0
    assert "The heap's meaning widened" in widened.stdout + widened.stderr
    # A job without one is still held to its old baseline, and one that takes one up to its new one.
    assert compare("old-plain", "plain").returncode == 1
    assert compare("plain", "bundled").returncode == 1


def test_a_history_takes_a_new_baseline_for_it(peakmark, built, tmp_path):
    def night(mebibytes):
        (tmp_path / "size").write_text(str(mebibytes))
        command = ["sh", "-c", 'exec "$0" hold $(cat size)', built("job")]
        flags = ["--history", "history", "--no-report", "--suite", "suite", *ONCE, *HEAP_ALONE]
        return peakmark("nightly", *flags, "--", *command)

    assert [night(32).returncode for _ in range(3)] == [0, 0, 0]
    for kind in ("night", "results"):
        for file in (tmp_path / "history").rglob(f"*.{kind}.json"):
            as_first_release(file, heap_bytes=99)

    first = night(32)
    assert "The heap's meaning widened" in first.stdout + first.stderr
    assert [first.returncode, night(32).returncode, night(32).returncode] == [0, 0, 0]
    shown = json.loads(peakmark("history", "history", "--metric", "heap", "--json").stdout)
    [series] = shown["tracks"][0]["series"]
    assert (series["baseline_night"], series["change_points"]) == (3, [])
    assert night(48).returncode == 1
