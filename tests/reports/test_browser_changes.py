"""The pages of a comparison, a history and a night, in a real browser."""

import json

import pytest
from reading import (
    ODD_NAMES,
    assert_suits_every_screen,
    boxes_in,
    chart_words,
    holders_in,
    press,
    rows_in,
    text_of,
)

from scripts.overhead.history import commit_of, write_history
from tests.compare.made_up_runs import case, holding, save

MIB = 1 << 20


def test_a_comparison_has_the_verdicts_of_compare_with_the_worst_first(
    peakmark, open_report, visit, tmp_path
):
    sides = {
        "better": ([90] * 3, [45] * 3),
        "same": ([8] * 3, [8] * 3),
        "worse": ([64] * 3, [72] * 3),
        ODD_NAMES[0]: ([63, 64, 65, 64, 64], [127, 128, 131, 128, 128]),
        ODD_NAMES[1]: ([50, 70, 90], [60, 80, 100]),
    }
    for index, file in enumerate(("base.json", "new.json")):
        save(tmp_path / file, [case(heaps[index], name) for name, heaps in sides.items()])
    compared = peakmark("compare", "base.json", "new.json").stdout
    cases = json.loads(peakmark("compare", "base.json", "new.json", "--json").stdout)["cases"]

    page = open_report("--baseline", "base.json", "new.json")

    assert text_of(page.locator(".headline")) == (
        f"{compared.splitlines()[0]} In {ODD_NAMES[0]}, the peak heap went from 64.0 MiB to "
        "128.0 MiB: +64.0 MiB (+100.0%)."
    )
    names = page.locator(".finding > summary b").all_inner_texts()
    assert names == [ODD_NAMES[0], "worse", ODD_NAMES[1], "better"]
    verdicts = [text.split()[-1] for text in page.locator(".finding .badge").all_inner_texts()]
    assert verdicts == [next(c["verdict"] for c in cases if c["name"] == name) for name in names]
    worst = page.locator(".finding").first
    assert "64.0 MiB 63.0 MiB to 65.0 MiB 128.0 MiB 127.0 MiB to 131.0 MiB" in rows_in(worst)[0]
    assert {"base", "new", "64.0 MiB", "128.0 MiB"} <= set(chart_words(worst))
    assert rows_in(page.locator(".unchanged")) == ["same peak_heap_bytes 8.0 MiB 8.0 MiB 0"]
    assert_suits_every_screen(visit)

    lenient = open_report("--baseline", "base.json", "new.json", "--tolerance", "heap=300%")
    assert text_of(lenient.locator(".headline")).startswith("Passed")


def test_the_differential_flame_graph_follows_functions_that_moved(open_report, tmp_path):
    odd = ODD_NAMES[1]
    before = [("kept", "a.c", 1, 10), ("gone", "a.c", 2, 20), (odd, "a.c", 3, 10)]
    after = [("kept", "b.c", 7, 10), (odd, "b.c", 8, 40), ("added", "b.c", 9, 10)]
    save(tmp_path / "base.json", holding(*before))
    save(tmp_path / "new.json", holding(*after))

    page = open_report("--baseline", "base.json", "new.json")

    assert f"+30.0 MiB in {odd} (b.c:8)" in text_of(page.locator(".headline"))
    widths = {
        "all · ▲ +20.0 MiB": 80,
        f"{odd} · ▲ +30.0 MiB": 40,
        "gone · ▼ -20.0 MiB": 20,
        "kept · no change": 10,
        "added · ▲ +10.0 MiB": 10,
    }
    assert boxes_in(page) == pytest.approx({k: v / 80 for k, v in widths.items()}, abs=0.01)
    page.locator(".box.shrank").click()
    assert "20.0 MiB before, 0 B after" in text_of(page.locator(".about"))


def test_a_history_leads_with_its_latest_rise_until_that_is_accepted(
    peakmark, open_report, visit, tmp_path
):
    rise, fall, _ = ODD_NAMES
    series = {
        "unused": [0] * 8,
        "flat": [MIB, MIB, None, MIB, MIB, MIB, MIB, None],
        fall: [9 * MIB] * 2 + [3 * MIB] * 6,
        rise: [64 * MIB] * 4 + [80 * MIB] * 4,
    }
    write_history(tmp_path / "history", series)

    page = open_report("history")

    good, bad = commit_of(3), commit_of(4)
    assert text_of(page.locator(".headline")) == (
        f"On 2020-01-05, the peak heap of {rise} size=1MiB rose from 64.0 MiB to 80.0 MiB "
        f"(+25.0%), in commits {good[:10]}..{bad[:10]}."
    )
    steps = [text_of(step) for step in page.locator(".step").all()]
    assert steps == peakmark("history", "history").stdout.splitlines()[-2:]
    names = page.locator(".series b").all_inner_texts()
    assert names == [f"{name} size=1MiB" for name in (rise, fall, "flat")]
    risen, fallen, flat = map(chart_words, page.locator(".series").all())
    assert {"▲ +25.0%", f"{good[:7]}..{bad[:7]}", "2020-01-08"} <= set(risen)
    assert "▼ -66.7%" in fallen
    assert "no figure" in flat
    assert (
        rows_in(page.locator(".latest"))[2] == "flat size=1MiB peak_heap_bytes 1.0 MiB no figure 0"
    )
    assert_suits_every_screen(visit)

    peakmark("history", "history", "--accept", "2020-01-06", "--reason", rise)
    accepted = open_report("history", "--case", rise)
    assert (
        text_of(accepted.locator(".headline")) == "Every change was a fall, or has been accepted."
    )
    assert f"was accepted for every case: {rise}" in text_of(accepted.locator("main"))


