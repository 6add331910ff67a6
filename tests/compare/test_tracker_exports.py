"""The exports of figures: gbench, bencher, github-action, otava and csv."""

import csv
import io
import json
import random

import pytest
from made_up_parts import MACHINE
from made_up_runs import MIB, case, save

FORMATS = "heaptrack pprof folded speedscope perfetto gbench bencher github-action otava csv"
SWEEP = [
    case([3, 1, 2], "copy", {"size": "1MiB"}, write=[1, 1, 1], allocator="jemalloc"),
    case([None], "static"),
    case([7], "crash", status="killed"),
]


@pytest.fixture
def export(peakmark, tmp_path):
    """The text and the warnings. Each run is a list of cases, or a pair of that and its facts."""

    def run(name, *runs, flags=()):
        pairs = [one if isinstance(one, tuple) else (one, {}) for one in runs]
        files = [save(tmp_path / f"{i}.json", c, **facts) for i, (c, facts) in enumerate(pairs)]
        done = peakmark("export", *files, "--format", name, "-o", "-", *flags)
        assert done.returncode == 0, done.stderr
        return done.stdout, done.stderr

    return run


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text), strict=True))


def test_gbench_has_a_row_for_each_repeat(export):
    *copies, static, crash = json.loads(export("gbench", SWEEP)[0])["benchmarks"]

    assert {row["name"] for row in copies} == {"copy/size:1MiB/allocator:jemalloc"}
    assert [(row["repetition_index"], row["max_bytes_used"] / MIB) for row in copies] == [
        (0, 3),
        (1, 1),
        (2, 2),
    ]
    assert (static["real_time"], static["time_unit"]) == (1500, "ms")
    assert "max_bytes_used" not in static | crash
    assert crash["error_occurred"]


def test_bencher_has_medians_with_their_range_and_nothing_made_up(export):
    text, warnings = export("bencher", SWEEP)

    copy, static = (benchmarks := json.loads(text)).values()
    assert list(benchmarks) == ["copy size=1MiB (jemalloc)", "static"]
    assert copy["peak_heap_bytes"] == {"value": 2 * MIB, "lower_value": MIB, "upper_value": 3 * MIB}
    assert copy["peak_heap_bytes@write"]["value"] == MIB
    assert list(static) == ["peak_rss_bytes", "wall_seconds"]
    assert "no figures: crash" in warnings
    assert "left out: static" in warnings


def test_github_action_has_a_named_value_for_each_figure(export):
    entries = json.loads(export("github-action", SWEEP, flags=["--case", "copy"])[0])

    assert [entry["unit"] for entry in entries] == ["bytes", "bytes", "seconds", "bytes"]
    assert entries[0] == {
        "name": "copy size=1MiB (jemalloc) peak_heap_bytes",
        "unit": "bytes",
        "value": 2 * MIB,
        "range": f"± {MIB}",
        "extra": "Repeats: 3",
    }


LOOP = {
    "loop_heap_bytes": 4096,
    "allocations_per_iteration": 2.5,
    "allocated_bytes_per_iteration": 300,
    "retained_bytes_per_iteration": 0.25,
}
PROCESS = {"allocations": 900, "allocated_bytes": 80_000, "leaked_bytes": 7000}
DEVICE = {
    "peak_device_bytes": 5 * MIB,
    "peak_pinned_bytes": 0,
    "peak_managed_bytes": None,
    "device_allocations": 3,
}
NO_DEVICE = dict.fromkeys(DEVICE, 0)


def having(name, metrics):
    made = case([1], name, series={key: [value] for key, value in (PROCESS | metrics).items()})
    made["samples"][0]["counters"] = {"items": 7}
    return made


def test_gbench_s_memory_fields_are_the_loop_s_where_there_is_one(export):
    fields = ["max_bytes_used", "allocs_per_iter", "total_allocated_bytes", "net_heap_growth"]
    cases = [
        having("loop", LOOP),
        having("idle", dict.fromkeys(LOOP, 0)),
        having("unfound", dict.fromkeys(LOOP)),
        having("command", {}),
    ]

    text, warnings = export("gbench", cases)

    rows = json.loads(text)["benchmarks"]
    assert [[row[field] for field in fields if field in row] for row in rows] == [
        [4096, 2.5, 300, 1],
        [0, 0, 0, 0],
        [],
        [MIB, 900, 80_000, 7000],
    ]
    assert {row["iterations"] for row in rows} == {1}
    assert "left out: unfound." in warnings


