"""Real programs through `run --baseline`, assertions and the sweep's warning."""

import json
import os
import re
import shlex
import subprocess

import pytest

SOURCE = """
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
void* volatile kept;
__attribute__((noinline)) void load(long kib) {
  kept = malloc(4 << 20);
  kept = malloc(kib << 10); /* grows */
}
/* job KIB [JITTER_KIB [SLEEP_MS]]: the jitter steps through 0, 1 and 2 times its size. */
int main(int argc, char** argv) {
  FILE* runs = fopen("runs", "a");
  fputc('.', runs);
  const long jitter = argc > 2 ? atol(argv[2]) * (ftell(runs) % 3) : 0;
  if (argc > 3) usleep(atol(argv[3]) * 1000);
  if (getenv("FAIL_AT") && ftell(runs) == atol(getenv("FAIL_AT"))) return 9;
  load(atol(argv[1]) + jitter + EXTRA);
}
"""
GROWING_LINE = 8


def build(folder, extra_kib=0, blank_lines=0):
    folder.mkdir(exist_ok=True)
    (folder / "job.c").write_text("\n" * blank_lines + SOURCE)
    command = ["cc", "-g", "-O1", f"-DEXTRA={extra_kib}", folder / "job.c", "-o", folder / "job"]
    subprocess.run(command, check=True)
    return folder / "job"


@pytest.fixture
def job(tmp_path):
    return build(tmp_path)


def compared(peakmark, *files):
    return json.loads(peakmark("compare", *files, "--json").stdout)


def test_a_rebuild_elsewhere_changes_no_site_and_growth_names_its_line(peakmark, tmp_path):
    for name, extra, blank_lines in (("old", 0, 0), ("moved-far-away", 0, 3), ("fat", 2048, 5)):
        program = build(tmp_path / name, extra, blank_lines)
        peakmark("profile", "-o", f"{name}.json", "--", program, "100")

    moved = compared(peakmark, "old.json", "moved-far-away.json")
    (site,) = compared(peakmark, "old.json", "fat.json")["cases"][0]["site_changes"]

    assert (moved["exit_code"], moved["cases"][0]["site_changes"]) == (0, [])
    assert (site["bytes"], site["blame"]["line"]) == (2 << 20, GROWING_LINE + 5)
    assert site["callers"] == ["main"]
    assert f"job.c:{GROWING_LINE + 5}" in peakmark("compare", "old.json", "fat.json").stdout


def test_growth_in_a_shared_helper_names_the_caller_that_grew(peakmark, tmp_path):
    (tmp_path / "two.c").write_text("""
        #include <stdlib.h>
        void* kept;
        void take(long mib) { kept = malloc(mib << 20); }
        void steady(void) { take(50); }
        void greedy(long mib) { take(mib); }
        int main(int argc, char** argv) { steady(); greedy(atol(argv[1])); }
        """)
    subprocess.run(["cc", "-g", "-O0", "two.c", "-o", "two"], cwd=tmp_path, check=True)
    for mib in ("1", "9"):
        peakmark("profile", "-o", mib, "--", "./two", mib)

    for files in (("1", "9"), ("9", "1")):
        (site,) = compared(peakmark, *files)["cases"][0]["site_changes"]

        assert (site["blame"]["function"], site["callers"]) == ("take", ["greedy", "main"])


def test_a_merge_checks_what_no_shard_could(peakmark, job):
    sweep = ("--assert", "heap flat in kib", "-p", "kib=100,2000", "--", job, "{kib}")

    shards = [peakmark("run", "--shard", f"{k}/2", "-o", k, *sweep) for k in (1, 2)]

    assert [(done.returncode, "not checked" in done.stdout) for done in shards] == [(0, True)] * 2
    assert peakmark("merge", "1", "2").returncode == 1


