"""`peakmark import`, on traces that heaptrack records here."""

import gzip
import json
import os
import resource
import shutil
import sys
from pathlib import Path

import pytest

MIB = 1 << 20

CPP_PROGRAM = """#include <vector>
void* volatile kept;
[[gnu::noinline]] void hold() { std::vector<char> block(3 << 20); kept = block.data(); }
int main() {
  hold();
  std::vector<char> early(8 << 20);
  kept = early.data();
  hold();
  early = std::vector<char>();
  kept = new char[5 << 20];
}
"""
RUST_PROGRAM = """struct Table(Vec<u8>);
impl Default for Table {
    #[inline(never)]
    fn default() -> Table { Table(vec![1; 6 << 20]) }
}
fn main() { println!("{:p}", Table::default().0.as_ptr()); }
"""
SQL = (
    "create table t as with recursive n(i) as (select 1 union all select i + 1 from n limit 20000)"
    " select i, hex(i * i) as h from n; create index by_h on t(h);"
)
PYTHON = "import json\n\nrows = [str(n) * 600 for n in range(3000)]\njson.loads(json.dumps(rows))"
COMMANDS = {
    "sqlite3": ["sqlite3", ":memory:", SQL],
    "threaded xz": ["xz", "-1", "-T2", "-k", "--block-size=100000", "words"],
    "sort": ["sort", "-S", "1M", "-T", ".", "-o", "sorted", "words"],
    "python with newlines in its command": [os.path.realpath(sys.executable), "-c", PYTHON],
}


@pytest.fixture
def imported(peakmark, show_cases):
    def run(trace, *flags, **options):
        done = peakmark("import", trace, "-o", "imported.json", *flags, **options)
        assert done.returncode == 0, done.stderr
        (case,) = show_cases("imported.json")
        return case

    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_an_import_has_the_figures_that_heaptrack_print_gives(
    record, imported, heaptrack_figures, tmp_path, name
):
    (tmp_path / "words").write_text("".join(f"{n * 7919 % 100_003}\n" for n in range(100_000)))
    trace = record(*COMMANDS[name])

    case = imported(trace)

    assert case["metrics"]["peak_heap_bytes"] > MIB // 2
    for cost, metric, field in [
        ("peak", "peak_heap_bytes", "bytes"),
        ("leaked", "leaked_bytes", "leaked_bytes"),
        ("allocations", "allocations", "allocations"),
    ]:
        total = sum(figure for _, figure in heaptrack_figures(trace, cost))
        assert case["metrics"][metric] == total
        assert sum(site[field] for site in case["peak_sites"]) == total


def test_a_cpp_trace_is_blamed_on_the_lines_that_held_the_peak(record, imported, tool, tmp_path):
    (tmp_path / "job.cpp").write_text(CPP_PROGRAM)
    tool("g++", "-O2", "-g", "job.cpp", "-o", "job")

    sites = imported(record("./job"))["peak_sites"]

    ours = [site for site in sites if site["blame"]["file"].endswith("job.cpp")]
    assert [
        (s["blame"]["line"], s["bytes"], s["highest_bytes"], s["leaked_bytes"]) for s in ours
    ] == [
        (6, 8 * MIB, 8 * MIB, 0),
        (3, 3 * MIB, 3 * MIB, 0),
        (10, 0, 5 * MIB, 5 * MIB),
        (3, 0, 3 * MIB, 0),
    ]


def test_a_rust_trace_has_readable_names(record, imported, tool, tmp_path):
    (tmp_path / "job.rs").write_text(RUST_PROGRAM)
    rustc = shutil.which("rustc") or Path.home() / ".cargo/bin/rustc"
    tool(rustc, "-O", "-g", "job.rs")

    site = imported(record("./job"))["peak_sites"][0]

    assert site["bytes"] == 6 * MIB
    assert site["blame"]["function"] == "<job::Table as core::default::Default>::default"
    assert site["blame"]["line"] == 4


def test_any_packing_under_any_name_or_from_a_pipe_gives_the_same(record, imported, tool, tmp_path):
    trace = record(*COMMANDS["sqlite3"])
    text = tool("zstd", "-dc", trace).stdout.encode()
    (tmp_path / "plain.gz").write_bytes(text)
    (tmp_path / "gzip.zst").write_bytes(gzip.compress(text))

    expected = imported(trace)

    assert imported("plain.gz") == expected
    assert imported("gzip.zst") == expected
    assert imported("/dev/stdin", input=trace.read_bytes(), text=False) == expected


def test_what_a_trace_lacks_is_not_measured_and_the_file_is_an_ordinary_one(
    record, imported, peakmark, tmp_path, check_schema
):
    case = imported(record(*COMMANDS["sqlite3"]), "--name", "old")

    assert (case["name"], case["exit_code"], case["bound_allocator"]) == ("old", None, None)
    for metric in ("peak_rss_bytes", "peak_mapped_bytes", "cpu_seconds", "read_bytes"):
        assert case["metrics"][metric] is None
    assert "not measured" in case["warnings"][0]
    saved = json.loads((tmp_path / "imported.json").read_text())
    check_schema(saved)
    shown = peakmark("show", "imported.json").stdout
    assert shown.startswith("old peaked at")
    assert "Measured at" not in shown
    assert "+0x0" not in shown
    drawn = peakmark(
        "report", "imported.json", env=os.environ | {"PEAKMARK_PYTHON": sys.executable}
    )
    assert drawn.returncode == 0, drawn.stderr


def test_a_trace_far_larger_than_memory_is_read(imported, tmp_path):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (16 * MIB, 16 * MIB))

    events = gzip.compress(b"+ 0\n+ 0\nc 1\n- 0\n- 0\n" * 500_000)
    start, end = gzip.compress(b"v 10400 3\na 10 0\n"), gzip.compress(b"# ips: 0\n")
    (tmp_path / "long.gz").write_bytes(start + events * 10 + end)

    metrics = imported("long.gz", preexec_fn=cap_memory)["metrics"]

    assert (metrics["peak_heap_bytes"], metrics["allocations"]) == (32, 10_000_000)


def test_bytes_that_are_not_utf8_are_replaced_and_the_output_is_named_after_the_program(
    peakmark, show_cases, tmp_path
):
    trace = (
        b"v 10400 3\nX /a/j\xffb\nI 1000 1\ns 3 f\xff\x1b\ni 1 0 1\nt 1 0\na 8 1\n+ 0\n# ips: 1\n"
    )
    (tmp_path / "trace").write_bytes(trace)

    done = peakmark("import", "trace")

    assert "\x1b" not in done.stderr
    (case,) = show_cases("peakmark-j_b-heaptrack.json")
    assert case["peak_sites"][0]["blame"]["function"] == "f\ufffdff\x1b"


def test_a_bad_trace_is_explained_and_changes_no_file(record, peakmark, tool, tmp_path):
    trace = record(*COMMANDS["sqlite3"])
    (tmp_path / "cut.zst").write_bytes(trace.read_bytes()[:-100])
    tool("heaptrack", "--raw", "-o", "it", shutil.which("true"))
    (tmp_path / "out.json").write_text('{"format": "peakmark-results"}\n')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    for name, output, words in [
        ("cut.zst", "out.json", "ends too early"),
        ("it.raw.zst", "out.json", "heaptrack_interpret"),
        (shutil.which("true"), "out.json", "not a heaptrack trace"),
        ("out.json", "other.json", "not a heaptrack trace"),
        (".", "out.json", "Is a directory"),
        ("missing", "out.json", "No such file"),
        (trace, trace, "would replace"),
    ]:
        done = peakmark("import", name, "-o", output)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr

    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
