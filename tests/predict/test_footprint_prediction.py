"""The answer is about the footprint: all that a job's processes touch, and nothing else."""

import json
import random
import re

import pytest

KIB = 1 << 10
MIB = 1 << 20
LADDER = ("-p", "n=48,96,192,384,768")
N = 12288
ROWS = 8 * KIB * N
DISTANCES = 4 * N * N


@pytest.fixture
def resident(build_dir):
    return build_dir / "tests/predict/predict_resident"


@pytest.fixture
def answer(predict, resident):
    def ask(shape, *flags, m=1, at=N, codes=(0,)):
        command = ("--", resident, shape, "{n}", m)
        [one] = predict(*LADDER, "--at", f"n={at}", "-o", "r.json", *flags, *command, codes=codes)
        return one

    return ask


def lines_of(answer):
    return answer["metrics"]["peak_footprint_bytes"]["sites"]


def assert_is_near(host, truth):
    assert 0.7 * truth < host["low"] <= truth * 1.02
    assert truth <= host["high"] < 1.4 * truth
    assert host["estimate"] == pytest.approx(truth, rel=0.1)


@pytest.mark.parametrize(
    ("shape", "m", "truth", "holder"),
    [
        ("hidden", 1, DISTANCES, "distances"),
        ("reserves-first", 1, DISTANCES, "distances"),
        ("deep", 1, DISTANCES, "distances"),
        ("hidden-workers", 3, 3 * DISTANCES, "distances"),
        ("workers", 4, 4 * ROWS, "hold_rows"),
        ("turns", 2, ROWS, "hold_rows"),
        ("reserves", 1, ROWS, "main"),
        ("stack", 1, ROWS, "thread_stacks"),
        ("file", 1, ROWS, "shared"),
    ],
)
def test_the_footprint_and_who_grows_it(answer, shape, m, truth, holder):
    found = answer(shape, m=m)

    assert_is_near(found["host"], truth)
    first = lines_of(found)[0]
    assert first.get("kind", first["owner"]["function"]) == holder
    assert ("barely touched" in " ".join(found["assumptions"])) == shape.startswith("reserves")


def test_the_answer_comes_first_and_then_the_lines_that_grow(answer, peakmark):
    answer("hidden")
    text = peakmark("predict", "r.json", "--at", f"n={N}").stdout
    answer_line, _, line, _, *cautions = text.splitlines()

    words = (
        r"predict_resident at n=12288 needs about 57\d MiB \((\d+) to (\d+)\); ask for --mem=(\d+)M"
    )
    low, high, asked = map(int, re.fullmatch(words, answer_line).groups())
    assert low < 577 < high < asked < 660
    assert re.search(r"distances \(resident.c:\d+\).* as 4 n\^2 and takes over at n = 2,04\d", line)
    assert len(cautions) == 1
    assert "16 times beyond n = 768" in cautions[0]


def test_small_blocks_cost_more_than_they_ask_for(answer):
    found = answer("pieces", "--budget=1GiB", at=10**8, codes=(1,))

    assert found["metrics"]["peak_heap_bytes"]["high"] < 1024 * MIB
    assert_is_near(found["host"], 32e8)  # glibc's smallest block is 32 bytes.


def test_growth_outside_the_heap_may_be_as_steep_as_the_sites(answer):
    assert answer("square-and-file")["host"]["high"] >= DISTANCES + N * N / 5000 * 8 * KIB


def test_a_cap_that_the_runs_reach_holds(answer):
    assert answer("capped", "--budget=16MiB", m=150, at=10**6)["verdict"] == "fits"


def test_a_size_that_needs_more_than_larger_ones_is_a_doubt_only_for_its_like(answer, predict):
    doubled = answer("odd")
    [other] = predict("r.json", "--at", f"n={N + 1}")

    assert_is_near(doubled["host"], ROWS)
    assert "far more than larger runs" in " ".join(doubled["assumptions"])
    assert other["host"]["high"] >= 4.9 * ROWS


def test_it_gives_the_most_workers_from_one_count_of_them(answer):
    budget = answer("workers", f"--budget={int(10.9 * ROWS)}", m=4)["budget"]

    assert budget["most_workers"] in (9, 10)


def test_it_gives_the_most_workers_if_they_are_a_parameter(predict, resident):
    grid = ("-p", "n=192,384,768", "-p", "w=1,2,4", "--at", f"n={N}", "--at", "w=16")
    flags = (*grid, f"--budget={int(10.9 * ROWS)}", "--no-extra-runs")
    [found] = predict(*flags, "--", resident, "workers", "{n}", "{w}", codes=(1,))

    assert_is_near(found["host"], 16 * ROWS)
    assert found["budget"]["largest_of_others"]["w"] in (9, 10)


def test_noise_seldom_takes_the_truth_out_of_the_interval(answer, predict, tmp_path):
    answer("file")
    chance = random.Random(1)
    held, errors = 0, []
    for _ in range(60):
        results = json.loads((tmp_path / "r.json").read_text())
        base, slope = chance.uniform(20, 100) * MIB, chance.uniform(30, 100) * KIB
        for case in results["cases"]:
            noisy = base + slope * int(case["params"][0]["value"]) + chance.gauss(0, MIB)
            case["samples"][0]["metrics"]["peak_footprint_bytes"] = round(noisy)
        (tmp_path / "noisy.json").write_text(json.dumps(results))
        host = predict("noisy.json", "--at", f"n={N}")[0]["host"]
        held += host["low"] <= base + slope * N <= host["high"]
        errors.append(abs(host["estimate"] / (base + slope * N) - 1))

    assert held >= 57
    assert sorted(errors)[30] < 0.04