def test_imported_traces_compare_with_each_other_and_with_a_profile(peakmark, tmp_path):
    for name, extra in (("old", 0), ("fat", 2048)):
        peakmark("profile", "-o", f"{name}.json", "--", build(tmp_path / name, extra), "100")
        peakmark("export", f"{name}.json", "--format", "heaptrack", "-o", "trace")
        peakmark("import", "trace", "--name", "job", "-o", f"{name}-imported.json")

    for base in ("old-imported.json", "old.json"):
        comparison = compared(peakmark, base, "fat-imported.json")

        (job,) = comparison["cases"]
        assert (comparison["exit_code"], comparison["warnings"]) == (1, [])
        assert job["metrics"]["peak_rss_bytes"]["new"] is None
        assert [(s["bytes"], s["blame"]["function"]) for s in job["site_changes"]] == [
            (2 << 20, "load")
        ]


def test_repeats_are_added_only_to_the_case_in_doubt(peakmark, job, tmp_path):
    sweep = ("--single-pass", "-p", "jitter=0,400", "--", job, "100", "{jitter}")
    peakmark("run", *sweep)
    kept = (tmp_path / "peakmark-job.json").read_bytes()
    build(tmp_path, 1000)

    capped = peakmark("run", "--baseline", "peakmark-job.json", "--max-repeats", "4", *sweep)
    done = peakmark("run", "--baseline", "peakmark-job.json", *sweep)

    assert "1 regressed, 1 inconclusive" in capped.stdout
    assert (done.returncode, "2 regressed" in done.stdout) == (1, True)
    cases = compared(peakmark, "peakmark-job.json", "peakmark-job-new.json")["cases"]
    assert [one["new"]["repeats"] for one in cases] == [3, 12]
    assert (tmp_path / "peakmark-job.json").read_bytes() == kept


def test_an_added_repeat_that_fails_fails_the_case(peakmark, job, tmp_path):
    command = ("--single-pass", "--", job, "100", "400")
    peakmark("run", "-o", "base.json", *command)
    build(tmp_path, 1000)

    done = peakmark("run", "--baseline", "base.json", *command, env=os.environ | {"FAIL_AT": "8"})

    assert done.returncode == 1
    assert "It now fails (exit code 9)" in done.stdout


@pytest.mark.parametrize(
    "target", [["s.toml"], ["-p", "kib=100,200", "--", "./job", "{kib}", "0", "0", "it's\n`x`"]]
)
def test_the_commands_in_the_markdown_reproduce_the_finding(
    peakmark, peakmark_binary, job, tmp_path, target
):
    suite = '[[benchmark]]\ncommand = "./job {kib}"\nparams = { kib = [100, 200] }'
    (tmp_path / "s.toml").write_text(suite)
    peakmark("run", "--stacks", "-o", "base.json", *target)
    build(tmp_path, 1000)
    peakmark("run", "--baseline", "base.json", "--markdown", "c.md", "-o", "new.json", *target)
    text = (tmp_path / "c.md").read_text()
    path = {"PATH": f"{peakmark_binary.parent}:{os.environ['PATH']}"}

    outcomes = [
        subprocess.run(
            ["bash", "-c", line],
            cwd=tmp_path,
            env=os.environ | path,
            capture_output=True,
            text=True,
        )
        for line in text.split("```sh\n")[1].split("\n```")[0].split("\n")
    ]

    assert f"| `load` | `job.c:{GROWING_LINE}` |" in text
    assert [done.returncode for done in outcomes] == [1, 1, 1]
    assert "Failed: 2 regressed." in outcomes[0].stdout
    assert all("Failed: 1 regressed." in done.stdout for done in outcomes[1:])


def test_a_suites_tolerances_reach_compare(peakmark, job, tmp_path):
    (tmp_path / "s.toml").write_text("""
        tolerance = "heap=50%"
        [[benchmark]]
        name = "loose"
        command = "./job 100"
        [[benchmark]]
        name = "strict"
        command = "./job 100"
        tolerance = ["heap=1%"]
        """)
    peakmark("run", "s.toml", "-o", "base.json")
    build(tmp_path, 1000)
    peakmark("run", "s.toml", "-o", "new.json")
    (tmp_path / "s.toml").unlink()

    cases = compared(peakmark, "base.json", "new.json")["cases"]

    assert [one["verdict"] for one in cases] == ["unchanged", "regressed"]


