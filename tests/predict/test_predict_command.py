"""What `predict` decides, says, saves and refuses."""

import json
import os
import random
import re

import pytest

LADDER = ("-p", "n=48,96,192,384,768")
ONCE = ("--repeats=1", "--single-pass")
FOR_HEAP = ("--budget-for", "heap")  # These programs touch nothing.
MIB = 1 << 20


def heap_of(answer):
    return answer["metrics"]["peak_heap_bytes"]


@pytest.fixture
def hidden(peakmark, shapes):
    """Saved runs of 8192 n bytes and then 4 n^2, which is 576 MiB at n = 12288."""
    command = ("--", shapes, "hidden_quadratic", "{n}")
    done = peakmark("predict", *LADDER, "--at", "n=12288", *ONCE, "-o", "runs.json", *command)
    assert done.returncode == 0, done.stderr
    return "runs.json"


def test_a_budget_for_the_heap_names_its_site_that_takes_over(peakmark, hidden):
    text = peakmark("predict", hidden, "--at", "n=12288", *FOR_HEAP, "--budget=1GiB").stdout

    assert "fits in 1.0 GiB of heap memory: it needs about 576 MiB (" in text
    assert re.search(
        r"distances \(shapes.cpp:\d+\).* grows as 4 n\^2 and takes over at n = 2,048", text
    )
    assert "16 times beyond n = 768" in text
    assert "a cap or a new algorithm" in text


@pytest.mark.parametrize(
    ("budget", "verdict", "code"), [(700, "fits", 0), (256, "exceeds", 1), (577, "unknown", 3)]
)
def test_a_budget_gives_a_verdict_and_the_largest_size(budget, verdict, code, predict, hidden):
    flags = ("--at", "n=12288", "--budget", f"{budget}MiB", "--budget-for", "heap")

    [answer] = predict(hidden, *flags, codes=(code,))

    assert answer["verdict"] == verdict
    truly_largest = (budget * MIB / 4) ** 0.5
    assert 0.99 * truly_largest < answer["budget"]["largest_fitting_size"] < truly_largest
    assert ("n=" in answer["budget"]["next_step"]) == (verdict == "unknown")


def test_the_saved_file_holds_the_runs_and_all_that_a_page_draws(
    predict, hidden, show_cases, tmp_path, check_schema
):
    saved = json.loads((tmp_path / hidden).read_text())

    check_schema(saved)
    assert predict(hidden, "--at", "n=12288") == saved["forecast"]["predictions"]
    heap = heap_of(saved["forecast"]["predictions"][0])
    sizes = [size for size, _, _ in heap["points"]]
    assert sorted(int(case["params"]["n"]) for case in show_cases(hidden)) == sizes
    assert (sizes[0], sizes[-1], len(sizes)) == (48, 768, 9)
    band = {size: (low, high) for size, _, low, high in heap["curve"]}
    assert all(band[size][0] <= held <= band[size][1] for size, held, _ in heap["points"])
    assert heap["curve"][-1] == [12288, heap["estimate"], heap["low"], heap["high"]]
    for place, (_, estimate, _, _) in enumerate(heap["curve"]):
        stacked = sum(site["curve"][place] for site in heap["sites"])
        assert stacked == pytest.approx(estimate, rel=0.01)


def test_the_run_that_would_settle_it_has_a_whole_size(predict, scripted):
    flags = ("-p", "n=1,2,4,8", "--at", "n=100", "--budget=100.4MiB", "--budget-for=heap", *ONCE)

    [answer] = predict(*flags, "--", scripted, "{n}", 1, f"block:0:{MIB}:n", codes=(3,))

    assert re.fullmatch(r"Add a run at n=\d\d\.", answer["budget"]["next_step"])


def test_noise_is_only_given_if_there_were_repeats(predict, hidden, shapes):
    assert heap_of(predict(hidden, "--at", "n=12288")[0])["noise"] is None

    flags = (*LADDER, "--at", "n=1e4", "--repeats=2", "--single-pass")

    assert heap_of(predict(*flags, "--", shapes, "quadratic", "{n}")[0])["noise"] == 0


