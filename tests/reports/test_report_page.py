"""What a reader finds on the page."""

import itertools

import pytest
from made_up_parts import MACHINE
from made_up_results import MIB, case, save


def text_of(element):
    return " ".join("".join(element.itertext()).split())


def rows_of(page):
    table = page.find(".//table[@class='cases sorts']")
    titles = [text_of(cell) for cell in table.find("thead/tr")]
    return [dict(zip(titles, map(text_of, row), strict=True)) for row in table.findall("tbody/tr")]


def charts_of(page):
    return {text_of(chart.find("h3")): chart for chart in page.findall(".//section")}


def words_in(chart):
    """The texts of its first panel, which is the heap's."""
    return [text_of(text) for text in chart.find(".//figure").iter("text")]


def test_table_gives_the_median_and_range_and_the_machine(page_of):
    page = page_of([case("job", [70 * MIB, 64 * MIB, 1536 * MIB], {"n": "1e6"}, phases=["load"])])

    whole, phase = rows_of(page)
    assert whole == {
        "Case": "job n=1e6",
        "Status": "ok",
        "Peak heap": "70.0 MiB 64.0 MiB to 1.5 GiB",
        "Peak RSS": "74.0 MiB 68.0 MiB to 1.5 GiB",
        "Time": "1.50 s",
        "Repeats": "3",
    }
    assert (phase["Case"], phase["Peak heap"]) == ("phase load", "1.0 MiB")
    assert "The peak heap is 70.0 MiB, in job n=1e6." in text_of(page)
    for fact in ("Example 9000", "64.0 GiB", "madvise", "glibc 1.0", "abc123, with changes"):
        assert fact in text_of(page.find(".//dl"))


@pytest.mark.parametrize(("read_mib", "is_drawn"), [(60, True), (95, False), (400, False)])
def test_bytes_read_are_drawn_where_memory_saves_them(page_of, read_mib, is_drawn):
    cases = [case("job", [size * MIB], {"cache": size}) for size in (1, 64)]
    for one, read in zip(cases, (100, read_mib), strict=True):
        one["samples"][0]["metrics"]["read_bytes"] = read * MIB

    chart = charts_of(page_of(cases))["job: peak against cache"]
    captions = [text_of(caption) for caption in chart.iter("figcaption")]
    assert captions == ["Peak heap", "Peak RSS", *["Read"] * is_drawn]


def test_a_merged_run_names_all_its_machines(page_of):
    cases = [case(host, [MIB], machine=MACHINE | {"hostname": host}) for host in ("one", "two")]
    assert "The cases ran on one, two." in text_of(page_of(cases))


def test_each_parameter_that_varies_gets_a_chart_and_so_do_allocators(page_of):
    matrix = itertools.product([256, 64], ["off", "16MiB"], ["glibc", "jemalloc"])
    cases = [
        case("copy", [size * MIB], {"size": f"{size}MiB", "limit": limit, "threads": 2}, allocator)
        for size, limit, allocator in matrix
    ]

    charts = charts_of(page_of(cases))

    assert list(charts) == [
        "copy threads=2: peak against size",
        "copy threads=2: peak against limit",
        "copy threads=2: allocators side by side",
        "copy threads=2: peak by size and limit",
        "copy threads=2: memory against time",
    ]
    by_size, by_limit, by_allocator, *_ = map(words_in, charts.values())
    assert by_size[:3] == ["64MiB", "256MiB", "size"]
    assert "limit=off jemalloc" in by_size
    assert {"limit=off", "limit=16MiB", "size=64MiB glibc"} <= set(by_limit)
    assert by_allocator[-2:] == ["glibc", "jemalloc"]
    assert by_allocator.count("256.0 MiB") == by_allocator.count("64.0 MiB") == 4