def test_assertions_catch_streaming_code_that_buffers(peakmark, tmp_path):
    (tmp_path / "s.toml").write_text("""
        repeats = 1
        [[benchmark]]
        scenario = "copy"
        params = { size = ["8MiB", "24MiB"], limit = "2MiB" }
        assert = ["heap <= limit + 4 * chunk", "heap@copy flat in size"]
        """)

    streaming = peakmark("run", "s.toml")
    buffering = peakmark("run", "s.toml", "-p", "limit=off", "-o", "fat.json")

    assert (streaming.returncode, "held in 3 of 3" in streaming.stdout) == (0, True)
    assert (buffering.returncode, "held in 0 of 3" in buffering.stdout) == (1, True)
    assert re.search(r"at size=8MiB to 2\d\.\d MiB at size=24MiB", buffering.stdout)
    shown = peakmark("show", "fat.json")
    assert (shown.returncode, "over the ceiling of 4.0 MiB" in shown.stdout) == (0, True)
    assert peakmark("compare", "fat.json", "fat.json").returncode == 1


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("heap <= (kib + 8) * 1KiB + 4 MiB", 0),
        ("heap <= kib * 1KiB + 8MiB / 2 - 1", 1),
        ("heap <= 5MiB for kib=100", 0),
        ("heap <= 5MiB unless kib=2000", 0),
        ("heap <= 5MiB", 1),
        ("allocations <= 10", 0),
        ("wall <= 10m", 0),
        ("heap flat in kib", 1),
        ("heap flat in kib within 2MiB", 0),
        ("heap flat in kib within 40%", 1),
        ("allocations flat in kib", 0),
        ("heap@absent <= 1GiB", 3),
    ],
)
def test_an_assertion_sets_the_exit_code(peakmark, job, rule, code):
    done = peakmark("run", "--assert", rule, "-p", "kib=100,2000", "--", job, "{kib}")

    assert done.returncode == code, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('assert = "heap < 5"', "s.toml:4:10: Write it as in"),
        ('assert = "heap <= kb + 1"', "Unknown parameter 'kb'"),
        ('assert = "heap <= mode"', "'fast' is not a size"),
        ('assert = "heap <= (kib"', "closing bracket"),
        ('assert = "heap <= kib +"', "at the end"),
        ('assert = "heap <= 1 / 0"', "divides by zero"),
        ('assert = "heap <= ' + "(" * 9999 + '"', "too deeply"),
        ('assert = "heap flat in size"', "'size' is not swept"),
        ('assert = "heap <= 1 for jbo"', "No case matches 'jbo'. Did you mean 'job'?"),
        ('assert = "heap <= 1 unless mode=fats"', "Did you mean 'mode=fast'?"),
        ('tolerance = "heap=1% for job kib=2"', "Did you mean 'kib=1'?"),
        ('assert = "heep <= 1"', "Did you mean 'heap'?"),
        ('tolerance = "heap=much"', "s.toml:4:13: 'much' is not a setting"),
        ('tolerance = { heap = "5%" }', "Write a list"),
    ],
    ids=range(14),
)
def test_a_bad_rule_is_refused_before_anything_runs(peakmark, job, tmp_path, line, words):
    suite = '[[benchmark]]\ncommand = "./job {kib}"\nparams = { kib = 1, mode = "fast" }\n'
    (tmp_path / "s.toml").write_text(suite + line)

    done = peakmark("run", "s.toml")

    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--baseline absent.json", "absent.json"),
        ("--baseline base.json -o base.json", "would replace"),
        ("--baseline base.json --max-repeats 0", "whole number"),
        ("--baseline base.json --markdown no/c.md", "directory. Choose another place."),
        ("--markdown c.md", "requires --baseline"),
        ("--baseline base.json --junit no/c.xml", "directory. Choose another place."),
        ("--case other", "No case matches"),
    ],
)
def test_a_bad_baseline_is_refused_before_anything_runs(peakmark, job, tmp_path, flags, words):
    peakmark("run", "--repeats", "1", "-o", "base.json", "--", "true")

    done = peakmark("run", *flags.split(), "--", job, "1")

    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("flag", ["--markdown", "--junit"])
