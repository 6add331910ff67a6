import csv
import json
import shutil
from pathlib import Path

import pytest

from scripts.overhead.history import commit_of, write_history

MIB = 1 << 20
STEP = [64 * MIB] * 4 + [80 * MIB] * 3
SAMPLE = Path(__file__).parent / "history-v1"


@pytest.fixture
def history(tmp_path):
    write_history(tmp_path / "history", {"load": STEP, "flat": [MIB] * 7})
    return tmp_path / "history"


def test_the_table_gives_the_change_its_commits_and_what_to_do(peakmark, history):
    lines = peakmark("history", "history").stdout.splitlines()

    good, bad = commit_of(3)[:10], commit_of(4)[:10]
    assert lines[0].startswith("suite on lab: 1 change in 2 series, over 7 nights")
    assert " ".join(lines[2].split()) == (
        f"2020-01-05 load size=1MiB peak_heap_bytes 64.0 MiB 80.0 MiB +25.0% {good}..{bad}"
    )
    assert f"peakmark bisect --good {good} --bad {bad}" in lines[-2]


def test_a_range_spans_the_nights_that_were_not_measured(tracks, tmp_path):
    write_history(tmp_path, {"load": [MIB, MIB, None, None, 2 * MIB, 2 * MIB]})

    [change] = tracks(tmp_path)[0]["series"][0]["change_points"]

    assert (change["from_commit"], change["to_commit"]) == (commit_of(1), commit_of(4))


def test_a_change_of_system_is_noted(peakmark, history):
    for file in sorted(history.rglob("*.json"))[4:]:
        file.write_text(file.read_text().replace("made up", "a newer kernel"))

    assert "the system changed" in peakmark("history", history).stdout


@pytest.mark.parametrize("night", [commit_of(4)[:7], "2020-01-05", "20200105T03"])
def test_an_accepted_change_keeps_its_reason_as_text(peakmark, tracks, history, night):
    reason = 'A "cache"\n\x1b[2J, on purpose'

    assert peakmark("history", history, "--accept", night, "--reason", reason).returncode == 0

    [series] = tracks(history, "--case", "load")[0]["series"]
    assert series["baseline_night"] == 4
    assert series["change_points"][0]["accepted_because"] == reason
    table = peakmark("history", history).stdout
    assert "on purpose" in table
    assert "\x1b" not in table
    assert "bisect" not in table


def test_accepting_an_earlier_night_takes_an_acceptance_back(peakmark, tracks, history):
    def accept(night):
        peakmark("history", history, "--accept", night, "--reason", "why")
        series = tracks(history)[0]["series"][0]
        return series["baseline_night"], series["change_points"][0]["accepted_because"]

    assert [accept("latest"), accept("2020-01-01")] == [(6, "why"), (0, None)]


def test_an_acceptance_can_be_for_one_machine(peakmark, tracks, history):
    write_history(history, {"load": STEP}, machine="other")

    peakmark("history", history, "--accept", "latest", "--reason", "why", "--machine", "other")

    assert [len(track["acceptances"]) for track in tracks(history)] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nowhere"], "There is no folder"),
        (["empty"], "has no nights"),
        (["history", "--machine", "x"], "suite on lab"),
        (["history", "--case", "x"], "No case matches"),
        (["history", "--metric", "haep"], "haep"),
        (["history", "--accept", "latest"], "--reason"),
        (["history", "--accept", "latest", "--reason", " "], "--reason"),
        (["history", "--accept", "beef", "--reason", "why"], "No night matches"),
        (["history", "--reason", "why"], "--accept"),
    ],
)
def test_bad_input_is_explained(peakmark, history, tmp_path, arguments, complaint):
    (tmp_path / "empty").mkdir()

    refused = peakmark("history", *arguments)

    assert refused.returncode == 2
    assert complaint in refused.stderr
    assert not list(history.rglob("*.accept.json"))


def test_any_fault_in_one_file_costs_only_that_file(peakmark, history):
    file = sorted(history.rglob("*.json"))[1]
    whole = json.loads(file.read_text())
    faults = ["", "\0" * 99, "[]", "<<<<<<< HEAD", json.dumps(whole)[:-9]]
    faults += [json.dumps(whole | {key: -1.5}) for key in whole]
    faults += [json.dumps(whole | change) for change in [{"version": 2}, {"id": "../x"}]]
    for change in [{"medians": []}, {"tolerances": ["what"]}, {"status": "new"}]:
        faults.append(json.dumps(whole | {"cases": [whole["cases"][0] | change]}))

    for text in faults:
        file.write_text(text)
        shown = peakmark("history", history, "--json")
        result = json.loads(shown.stdout)
        assert file.name in shown.stderr, text
        assert (len(result["skipped"]), len(result["tracks"][0]["nights"])) == (1, 6), text


def test_copies_strays_and_looping_links_change_nothing(peakmark, history):
    before = peakmark("history", history).stdout
    shutil.copytree(history / "suite", history / "backup")
    (history / "README.md").write_text("Ours")
    (history / "suite/loop").symlink_to(history)

    after = peakmark("history", history)

    assert (after.stdout, after.stderr) == (before, "")


def test_version_1_stays_readable_and_is_what_is_written(peakmark, tracks, tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "old")
    [track] = tracks("old", "--metric", "heap")
    assert [len(night["results"]) for night in track["nights"]] == [1, 2]
    [change] = track["series"][0]["change_points"]
    assert change["after"] - change["before"] == MIB
    assert change["accepted_because"] == "The larger block is intended"

    flags = ["--history", "old", "--suite", "sample", "--machine", "lab", "--no-report"]
    command = ["dd", "if=/dev/zero", "of=/dev/null", "count=1", "bs=3M"]
    night = peakmark("nightly", *flags, "-p", "part=a,b", "--", *command)
    assert (night.returncode, night.stdout.count("part=a: regressed")) == (1, 1)
    peakmark("history", "old", "--accept", "latest", "--reason", "why")
    for kind in ("night", "accept"):
        files = [json.loads(file.read_text()) for file in tmp_path.rglob(f"*.{kind}.json")]
        old, new = (pick(files, key=lambda file: file.get("sequence", 0)) for pick in (min, max))
        assert new["version"] == old["version"] == 1
        assert {*new} > {*old}
        assert all(isinstance(new[key], type(old[key])) for key in old)


def test_export_gives_otava_a_row_for_each_night_and_csv_each_repeat(peakmark):
    def rows(name):
        exported = peakmark("export", SAMPLE, "--format", name, "-o", "-")
        assert exported.returncode == 0, exported.stderr
        return list(csv.DictReader(exported.stdout.splitlines()))

    heaps = [int(row["dd part=b peak_heap_bytes"]) for row in rows("otava")]
    assert heaps == [heaps[0], heaps[0] + MIB]
    repeats = [row for row in rows("csv") if row["param.part"] == "b"]
    assert [int(row["peak_heap_bytes"]) for row in repeats] == [heaps[0]] * 3 + [heaps[1]] * 3
    assert {row["machine"] for row in repeats} == {"lab"}


def test_export_does_not_mix_machines_in_one_series(peakmark, history):
    write_history(history, {"load": STEP}, machine="other")
    export = ["export", history, "--format", "otava", "-o", "-"]

    refused = peakmark(*export)

    assert (refused.returncode, refused.stdout) == (2, "")
    assert "--machine" in refused.stderr
    assert len(peakmark(*export, "--machine", "other").stdout.splitlines()) == 1 + len(STEP)
