"""What `peakmark compare` concludes from repeats that are known."""

import pytest
from made_up_parts import MACHINE
from made_up_runs import MIB, case, holding, save

HEAP, RSS = "peak_heap_bytes", "peak_rss_bytes"
CODES = {"unchanged": 0, "improved": 0, "regressed": 1, "inconclusive": 3}


def verdicts(comparison):
    return [one["verdict"] for one in comparison["cases"]]


def tolerances(*rules):
    return [word for rule in rules for word in ("--tolerance", rule)]


@pytest.mark.parametrize(
    ("base", "new", "verdict"),
    [
        ([100] * 3, [103] * 3, "unchanged"),
        ([100] * 3, [103.01] * 3, "regressed"),
        ([1] * 3, [1.25] * 3, "unchanged"),
        ([1] * 3, [1.26] * 3, "regressed"),
        ([0] * 3, [1] * 3, "regressed"),
        ([100] * 3, [96] * 3, "improved"),
        ([100], [104], "regressed"),
        ([60, 100, 140], [50, 102, 160], "unchanged"),
        ([100, 104, 108], [110, 114, 118], "inconclusive"),
        ([110, 114, 118], [100, 104, 108], "inconclusive"),
        ([98, 100, 100], [104, 106, 106], "regressed"),
        ([98, 100, 100], [102, 104, 104], "inconclusive"),
        ([100, 104, 108], [200, 204, 208], "regressed"),
        ([100, 102, 104, 106, 108], [110, 112, 114, 116, 118], "regressed"),
        ([100, 100, 100], [100, 150, 150], "inconclusive"),
        ([100], [150, 160], "inconclusive"),
    ],
)
def test_a_change_must_pass_both_floors_and_the_noise(compare, base, new, verdict):
    comparison = compare(case(base), case(new))

    assert verdicts(comparison) == [verdict]
    assert comparison["exit_code"] == CODES[verdict]
    heap = comparison["cases"][0]["metrics"][HEAP]
    assert heap["verdict"] == verdict
    assert heap["base"] == round(base[(len(base) - 1) // 2] * MIB)


def test_the_repeats_that_it_asks_for_settle_the_same_noise(compare, peakmark):
    base, new = [100, 104, 108], [110, 114, 118]
    needed = compare(case(base), case(new))["cases"][0]["metrics"][HEAP]["repeats_needed"]

    assert 3 < needed < 10
    assert f"--repeats {needed}" in peakmark("compare", "base.json", "new.json").stdout
    assert verdicts(compare(case((base * 4)[:needed]), case((new * 4)[:needed]))) == ["regressed"]


@pytest.mark.parametrize(
    ("rss", "verdict"),
    [([545] * 3, "unchanged"), ([555] * 3, "regressed"), ([900], "inconclusive")],
)
def test_rss_has_wider_floors_and_one_run_proves_nothing(compare, rss, verdict):
    heaps = [1] * len(rss)

    assert verdicts(compare(case(heaps), case(heaps, rss=rss))) == [verdict]


def test_time_is_judged_but_gates_only_when_asked(compare):
    base, slow = case([1] * 3), case([1] * 3, series={"wall_seconds": [3, 3.1, 3.2]})

    comparison = compare(base, slow)

    assert comparison["cases"][0]["metrics"]["wall_seconds"]["verdict"] == "regressed"
    assert (verdicts(comparison), comparison["exit_code"]) == (["unchanged"], 0)
    assert compare(base, slow, *tolerances("wall=50%,100ms"))["exit_code"] == 1


def test_an_unmeasured_metric_is_null_and_fails_only_when_required(compare):
    base, blind = case([100] * 3), case([None] * 3)

    comparison = compare(base, blind)

    heap = comparison["cases"][0]["metrics"][HEAP]
    assert (heap["new"], heap["verdict"], comparison["exit_code"]) == (None, "inconclusive", 3)
    assert "no longer measured" in comparison["cases"][0]["warnings"][0]
    assert compare(base, blind, *tolerances("heap=required"))["exit_code"] == 1
    assert compare(base, base, *tolerances("heap@gone=required"))["exit_code"] == 1


def test_cases_match_by_name_parameters_and_allocator(compare):
    base = [case([1], params={"a": 1, "b": 2}), case([1], allocator="jemalloc")]
    new = [case([1], params={"b": 2, "a": 1}), case([1])]

    comparison = compare(base, new)

    assert verdicts(comparison) == ["unchanged", "added", "missing"]
    assert comparison["exit_code"] == 1
    assert compare(base, new, *tolerances("missing=off for jemalloc"))["exit_code"] == 0
    assert compare(base, new, *tolerances("missing=off for a=1"))["exit_code"] == 1
    assert compare(base[0], new[1])["exit_code"] == 2
    assert compare(base, [])["exit_code"] == 1
    assert compare([], new)["exit_code"] == 3


@pytest.mark.parametrize(
    ("before", "after", "verdict", "code"),
    [
        ("ok", "killed", "regressed", 1),
        ("ok", "skipped", "missing", 1),
        ("killed", "ok", "improved", 3),
        ("killed", "killed", "inconclusive", 3),
        ("skipped", "ok", "added", 3),
        ("skipped", "killed", "added", 1),
        ("skipped", "skipped", "unchanged", 3),
    ],
)
def test_a_crash_is_never_a_saving(compare, before, after, verdict, code):
    comparison = compare(case([100], status=before), case([1], status=after))

    assert (verdicts(comparison), comparison["exit_code"]) == ([verdict], code)


@pytest.mark.parametrize(
    "change", [{"cpu": "Other"}, {"libc": "glibc 2.40"}, {"huge_pages": "always"}]
)
def test_another_machine_leaves_rss_unjudged_and_the_heap_judged(compare, change):
    base, fat = case([1] * 3), case([1] * 3, rss=[900] * 3)
    machine = MACHINE | change

    comparison = compare(base, fat, machine=machine)

    assert comparison["exit_code"] == 0
    assert next(iter(change.values())) in comparison["warnings"][0]
    assert comparison["cases"][0]["metrics"][RSS]["not_judged"] == "the machines differ"
    assert compare(base, case([9] * 3), machine=machine)["exit_code"] == 1
    assert compare(base, fat, *tolerances("rss=any-machine"), machine=machine)["exit_code"] == 1
    assert compare(base, fat, machine=MACHINE | {"hostname": "twin"})["exit_code"] == 1


@pytest.mark.parametrize(
    ("saved", "flags", "expected"),
    [
        ([], [], "RR"),
        ([], ["20%"], "UU"),
        ([], ["heap=11MiB"], "UU"),
        ([], ["heap=off"], "UU"),
        ([], ["peak_heap_bytes=20% for job n=2"], "RU"),
        (["heap=20%"], [], "UU"),
        (["heap=20%"], ["heap=5% for n=1"], "RU"),
        (["heap=20%"], ["heap@write=on"], "RR"),
        (["heap=150%", "heap@write=on"], [], "UU"),
        (["heap=20%", "heap@write=5% for n=2"], [], "UR"),
    ],
)
def test_tolerances_go_by_metric_case_and_phase_and_flags_win(compare, saved, flags, expected):
    base = [case([100] * 3, params={"n": n}, write=[10] * 3) for n in (1, 2)]
    new = [case([110] * 3, params={"n": n}, write=[20] * 3, tolerances=saved) for n in (1, 2)]

    comparison = compare(base, new, *tolerances(*flags))

    assert "".join(verdict[0].upper() for verdict in verdicts(comparison)) == expected
    assert comparison["warnings"] == []
    assert bool(saved) == ("tolerances changed" in str(comparison["cases"][0]["warnings"]))


def test_a_looser_chance_accepts_three_against_three(compare):
    base, new = case([100, 104, 108]), case([110, 114, 118])

    assert compare(base, new, *tolerances("heap=p=0.05"))["exit_code"] == 1
    assert compare(base, new, *tolerances("p=0.04"))["exit_code"] == 3


@pytest.mark.parametrize("rule", ["heap@wirte=1%", "heap=1% for jbo"])
def test_a_tolerance_that_applies_to_nothing_is_named(compare, rule):
    same = case([1], write=[1])

    assert rule in compare(same, same, *tolerances(rule))["warnings"][0]


def changes(comparison):
    return [
        (site["bytes"] / MIB, site["blame"]["function"], site["blame"]["line"])
        for site in comparison["cases"][0]["site_changes"]
    ]


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        ([50, 1], [50, 9], 21),
        ([50, 1], [58, 1], 20),
        ([50], [8, 50], 20),
        ([50, 20], [50.5, 7, 20.5], 21),
        ([4, 4], [4, 12], 21),
    ],
)
def test_the_line_that_grew_is_named_though_all_lines_moved(compare, before, after, line):
    base = holding(*(("load", "/a/job.c", 10 + i, size) for i, size in enumerate(before)))
    new = holding(*(("load", "/b/job.c", 20 + i, size) for i, size in enumerate(after)))

    assert changes(compare(base, new)) == [(8, "load", line)]