@pytest.mark.parametrize("name", ["suite.toml", "job"])
def test_a_comparison_never_replaces_the_suite_or_a_program(peakmark, job, tmp_path, flag, name):
    (tmp_path / "suite.toml").write_text(
        f'[[benchmark]]\ncommand = "true"\n[[benchmark]]\ncommand = "./{job.name} 1"\n'
    )
    peakmark("run", "--repeats", "1", "-o", "base.json", "--", "true")
    before = (tmp_path / name).read_bytes()

    done = peakmark("run", "suite.toml", "--baseline", "base.json", flag, name)

    assert (done.returncode, "would replace" in done.stderr) == (2, True), done.stderr
    assert (tmp_path / name).read_bytes() == before


def test_a_sweep_warns_of_a_parameter_that_the_program_ignores(peakmark, show_cases, job):
    sweep = ("-p", "kib=1,2", "-p", "cache=0,64MiB", "--repeats", "9", "--single-pass")

    done = peakmark("run", *sweep, "--", job, "{kib}", "0", "0", "{cache}")

    assert done.returncode == 0
    cases = show_cases("peakmark-job.json")
    assert len(cases) == 4
    for one in cases:
        (warning,) = [text for text in one["warnings"] if "ignored" in text]
        assert "'cache'" in warning


@pytest.mark.parametrize(
    ("words", "flags", "code"),
    [
        ("kib=2", "", 1),
        ("kib=2", "--case kib=1", 0),
        ("kib=2", "--shard 1/2", 0),
        ("kib=2", "-p kib=3", 0),
        ("kib=3", "-p kib=3", 1),
        ("jemalloc", "--allocator glibc", 0),
        ("kib=4", "-p kib=3", 2),
        ("jbo kib=2", "-p kib=3", 2),
        ("kib=1 kib=2", "", 2),
    ],
)
def test_narrowing_a_suite_makes_no_typo(peakmark, job, tmp_path, words, flags, code):
    allocator = "jemalloc" if "--allocator" in flags else "glibc"
    (tmp_path / "s.toml").write_text(
        f'allocators = ["{allocator}"]\nassert = "heap <= 1 for {words}"\n'
        'tolerance = "missing=off for gone"\n'
        '[[benchmark]]\ncommand = "./job {kib}"\nparams = { kib = [1, 2] }\n'
    )

    done = peakmark("run", "s.toml", "--repeats", "1", *flags.split())

    assert done.returncode == code, done.stdout + done.stderr


def test_a_rerun_keeps_its_rules_and_spares_the_whole_run(peakmark, job, tmp_path):
    target = ["--assert", "heap <= 1GiB unless kib=1", "-p", "kib=1,2", "--", "./job", "{kib}"]
    peakmark("run", "-o", "base.json", *target)
    build(tmp_path, 1000)
    peakmark("run", "--baseline", "base.json", "--markdown", "c.md", *target)
    whole = (tmp_path / "peakmark-job.json").read_bytes()
    reruns = re.findall("^peakmark (run .*)", (tmp_path / "c.md").read_text(), re.MULTILINE)

    assert [peakmark(*shlex.split(line)).returncode for line in reruns] == [1, 1]
    assert (tmp_path / "peakmark-job.json").read_bytes() == whole


@pytest.mark.parametrize("command", ["run", "nightly --history history"])
def test_the_output_never_replaces_a_later_cases_program(peakmark, tmp_path, command):
    program = build(tmp_path / "sub")
    (tmp_path / "sub/s.toml").write_text(
        '[[benchmark]]\ncommand = "true"\n[[benchmark]]\ncommand = "./job 1"\n'
    )
    before = program.read_bytes()

    done = peakmark(*command.split(), "sub/s.toml", "-o", "sub/job")

    assert (done.returncode, "would replace" in done.stderr) == (2, True), done.stderr
    assert program.read_bytes() == before
