import json
import re
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from made_up_nights import Nights
from made_up_project import git


def test_the_first_night_is_the_baseline_and_gets_a_report(nights, show_cases, tmp_path):
    nights.arguments.remove("--no-report")

    first = nights.run()

    assert first.returncode == 0, first.stderr
    assert "this one is the baseline" in first.stdout
    assert "hold" in (tmp_path / "peakmark-nightly.html").read_text()
    [results] = nights.files("*.results.json")
    assert [case["params"]["part"] for case in show_cases(results)] == ["a", "b"]


def test_the_baseline_catches_creep_until_it_is_accepted(nights):
    assert [nights.code(a=size) for size in (20000, 20400)] == [0, 0]
    crept = nights.run(a=20800)
    previous, baseline = crept.stdout.split("Against the baseline")
    assert crept.returncode == 1
    assert "regressed" not in previous
    assert "hold part=a: regressed" in baseline

    before = nights.files()
    nights.accept("latest")
    assert nights.code() == 0
    assert before.items() <= nights.files().items()


def test_the_previous_night_catches_a_lost_improvement(nights):
    assert [nights.code(a=size) for size in (20000, 10000, 20000, 20000)] == [0, 0, 1, 0]


def test_accepting_one_case_keeps_the_baseline_of_the_others(nights):
    nights.run()
    nights.run(a=30000, b=30000)
    nights.accept("latest", "--case", "part=a")

    night = nights.run()

    assert night.returncode == 1
    assert "part=b: regressed" in night.stdout
    assert "part=a: regressed" not in night.stdout


def test_a_later_case_gets_a_baseline_and_a_removed_one_must_be_accepted(nights):
    nights.run()
    nights.set_parts("abc")
    assert [nights.code(c=size) for size in (20000, 20400, 20800)] == [0, 0, 1]
    nights.set_parts("ab")
    assert [nights.code(), nights.code()] == [1, 1]
    nights.accept("latest", "--case", "part=c")
    assert nights.code() == 0


def test_a_failing_case_fails_every_night_and_is_no_baseline(nights, tracks):
    assert [nights.code(a=size) for size in ("x", "x", 20000, 20400, 20800)] == [1, 1, 0, 0, 1]
    [series] = tracks("history", "--metric", "heap", "--case", "part=a")[0]["series"]
    assert (series["values"][:2], series["baseline_night"]) == ([None, None], 2)


def test_the_suites_tolerances_hold_for_the_gate_and_the_history(nights, tracks, tmp_path):
    with (tmp_path / "suite.toml").open("a") as suite:
        suite.write('tolerance = ["heap=60% for part=a"]\n')
    assert [nights.code(a=size) for size in (20000, 30000)] == [0, 0]
    assert nights.code("--tolerance", "heap=3%") == 1

    def changes(*flags):
        return tracks("history", "--metric", "heap", *flags)[0]["series"][0]["change_points"]

    assert (len(changes()), len(changes("--tolerance", "heap=3%"))) == (0, 1)


def test_assertions_hold_from_the_first_night(nights, tmp_path):
    with (tmp_path / "suite.toml").open("a") as suite:
        suite.write('assert = ["heap <= 1MiB"]\n')

    assert [nights.code(), nights.code()] == [1, 1]


def test_rss_is_judged_for_each_case_by_the_machine_of_its_own_baseline(nights):
    nights.run()
    nights.set_parts("abc")
    nights.run()
    for position, file in enumerate(nights.files("*.results.json")):
        stored = json.loads(file.read_text())
        if position == 0:
            stored["machine"]["kernel"] = "2.6"
        for case in stored["cases"]:
            case["samples"][0]["metrics"]["peak_rss_bytes"] = 1000
        file.write_text(json.dumps(stored))

    baseline = nights.run("--tolerance", "rss=1KiB").stdout.split("Against the baseline")[1]

    assert "kernel 2.6 against" in baseline
    assert "part=c: " in baseline
    assert "part=a: " not in baseline


def test_machines_write_at_once_and_stay_apart(nights, tracks, tmp_path):
    names = ["m/../1", "m_.._1", "..", "é 3"]
    command = [nights.binary, *nights.arguments, "--machine"]
    running = [subprocess.Popen([*command, name], cwd=tmp_path) for name in names]
    assert [process.wait() for process in running] == [0] * 4

    assert nights.code("--machine", "larger", a=40000) == 0
    assert nights.code("--machine", names[1]) == 1
    counts = {track["machine"]: len(track["nights"]) for track in tracks("history")}
    assert counts == dict.fromkeys([*names, "larger"], 1) | {names[1]: 2}
    assert len(nights.files()) == 12


