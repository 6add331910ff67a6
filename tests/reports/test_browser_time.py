"""Exploring a profile over time, in a real browser."""

import json
import random
import re
import sys

import pytest
from reading import (
    ODD_NAMES,
    assert_suits_every_screen,
    box,
    boxes_in,
    chart_words,
    holders_in,
    press,
    text_of,
)

from tests.formats.made_up_profiles import case, frame, save, site

MIB = 1 << 20
WORKER = ODD_NAMES[0]
# By pid, thread and function: the MiB that it holds at each second from 0 to 10.
HELD = {
    (7, "", "spike"): [0, 0, 90, 0, 0, 0, 0, 0, 0, 0, 0],
    (7, "", "cache"): [0, 8, 8, 8, 8, 8, 8, 2, 2, 2, 2],
    (7, WORKER, "leak"): [0, 0, 0, 3, 6, 9, 12, 15, 18, 21, 24],
    (8, "", "child"): [0, 0, 0, 0, 5, 5, 0, 0, 0, 0, 0],
}


def timed_case(held, **fields):
    """With a moment at each second. A function's line is 1."""
    sites = {pid: [] for pid, _, _ in held}
    totals = {
        pid: [sum(row) for row in zip(*(v for k, v in held.items() if k[0] == pid), strict=True)]
        for pid in sites
    }
    for (pid, thread, function), sizes in held.items():
        at_peak = sizes[totals[pid].index(max(totals[pid]))] * MIB
        frames, row = site([frame("main", 9), frame(function, 1)], at_peak)
        sites[pid].append((frames, [*row, None, 0, thread]))
    made = case("job", sites, **fields)
    profile = made["profile"]
    rows = {process["pid"]: iter(process["sites"]) for process in profile["processes"]}
    tracks = [
        ["heap", next(rows[pid])[1], pid, [[i, n * MIB] for i, n in enumerate(sizes)], thread]
        for (pid, thread, _), sizes in held.items()
    ]
    heaps = [sum(row) * MIB for row in zip(*totals.values(), strict=True)]
    profile["timelapse"] = {"seconds": list(range(len(heaps))), "tracks": tracks}
    profile["timeline"] = [[i, heap, 0, 1, 1, None, heap + MIB] for i, heap in enumerate(heaps)]
    return made


def phase(name, start, end):
    span = {"name": name, "pid": 7, "start_seconds": start, "end_seconds": end}
    return span | {"allocator_at_start": {}, "allocator_at_end": {}}


@pytest.fixture
def page(open_report, tmp_path):
    made = timed_case(HELD, phase_spans=[phase("serve", 4, 9)])
    return open_report(save(tmp_path / "p.json", made))


def place_of(page, seconds):
    """Where a time is on the screen, by the first two ticks that a reader sees."""
    page.locator(".plot").scroll_into_view_if_needed()
    ticks = page.locator(".times .tick").all()[:2]
    (first, left), (second, right) = (
        (float(tick.text_content().split()[0]), tick.locator("line").bounding_box()["x"])
        for tick in ticks
    )
    x = left + (seconds - first) / (second - first) * (right - left)
    return x, page.locator(".plot").bounding_box()["y"] + 120


def drag(page, start, end):
    page.mouse.move(*place_of(page, start))
    page.mouse.down()
    page.mouse.move(*place_of(page, end), steps=2)
    page.mouse.up()


def times_in(page):
    return page.locator(".times text").all_text_contents()


def caption_of(page):
    return text_of(page.locator(".caption"))


def test_the_timeline_is_stacked_by_holder_and_reads_under_the_pointer(page, visit):
    names = page.locator(".legend span.key").all_inner_texts()
    assert sorted(names) == [f"{name} job.cpp:1" for name in ("cache", "child", "leak", "spike")]
    assert page.locator(".bands path").count() == 4

    page.mouse.move(*place_of(page, 5.5))

    title, *rows = map(text_of, page.locator(".tip p").all())
    assert title == "5.00 s serve"
    assert sorted(rows) == [
        "cache job.cpp:1 8.0 MiB",
        "child job.cpp:1 5.0 MiB",
        "footprint 23.0 MiB",
        "heap 22.0 MiB",
        "leak job.cpp:1 9.0 MiB",
        "requested 22.0 MiB",
    ]
    assert_suits_every_screen(visit)