def test_a_program_that_misreads_its_sizes_is_pointed_out(peakmark, hidden, shapes):
    flags = ("-p", "n=1e2,1e3,1e4", "--at", "n=1e9", "--no-extra-runs", *ONCE)

    done = peakmark("predict", *flags, "--", shapes, "quadratic", "{n}")

    assert "reads the values as typed" in done.stdout
    assert "as typed" not in peakmark("predict", hidden, "--at", "n=12288").stdout


def test_several_targets_each_get_an_answer(predict, hidden):
    small, large = predict(hidden, "--at", "n=1000,1e5")

    assert (small["at"], large["at"]) == ({"n": "1000"}, {"n": "1e5"})
    assert heap_of(small)["estimate"] == pytest.approx(8192e3, rel=0.02)
    assert heap_of(large)["estimate"] == pytest.approx(4e10, rel=0.001)
    assert small["verdict"] is None


@pytest.mark.parametrize("evidence", ["totals", "stacks", "lifetimes"])
def test_less_evidence_gives_a_wider_interval_that_still_holds(
    evidence, peakmark, predict, scripted, tmp_path
):
    steps = ["block:0:8192:n", "free:0", "block:1:4:n2", "free:1", "block:2:3:n2"]
    stacks = [] if evidence == "totals" else ["--stacks"]
    peakmark("run", *LADDER, *ONCE, *stacks, "-o", "r.json", "--", scripted, "{n}", 1, *steps)
    if evidence == "stacks":
        results = json.loads((tmp_path / "r.json").read_text())
        for case in results["cases"]:
            for site in case["profile"]["processes"][0]["sites"]:
                del site[8:]
        (tmp_path / "r.json").write_text(json.dumps(results))

    [answer] = predict("r.json", "--at", "n=12288")

    heap, truth = heap_of(answer), 4 * 12288**2
    assert heap["low"] <= truth <= heap["high"]
    assert (heap["high"] < 1.01 * truth) == (evidence == "lifetimes")
    lacks = re.findall(r"The runs have no (\w+)", " ".join(answer["assumptions"]))
    assert lacks == {"totals": ["stacks"], "stacks": ["lifetimes"], "lifetimes": []}[evidence]


def test_doubling_sizes_from_a_file_allow_for_steps(peakmark, predict, shapes):
    ladder = ("-p", "n=4096,8192,16384,32768,65536")
    peakmark("run", *ladder, *ONCE, "--stacks", "-o", "r.json", "--", shapes, "push_back", "{n}")

    [answer] = predict("r.json", "--at", "n=16777217")

    assert heap_of(answer)["low"] <= 402_726_719 <= heap_of(answer)["high"]


def lifetime_of(site):
    return site[8] if len(site) > 8 else None


def test_profile_does_not_pay_for_lifetimes(peakmark, shapes, tmp_path):
    peakmark("profile", "-o", "p.json", "--", shapes, "phases", 10)
    peakmark("run", "--stacks", *ONCE, "-o", "r.json", "--", shapes, "phases", 10)

    plain, timed = (
        json.loads((tmp_path / name).read_text())["cases"][0]["profile"]["processes"][0]["sites"]
        for name in ("p.json", "r.json")
    )
    assert {lifetime_of(site) for site in plain} == {None}
    lives = {site[3]: lifetime_of(site) for site in timed}
    dictionary, rows, index = (lives[size] for size in (48 * MIB, 81920, 61440))
    assert dictionary[3] < rows[0] < rows[3] < index[0]
    assert dictionary[4] - rows[4] == 48 * MIB - 81920


def test_lifetimes_outlast_a_cleared_environment(peakmark, shapes, tmp_path):
    peakmark("run", "--stacks", *ONCE, "-o", "r.json", "--", "env", "-i", shapes, "phases", 10)

    processes = json.loads((tmp_path / "r.json").read_text())["cases"][0]["profile"]["processes"]
    sites = [site for process in processes for site in process["sites"]]
    assert [len(lifetime_of(site)) for site in sites if site[3] == 48 * MIB] == [5]