def test_failed_and_unmeasured_cases_are_never_drawn_as_figures(page_of):
    cases = [
        case("good", [8 * MIB]),
        case("static", [None], warnings=["The program is static."]),
        case("crash", [900 * MIB], status="killed", signal="SIGSEGV", output_tail="last words"),
        case("absent", [], status="skipped", reason="No GPU."),
    ]

    page = page_of(cases)

    assert [(row["Status"], row["Peak heap"]) for row in rows_of(page)] == [
        ("ok", "8.0 MiB"),
        ("ok", "not measured"),
        ("killed", "900.0 MiB"),
        ("skipped", ""),
    ]
    words = words_in(charts_of(page)["Peak by case"])
    assert {"8.0 MiB", "not measured", "killed", "skipped"} <= set(words)
    assert not {"900.0 MiB", "0 B"} & set(words)
    for said in (
        "is 8.0 MiB, in good",
        "2 of 4 cases",
        "SIGSEGV",
        "last words",
        "No GPU",
        "static.",
    ):
        assert said in text_of(page)


@pytest.mark.parametrize("name", ["</script><b>", "$x^2$", r"$\frac$ a\$", "_x {{ 1 }}", "é 内存"])
def test_users_text_stays_text(page_of, name):
    numbers = [case(name, [MIB * n], {name: n, "kind": k}) for n in (1, 2) for k in (name, "b")]
    failure = case("bad", [MIB], status="failed", output_tail=name, reason=name, warnings=[name])

    page = page_of([*numbers, failure], machine=MACHINE | {"hostname": name})

    assert len(page.findall(".//script")) == 1
    assert all(text_of(bold) for bold in page.iter("b"))
    assert rows_of(page)[0]["Case"] == f"{name} {name}=1 kind={name}"
    lines, bars, heat_map, _ = map(words_in, charts_of(page).values())
    assert heat_map.count(name) == 2
    assert {name, f"kind={name}"} <= set(lines)
    assert {f"{name}=1", f"kind={name}"} <= set(bars)


def test_a_series_whose_name_starts_with_an_underscore_is_in_the_legend(page_of):
    cases = [case("job", [MIB], {"n": n, "_mode": mode}) for n in (1, 2) for mode in "ab"]

    assert "_mode=a" in words_in(charts_of(page_of(cases))["job: peak against n"])


def test_control_characters_are_spelled_out(page_of):
    page = page_of([case("a\x1b[0m\u202e", [MIB]), case("b\0", [MIB])])

    assert [row["Case"] for row in rows_of(page)] == [r"a\x1b[0m\u202e", r"b\x00"]
    assert r"b\x00" in words_in(charts_of(page)["Peak by case"])


def test_page_needs_no_other_file(page_of):
    page = page_of([case("job", [n * MIB], {"n": n}) for n in (1, 2)])

    links = [
        value
        for element in page.iter()
        for name, value in element.attrib.items()
        if name.endswith(("href", "src"))
    ]
    assert links
    assert all(link.startswith(("#", "data:")) for link in links)


@pytest.mark.parametrize(
    ("values", "heaps"),
    [
        (["1", "1000", "1e9"], [1, 5 * MIB, 1 << 50]),
        (["0", "1MiB"], [0, 0]),
        (["-1.5", "2"], [None, None]),
        (["1MiB", "1024KiB"], [7, None]),
        (["1e-300", "1e300"], [1, 2]),
        (["-1e308", "1e308"], [1, 2]),
        (["nan", "inf", ""], [1, 2, 3]),
        (["x" * 5000, "y" * 5000], [1, 2]),
    ],
)
def test_any_values_can_be_drawn(page_of, values, heaps):
    cases = [case("job", [heap], {"n": value}) for value, heap in zip(values, heaps, strict=True)]

    assert charts_of(page_of(cases))["job: peak against n"].findall(".//svg")


def test_a_large_sweep_is_folded_and_keeps_its_failure_and_its_highest_peak(page_of, tmp_path):
    matrix = itertools.product(range(1, 101), range(1, 31))
    cases = [case("job", [a * b * MIB, a * b * MIB + 1], {"a": a, "b": b}) for a, b in matrix]
    cases[0] = case("job", [1], {"a": 1, "b": 1}, status="timeout")

    page = page_of(cases)

    rows = rows_of(page)
    assert len(rows) == 2000
    assert (rows[0]["Status"], rows[-1]["Case"]) == ("timeout", "job a=100 b=30")
    for said in ("2000 of 3000 cases", "64 of 100 values", "8 of 30 series", "8 of 100 series"):
        assert said in text_of(page)
    assert {"b=1", "b=30"} <= set(words_in(charts_of(page)["job: peak against a"]))
    assert (tmp_path / "report.html").stat().st_size < 10_000_000


