"""The footprint is what a container would kill the whole job for."""

import json
import random
import subprocess

import pytest
from holding import MIB, about, footprint_of, held_by, name_of

# The program's words, its footprint in MiB, and the function or kind that holds nearly all of it.
JOBS = [
    ("heap 200", 200, "take_heap"),
    ("thread 64", 64, "take_heap"),
    ("first-thread-ends 64", 64, "take_heap"),
    ("spike 200", 200, "take_heap"),
    ("late-spike 100", 100, "take_heap"),
    ("spike-below-files 100", 100, "take_heap"),
    ("exit-at-peak 200", 200, "take_heap"),
    ("second-stage 200", 200, "take_heap"),
    ("shared-spike 200", 200, "map_pages"),
    ("shared-sparse 160", 170, "take_heap"),
    ("resized 128", 128, "grow_block"),
    ("mapped 128", 128, "map_pages"),
    ("sparse 128", 128, "map_pages"),
    ("reserved 64", 64, "take_heap"),
    ("only-read 64", 64, "take_heap"),
    ("workers 20 12", 240, "take_heap"),
    ("inherited 200 4", 200, "take_heap"),
    ("shared-by-forks 128 4", 128, "map_pages"),
    ("memfd-mapped 128", 128, "map_file"),
    ("private-file 128", 128, "map_file"),
    ("sysv 128", 128, "attach_segment"),
    ("memfd-written 128", 128, "shared"),
    ("tmpfs-written 128", 128, "shared"),
    ("stacks 64 100", 68, "thread_stacks"),
    ("lazily-freed 256", 32, "map_pages"),
    ("disk-read 128", 0, None),
    ("file-spike 128", 0, None),
]


@pytest.fixture(autouse=True)
def on_a_disk(tmp_path):
    kind = subprocess.run(["stat", "-fc%T", tmp_path], capture_output=True, text=True, check=True)
    if kind.stdout.strip() == "tmpfs":
        pytest.skip("the test's own files must be on a disk: set TMPDIR to a folder that is")


@pytest.mark.parametrize(("words", "mib", "holder"), JOBS)
def test_the_figure_and_who_holds_it(memory, profile, words, mib, holder):
    case = profile(memory(words))

    assert footprint_of(case) == about(mib)
    assert sum(row["bytes"] for row in case["holders"]) == case["metrics"]["peak_footprint_bytes"]
    assert max(point["footprint_bytes"] or 0 for point in case["timeline"]) / MIB == about(mib)
    if holder:
        assert name_of(case["holders"][0]) == holder
        assert held_by(case, holder) > 0.9 * mib


@pytest.mark.parametrize(
    ("words", "mib"),
    [
        ("spike 200", 200),
        ("exit-at-peak 200", 200),
        ("workers 20 12", 240),
        ("inherited 200 4", 200),
        ("copied 50 3", 200),
        ("memfd-written 128", 128),
        ("sysv 128", 128),
        ("disk-read 128", 0),
    ],
)
def test_a_static_program_has_a_footprint(memory, profile, words, mib):
    case = profile(memory(words, "-static", "-s"))

    assert footprint_of(case) == about(mib)
    assert held_by(case, "untraced") + held_by(case, "shared") == about(mib)


def test_a_spike_of_shared_memory_is_found_though_no_sample_saw_it(memory, profile):
    program = memory("")[0]
    # The launcher's parent is the watcher.
    watcher = "$(cut -d' ' -f4 /proc/$PPID/stat)"
    line = f"w={watcher}; kill -STOP $w; {program} shared-spike 200 0 0; kill -CONT $w"

    assert footprint_of(profile(["sh", "-c", line])) == about(200)


def test_it_needs_no_root(memory, peakmark_binary, show_cases, tmp_path):
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    if subprocess.run([*powerless, "true"], capture_output=True).returncode != 0:
        powerless = []  # Then the tests have no such power to give up.
    command = [peakmark_binary, "profile", "-o", "out.json", "--", *memory("shared-by-forks 64 4")]

    subprocess.run([*powerless, *command], cwd=tmp_path, check=True)

    assert held_by(show_cases("out.json")[0], "map_pages") == about(64)


def test_any_mix_of_jobs_adds_up(memory, profile):
    steady = ["heap", "mapped", "thread", "memfd-written", "memfd-mapped", "sysv", "private-file"]
    chance = random.Random(15)
    for _ in range(3):
        parts = [(how, chance.randrange(8, 40)) for how in chance.sample(steady, 4)]
        program = memory("")[0]
        line = "".join(f"{program} {how} {mib} 0 3 & " for how, mib in parts) + "wait"

        assert footprint_of(profile(["sh", "-c", line])) == about(sum(mib for _, mib in parts)), (
            parts
        )


@pytest.mark.parametrize(
    ("words", "mib"), [("shared-in-turns 60 3", 120), ("shared-window 30", 30)]
)
def test_shared_pages_count_for_as_long_as_they_exist(memory, profile, words, mib):
    assert footprint_of(profile(memory(words))) == about(mib)


def test_programs_that_take_turns_do_not_add_up(memory, profile):
    program = memory("")[0]

    case = profile(["sh", "-c", f"for i in 1 2 3 4; do {program} exit-at-peak 80; done"])

    assert footprint_of(case) == about(80)


