"""`peakmark export`, read back by each tool's own reader where there is one to install."""

import gzip
import itertools
import json
import random
import re

import pytest
from made_up_profiles import case, frame, save, site

FORMATS = ["heaptrack", "pprof", "folded", "speedscope", "perfetto"]
BIG = 73_603_432_908
MAIN = frame("main", 30)
SITES = [
    site(
        [MAIN, frame("load", 12), frame("grow", 5, offset=0x1007, inlined=True)], BIG, 0, 7, 2 * BIG
    ),
    site([MAIN, frame("parse", 20)], 300, 100, 5, 900),
    site([MAIN, frame("parse", 21)], 40, 0, 1, 40),
    site([MAIN, frame("", file="", module="/lib/libz.so.1", offset=0x1A2B)], 0, 2000, 2, 2500),
    site([], 8, 8, 1, 8),
    site([MAIN, frame("reserve", 25)], 4096, memory="mapped"),
]
STRIPPED = "main;libz.so.1+0x1a2b"
EXPECTED = {
    "peak": {"main;load;grow": BIG, "main;parse": 340, "[no stack]": 8},
    "leaked": {"main;parse": 100, STRIPPED: 2000, "[no stack]": 8},
    "allocations": {"main;load;grow": 7, "main;parse": 6, STRIPPED: 2, "[no stack]": 1},
    "allocated": {"main;load;grow": 2 * BIG, "main;parse": 940, STRIPPED: 2500, "[no stack]": 8},
}
AWKWARD_NAMES = ["<[u8; 32] as Copy>::f", "two\nlines\r", "ends in 12", 'é"\\\0\x1b[2J', "+ 0"]
AWKWARD = case("a\nb", {5: [site([frame(name, 1, file="a\nb.rs")], 10) for name in AWKWARD_NAMES]})


@pytest.fixture
def export(peakmark, tmp_path):
    def run(format_name, *flags, cases=None, output="out"):
        save(tmp_path / "r.json", *(cases or [case("job", {41: SITES})]))
        done = peakmark("export", "r.json", "--format", format_name, "-o", output, *flags)
        assert done.returncode == 0, done.stderr
        run.said = done.stderr
        return tmp_path / output

    return run


def added_up(pairs):
    totals = {}
    for stack, figure in pairs:
        if figure:
            totals[stack] = totals.get(stack, 0) + figure
    return totals


def read_folded(path):
    lines = path.read_bytes().decode().split("\n")[:-1]
    return {stack: int(figure) for stack, _, figure in (line.rpartition(" ") for line in lines)}


def read_speedscope(path):
    """The profile that opens first, checked against speedscope's description of its format."""
    file = json.loads(path.read_bytes())
    assert file["$schema"] == "https://www.speedscope.app/file-format-schema.json"
    profile = file["profiles"][file["activeProfileIndex"]]
    assert profile["type"] == "sampled"
    assert profile["unit"] == ("none" if profile["name"].endswith("allocations") else "bytes")
    assert (profile["startValue"], profile["endValue"]) == (0, sum(profile["weights"]))
    names = [entry["name"] for entry in file["shared"]["frames"]]
    stacks = [";".join(names[index] for index in sample) for sample in profile["samples"]]
    return added_up(zip(stacks, profile["weights"], strict=True))


def read_pprof(pprof, path):
    pairs = []
    for trace in re.split(r"-+\+-+\n", pprof("-traces", "-unit=B", path))[1:-1]:
        figure, _, names = trace.strip().partition(" ")
        frames = [name.strip().removesuffix(" (inline)") for name in names.split("\n")]
        pairs.append((";".join(reversed(frames)), int(figure.removesuffix("B"))))
    return added_up(pairs)


@pytest.mark.parametrize("measure", EXPECTED)
def test_each_measure_reaches_folded_stacks_speedscope_and_pprof(export, pprof, measure):
    flags = [] if measure == "peak" else ["--measure", measure]

    assert read_folded(export("folded", *flags)) == EXPECTED[measure]
    assert read_speedscope(export("speedscope", *flags)) == EXPECTED[measure]
    assert read_pprof(pprof, export("pprof", *flags, output="out.pb.gz")) == EXPECTED[measure]


