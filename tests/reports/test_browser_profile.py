"""A profile's page in a real browser."""

import itertools
import os
import random
import re
import sys
from collections import Counter
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from reading import (
    ODD_NAMES,
    assert_suits_every_screen,
    box,
    boxes_in,
    chart_words,
    holders_in,
    press,
    search,
    text_of,
)

from tests.formats.made_up_profiles import case, frame, save, site

MIB = 1 << 20


def test_a_real_profile_says_who_held_the_peak(peakmark, open_report, visit, pipeline):
    assert peakmark("profile", "-o", "p.json", "--", pipeline, 40, "child").returncode == 0

    page = open_report("p.json", "--source")

    assert re.fullmatch(
        r"pipeline peaked at a footprint of 6\d\.\d MiB, with 64\.1 MiB of heap and .* of RSS in "
        r"one process\. The largest holder was encode \(pipeline\.cpp:\d+\), with 6\d\.\d% of the "
        r"footprint\.",
        text_of(page.locator(".headline")),
    )
    words = chart_words(page.locator(".timeline"))
    assert {"load", "save"} <= set(words)
    assert any(re.fullmatch(r"peak footprint, 6\d\.\d MiB", word) for word in words)
    first = page.locator(".site").first
    assert "const std::vector<char> copy(mib * kMib, 'c');" in text_of(first)
    first.locator("summary").click()
    assert "void encode(std::size_t mib) {" in text_of(first.locator(".source"))
    assert "copy(mib" in text_of(first.locator(".blamed"))
    expect(first.locator(".facts")).to_contain_text("At the heap peak 40.0 MiB Allocations 1")
    assert "heap live blocks" in text_of(page.locator(".rss-parts"))
    commands = page.locator(".processes tbody th").all_inner_texts()
    assert [command.strip() for command in commands] == [f"{pipeline} 40 child", "└ sleep"]

    assert "1 match: 40.0 MiB" in search(page, "::encode")
    assert "1 match" in search(page, "page tables")
    press(page, "Requested")
    assert search(page, "::ENCODE") == "1 match: 40.0 MiB, 62.4%"
    assert text_of(page.locator(".box.match")).startswith("encode · 40.0 MiB")
    assert list(holders_in(page).values()) == ["40.0 MiB"]
    assert search(page, "stl_vector") == "No match in this view"
    press(page, "All frames")
    assert text_of(page.locator(".flame output")).endswith("64.0 MiB, 99.9%")
    press(page, "No runtime")
    press(page, "Leaks")
    assert "1 match: 1.0 MiB" in search(page, "::forget")
    press(page, "Allocations")
    assert "1 match: 1,000," in search(page, "::churn")
    press(page, "Temporaries")
    assert "1 match: 1,000," in search(page, "::churn")
    assert search(page, "::forget") == "No match in this view"
    assert_suits_every_screen(visit)


def test_a_failed_allocation_leads_the_page(peakmark, open_report, pipeline):
    peakmark("profile", "--limit-heap", "40MiB", "-o", "p.json", "--", pipeline, 24)

    page = open_report("p.json")

    headline = text_of(page.locator(".headline"))
    assert "after an allocation was refused. encode (pipeline.cpp:" in headline
    assert "asked for 24.0 MiB. It needs at least 48.1 MiB." in headline
    assert page.locator("h2").first.inner_text() == "Failed allocations"
    request, holder, *_ = map(text_of, page.locator(".problem .site").all())
    assert re.match(r"24.0 MiB refused encode", request)
    assert re.match(r"24.0 MiB live load_table", holder)
    assert "heap limit, 40.0 MiB" in chart_words(page.locator(".timeline"))
    assert page.get_by_role("button", name="Live at death").is_visible()


def test_the_flame_graph_zooms_and_has_a_view_of_the_device(open_report, tmp_path):
    main, load, upload = frame("main", 1), frame("load", 2), frame("upload", 3)
    sites = [
        site([main, load, frame("parse", 4)], 6 * MIB),
        site([main, load, frame("tiny", 5)], 8192),
        site([main, load], 2 * MIB - 8192),
        site([main, frame("index", 6)], 24 * MIB),
        site([main, upload], 5 * MIB, memory="device"),
    ]
    made = case(
        "job", {7: sites}, timeline=[[0.5, MIB, 0, 1, 1, 5 * MIB], [1, 32 * MIB, 0, 1, 1, 0]]
    )
    for metrics in (made["profile"]["processes"][0]["metrics"], made["samples"][0]["metrics"]):
        metrics["peak_device_bytes"] = 5 * MIB
    page = open_report(save(tmp_path / "p.json", made))

    assert boxes_in(page)["load · 8.0 MiB · job.cpp:2"] == pytest.approx(0.25, abs=0.01)
    box(page, "load").click()
    zoomed = boxes_in(page)
    assert zoomed["load · 8.0 MiB · job.cpp:2"] == pytest.approx(1, abs=0.01)
    assert zoomed["parse · 6.0 MiB · job.cpp:4"] == pytest.approx(0.75, abs=0.01)
    assert "index · 24.0 MiB · job.cpp:6" not in zoomed
    box(page, "parse").hover()
    assert text_of(page.locator(".about")) == "parse 6.0 MiB, 18.8% of the total · job.cpp:4"
    page.keyboard.press("Escape")
    assert "index · 24.0 MiB · job.cpp:6" in boxes_in(page)
    assert search(page, "tiny") == "1 match: 8.0 KiB, under 0.1%"

    page.get_by_label("Memory", exact=True).select_option("device")
    assert "upload · 5.0 MiB · job.cpp:3" in boxes_in(page)
    assert {"peak heap, 32.0 MiB", "peak device, 5.0 MiB"} <= set(chart_words(page))
    assert "Peak device 5.0 MiB" in text_of(page.locator(".tiles"))
    press(page, "Temporaries")
    assert text_of(page.locator(".caption")).endswith("Not measured in this file.")
    assert not page.locator(".flame").is_visible()