def test_each_file_keeps_its_own_machine(page_of_files, tmp_path):
    save(tmp_path / "a.json", [case("job", [MIB])])
    save(tmp_path / "b.json", [], machine=MACHINE | {"hostname": "other"}, interrupted=True)

    first, second = map(text_of, page_of_files("a.json", "b.json").iter("article"))

    assert "bench-7" in first
    assert "interrupted" not in first
    assert all(said in second for said in ("other", "interrupted", "No case finished."))


def timed(params, heap_mib, seconds, **fields):
    made = case("job", [round(heap_mib * MIB)], params, **fields)
    made["samples"][0]["metrics"]["wall_seconds"] = seconds
    return made


def best_trade_offs(page):
    return [text_of(row[0]) for row in page.findall(".//table[@class='trade-offs']/tbody/tr")]


def test_the_best_trade_offs_are_those_that_nothing_beats(page_of):
    figures = {"fast": (100, 1), "beaten": (100, 3), "middle": (50, 2), "lean": (10, 5)}
    figures["a-hair-leaner"] = (9.99, 9)
    cases = [timed({"mode": mode}, *figure) for mode, figure in figures.items()]
    cases.append(timed({"mode": "crashed"}, 1, 0.1, status="failed"))

    assert best_trade_offs(page_of(cases)) == ["1 mode=lean", "2 mode=middle", "3 mode=fast"]


def test_trade_offs_are_among_cases_that_do_the_same_work(page_of):
    cases = [
        timed({"rows": rows, "cache": cache}, rows + cache, rows / cache)
        for rows in (10, 100)
        for cache in (1, 50)
    ]

    page = page_of(cases)

    assert best_trade_offs(page) == ["1 cache=1", "2 cache=50"]
    assert "Only the largest rows is drawn" in text_of(
        charts_of(page)["job rows=100: memory against time"]
    )


def test_cases_on_a_device_trade_its_memory(page_of):
    cases = [timed({"mode": "tiled"}, 50, 2), timed({"mode": "whole"}, 50, 1)]
    for one, device in zip(cases, (MIB, 90 * MIB), strict=True):
        one["samples"][0]["metrics"]["peak_device_bytes"] = device

    assert best_trade_offs(page_of(cases)) == ["1 mode=tiled", "2 mode=whole"]


def test_a_heat_map_has_each_cell_in_its_place(page_of):
    cases = [case("job", [a * b * MIB], {"a": a, "b": b}) for a in (3, 1, 2) for b in (50, 10)]
    cases[0] = case("job", [MIB], {"a": 3, "b": 50}, status="timeout")

    words = words_in(charts_of(page_of(cases))["job: peak by a and b"])

    assert words[:7] == ["1", "2", "3", "a", "10", "50", "b"]
    assert words[7:] == [*(f"{size}.0 MiB" for size in (10, 20, 30, 50, 100)), "timeout"]


@pytest.mark.parametrize(
    ("devices", "cells"),
    [
        ([0, 0], [None, None]),
        ([0, 8 * MIB], ["0 B", "8.0 MiB"]),
        ([0, None], ["0 B", "not measured"]),
    ],
)
def test_device_memory_gets_a_column_and_a_chart_where_there_is_some(page_of, devices, cells):
    cases = [case("job", [MIB], {"n": n}) for n in (1, 2)]
    for one, device in zip(cases, devices, strict=True):
        one["samples"][0]["metrics"]["peak_device_bytes"] = device

    page = page_of(cases)

    assert [row.get("Peak device") for row in rows_of(page)] == cells
    assert ("Peak device" in map(text_of, page.iter("figcaption"))) == any(devices)


def test_the_page_and_the_terminal_take_their_columns_from_the_table_of_metrics(page_of, peakmark):
    made = case("job", [MIB])
    made["samples"][0]["metrics"] |= {"peak_pinned_bytes": 3 * MIB, "written_bytes": 5 * MIB}

    (row,) = rows_of(page_of([made]))
    shown = peakmark("show", "in.json").stdout

    assert row["Peak pinned"] == "3.0 MiB" and "Written" not in row
    assert "peak pinned" in shown and "3.0 MiB" in shown and "written" not in shown
