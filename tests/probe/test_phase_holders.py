"""Who held memory at a phase's own peak, in programs for which that is known."""

import json
import re
import sys
from collections import Counter

import pytest

KIB = 1 << 10
MIB = 1 << 20
STACKS = {"profile": ["profile"], "run": ["run", "--stacks", "--repeats=1", "--single-pass"]}
# The whole run's peak comes before the phases, and has another holder.
PRELUDE = "quarter 64 drop 1 "


@pytest.fixture(params=STACKS)
def measure(request, peakmark, show_cases, check_schema, tmp_path):
    """Each phase's bytes by function, for one kind of memory. The rest is under None."""

    def run(command, memory="heap"):
        peakmark(*STACKS[request.param], "-o", "out.json", "--", *command)
        check_schema(json.loads((tmp_path / "out.json").read_text()))
        [case] = show_cases("out.json")
        holders = {}
        for phase in case["phases"]:
            held = holders[phase["name"]] = Counter()
            for site in phase["peak_sites"]:
                if site["memory"] == memory:
                    held[site["blame"] and site["blame"]["function"]] += site["bytes"]
            assert held.total() == phase["metrics"][f"peak_{memory}_bytes"]
        return holders

    run.is_exact = request.param == "run"
    return run


def large(holders):
    return {
        phase: {name: size / MIB for name, size in held.items() if size > 64 * KIB}
        for phase, held in holders.items()
    }


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        pytest.param(
            "hold 2 begin a reserve 5 drop 1 try 3 end a try 20",
            {"a": {"hold": 2, "reserve": 5}},
            id="a peak in the middle",
        ),
        pytest.param(
            "hold 2 reserve 5 begin a drop 2 try 3 end a",
            {"a": {"hold": 2, "reserve": 5}},
            id="a peak at the start",
        ),
        pytest.param(
            "begin a hold 4 drop 1 end a reserve 4 begin b drop 1 end b begin c try 4 end c",
            {"a": {"hold": 4}, "b": {"reserve": 4}, "c": {"try_for": 4}},
            id="equal peaks",
        ),
        pytest.param(
            "begin a hold 9 drop 1 begin b reserve 3 end b end a",
            {"a": {"hold": 9}, "b": {"reserve": 3}},
            id="nested",
        ),
        pytest.param(
            "begin a hold 1 begin b reserve 3 drop 1 end a try 5 end b",
            {"a": {"hold": 1, "reserve": 3}, "b": {"hold": 1, "try_for": 5}},
            id="overlapping",
        ),
        pytest.param(
            "begin a hold 2 drop 1 end a begin a reserve 6 drop 1 end a begin a try 4 end a",
            {"a": {"reserve": 6}},
            id="repeated",
        ),
        pytest.param("begin a hold 2 regrow 7 drop 1 end a", {"a": {"regrow": 7}}, id="realloc"),
        pytest.param(
            "begin a hold 9 drop 1 begin b reserve 3 drop 1 try 1 raise 9",
            {"a": {"hold": 9}, "b": {"reserve": 3}},
            id="killed",
        ),
        pytest.param(
            "begin a hold 2 drop 1 end a begin a reserve 6 raise 9",
            {"a": {"reserve": 6}},
            id="killed when repeated",
        ),
        pytest.param(
            "begin a hold 2 end a fork 3 begin a reserve 6 end a wait 1",
            {"a": {"reserve": 6}},
            id="higher in a child",
        ),
    ],
)
def test_each_phase_has_the_holders_of_its_own_peak(measure, actor, script, expected):
    assert large(measure(actor(PRELUDE + script))) == expected


def test_mappings_have_holders_of_their_own(measure, actor):
    holders = measure(actor("begin a hold 5 map 3 end a map 8"), memory="mapped")

    assert large(holders) == {"a": {"map": 3}}


def test_stacks_that_are_not_listed_are_the_rest(measure, actor):
    held = measure(actor("begin a hold 1 branch 10 end a"))["a"]

    assert held["hold"] == MIB
    assert held["branch"] == (127 * 100 if measure.is_exact else 0)
    assert held["branch"] + held[None] == 1024 * 100


def test_threads_and_a_peak_that_creeps_up(measure, program):
    holders = measure([program("phase_threads.c")])

    threads, step = holders["threads"], holders["step"]
    step_bytes = 0 if measure.is_exact else 8 * KIB
    assert threads["in_thread"] == pytest.approx(4_000_000, abs=4 * step_bytes)
    assert threads["on_top"] == MIB
    assert step["passing"] == 100_000
    assert step["kept"] == pytest.approx(3_000_000, abs=step.total() / 100 + step_bytes)
    assert step["in_thread"] <= 4 * step_bytes
    assert "before" not in threads + step


def test_a_python_phase_is_held_by_its_line(peakmark, build_dir, tmp_path):
    (tmp_path / "job.py").write_text(
        "import peakmark\n"
        "whole = bytearray(64 << 20)\n"
        "del whole\n"
        "with peakmark.phase('read'):\n"
        "    part = bytearray(16 << 20)\n"
        "    del part\n"
    )
    path = f"PYTHONPATH={build_dir}/share/peakmark/python"
    peakmark("profile", "-o", "out.json", "--", "env", path, sys.executable, "job.py")

    shown = peakmark("show", "out.json", "--phase", "read", "--top", "1").stdout

    assert re.search(r"heap +16\.0 MiB .* job\.py:5 +part = bytearray", shown)
    assert "job.py:2" not in shown


def test_show_lists_the_top_lines_and_then_the_rest(peakmark, profile, actor):
    profile(actor(PRELUDE + "begin a hold 2 reserve 5 try 1 drop 3 end a"))

    shown = peakmark("show", "out.json", "--phase", "a", "--top", "1").stdout
    [case] = json.loads(peakmark("show", "out.json", "--json", "--top", "1").stdout)["cases"]

    assert re.search("The phase 'a' of .* peaked at 8.0 MiB of heap", shown)
    rows = re.findall(r"^ +heap +(\S+ MiB) +(\S+%) +(reserve|smaller holders)", shown, re.MULTILINE)
    assert rows == [("5.0 MiB", "62.5%", "reserve"), ("3.0 MiB", "37.5%", "smaller holders")]
    assert "hold_quarter" not in shown
    sites = case["phases"][0]["peak_sites"]
    assert [(site["bytes"], bool(site["blame"])) for site in sites] == [
        (5 * MIB, True),
        (3 * MIB, False),
    ]


def test_an_older_file_says_that_they_were_not_recorded(
    peakmark, profile, actor, show_cases, tmp_path
):
    profile(actor(PRELUDE + "begin a hold 2 end a"))
    saved = json.loads((tmp_path / "out.json").read_text())
    del saved["cases"][0]["profile"]["phase_peaks"]
    (tmp_path / "old.json").write_text(json.dumps(saved))

    shown = peakmark("show", "old.json", "--phase", "a", "--top", "5").stdout

    assert "holders were not recorded" in shown
    assert "hold_quarter" not in shown
    assert "peak_sites" not in show_cases("old.json")[0]["phases"][0]


def test_holders_above_their_peak_are_a_damaged_file(peakmark, profile, actor, tmp_path):
    profile(actor("begin a hold 2 end a"))
    saved = json.loads((tmp_path / "out.json").read_text())
    saved["cases"][0]["profile"]["phase_peaks"][0]["bytes"] = MIB
    (tmp_path / "bad.json").write_text(json.dumps(saved))

    shown = peakmark("show", "bad.json")

    assert (shown.returncode, "phase_peaks[0]" in shown.stderr) == (2, True)