def test_a_night_has_its_comparison_its_history_and_its_own_run(
    peakmark, visit, pipeline, tmp_path
):
    (tmp_path / "suite.toml").write_text(
        "repeats = 1\nsingle_pass = true\nstacks = true\n[[benchmark]]\nname = 'job'\n"
        f"command = ['sh', '-c', 'exec {pipeline} $(cat size)']\ntolerance = ['rss=off']\n"
    )
    for size, flags in ((8, ["--no-report"]), (16, ["--source"])):
        (tmp_path / "size").write_text(str(size))
        night = peakmark("nightly", "suite.toml", "--history", "history", *flags)
    assert night.returncode == 1, night.stderr

    page = visit("peakmark-nightly.html")

    assert text_of(page.locator(".lead")) == "The night failed."
    assert page.locator("h1 .kind").all_inner_texts() == ["comparison", "history", "profile"]
    assert "+8.0 MiB in encode (pipeline.cpp:" in text_of(page.locator(".comparison .headline"))
    assert "encode · ▲ +8.0 MiB" in boxes_in(page.locator(".comparison"))
    page.locator("nav a").last.click()
    assert page.url.endswith("#part-3")
    assert page.locator(".source").count() > 0

    peakmark("nightly", "suite.toml", "--history", "history", "-o", "bare.html")

    bare = visit("bare.html")
    assert "16.0 MiB" in holders_in(bare).values()
    assert bare.locator(".source, .site .who code").count() == 0

    # The second of three nights, which is no longer the one at the top of the page.
    bare.locator(".series .drawn").first.click()
    night = bare.get_by_role("dialog")
    assert "+8.0 MiB in encode (pipeline.cpp:" in text_of(night.locator(".headline"))
    assert "encode · ▲ +8.0 MiB" in boxes_in(night)
    press(night, "Later →")
    assert night.locator(".headline").count() == 1
    assert "encode" not in text_of(night.locator(".headline"))


def test_a_point_of_a_history_has_its_figure_and_opens_its_night(open_report, tmp_path):
    odd = ODD_NAMES[0]
    series = {odd: [64 * MIB] * 4 + [80 * MIB] * 5, "gaps": [MIB, MIB, MIB, None] + [MIB] * 5}
    write_history(tmp_path / "history", series)
    page = open_report("history")
    chart = page.locator(".series .drawn").first
    chart.scroll_into_view_if_needed()
    plot = chart.locator("[id=plot]").bounding_box()

    page.mouse.move(plot["x"] + plot["width"] / 2, plot["y"] + 5)
    assert text_of(chart.locator(".tip")) == f"2020-01-05 at {commit_of(4)[:10]} 80.0 MiB +25.0%"
    page.mouse.down()
    page.mouse.up()

    night = page.get_by_role("dialog")
    assert text_of(night.locator("h2")).startswith(f"2020-01-05 at {commit_of(4)[:10]}, against")
    assert rows_in(night) == [
        f"{odd} size=1MiB peak_heap_bytes 64.0 MiB 80.0 MiB +25.0%",
        "gaps size=1MiB peak_heap_bytes no figure 1.0 MiB",
    ]
    for key in ("Escape", "End", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    assert text_of(night.locator("h2")).startswith("2020-01-08")


def test_a_family_that_looks_renamed_is_one_line_as_in_the_terminal(
    peakmark, open_report, tmp_path
):
    for file, name in (("base.json", "copy"), ("new.json", ODD_NAMES[0])):
        family = [case([8] * 3, name, {"n": str(n)}) for n in range(5)]
        save(tmp_path / file, [case([8] * 3, "kept"), *family])
    compared = peakmark("compare", "base.json", "new.json").stdout

    page = open_report("--baseline", "base.json", "new.json")

    line = text_of(page.locator(".notice"))
    assert line.startswith(f"This looks like a rename from 'copy' to '{ODD_NAMES[0]}'")
    assert line in " ".join(compared.split())
    assert page.locator(".finding").count() == 0