def test_a_moment_redraws_the_flame_graph_and_the_table(page):
    assert holders_in(page) == {"spike job.cpp:1": "90.0 MiB", "cache job.cpp:1": "8.0 MiB"}

    page.mouse.click(*place_of(page, 8.5))

    assert caption_of(page) == "The heap memory that was live at 8.00 s."
    assert holders_in(page) == {"leak job.cpp:1": "18.0 MiB", "cache job.cpp:1": "2.0 MiB"}
    assert boxes_in(page)["leak · 18.0 MiB · job.cpp:1"] == pytest.approx(0.9, abs=0.01)
    box(page, "cache").click()
    page.mouse.click(*place_of(page, 3.5))
    assert boxes_in(page)["cache · 8.0 MiB · job.cpp:1"] == pytest.approx(1, abs=0.01)


def test_a_span_has_its_gains_or_its_highest_moment(page):
    drag(page, 7.5, 1.5)

    assert "gained from 1.00 s to 7.00 s. In all: ▲ +9.0 MiB." in caption_of(page)
    assert holders_in(page) == {"leak job.cpp:1": "▲ +15.0 MiB", "cache job.cpp:1": "▼ -6.0 MiB"}
    assert {label.split()[0] for label in boxes_in(page)} == {"all", "main", "leak"}
    press(page, "At its highest")
    assert holders_in(page)["spike job.cpp:1"] == "90.0 MiB"
    page.locator(".phases g").click()
    assert "live at 9.00 s. That is the highest moment from 4.00 s to 9.00 s" in caption_of(page)


def test_it_zooms_to_a_span_and_scales_to_what_is_there(page):
    whole = times_in(page)
    assert "100 MiB" in chart_words(page)
    drag(page, 6.5, 9.5)

    press(page, "Zoom in")

    assert (times_in(page)[0], times_in(page)[-1]) == ("6 s", "9 s")
    assert "100 MiB" not in chart_words(page)
    page.mouse.click(*place_of(page, 7.2))
    assert holders_in(page)["leak job.cpp:1"] == "15.0 MiB"
    press(page, "Whole run")
    assert times_in(page) == whole


def test_the_keys_choose_and_zoom(page):
    plot = page.get_by_role("slider", name="Time")
    whole = times_in(page)

    plot.press("End")
    assert holders_in(page)["leak job.cpp:1"] == "24.0 MiB"
    for key in ("ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowLeft", "+"):
        plot.press(key)
    assert plot.get_attribute("aria-valuetext") == "7.00 s to 9.00 s"
    assert holders_in(page) == {"leak job.cpp:1": "▲ +6.0 MiB"}
    assert times_in(page)[0] == "7 s"
    plot.press("p")
    assert caption_of(page).endswith("live at 2.00 s.")
    assert "2 s" in times_in(page)
    plot.press("0")
    assert times_in(page) == whole
    plot.press("Escape")
    assert "live at its peak" in caption_of(page)


def test_a_finger_chooses_a_moment_on_a_phone(page, visit):
    phone = visit(width=360, has_touch=True, is_mobile=True)

    phone.touchscreen.tap(*place_of(phone, 8.5))

    assert holders_in(phone)["leak job.cpp:1"] == "18.0 MiB"


def test_it_splits_and_filters_by_thread_and_by_process(page):
    page.mouse.click(*place_of(page, 5.5))

    page.get_by_label("Split by").select_option("thread")
    assert holders_in(page) == {"threads with no name": "13.0 MiB", WORKER: "9.0 MiB"}
    assert WORKER in page.locator(".legend span.key").all_inner_texts()
    assert f"{WORKER} · 9.0 MiB" in boxes_in(page)
    page.get_by_label("Split by").select_option("process")
    assert [(name[-7:], size) for name, size in holders_in(page).items()] == [
        ("(pid 7)", "17.0 MiB"),
        ("(pid 8)", "5.0 MiB"),
    ]
    page.get_by_label("Split by").select_option("line")
    page.get_by_label("Only").select_option(WORKER)
    assert holders_in(page) == {"leak job.cpp:1": "9.0 MiB"}
    assert page.locator(".bands path").count() == 1
    page.get_by_label("Only").select_option(index=2)
    page.get_by_role("slider").press("Escape")
    assert re.search(r"live at its peak, in .*\(pid 8\)", caption_of(page))
    assert holders_in(page) == {"child job.cpp:1": "5.0 MiB"}