def test_a_night_that_another_run_is_storing_is_not_lost(nights):
    nights.run("--machine", "m/1")
    [night] = nights.files("*.night.json")
    night.unlink()
    journal = nights.history / ".unfinished/other"
    journal.mkdir()
    (journal / "run").write_text(f"{night.name.removesuffix('.night.json')} fingerprint\n")

    assert nights.code("--machine", "m_1") == 0


def test_git_merges_two_copies_of_a_history(nights, tracks, tmp_path):
    def commit(folder):
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "-m", "Add a night")

    nights.run()
    git(nights.history, "init", "--quiet")
    commit(nights.history)
    git(tmp_path, "clone", "--quiet", "history", "copy")
    for folder in ("history", "copy"):
        nights.arguments[3] = folder
        assert nights.code() == 0
        commit(tmp_path / folder)
    git(nights.history, "pull", "--quiet", "--no-rebase", "--no-edit", "../copy")

    assert len(tracks("history")[0]["nights"]) == 3
    assert "unfinished" not in git(nights.history, "ls-files")


@pytest.mark.parametrize("end_with", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_night_resumes_without_repeating_cases(nights, tracks, end_with):
    nights.set_parts("abcd")
    nights.run()
    nights.take_runs()
    before = nights.files()

    nights.interrupt_at("c", end_with)
    assert (nights.take_runs(), nights.files()) == ("abc", before)
    resumed = nights.run()

    assert (resumed.returncode, nights.take_runs()) == (0, "cd")
    assert "2 of 4 cases done" in resumed.stderr
    heaps = [series["values"] for series in tracks("history", "--metric", "heap")[0]["series"]]
    assert [before == after > 0 for before, after in heaps] == [True] * 4
    nights.run()
    assert nights.take_runs() == "abcd"


@pytest.mark.parametrize("change", ["commit", "edit", "suite", "variable", "program", "flag"])
def test_a_night_does_not_resume_after_a_change(nights, tmp_path, change):
    shutil.copy("/bin/sh", tmp_path / "shell")
    suite = tmp_path / "suite.toml"
    suite.write_text(suite.read_text().replace('"sh"', '"./shell"'))
    suite.write_text(suite.read_text() + 'env = { POOL = "one-arena-for-all" }\n')
    git(tmp_path, "init", "--quiet")
    git(tmp_path, "add", "size-a")
    git(tmp_path, "commit", "--quiet", "-m", "First")
    (tmp_path / "size-a").write_text("20001")
    nights.interrupt_at("b")
    nights.take_runs()

    if change == "commit":
        git(tmp_path, "commit", "--quiet", "--allow-empty", "-m", "Second")
    if change == "edit":
        (tmp_path / "size-a").write_text("20002")
    if change == "suite":
        suite.write_text(suite.read_text().replace("count=1", "count=2"))
    if change == "variable":
        suite.write_text(suite.read_text().replace("for-all", "for-each"))
    if change == "program":
        (tmp_path / "shell").write_bytes((tmp_path / "shell").read_bytes() + b"\0")

    assert nights.code(*["--fresh"] * (change == "flag")) == 0
    assert nights.take_runs() == "ab"


def test_a_night_does_not_resume_after_a_change_in_a_secret(nights, tmp_path):
    suite = tmp_path / "suite.toml"
    suite.write_text(suite.read_text().replace('"{part}"]', '"{part}", "--password=first-one"]'))
    nights.interrupt_at("b")
    nights.take_runs()

    suite.write_text(suite.read_text().replace("first-one", "the-second"))

    assert (nights.code(), nights.take_runs()) == (0, "ab")


LIBRARY = "int kibibytes(void) { return N; }"
# It touches its block, since a static program is measured only by its RSS.
CALLER = """#include <stdlib.h>
#include <string.h>
int kibibytes(void);
int main() { int size = %s << 10; return !memset(malloc(size), 1, size); }
"""
LOADER = """#include <dlfcn.h>
#include <stdlib.h>
int main() { return !malloc(((int (*)())dlsym(dlopen("./plugin", 2), "kibibytes"))() << 10); }
"""
# What the wrapper script runs, the line that builds it once, and the one that changes it.
REBUILDS = {
    "binary": ("../far/job", "", "cc -DN=$N ../far/direct.c -o ../far/job"),
    "static": ("./job", "", "cc -static -DN=$N ../far/direct.c -o job"),
    "library": (
        "./job",
        "cc ../far/caller.c -o job -L../far -lsize -Wl,-rpath,$PWD/../far",
        "cc -shared -DN=$N ../far/library.c -o ../far/libsize.so",
    ),
    "plugin": (
        "./job",
        "cc ../far/loader.c -o job",
        "cc -shared -DN=$N ../far/library.c -o plugin",
    ),
    "module": (f"{sys.executable} -c 'import shop'", "", "echo \"b'x' * ($N << 10)\" > shop.py"),
    "input": ("dd if=size of=/dev/null count=1 bs=$(cat size)K", "", "echo $N > size"),
}


@pytest.mark.parametrize("kind", REBUILDS)
def test_a_case_is_measured_again_if_what_it_used_has_changed(
    peakmark, peakmark_binary, tracks, tmp_path, kind
):
    command, build_once, change = REBUILDS[kind]
    near, far = tmp_path / "near", tmp_path / "far"
    near.mkdir()
    far.mkdir()
    sources = {"direct": CALLER % "N", "caller": CALLER % "kibibytes()", "loader": LOADER}
    for name, text in (sources | {"library": LIBRARY}).items():
        (far / f"{name}.c").write_text(text)
    nights = Nights(peakmark, peakmark_binary, near)
    (near / "wrapper").write_text(f"exec {command}\n")
    suite = near / "suite.toml"
    suite.write_text(
        re.sub("command = .*", 'command = ["sh", "wrapper", "{part}"]', suite.read_text())
    )

    def build(line, size):
        subprocess.run(f"N={size}; {line}", shell=True, cwd=near, check=True)

    build(f"{change}; {build_once}", 9000)
    nights.interrupt_at("b")
    if kind not in ("module", "input"):
        build(change, 9000)
    nights.interrupt_at("b")
    assert nights.take_runs() == "abb"

    build(change, 50000)
    resumed = nights.run(options={"cwd": near})

    assert (resumed.returncode, nights.take_runs()) == (0, "ab")
    assert "Measuring 1 case again" in resumed.stderr
    [track] = tracks(nights.history, "--metric", "rss" if kind == "static" else "heap")
    assert [series["values"][0] >= 50000 << 10 for series in track["series"]] == [True] * 2


def test_a_second_run_of_the_same_night_is_refused(nights):
    with nights.paused_at("b"):
        second = nights.run()

    assert second.returncode == 2
    assert "Another peakmark is measuring" in second.stderr


def test_a_write_that_fails_half_way_loses_nothing(nights, tracks):
    nights.set_parts("abcdef")
    nights.run()
    before = nights.files()
    nights.take_runs()
    # The cases are measured first, since the probe's own files are larger than the limit.
    [track] = nights.history.glob("suite/*")
    with nights.paused_at("f"):
        pass
    [journal] = nights.history.glob(".unfinished/*/")
    last = json.loads((journal / "4.json").read_text())
    last["cases"][0]["params"][0]["value"] = "f"
    (journal / "5.json").write_text(json.dumps(last))
    shutil.copy(journal / "4.used", journal / "5.used")
    nights.take_runs()

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    failed = nights.run(options={"preexec_fn": fill_disk})

    assert failed.returncode == 2
    assert "results.json: File too large. The history is unharmed" in failed.stderr
    assert {file: file.read_bytes() for file in track.iterdir()} == before
    assert not list(nights.history.rglob("*.tmp"))
    assert nights.code() == 0
    assert not (nights.folder / "runs").exists()
    assert len(tracks("history")[0]["nights"]) == 2


@pytest.mark.parametrize("kind", ["night", "results"])
@pytest.mark.parametrize("position", [0, 2])
def test_a_damaged_file_is_named_and_another_night_stands_in(nights, kind, position):
    for _ in range(3):
        nights.run()
    damaged = list(nights.files(f"*.{kind}.json"))[position]
    damaged.write_bytes(damaged.read_bytes()[:200])

    night = nights.run(a=30000)

    assert night.returncode == 1
    assert night.stderr.count(damaged.name) == 1
    assert night.stdout.count("part=a: regressed") == 2


@pytest.mark.parametrize("lose", [Path.unlink, lambda file: file.write_text("")])
@pytest.mark.parametrize(("kind", "code"), [("night", 3), ("*", 3), ("results", 1)])
def test_a_lost_baseline_keeps_the_gate_from_passing_until_one_is_accepted(
    nights, kind, code, lose
):
    assert [nights.code(a=size) for size in (20000, 20000)] == [0, 0]
    files = nights.files(f"*.{kind}.json")
    assert nights.code(a=30000) == 1
    for file in files:
        lose(file)

    night = nights.run()

    assert (night.returncode, "--accept" in night.stdout) == (code, True)
    assert nights.code() == code
    nights.accept("latest")
    assert nights.code() == 0


@pytest.mark.parametrize("kind", ["night", "results"])
def test_a_damaged_night_after_the_baseline_lets_the_gate_pass(nights, kind):
    nights.run()
    nights.run()
    list(nights.files(f"*.{kind}.json"))[1].write_text("")

    assert nights.code() == 0


def test_a_case_that_failed_in_the_accepted_night_keeps_its_baseline(nights, peakmark):
    nights.run()
    nights.run(a="x", b=30000)

    accepted = peakmark("history", "history", "--accept", "latest", "--reason", "r")
    night = nights.run(a=30000)

    assert "hold part=a failed that night" in accepted.stderr
    assert (night.returncode, "part=a: regressed" in night.stdout) == (1, True)
    assert "part=b: regressed" not in night.stdout


def test_shards_form_one_night_and_answer_for_their_own_cases(nights, tracks):
    def codes(*shards, **sizes):
        return [nights.code("--shard", shard, **sizes) for shard in shards]

    nights.set_parts("abc")
    nights.run()
    assert codes("2/2", "1/2") == [0, 0]
    assert codes("1/4", "2/4", "3/4", "4/4") == [0, 0, 0, 0]
    assert codes("1/2", "2/2", b=30000) == [0, 1]
    nights.accept("latest")
    nights.set_parts("ab")
    assert codes("1/2", "2/2") == [1, 0]

    [track] = tracks("history", "--metric", "heap")
    assert [len(night["results"]) for night in track["nights"]] == [1, 2, 4, 2, 2]
    assert [series["values"].count(None) for series in track["series"]] == [0, 0, 1]


def test_the_last_shard_checks_a_sweep_that_spans_the_shards(nights, tmp_path):
    with (tmp_path / "suite.toml").open("a") as suite:
        suite.write('assert = ["heap flat in part"]\n')

    assert [nights.code("--shard", shard, b=30000) for shard in ("1/2", "2/2")] == [0, 1]


def test_a_sweep_whose_shards_never_met_is_checked_the_next_night(nights, tmp_path):
    with (tmp_path / "suite.toml").open("a") as suite:
        suite.write('assert = ["heap flat in part"]\n')
    for copy, shard in [("one", "1/2"), ("history", "2/2")]:
        nights.arguments[3] = copy
        assert nights.code("--shard", shard, b=30000) == 0
    shutil.copytree(tmp_path / "one", nights.history, dirs_exist_ok=True)

    night = nights.run("--shard", "1/2")

    assert (night.returncode, "heap flat in part" in night.stdout) == (1, True)


def test_a_lost_shard_leaves_no_case_unchecked(nights, tracks):
    nights.run()
    nights.run(b=10000)
    nights.run("--shard", "1/2")

    assert nights.code(b=20000) == 1
    assert [night["complete"] for night in tracks("history")[0]["nights"]] == [1, 1, 0, 1]


@pytest.mark.parametrize(
    "flags",
    [
        ["--history", "suite.toml"],
        ["--history", ""],
        ["--history", "history", "-o", "no/such/page.html"],
        ["--history", "history", "--tolerance", "nonsense"],
        ["--history", "history", "--tolerance", "heap=1% for hodl"],
        [],
    ],
)
def test_bad_input_is_refused_before_any_case_runs(nights, peakmark, tmp_path, flags):
    assert peakmark("nightly", "suite.toml", *flags).returncode == 2
    assert not (tmp_path / "runs").exists()
