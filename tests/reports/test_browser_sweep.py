"""A sweep's page in a real browser."""

import itertools

import pytest
from made_up_results import MIB, case, save
from reading import ODD_NAMES, assert_suits_every_screen, chart_words, rows_in, text_of


def labels_in(page):
    return page.locator(".cases .case:visible th").all_inner_texts()


def test_the_table_sorts_by_value_and_filters_by_word(open_report, visit, tmp_path):
    heaps = {"1GiB": 900, "512MiB": 2048 * MIB, "1": None, "10": 3 * MIB}
    cases = [case("job", [heap], {"n": n}, phases=[f"of-{n}"]) for n, heap in heaps.items()]
    save(tmp_path / "in.json", [*cases, case("other", [MIB], status="failed")])
    page = open_report("in.json")
    table = page.locator(".cases")

    table.get_by_role("button", name="Peak heap").click()
    assert labels_in(page) == ["job n=512MiB", "job n=10", "other", "job n=1GiB", "job n=1"]
    table.get_by_role("button", name="Peak heap").click()
    assert labels_in(page) == ["job n=1GiB", "other", "job n=10", "job n=512MiB", "job n=1"]
    table.get_by_role("button", name="Case").click()
    assert labels_in(page) == ["job n=1", "job n=10", "job n=512MiB", "job n=1GiB", "other"]

    for words, labels in [("n=1", ["job n=1"]), ("JOB mib", ["job n=512MiB"]), ("no", [])]:
        page.get_by_label("Filter rows").fill(words)
        assert labels_in(page) == labels
    page.get_by_label("Filter rows").fill("failed")
    assert labels_in(page) == ["other"]

    page.get_by_label("Filter rows").fill("n=10")
    assert "phase" not in rows_in(table)[0]
    page.get_by_label("Phases and counters").check()
    assert "phase of-10" in rows_in(table)[0]
    assert_suits_every_screen(visit)


def test_parameters_stay_text_in_every_chart(open_report, tmp_path):
    first, second, value = ODD_NAMES
    matrix = itertools.product((1, 2), (value, first))
    save(tmp_path / "in.json", [case("job", [n * MIB], {first: n, second: k}) for n, k in matrix])

    page = open_report("in.json")

    lines, bars, heat_map, trade_offs = page.locator(".chart").all()
    assert {first, f"{second}={value}"} <= set(chart_words(lines))
    assert {f"{first}=1", f"{second}={first}"} <= set(chart_words(bars))
    assert set(ODD_NAMES) <= set(chart_words(heat_map))
    assert f"{first}=1 {second}={value}" in text_of(trade_offs)
    assert labels_in(page)[0] == f"job {first}=1 {second}={value}"


@pytest.mark.parametrize("count", [2000, pytest.param(20_000, marks=pytest.mark.full)])
def test_a_large_sweep_is_small_and_shows_few_rows_at_a_time(open_report, tmp_path, count):
    matrix = itertools.product(range(1, count // 40 + 1), range(1, 41))
    cases = [
        case("job", [a * b * MIB + i for i in range(3)], {"a": a, "b": b}, phases=["in", "out"])
        for a, b in matrix
    ]
    save(tmp_path / "in.json", cases)

    page = open_report("in.json")

    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    assert "Shows 2000 of 4000 phases" in page.locator(".folded").text_content()
    assert "Shows 32 of 40" in text_of(page.locator("main"))
    page.locator(".cases").get_by_role("button", name="Peak heap").click()
    assert len(labels_in(page)) == 50
    assert labels_in(page)[0] == f"job a={count // 40} b=40"
    page.get_by_role("button", name="Show 500 more of 1,950").click()
    assert len(labels_in(page)) == 550
    page.get_by_label("Filter rows").fill(f"b=39 a={count // 40}")
    assert labels_in(page) == [f"job a={count // 40} b=39"]