def test_a_command_that_ends_at_once_has_a_small_figure(profile):
    assert 0 < footprint_of(profile(["true"])) < 4


@pytest.mark.parametrize(
    ("before", "job", "mib", "name"),
    [
        ("true", "head -c 64M /dev/zero >/dev/shm/table", 64, "/dev/shm/table"),
        ("true", "head -c 64M /dev/zero >/dev/shm/a; mv /dev/shm/a /dev/shm/b; sleep .5", 64, None),
        ("true", "head -c 64M /dev/zero | split -b 256k - /dev/shm/part", 64, None),
        (
            "true",
            "for i in 1 2 3; do head -c 40M /dev/zero >/dev/shm/a; sleep .2; rm /dev/shm/a; done",
            40,
            None,
        ),
        ("head -c 64M /dev/zero >/dev/shm/a", "head -c 64M /dev/zero >/dev/shm/a", 64, None),
        (": >/dev/shm/a", "exec 3<>/dev/shm/a; fallocate -l 64M /dev/shm/a; sleep .5", 64, None),
        ("head -c 64M /dev/zero >/dev/shm/a", "exec </dev/shm/a; cksum; sleep .3", 0, None),
        (
            "head -c 64M /dev/zero >/dev/shm/log",
            "exec >>/dev/shm/log; echo more; sleep .3",
            0,
            None,
        ),
        ("{ (sleep .2; head -c 64M /dev/zero >/dev/shm/others) & }", "sleep 1", 0, None),
        (
            "{ (sleep .4; head -c 64M /dev/zero >/dev/shm/others) & }",
            "timeout 1 cat /dev/zero >/dev/null; true",
            0,
            None,
        ),
    ],
)
def test_a_tmpfs_holds_what_the_job_wrote_and_no_more(
    sandboxed, peakmark_binary, show_cases, tmp_path, before, job, mib, name
):
    command = [peakmark_binary, "profile", "-o", "out.json", "--", "sh", "-c", job]

    subprocess.run(sandboxed(f'{before} && exec "$@"', *command), cwd=tmp_path, check=True)

    [case] = show_cases("out.json")
    assert held_by(case, "shared") == about(mib)
    assert footprint_of(case) == about(mib)
    assert name is None or case["holders"][0]["name"] == name


@pytest.mark.parametrize(
    ("words", "status"), [("workers 40 12", "over_budget"), ("inherited 200 4", "ok")]
)
def test_a_limit_holds_for_the_whole_job(memory, profile, words, status):
    case = profile(memory(words), "--limit-footprint", "300MiB")

    assert (case["status"], case["limits"]["footprint_bytes"]) == (status, 300 * MIB)
    assert held_by(case, "take_heap") > 0.9 * footprint_of(case) > 170
    assert ("reached its footprint limit of 300.0 MiB" in case["said"].splitlines()[0]) == (
        status != "ok"
    )


def test_run_leads_with_it_and_can_assert_it(memory, peakmark, show_cases):
    flags = ["--repeats", "1", "--assert", "footprint <= 50MiB", "-o", "out.json"]

    ran = peakmark("run", *flags, "--", *memory("workers 20 4"))

    assert ran.returncode == 1
    assert ran.stdout.splitlines()[1].split()[:2] == ["peak", "footprint"]
    [case] = show_cases("out.json")
    assert (footprint_of(case), case["rss_and_time_from"]) == (about(80), "unprobed")


def gate(peakmark, old, new):
    for name, command in (("old.json", old), ("new.json", new)):
        peakmark("run", "--repeats", "2", "--stacks", "-o", name, "--", *command)
    return peakmark("compare", "old.json", "new.json")


@pytest.mark.parametrize(
    ("old", "new", "row"),
    [
        ("workers 20 2", "workers 20 8", "resident take_heap"),
        ("memfd-written 10", "memfd-written 100", "resident shared memory"),
    ],
)
def test_the_gate_sees_the_whole_job_and_names_what_grew(memory, peakmark, old, new, row):
    compared = gate(peakmark, memory(old), memory(new))

    assert compared.returncode == 1
    assert row in " ".join(compared.stdout.split())
    [case] = json.loads(peakmark("compare", "old.json", "new.json", "--json").stdout)["cases"]
    regressed = [
        name
        for name, one in case["metrics"].items()
        if one["in_gate"] and one["verdict"] == "regressed"
    ]
    assert regressed == ["peak_footprint_bytes"]
    assert case["holder_changes"][0]["bytes"] / MIB == about(120 if "workers" in new else 90)


@pytest.mark.parametrize(("new", "exit_code"), [("workers 20 8", 0), ("workers 40 2", 1)])
def test_against_a_baseline_without_it_the_other_metrics_decide(
    memory, peakmark, tmp_path, new, exit_code
):
    gate(peakmark, memory("workers 20 2"), memory(new))
    old = json.loads((tmp_path / "old.json").read_text())
    for sample in old["cases"][0]["samples"]:
        del sample["metrics"]["peak_footprint_bytes"]
    del old["cases"][0]["profile"]["holders"]
    (tmp_path / "old.json").write_text(json.dumps(old))

    compared = peakmark("compare", "old.json", "new.json")

    assert compared.returncode == exit_code
    assert "peak_footprint_bytes is not judged: not measured in the baseline" in compared.stdout