def test_it_names_the_fastest_setting_that_fits(peakmark, predict, scripted, tmp_path):
    grid = ("-p", "n=64,128,256,512", "-p", "knob=1,2,4")
    command = ("--", scripted, "{n}", "{knob}", "block:0:1024:nm")
    peakmark("run", *grid, *ONCE, "--stacks", "-o", "r.json", *command)
    results = json.loads((tmp_path / "r.json").read_text())
    for case in results["cases"]:  # Real times would depend on the machine's load.
        case["samples"][0]["metrics"]["wall_seconds"] = 8 / int(case["params"][1]["value"])
    (tmp_path / "r.json").write_text(json.dumps(results))
    flags = ("r.json", "--at", "n=1048576", *FOR_HEAP, "--budget")

    answers = predict(*flags, "3GiB")

    assert [one["verdict"] for one in answers] == ["fits", "fits", "exceeds"]
    assert [one["budget"]["fastest"] for one in answers] == [False, True, False]
    assert "knob=2: 4.00 s" in peakmark("predict", *flags, "3GiB").stdout
    assert peakmark("predict", *flags, "512MiB").returncode == 1


def test_a_flat_peak_fits_at_any_size(predict, shapes):
    flags = (*LADDER, "--at", "n=1e6", "--budget=64MiB", *ONCE)
    command = ("--", shapes, "streaming", "{n}")

    [host] = predict(*flags, *command)
    [heap] = predict(*flags, "--budget-for=heap", *command)

    assert host["verdict"] == "fits"
    assert heap["budget"]["fits_at_any_size"]


@pytest.mark.parametrize(
    ("sizes", "step"),
    [("64,128,256,512,1024", "block:0:64:chaos"), ("2,4,8,16,24", "block:0:1:exp")],
)
def test_bytes_that_follow_no_law_are_unknown(sizes, step, predict, scripted):
    flags = ("-p", f"n={sizes}", "--at", "n=1e5", "--budget=1000TiB", *FOR_HEAP, *ONCE)

    [answer] = predict(*flags, "--", scripted, "{n}", 1, step, codes=(3,))

    assert answer["verdict"] == "unknown"
    assert heap_of(answer)["estimate"] is None
    assert "No law fits" in heap_of(answer)["unknown_reason"]
    assert "Add a run at n=" in answer["budget"]["next_step"]


def test_a_failed_run_is_unknown_and_the_others_are_kept(peakmark, shapes, show_cases):
    flags = (*LADDER, "--at", "n=1e5", *ONCE, "--json", "-o", "r.json")

    done = peakmark(
        "predict", *flags, "--", shapes, "linear", "{n}", env=os.environ | {"SHAPES_MAX_1": "400"}
    )

    assert done.returncode == 3
    assert "n=768 exited with 3" in done.stderr
    assert heap_of(json.loads(done.stdout)["predictions"][0])["high"] is None
    assert [case["status"] for case in show_cases("r.json")] == ["ok"] * 4 + ["failed"]


def test_sizes_in_between_that_the_program_refuses_are_left_out(peakmark, shapes):
    line = f"[ $(( {{n}} % 48 )) = 0 ] && exec '{shapes}' linear {{n}}"

    flags = (*LADDER, "--at", "n=76800", "--budget=1GiB", *FOR_HEAP, *ONCE)

    done = peakmark("predict", *flags, "--", "sh", "-c", line)

    assert done.returncode == 0
    assert "Left out sh n=385" in done.stderr
    assert "about 648 MiB" in done.stdout