def test_sites_come_largest_first_whatever_the_compiler_called_them(compare):
    base = holding(("f.part.0", "a", 1, 5), ("g<(lambda at /a:1:2)>", "a", 2, 5), ("h", "a", 3, 9))
    new = holding(("f", "a", 1, 5), ("g<(lambda at /b:7:2)>", "a", 2, 5), ("i", "a", 4, 2))

    assert changes(compare(base, new)) == [(-9, "h", 3), (2, "i", 4)]
    assert changes(compare(base, case([1]))) == []


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("r.json r.json --tolerance haep=5%", "Unknown metric 'haep'"),
        ("r.json r.json --tolerance heap=5", "needs a unit"),
        ("r.json r.json --tolerance heap=2,5%", "needs a unit"),
        ("r.json r.json --tolerance heap=-5%", "not a percentage"),
        ("r.json r.json --tolerance heap=1%,2%", "only one"),
        ("r.json r.json --tolerance heap=", "not a setting"),
        ("r.json r.json --tolerance wall=1MiB", "not a time"),
        ("r.json r.json --tolerance p=2", "not a chance"),
        ("r.json r.json --markdown ./r.json", "named twice"),
        ("r.json r.json --markdown x --junit x", "named twice"),
        ("r.json r.json --junit no/x", "Cannot write"),
        ("r.json absent.json", "absent.json"),
        ("r.json odd.json", "The tolerance 'soon' of job"),
        ("r.json", "NEW is required"),
    ],
)
def test_a_mistake_is_explained_and_changes_no_file(peakmark, tmp_path, flags, words):
    save(tmp_path / "r.json", case([1]))
    save(tmp_path / "odd.json", case([1], tolerances=["soon"]))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    done = peakmark("compare", *flags.split())

    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