def test_pprof_has_lines_inlining_and_its_usual_sample_names(export, pprof):
    path = export("pprof")

    top = pprof("-top", "-lines", "-unit=B", "-nodefraction=0", "-alloc_space", path)

    assert re.search(rf"^{2 * BIG}B .* grow job.cpp:5 \(inline\)$", top, re.MULTILINE)
    assert re.search(r"^ +900B .* parse job.cpp:20$", top, re.MULTILINE)


@pytest.mark.parametrize("output", ["out", "out.gz", "out.zst"])
def test_heaptrack_finds_our_peak_leaks_and_counts(
    export, heaptrack_print, heaptrack_figures, output
):
    path = export("heaptrack", output=output)

    printed = heaptrack_print(path)

    assert printed.stderr == ""
    for line in ("heap memory consumption: 73.60G", "overhead): 8.19M", "runtime: 1.50s"):
        assert line in printed.stdout
    assert re.search(
        r"grow\n +at job.cpp:5\n +in /bin/job\n +load\n +at job.cpp:12", printed.stdout
    )
    for cost in ("peak", "leaked", "allocations"):
        leaves = added_up(
            (re.search(r"grow|parse|libz\S+0x1a2b|\[no stack]", stack)[0], figure)
            for stack, figure in heaptrack_figures(path, cost)
            if figure
        )
        assert leaves == {stack.split(";")[-1]: n for stack, n in EXPECTED[cost].items()}


def test_a_huge_count_is_scaled_for_heaptrack_and_labelled_so(
    export, heaptrack_print, peakmark, show_cases
):
    busy = case("job", {5: [site([MAIN], 64, allocations=12_000_000_000)]})
    path = export("heaptrack", cases=[busy], output="out.zst")

    printed = heaptrack_print(path).stdout

    assert "counts divided by 10000]" in printed
    assert "calls to allocation functions: 1200000 " in printed
    assert peakmark("import", path, "-o", "back.json").returncode == 0
    assert show_cases("back.json")[0]["metrics"]["allocations"] == 12_000_000_000


def test_mappings_are_exported_apart_and_never_come_back_as_heap(export, peakmark):
    assert read_folded(export("folded", "--memory", "mapped")) == {"main;reserve": 4096}

    back = peakmark("import", export("heaptrack", "--memory", "mapped"))

    assert back.returncode == 2
    assert "holds mappings" in back.stderr


def test_awkward_names_stay_text(export, pprof, heaptrack_print):
    assert list(read_folded(export("folded", cases=[AWKWARD]))) == [
        "<[u8: 32] as Copy>::f",
        r"two\x0alines\x0d",
        "ends in_12",
        r'é"\\x00\x1b[2J',
        "+_0",
    ]
    assert list(read_speedscope(export("speedscope", cases=[AWKWARD]))) == AWKWARD_NAMES
    top = pprof("-top", export("pprof", cases=[AWKWARD]))
    assert "of 50B total" in top
    assert AWKWARD_NAMES[0] in top
    printed = heaptrack_print(export("heaptrack", cases=[AWKWARD]))
    assert printed.stderr == ""
    assert "peak heap memory consumption: 50B" in printed.stdout
    assert r"two\x0alines\x0d" in printed.stdout


def test_a_very_deep_stack_is_exported_whole(export, pprof):
    deep = [case("job", {5: [site([frame("walk", 3)] * 100_000, 64)]})]
    expected = {";".join(["walk"] * 100_000): 64}

    assert read_folded(export("folded", cases=deep)) == expected
    assert read_speedscope(export("speedscope", cases=deep)) == expected
    assert read_pprof(pprof, export("pprof", cases=deep)) == expected
    assert export("heaptrack", cases=deep).read_text().count("\nt ") == 100_000


def trace_events(path, kind):
    return [event for event in json.loads(path.read_bytes())["traceEvents"] if event["ph"] == kind]


