"""Who held memory at a moment, between two, in each thread and in each process."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from sizes_in_time import MIB, function, mib_by, middle_of


def test_each_moment_has_its_own_holders(show, staged, check_schema):
    whole = show(staged)

    def held(time):
        return mib_by(function, show(staged, "--at", time))

    assert held(middle_of(whole, "cached")) == {"fill_cache": 40}
    assert held(middle_of(whole, "batches")) == held("end") == {"take_batch": 16, "map_table": 8}
    assert mib_by(function, whole) == {"brief": 300, "map_table": 8}
    assert whole["growing_sites"] == []
    check_schema(json.loads(staged.read_text()))


def test_spikes_between_two_samples_have_their_holders_and_the_peak_is_exact(show, staged):
    whole = show(staged)
    timelapse = json.loads(staged.read_text())["cases"][0]["profile"]["timelapse"]
    spikes = sorted(
        (size, timelapse["seconds"][moment])
        for _, _, _, steps, *_ in timelapse["tracks"]
        for moment, size in steps
        if size > 50 * MIB
    )

    lower, peak = (show(staged, "--at", spikes[index][1]) for index in (0, -1))

    assert mib_by(function, lower) == {"briefer": 100, "fill_cache": 40}
    assert mib_by(function, peak) == {"brief": 300}
    assert sum(site["bytes"] for site in peak["peak_sites"]) == whole["metrics"]["peak_heap_bytes"]


def test_a_span_has_gains_and_losses(show, peakmark, staged):
    span = f"{middle_of(show(staged), 'cached')},end"

    changed = show(staged, "--between", span)
    said = peakmark("show", staged, "--between", span).stdout

    assert mib_by(function, changed) == {"take_batch": 16, "map_table": 8, "fill_cache": -40}
    assert changed["from_seconds"] < changed["at_seconds"]
    assert "changed by -24.0 MiB of heap and +8.0 MiB mapped" in said
    assert re.search(r"16.0 MiB .* take_batch.*Given back:\s+heap +40.0 MiB .* fill_", said, re.S)


def test_sites_split_by_thread_name(show, peakmark, staged):
    at = middle_of(show(staged), "batches")

    said = peakmark("show", staged, "--at", at, "--by", "thread").stdout

    by_thread = mib_by(lambda site: site["thread"], show(staged, "--at", at))
    assert by_thread == {"compressor": 10, "reader": 6, "": 8}
    assert re.search(r"'compressor': 10.0 MiB of heap\n.*take_batch.*'reader': 6.0", said, re.S)


def test_sites_split_by_process(show, peakmark, stages):
    peakmark("profile", "-o", "w.json", "--", stages, "workers")
    at = middle_of(show("w.json"), "working")

    for flags, command in (("--at", at), []), ((), [300]):
        case = show("w.json", "--by", "process", *flags)
        said = peakmark("show", "w.json", "--by", "process", *flags).stdout

        assert sorted(mib_by(lambda site: site["pid"], case).values()) == [10, 20, 30, *command]
        listed = re.findall(r"Process \d+ \(.+\): (\d+)\.0 MiB", said)
        assert list(map(int, listed)) == [*command, 30, 20, 10]
    assert re.search(r"60.0 MiB +workers ", peakmark("show", "w.json", "--at", at).stdout)


def test_temporary_allocations_are_listed(peakmark, staged):
    said = peakmark("show", staged, "--top", "3").stdout

    assert re.search(r"Temporary allocations.*\n +1,000 +format_reply +stages.c:", said)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--at soon", "'soon' is not a time"),
        ("--at off", "'off' is not a time"),
        ("--at 2h", "It covers only"),
        ("--between 1s", "Give two times"),
        ("--between 1,5s,2s", "Give two times"),
        ("--between end,1s", "must be before the second"),
        ("--by threads", "Did you mean 'thread'"),
        ("--live", "It needs a terminal"),
    ],
)
def test_a_bad_choice_is_named(peakmark, staged, flags, complaint):
    shown = peakmark("show", staged, *flags.split())

    assert shown.returncode == 2
    assert complaint in shown.stderr


def test_a_job_that_is_ended_at_its_limit_has_its_last_holders(show, peakmark, stages):
    peakmark("profile", "--limit-footprint", "50MiB", "-o", "k.json", "--", stages, "serve")

    last = show("k.json", "--at", "end")

    assert last["status"] == "over_budget"
    assert mib_by(function, last) == {"fill_cache": 40, "open_session": pytest.approx(10, abs=3)}
    [suspect] = last["growing_sites"]
    assert suspect["seconds_to_limit"] == pytest.approx(0, abs=0.2)


@pytest.mark.parametrize(("size", "suspect"), [(20_000, "descend"), (4000, "")])
def test_a_leak_through_many_small_stacks_is_found_beside_a_large_heap(
    show, peakmark, stages, size, suspect
):
    peakmark("profile", "-o", "s.json", "--", stages, "scatter", size)

    gained = show("s.json", "--between", "start,end")

    assert [function(site) for site in gained["growing_sites"]] == [suspect]
    sizes = [site["bytes"] for site in gained["peak_sites"] if function(site) == "descend"]
    assert sum(sizes) == 2048 * size
    assert mib_by(function, gained)["brief"] == 300


def test_steady_stacks_do_not_seem_to_grow_while_the_rest_shrinks(show, peakmark, stages):
    peakmark("profile", "-o", "d.json", "--", stages, "drain")

    later = show("d.json", "--between", f"{show('d.json', '--at', 'end')['at_seconds'] - 1},end")

    assert show("d.json")["growing_sites"] == []
    assert "descend" not in mib_by(function, later)


def test_a_program_that_allocates_nothing_held_nothing(peakmark):
    peakmark("profile", "-o", "t.json", "--", "true")

    assert peakmark("show", "t.json", "--at", "end").stdout.endswith("true held nothing\n")


def test_a_file_with_no_moments_says_so_and_names_no_suspects(show, peakmark):
    peakmark("run", "--stacks", "--repeats", "1", "-o", "r.json", "--", "ls")

    shown = peakmark("show", "r.json", "--at", "end")

    assert shown.returncode == 2
    assert "`peakmark profile` records that" in shown.stderr
    assert show("r.json")["growing_sites"] is None


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [([[10**6, 5]], "only at the listed"), ([[1, 5], [0, 5]], "rising"), ([[0, -5]], "a size")],
)
def test_damaged_moments_are_refused(peakmark, staged, tmp_path, steps, complaint):
    results = json.loads(staged.read_text())
    results["cases"][0]["profile"]["timelapse"]["tracks"][0][3] = steps
    (tmp_path / "bad.json").write_text(json.dumps(results))

    shown = peakmark("show", "bad.json")

    assert shown.returncode == 2
    assert complaint in shown.stderr


def exported(peakmark, staged, name):
    done = peakmark("export", staged, "--format", name, "-o", staged.with_name(name))
    assert done.returncode == 0, done.stderr
    return staged.with_name(name)


def snapshots_in(massif):
    """The seconds and the MiB of each."""
    found = re.findall(r"time=(\S+)\nmem_heap_B=(\d+)", Path(massif).read_text())
    unit = 1000 if "time_unit: ms" in Path(massif).read_text() else 1
    return [(float(time) / unit, round(int(size) / MIB)) for time, size in found]


def test_perfetto_has_a_counter_for_each_line(peakmark, staged):
    events = json.loads(exported(peakmark, staged, "perfetto").read_text())["traceEvents"]

    cache = [one for one in events if one["name"].startswith("heap: fill_cache (stages.c:")]

    assert [one["args"]["bytes"] for one in cache] == [0, 40 * MIB, 0]
    assert cache[2]["ts"] - cache[1]["ts"] > 1e6


def test_massif_draws_the_course_and_its_holders(peakmark, staged):
    path = exported(peakmark, staged, "massif")

    drawn = subprocess.run(["ms_print", path], capture_output=True, text=True, check=True)

    assert drawn.stderr == ""
    assert {300, 140, 40, 16} <= {size for _, size in snapshots_in(path)}
    assert re.search(r"\(314,572,800B\) 0x\w+: brief \(\S*stages.c:\d+\)", drawn.stdout)
    assert re.search(r"\(41,943,040B\) 0x\w+: fill_cache ", drawn.stdout)


def test_heaptrack_finds_the_course_and_the_same_counts(show, peakmark, staged, tmp_path):
    path = exported(peakmark, staged, "heaptrack")
    whole = show(staged)
    temporaries = sum(site["temporary_allocations"] or 0 for site in whole["peak_sites"])

    printed = subprocess.check_output(
        ["heaptrack_print", path, "-M", tmp_path / "massif", "--massif-detailed-freq=0"], text=True
    )

    assert f"calls to allocation functions: {whole['metrics']['allocations']} " in printed
    assert f"temporary memory allocations: {temporaries} " in printed
    assert "peak heap memory consumption: 314.57M" in printed
    sizes = snapshots_in(tmp_path / "massif")
    cached = float(middle_of(whole, "cached")[:-1])
    assert next(size for time, size in sizes if time >= cached) == 40
    assert 140 in [size for _, size in sizes]
    assert peakmark("import", path, "-o", "back.json").returncode == 0
    back = show("back.json")["peak_sites"]
    assert sum(site["temporary_allocations"] for site in back) == temporaries


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_children_that_ran_in_turn_are_not_all_there_at_the_end(peakmark, show, tmp_path, ending):
    """peakmark is stopped meanwhile, so that it notices all their ends at once."""
    (tmp_path / "child.c").write_text(
        "#include <signal.h>\n#include <stdlib.h>\nvoid* volatile block;\n"
        "int main(int count, char** words) {\n"
        "  block = malloc(3 << 20);\n"
        "  return words[1][0] == 'k' ? raise(SIGKILL) : 0;\n}\n"
    )
    subprocess.run(["cc", "child.c", "-o", "child"], cwd=tmp_path, check=True)
    script = (
        "watcher=$(cut -d' ' -f4 /proc/$PPID/stat); kill -STOP $watcher; "
        f"for i in $(seq 20); do ./child {ending}; done; sleep 0.1; kill -CONT $watcher"
    )

    peakmark("profile", "-o", "e.json", "--", "sh", "-c", script)

    assert len(show("e.json")["processes"]) > 20
    assert sum(site["bytes"] for site in show("e.json", "--at", "end")["peak_sites"]) < 4 * MIB
