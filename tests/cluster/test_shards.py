import json
import os
import random
import subprocess

import pytest

QUICKLY = ["--repeats", "1", "--single-pass"]


def identities(cases):
    return [(case["name"], case["params"], case["allocator"]) for case in cases]


def edit(path, change):
    results = json.loads(path.read_text())
    change(results)
    path.write_text(json.dumps(results))


@pytest.fixture
def shard(peakmark, tmp_path):
    """Run a shard of five cases, and give its file."""

    def run(k_of_n, *flags, command=("true", "{n}"), values="1,2,3,4,5", **options):
        path = tmp_path / f"part{len(list(tmp_path.glob('part*')))}.json"
        arguments = ["--shard", k_of_n, "-p", f"n={values}", *(flags or QUICKLY), "-o", path]
        done = peakmark("run", *arguments, "--", *command, **options)
        assert path.exists(), done.stderr
        return path

    return run


@pytest.fixture
def refusal(peakmark, tmp_path):
    def merge(*parts):
        merged = peakmark("merge", *parts, "-o", "all.json")
        assert merged.returncode == 2
        assert not (tmp_path / "all.json").exists()
        return merged.stderr

    return merge


@pytest.mark.parametrize("count", [1, 2, 4, 7])
def test_merged_shards_equal_one_run(peakmark, show_cases, tmp_path, count):
    matrix = ["-p", "size=1MiB,2MiB,3MiB", "--allocator", "glibc,jemalloc", *QUICKLY]
    command = ["--", "dd", "if=/dev/zero", "of=/dev/null", "count=1", "bs={size:bytes}"]
    assert peakmark("run", *matrix, "-o", "whole.json", *command).returncode == 0
    for k in range(1, count + 1):
        assert peakmark("run", *matrix, "--shard", f"{k}/{count}", *command).returncode == 0
    parts = [f"peakmark-dd-{k}of{count}.json" for k in range(1, count + 1)]
    random.Random(count).shuffle(parts)

    assert peakmark("merge", *parts).returncode == 0

    merged, whole = show_cases("peakmark-merged.json"), show_cases("whole.json")
    assert identities(merged) == identities(whole)
    for ours, theirs in zip(merged, whole, strict=True):
        assert ours["metrics"]["peak_heap_bytes"] == theirs["metrics"]["peak_heap_bytes"] > 2**20
    sizes = [len(show_cases(part)) for part in parts]
    assert max(sizes) - min(sizes) <= 1
    assert "shard" not in json.loads((tmp_path / "peakmark-merged.json").read_text())


@pytest.mark.parametrize(
    "text", ["0/2", "3/2", "1", "1/", "/2", "-1/2", "1/2/3", "1/9999999999", ""]
)
def test_a_bad_shard_is_refused(peakmark, text):
    done = peakmark("run", "--shard", text, "--", "true")
    assert done.returncode == 2
    assert "--shard" in done.stderr


def test_a_gap_is_refused(shard, refusal):
    assert "missing: 2/4, 4/4." in refusal(shard("1/4"), shard("3/4"))
    assert "11/100000, ..." in refusal(shard("1/100000"))


def test_a_duplicate_is_refused(shard, refusal):
    assert "both shard 1/2" in refusal(shard("1/2"), shard("2/2"), shard("1/2"))


def test_a_case_in_two_shards_is_refused(shard, refusal):
    first, second = shard("1/2"), shard("2/2")
    edit(second, lambda results: results["cases"][0]["params"][0].update(value="1"))
    assert "repeats the case 'true n=1'" in refusal(first, second)


def test_an_interrupted_shard_is_refused(shard, refusal):
    first, second = shard("1/2"), shard("2/2")
    edit(first, lambda results: results.update(interrupted=True, cases=results["cases"][:1]))
    assert "interrupted, and has 1 of its 3 cases. Run --shard 1/2" in refusal(first, second)