def span(name, start, end, pid=41):
    statistics = {"allocator_at_start": {}, "allocator_at_end": {}}
    return statistics | {"name": name, "pid": pid, "start_seconds": start, "end_seconds": end}


def test_perfetto_holds_each_maximum_over_its_own_interval_and_needs_no_stacks(export):
    timeline = [[0.01, 100, None, 4096, 1], [0.02, BIG, None, 8192, 2], [0.5, 7, None, 0, 3]]
    spans = [span('load\n"all"', 0.005, 0.25)]
    job = case("job", {41: []}, has_stacks=False, timeline=timeline, phase_spans=spans)
    path = export("perfetto", cases=[job])

    counters = trace_events(path, "C")

    assert {event["name"] for event in counters} == {"heap", "anonymous RSS", "file RSS"}
    heap = [(event["ts"], event["args"]["bytes"]) for event in counters if event["name"] == "heap"]
    assert heap == [(0, 100), (10_000, BIG), (20_000, 7), (500_000, 7)]
    phases = [(e["name"], e["pid"], e["ts"], e["dur"]) for e in trace_events(path, "X")]
    assert phases == [('load\n"all"', 41, 5000, 245_000)]


def test_perfetto_slices_on_one_row_always_nest(export):
    chance = random.Random(1)
    spans = [
        span(str(index), *sorted(chance.choices(range(40), k=2)), pid=chance.choice([41, 42]))
        for index in range(200)
    ]

    slices = trace_events(export("perfetto", cases=[case("j", {41: []}, phase_spans=spans)]), "X")

    assert len(slices) == len(spans)
    for first, later in itertools.combinations(slices, 2):
        if first["tid"] != later["tid"]:
            continue
        end = first["ts"] + first["dur"]
        assert first["pid"] == later["pid"]
        assert first["ts"] <= later["ts"]
        assert later["ts"] >= end or later["ts"] + later["dur"] <= end


def sweep():
    def holding(size):
        return [site([MAIN], size)]

    return [
        case("copy", {11: holding(1)}, {"size": "1"}),
        case("copy", {12: holding(2)}, {"size": "1"}, "jemalloc"),
        case("copy", {13: holding(3), 14: holding(9), 15: None}, {"size": "2"}),
        case("two words", {16: holding(4)}),
        case("counted", {17: holding(99)}, has_stacks=False),
    ]


@pytest.mark.parametrize(
    ("flags", "size", "words"),
    [
        ([], 9, "Of 4 cases, copy size=2 has the largest peak"),
        (["--case", "size=2"], 9, "Of 3 processes, pid 14 has the largest peak"),
        (["--case", "copy size=1"], 1, ""),
        (["--case", "copy size=1 (jemalloc)"], 2, ""),
        (["--case", "glibc size=1"], 1, ""),
        (["--case", "size=1"], 2, "Of 2 cases"),
        (["--case", "two words"], 4, ""),
        (["--pid", "13"], 3, ""),
    ],
)
def test_the_largest_peak_is_taken_unless_another_is_chosen(export, flags, size, words):
    assert read_folded(export("folded", *flags, cases=sweep())) == {"main": size}
    assert words in export.said
    assert ("largest peak" in export.said) == bool(words)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("r.json --format pprf -o out", "Did you mean 'pprof'?"),
        ("r.json --format folded -o out --measure leakd", "Did you mean 'leaked'?"),
        ("r.json --format folded -o out --memory rss", "heap, mapped"),
        ("r.json --format heaptrack -o out --measure peak", "does not apply"),
        ("r.json --format perfetto -o out --pid 11", "does not apply"),
        ("r.json --format folded -o out --case size=3", "'copy size=1 (jemalloc)'"),
        ("r.json --format folded -o out --pid 99", "14 (copy)"),
        ("r.json --format folded -o out --pid 15", "not measured: it is linked statically."),
        ("r.json --format folded -o ./r.json", "would replace r.json"),
        ("r.json --format folded -o missing/out", "Cannot write"),
        ("r.json --format pprof -o /dev/full", "No space left"),
        ("r.json --format folded", "--output is required"),
        ("out --format folded -o r.json", "would replace the measurements in r.json"),
        ("out --format folded -o new", "not a peakmark results file"),
    ],
)
def test_a_mistake_is_explained_and_changes_no_file(peakmark, tmp_path, flags, words):
    save(tmp_path / "r.json", *sweep())
    (tmp_path / "out").write_text("kept")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    done = peakmark("export", *flags.split())

    assert done.returncode == 2
    assert words in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_run_without_stacks_has_its_peak_under_one_frame(
    peakmark, show_cases, pprof, heaptrack_figures, tmp_path
):
    peakmark("run", "--repeats", "1", "-o", "r.json", "--", "sort", "/dev/null")
    peak = show_cases("r.json")[0]["metrics"]["peak_heap_bytes"]

    for name in ("folded", "heaptrack", "pprof", "speedscope"):
        done = peakmark("export", "r.json", "--format", name, "-o", name)
        assert (done.returncode, "run --stacks" in done.stderr) == (0, True)

    assert read_folded(tmp_path / "folded") == {"(stacks not recorded)": peak}
    assert [figure for _, figure in heaptrack_figures("heaptrack", "peak") if figure] == [peak]
    assert f"{peak}B total" in pprof("-top", "-unit=B", "pprof")


