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


def middle_of(locator):
    locator.scroll_into_view_if_needed()
    place = locator.bounding_box()
    return place["x"] + place["width"] / 2, place["y"] + place["height"] / 2


def test_each_kind_of_chart_gives_the_value_under_the_pointer(open_report, tmp_path):
    odd = ODD_NAMES[0]
    sizes = {(1, odd): 3, (1, "b"): 5, (1000, odd): 70, (1000, "b"): 900}
    cases = [
        case("job", [mib * MIB, mib * MIB, (mib + 1) * MIB], {"n": n, "kind": kind})
        for (n, kind), mib in sizes.items()
    ]
    page = open_report(save(tmp_path / "in.json", cases))
    lines, bars, heat_map, trade_offs = (
        chart.locator(".drawn").first for chart in page.locator(".chart").all()
    )
    expected = f"job n=1000 kind={odd} 70.0 MiB 70.0 MiB to 71.0 MiB"

    for chart in (bars, heat_map):
        page.mouse.move(*middle_of(chart.locator("text", has_text="70.0 MiB")))
        assert text_of(chart.locator(".tip")) == expected
    # On two log axes, the ring must lie on the marker that matplotlib drew.
    marker = middle_of(lines.locator("use[style*='#0072b2']").nth(1))
    page.mouse.move(marker[0] - 6, marker[1] + 6)
    assert text_of(lines.locator(".tip")) == expected
    assert middle_of(lines.locator(".ring")) == pytest.approx(marker, abs=1.5)
    assert not bars.locator(".tip").is_visible()
    trade_offs.press("ArrowRight")
    assert text_of(trade_offs.locator(".tip")).startswith(f"job n=1 kind={odd} 3.0 MiB in 1.50 s")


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