@pytest.fixture
def shared_callee(open_report, tmp_path):
    main, grow = frame("main", 1), frame("grow", 9)
    sites = [
        site([main, frame("load", 2), grow], 6 * MIB),
        site([main, frame("index", 3), grow], 3 * MIB),
        site([main, frame("index", 3)], MIB),
    ]
    return open_report(save(tmp_path / "p.json", case("job", {7: sites})))


def test_an_inverted_graph_joins_what_one_function_took_for_all_its_callers(shared_callee):
    page = shared_callee
    assert "grow · 9.0 MiB · job.cpp:9" not in boxes_in(page)

    press(page, "Invert")

    assert boxes_in(page)["grow · 9.0 MiB · job.cpp:9"] == pytest.approx(0.9, abs=0.01)
    box(page, "grow").click()
    assert boxes_in(page)["index · 3.0 MiB · job.cpp:3"] == pytest.approx(1 / 3, abs=0.01)
    assert holders_in(page) == {"grow job.cpp:9": "9.0 MiB"}


def test_the_keys_walk_and_zoom_the_flame_graph(shared_callee):
    page = shared_callee
    page.get_by_role("button", name="Save SVG").focus()

    for key in ("Tab", "ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert text_of(page.locator(".about")) == "index 4.0 MiB, 40.0% of the total · job.cpp:3"
    page.keyboard.press("Enter")
    assert holders_in(page) == {"grow job.cpp:9": "3.0 MiB", "index job.cpp:3": "1.0 MiB"}
    page.keyboard.press("ArrowUp")
    assert page.locator(".about b").inner_text() == "main"
    page.keyboard.press("Escape")
    assert holders_in(page)["grow job.cpp:9"] == "9.0 MiB"


def saved_svg(page):
    with page.expect_download() as download:
        press(page, "Save SVG")
    return ElementTree.parse(download.value.path()).getroot()


def test_the_saved_picture_has_the_boxes_that_are_on_the_screen(shared_callee):
    page = shared_callee
    box(page, "index").click()

    picture = saved_svg(page)

    drawn = {
        one.find("{*}text").text: float(one.get("width")) / float(picture.get("width"))
        for one in picture.findall("{*}svg")
    }
    assert drawn == pytest.approx(boxes_in(page), abs=0.01)
    assert len(drawn) == 4
    fills = {rect.get("fill") for rect in picture.findall(".//{*}rect")}
    assert len(fills) > 2
    assert all(re.fullmatch(r"rgb\([\d, ]+\)", fill) for fill in fills)


def test_python_s_frames_are_shown_alone_until_all_are_wanted(peakmark, open_report, tmp_path):
    script = tmp_path / "job.py"
    script.write_text("import zlib\ndef pack():\n    return zlib.compressobj()\nkept = pack()\n")
    os.utime(script, (1e9, 1e9))
    peakmark("profile", "-o", "p.json", "--", sys.executable, script, check=True)

    page = open_report("p.json")

    press(page, "Requested")
    page.get_by_label("Memory", exact=True).select_option("heap")
    assert search(page, "deflateInit") == "No match in this view"
    assert search(page, "job.py:3").startswith("1 match")
    assert text_of(page.locator(".box.match")).endswith("job.py:3 · return zlib.compressobj()")
    press(page, "All frames")
    assert search(page, "deflateInit").startswith("1 match")
    assert "compressobj" in (tmp_path / "report.html").read_text()
    peakmark("report", "p.json", "--no-source", "-o", "bare.html", check=True)
    assert "zlib.compressobj()" not in (tmp_path / "bare.html").read_text()


def test_calls_that_do_not_branch_are_one_row_until_they_are_wanted(open_report, tmp_path):
    trunk = [frame(f"call{depth}") for depth in range(30)]
    sites = [site([*trunk, frame(name)], MIB) for name in ("left", "right")]
    page = open_report(save(tmp_path / "p.json", case("job", {7: sites})))

    names = [label.split(" ·")[0] for label in boxes_in(page)]
    assert names[:4] == ["all", "call0", "⋯ 28 calls that do not branch", "call29"]
    assert sorted(names[4:]) == ["left", "right"]
    search(page, "call17")
    assert page.locator(".box.match").count() == 1
    search(page, "")
    page.locator(".box.trunk").click()
    assert len(boxes_in(page)) == 33


def test_functions_files_and_phases_stay_text(open_report, tmp_path):
    sites = [site([frame(name, 1, file=f"{name.replace('/', '')}.c")], MIB) for name in ODD_NAMES]
    spans = [
        {"name": name, "pid": 7, "start_seconds": i / 2, "end_seconds": (i + 1) / 2}
        | {"allocator_at_start": {}, "allocator_at_end": {}}
        for i, name in enumerate(ODD_NAMES)
    ]

    page = open_report(save(tmp_path / "p.json", case(ODD_NAMES[0], {7: sites}, phase_spans=spans)))

    assert text_of(page.locator(".headline")).startswith(f"{ODD_NAMES[0]} peaked at 3.0 MiB")
    assert set(ODD_NAMES) <= set(chart_words(page))
    for name in ODD_NAMES:
        assert search(page, name) == "1 match: 1.0 MiB, 33.3%"
        page.locator(".box.match").hover()
        assert page.locator(".about b").inner_text() == name
        assert name in page.locator(".site code").all_text_contents()
    labels = {title.text.split("\n")[0] for title in saved_svg(page).findall(".//{*}title")}
    assert set(ODD_NAMES) <= labels


# Each box under the root, by the names that lead to it, from the page's own tree.
EVERY_BOX = """([choice, isInverted]) => {
    const { flame } = dataOf(document.querySelector(".explorer"));
    const sites = new Sites(flame);
    const amounts = sites.column(flame.views.find((view) => view.memory === "heap").amounts);
    const boxes = [rootBox({ amounts }, sites.pathsFor(choice), isInverted)];
    for (const box of boxes) boxes.push(...box.children);
    return boxes.map((box) => [box.path.map((frame) => frame.name).join(""), box.width]);
}"""


def test_every_box_is_the_sum_of_its_stacks(open_report, tmp_path):
    rng = random.Random(9)
    stacks = [rng.choices("abcd", k=rng.randint(1, 7)) for _ in range(500)]
    sizes = [rng.randint(1, MIB) for _ in stacks]

    def frame_of(name):  # "d" is of the runtime.
        return (*frame(name, 1)[:-1], name == "d")

    sites = [site(map(frame_of, stack), size) for stack, size in zip(stacks, sizes, strict=True)]

    page = open_report(save(tmp_path / "p.json", case("job", {7: sites})))

    for (choice, hidden), step in itertools.product(
        [("All frames", ""), ("No runtime", "d")], [1, -1]
    ):
        expected = Counter()
        for stack, size in zip(stacks, sizes, strict=True):
            path = "".join(name for name in stack[::step] if name != hidden) or "d"
            expected.update({path[:depth]: size for depth in range(len(path) + 1)})
        assert dict(page.evaluate(EVERY_BOX, [choice, step < 0])) == expected


def test_a_box_is_a_line_or_without_lines_a_function(open_report, tmp_path):
    frames = [
        *(frame("lined", line, offset=offset) for line, offset in ((1, 1), (1, 2), (2, 3))),
        *(frame("bare", 0, file="", offset=offset) for offset in (4, 5)),
        *(frame("", 0, file="", offset=offset) for offset in (6, 7)),
    ]
    page = open_report(
        save(tmp_path / "p.json", case("job", {7: [site([f], MIB) for f in frames]}))
    )

    assert set(boxes_in(page)) == {
        "all · 7.0 MiB",
        "lined · 2.0 MiB · job.cpp:1",
        "lined · 1.0 MiB · job.cpp:2",
        "bare · 2.0 MiB · job",
        "job+0x6 · 1.0 MiB",
        "job+0x7 · 1.0 MiB",
    }


def test_100_000_stacks_make_a_small_page_that_keeps_its_totals(open_report, tmp_path):
    long = "<" * 300

    def stack(number):
        digits = f"{number:05d}"
        return [frame(f"f{digits[:depth]}_{long * (depth == 5)}", depth) for depth in range(6)]

    sites = [site(stack(n), 1000 + n % 7, leaked=n % 3) for n in range(100_000)]
    sites.append(site([frame("f_", 0), frame("needle", 9)], MIB))
    total = sum(row[1] for _, row in sites)

    page = open_report(save(tmp_path / "p.json", case("job", {7: sites})))

    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    assert "of 111,113 calls. The rest are folded" in text_of(page.locator(".flame"))
    assert re.search(r"Shows \d+ of 100001 lines", page.locator(".folded").text_content())
    boxes = dict(page.evaluate(EVERY_BOX, ["All frames", False]))
    assert boxes[""] == total
    assert boxes["f_f3_f37_"] == sum(row[1] for _, row in sites[37_000:38_000])
    assert holders_in(page)["needle job.cpp:9"] == "1.0 MiB"
    # What keeps it responsive: only boxes that are wide enough to see are in the document.
    assert page.locator(".box").count() < 2000
    assert search(page, "needle") == "1 match: 1.0 MiB, 1.0%"
    box(page, "f3_").click()
    assert any(label.startswith("f37_ ·") for label in boxes_in(page))