@pytest.mark.parametrize(
    ("cases", "name", "words"),
    [([case("job", {1: None})], "folded", "linked statically"), ([], "perfetto", "no timeline")],
)
def test_what_was_not_measured_gives_an_empty_export_and_a_warning(
    peakmark, tmp_path, cases, name, words
):
    save(tmp_path / "r.json", *cases)

    done = peakmark("export", "r.json", "--format", name, "-o", "-")

    assert (done.returncode, words in done.stderr) == (0, True)
    if name == "folded":
        assert done.stdout == ""
    else:
        assert {event["ph"] for event in json.loads(done.stdout)["traceEvents"]} == {"M"}


def test_the_name_chooses_compression_and_a_dash_is_standard_output(export, peakmark, tool):
    chance = random.Random(2)
    names = [chance.randbytes(100).hex() for _ in range(3000)]
    cases = [case("job", {5: [site([frame(name)], 1) for name in names]})]
    plain = export("folded", cases=cases).read_text()

    assert plain == "".join(f"{name} 1\n" for name in names)
    assert (
        gzip.decompress(export("folded", cases=cases, output="o.gz").read_bytes()).decode() == plain
    )
    assert tool("zstd", "-dc", export("folded", cases=cases, output="o.zst")).stdout == plain
    assert peakmark("export", "r.json", "--format", "folded", "-o", "-").stdout == plain


def test_standard_output_that_fails_is_an_error(peakmark, tmp_path):
    save(tmp_path / "r.json", *sweep())
    with open("/dev/full", "w") as full:
        done = peakmark("export", "r.json", "--format", "folded", "-o", "-", stdout=full)

    assert done.returncode == 2


def test_a_real_profile_has_the_same_peak_in_every_reader(
    peakmark, show_cases, pprof, heaptrack_figures, tmp_path
):
    (tmp_path / "words").write_text("pear\napple\n" * 5000)
    assert peakmark("profile", "-o", "r.json", "--", "xz", "-k", "words").returncode == 0
    peak = show_cases("r.json")[0]["metrics"]["peak_heap_bytes"]

    for name in FORMATS:
        assert peakmark("export", "r.json", "--format", name, "-o", name).returncode == 0

    assert peak > 50 << 20
    assert sum(figure for _, figure in heaptrack_figures("heaptrack", "peak")) == peak
    assert sum(read_pprof(pprof, "pprof").values()) == peak
    assert pprof("-top", "pprof").startswith("File: xz\n")
    assert sum(read_folded(tmp_path / "folded").values()) == peak
    assert sum(read_speedscope(tmp_path / "speedscope").values()) == peak
    counters = trace_events(tmp_path / "perfetto", "C")
    assert max(event["args"]["bytes"] for event in counters if event["name"] == "heap") == peak