def test_every_moment_has_what_show_has(peakmark, open_report, tmp_path):
    rng = random.Random(4)
    held = {
        (pid, thread, f"f{n}"): [rng.choice([0, rng.randint(1, 50)]) for _ in range(6)]
        for pid in (7, 8)
        for thread in ("", "io")
        for n in range(7)
    }
    page = open_report(save(tmp_path / "p.json", timed_case(held)))
    page.get_by_role("slider").press("Home")

    for second in range(6):
        shown = peakmark("show", "p.json", "--at", f"{second}s", "--top", 0, "--json", check=True)
        expected = {}
        for one in json.loads(shown.stdout)["cases"][0]["peak_sites"]:
            name = f"{one['blame']['function']} job.cpp:1"
            expected[name] = expected.get(name, 0) + one["bytes"]
        assert holders_in(page) == {k: f"{v / MIB:.1f} MiB" for k, v in expected.items() if v}
        page.keyboard.press("ArrowRight")


def test_limits_and_kills_are_marked(open_report, tmp_path):
    made = timed_case(HELD, container_limit_bytes=128 * MIB)
    made |= {"status": "killed", "exit_code": None, "signal": "SIGKILL"}
    made["limits"] = made["limits"] | {"rss_bytes": 64 << 30}
    made["profile"]["processes"][1]["killed_by"] = "SIGSEGV"

    page = open_report(save(tmp_path / "p.json", made))

    assert page.locator(".limits text").all_text_contents() == ["container's limit, 128.0 MiB"]
    assert "Above the chart: RSS limit, 64.0 GiB." in text_of(page.locator(".legend"))
    for text, seconds in (("killed (SIGKILL)", 10), ("pid 8 killed (SIGSEGV)", 6)):
        expected = place_of(page, seconds)[0]
        mark = page.locator(".end", has_text=text).locator("path")
        assert mark.bounding_box()["x"] == pytest.approx(expected, abs=6)


def test_a_file_without_moments_has_a_timeline_that_zooms(open_report, tmp_path):
    made = timed_case(HELD)
    del made["profile"]["timelapse"]
    page = open_report(save(tmp_path / "p.json", made))

    drag(page, 5.9, 8.1)

    assert (times_in(page)[0], times_in(page)[-1]) == ("6 s", "8 s")
    page.mouse.move(*place_of(page, 6.5))
    assert "heap 17.0 MiB" in text_of(page.locator(".tip"))
    assert page.locator(".bands path").count() == 0
    assert holders_in(page)["spike job.cpp:1"] == "90.0 MiB"


def test_a_leak_suspect_has_its_rate_and_its_time_to_the_limit(open_report, tmp_path):
    held = {(7, "", "leak"): list(range(0, 300, 3)), (7, "", "cache"): [50] * 100}
    made = timed_case(held, container_limit_bytes=528 * MIB)

    page = open_report(save(tmp_path / "p.json", made))

    assert text_of(page.locator("h2:text('Still growing') + .sites")).startswith(
        "297.0 MiB +3.0 MiB/s heap leak job.cpp:1 reaches the limit in 1 min 0 s"
    )


def test_a_real_job_has_other_holders_after_its_peak(peakmark, open_report, tmp_path):
    script = tmp_path / "job.py"
    script.write_text(
        "import time\n"
        "first = bytearray(48 << 20)\n"
        "time.sleep(0.5)\n"
        "del first\n"
        "second = bytearray(16 << 20)\n"
        "time.sleep(0.5)\n"
    )
    peakmark("profile", "-o", "p.json", "--", sys.executable, script, check=True)
    page = open_report("p.json")
    plot = page.get_by_role("slider")

    plot.press("p")
    assert holders_in(page)["job.py:2"] == "48.0 MiB"
    for _ in range(600):
        if "job.py:5" in holders_in(page):
            break
        plot.press("ArrowRight")
    assert holders_in(page)["job.py:5"] == "16.0 MiB"
    assert "job.py:2" not in holders_in(page)


def test_a_running_job_has_no_leaks_yet(open_report, tmp_path):
    made = timed_case(HELD) | {"status": "running", "exit_code": None}
    made["samples"][0] |= {"status": "running", "exit_code": None}
    made["samples"][0]["metrics"]["leaked_bytes"] = 26 * MIB

    page = open_report(save(tmp_path / "p.json", made))

    assert "Live now 26.0 MiB" in text_of(page.locator(".tiles"))
    assert page.locator(".end text").all_text_contents() == ["still running"]