def test_shards_of_different_matrices_are_refused(shard, refusal):
    first = shard("1/2")
    for other in (
        shard("2/2", values="1,2,3,4,6"),
        shard("2/2", values="2,1,3,4,5"),
        shard("2/2", command=("true", "-x", "{n}")),
        shard("2/2", "--repeats", "2", "--single-pass"),
        shard("2/2", *QUICKLY, "--stacks"),
        shard("2/2", *QUICKLY, "--setup", "true"),
        shard("2/2", *QUICKLY, "--allocator", "jemalloc"),
        shard("2/2", *QUICKLY, "--limit-heap", "1GiB"),
    ):
        assert "different matrices" in refusal(first, other)
    assert "(2 shards and 3 shards)" in refusal(first, shard("2/3"))


def test_shards_of_different_commits_are_refused(shard, refusal, tmp_path):
    def commit():
        git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        plain = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run([*git, "init", "-q"], check=True, env=plain)
        subprocess.run([*git, "commit", "-qm", "next", "--allow-empty"], check=True, env=plain)

    commit()
    first = shard("1/2")
    commit()
    assert "different commits" in refusal(first, shard("2/2"))


def test_a_whole_run_is_no_shard(peakmark, shard, refusal):
    peakmark("run", *QUICKLY, "-o", "whole.json", "--", "true")
    assert "whole.json is not a shard" in refusal(shard("1/1"), "whole.json")


def test_a_part_is_never_replaced(peakmark, shard):
    part = shard("1/1")
    before = part.read_bytes()
    assert peakmark("merge", part, "-o", part).returncode == 2
    assert part.read_bytes() == before


def test_checkouts_in_different_folders_merge(peakmark, tmp_path):
    for k in (1, 2):
        suite = tmp_path / f"checkout{k}" / "suite.toml"
        suite.parent.mkdir()
        suite.write_text('[[benchmark]]\ncommand = "true {n}"\nparams = { n = [1, 2] }\n')
        peakmark("run", suite, "--shard", f"{k}/2", *QUICKLY, "-o", f"{k}.json")
    assert peakmark("merge", "1.json", "2.json").returncode == 0


def test_merge_fails_as_the_whole_run_would(peakmark, shard):
    parts = [shard(f"{k}/2", command=("test", "{n}", "!=", "4")) for k in (1, 2)]
    merged = peakmark("merge", *parts)
    assert merged.returncode == 1
    assert "test n=4 exited with 1" in merged.stdout


def test_each_case_keeps_its_machine(peakmark, shard, show_cases, tmp_path, check_schema):
    first, second = shard("1/2"), shard("2/2")
    edit(first, lambda results: results["machine"].update(hostname="one"))
    edit(second, lambda results: results["machine"].update(hostname="two", libc="glibc 9.9"))

    merged = peakmark("merge", second, first, "-o", "all.json")

    hosts = [case["machine"]["hostname"] for case in show_cases("all.json")]
    assert hosts == ["one", "two", "one", "two", "one"]
    assert "unlike machines" in merged.stdout
    assert "The cases ran on one, two." in peakmark("show", "all.json").stdout
    for path in (first, tmp_path / "all.json"):
        check_schema(json.loads(path.read_text()))


def test_compare_goes_by_the_machine_of_each_case(peakmark, shard):
    first, second = shard("1/2"), shard("2/2")
    peakmark("merge", first, second, "-o", "base.json")
    edit(second, lambda results: results["machine"].update(libc="glibc 9.9"))
    peakmark("merge", first, second, "-o", "new.json")

    comparison = json.loads(peakmark("compare", "base.json", "new.json", "--json").stdout)

    reasons = [case["metrics"]["peak_rss_bytes"].get("not_judged") for case in comparison["cases"]]
    assert [reason == "the machines differ" for reason in reasons] == [0, 1, 0, 1, 0]
    assert "for 2 of the cases" in comparison["warnings"][0]


@pytest.mark.parametrize(("block", "code"), [("1M", 0), ("{n}M", 1)])
def test_an_assertion_across_shards_is_checked_by_merge(peakmark, block, code):
    flags = [*QUICKLY, "-p", "n=1,30", "--assert", "heap flat in n"]
    command = ["--", "dd", "if=/dev/zero", "of=/dev/null", "count=1", f"bs={block}"]
    for k in (1, 2):
        part = peakmark("run", *flags, "--shard", f"{k}/2", "-o", f"{k}.json", *command)
        assert part.returncode == 0, part.stdout

    assert peakmark("merge", "1.json", "2.json").returncode == code