@pytest.mark.parametrize("name", ["bencher", "github-action", "otava"])
def test_trackers_have_a_loop_s_figures_and_those_of_a_device_that_was_used(export, name):
    cases = [
        having("loop", LOOP | NO_DEVICE),
        having("unfound", dict.fromkeys(LOOP)),
        having("gpu", DEVICE),
    ]

    text, warnings = export(name, cases)

    if name == "bencher":
        values = {
            f"{c} {m}": v["value"] for c, ms in json.loads(text).items() for m, v in ms.items()
        }
    elif name == "otava":
        values = {key: float(value) for key, value in rows_of(text)[0].items() if " " in key}
    else:
        values = {entry["name"]: entry["value"] for entry in json.loads(text)}
    expected = {f"loop {metric}": value for metric, value in LOOP.items()}
    expected |= {f"gpu {metric}": value for metric, value in DEVICE.items() if value is not None}
    assert {k: v for k, v in values.items() if k.split()[1] in LOOP | DEVICE} == expected
    assert "left out: unfound." in warnings


@pytest.mark.parametrize(("name", "added"), [("csv", 4), ("otava", 7)])
def test_columns_keep_their_places_beside_a_loop_s_and_a_device_s(export, name, added):
    [before, *_] = rows_of(export(name, [having("a", {}), having("b", NO_DEVICE)])[0])
    [now, *_] = rows_of(export(name, [having("a", LOOP), having("b", DEVICE)])[0])

    assert list(now)[:-added] == list(before)
    prefix = "a " if name == "otava" else ""
    assert {metric: float(now[prefix + metric]) for metric in LOOP} == LOOP


def night(day, *cases, **facts):
    return list(cases), {"started_at": f"2031-01-{day:02}T00:00:00Z"} | facts


def test_otava_has_a_row_for_each_run_in_order_of_time(export):
    runs = [
        night(2, case([2], params={"a": 1, "b": 2}), case([5], "late")),
        night(1, case([1], params={"b": 2, "a": 1}), machine=MACHINE | {"hostname": "other"}),
        night(3, case([3]), started_at=""),
    ]

    text, warnings = export("otava", *runs)
    alone, no_warnings = export("otava", *runs[:2], flags=["--case", "late"])

    rows = rows_of(text)
    assert [(row["time"][:10], row["commit"]) for row in rows] == [
        ("2031-01-01", "abc123"),
        ("2031-01-02", "abc123"),
    ]
    assert [row["job b=2 a=1 peak_heap_bytes"] for row in rows] == [str(MIB), str(2 * MIB)]
    assert [row["late peak_heap_bytes"] for row in rows] == ["", str(5 * MIB)]
    assert all(words in warnings for words in ("no time", "empty cell", "2 machines"))
    assert ([row["late wall_seconds"] for row in rows_of(alone)], no_warnings) == (["1.5"], "")


def test_csv_has_every_repeat_and_phase_of_every_file(export):
    rows = rows_of(export("csv", SWEEP, [case([1 << 33], params={"n": 5})])[0])

    assert [(r["name"], r["repeat"], r["phase"], r["peak_heap_bytes"]) for r in rows[4:]] == [
        ("copy", "3", "", str(2 * MIB)),
        ("copy", "3", "write", str(MIB)),
        ("static", "1", "", ""),
        ("crash", "1", "", str(7 * MIB)),
        ("job", "1", "", str(1 << 53)),
    ]
    assert (rows[0]["param.size"], rows[0]["param.n"], rows[-2]["status"]) == ("1MiB", "", "killed")


@pytest.mark.parametrize("name", ["csv", "otava"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_text_becomes_a_formula(export, name, delimiter):
    chance = random.Random(3)
    texts = {"".join(chance.choices('=+-@",; \t\r\nx', k=4)) + "A1" for _ in range(200)}
    cases = [case([1], text, {"p": text}) for text in sorted(texts)]

    text = export(name, (cases, {"machine": MACHINE | {"hostname": "=A1"}}))[0]

    rows = list(csv.reader(io.StringIO(text), delimiter=delimiter))
    assert len(rows) == (2 if name == "otava" else len(cases) + 1)
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith((*"=+-@",))]


@pytest.mark.parametrize("name", FORMATS.split())
def test_every_format_takes_any_file_that_can_be_read(export, name):
    for cases in ([], SWEEP, [case([])]):
        export(name, cases)


def test_a_format_of_one_run_refuses_two(peakmark, tmp_path):
    save(tmp_path / "r.json", SWEEP)

    done = peakmark("export", "r.json", "r.json", "--format", "bencher", "-o", "-")

    assert (done.returncode, "holds one run" in done.stderr) == (2, True)