def test_untouched_memory_is_not_resident(predict, hidden):
    metrics = predict(hidden, "--at", "n=12288")[0]["metrics"]

    assert metrics["peak_footprint_bytes"]["estimate"] < 32 * MIB
    assert metrics["peak_heap_bytes"]["low"] > 512 * MIB


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("-p n=1,2,4 --at n=lots", "'lots' is not a number"),
        ("-p n=1,2,4 --at n=nan", "'nan' is not a number"),
        ("-p n=1,2,4 --at n=0", "above 0"),
        ("-p n=1,2,4 --at n=1e19", "up to 9e18"),
        ("-p n=1,2,4 --at n=-5", "above 0"),
        ("-p n=1,2,4 --at n=1,000", "a comma separates"),
        ("-p n=1,2,4 --at n=1,5GiB", "ambiguous"),
        ("-p n=1,2,4 --at 100", "NAME=VALUE"),
        ("-p n=1,2,4", "--at is required"),
        ("-p n=1,2,4 --at n=8 --at n=9", "twice"),
        ("-p n=1,2,4 --at m=100", "{m} is not in the command"),
        ("-p n=1,2 --at n=100", "Too few sizes of n"),
        ("-p n=100,101,102 --at n=1000", "Too few sizes of n"),
        ("-p n=1024,1KiB,2048 --at n=1e6", "Too few sizes of n"),
        ("-p n=off,2,4,8 --at n=100", "n=off"),
        ("-p n=1,2,4 --at n=100 --budget plenty", "--budget"),
        ("-p n=1,2,4 --at n=100 --budget 0", "above 0"),
        ("-p n=1,2,4 --at n=100 --budget 1G --budget-for hep", "Did you mean 'heap'"),
        ("-p n=1,2,4 --at n=100 -o missing/r.json", "missing"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(flags, complaint, peakmark, tmp_path):
    done = peakmark("predict", *flags.split(), "--", "touch", "ran-{n}")

    assert done.returncode == 2
    assert complaint in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_cannot_answer_says_why(peakmark, hidden):
    for flags, complaint in [
        (("--at", "m=5"), "Unknown parameter 'm'"),
        (("--at", "n=1e6", "-p", "n=1,2,4"), "nothing runs"),
        (("--at", "n=1e6", "-o", hidden), "would replace"),
    ]:
        done = peakmark("predict", hidden, *flags)

        assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr


def test_a_suite_gives_its_own_sizes_and_its_other_cases_do_not_run(predict, shapes, tmp_path):
    (tmp_path / "suite.toml").write_text(f"""
[[benchmark]]
name = "pairs"
command = ["{shapes}", "quadratic", "{{n}}"]
params = {{ n = [64, 128, 256, 512] }}

[[benchmark]]
command = ["touch", "ran"]
""")

    [answer] = predict("suite.toml", "--at", "n=16384", *ONCE)

    assert heap_of(answer)["estimate"] == pytest.approx(1024 * MIB, rel=0.001)
    assert not (tmp_path / "ran").exists()


def test_absurd_figures_in_a_file_give_an_ordered_interval_or_an_error(peakmark, hidden, tmp_path):
    chance = random.Random(1)
    points = []
    for _ in range(60):
        results = json.loads((tmp_path / hidden).read_text())
        for case in chance.sample(results["cases"], chance.choice([1, 3, 9])):
            site = chance.choice(case["profile"]["processes"][0]["sites"])
            metrics = case["samples"][0]["metrics"]
            holder, key = chance.choice(
                [(site, 2), (site, 3), (site[8], 3), (site[8], 4)]
                + [
                    (metrics, f"peak_{kind}_bytes")
                    for kind in ("heap", "mapped", "rss", "footprint")
                ]
            )
            holder[key] = chance.choice([0, 1, -(2**40), 2**62, chance.randrange(2**24)])
        (tmp_path / "odd.json").write_text(json.dumps(results))
        target = chance.choice(["0.5", "100", "1e6", "9e18"])

        done = peakmark("predict", "odd.json", "--at", f"n={target}", "--budget=1G", "--json")

        assert done.returncode in (0, 1, 2, 3), done.stderr
        for answer in json.loads(done.stdout)["predictions"] if done.returncode != 2 else []:
            points += [point for metric in answer["metrics"].values() for point in metric["curve"]]

    assert len(points) > 1000
    for _, estimate, low, high in points:
        assert 0 <= low <= estimate <= high
