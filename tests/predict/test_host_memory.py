"""Host memory is that of the whole job: all its processes, and what its allocator adds."""

import json

import pytest

ONCE = ("--repeats=1", "--single-pass")
SIZES = ("-p", "n=256,512,1024,2048")
GIB = 1 << 30


@pytest.fixture
def runs_of_workers(peakmark, scripted, tmp_path):
    """Saves runs of {w} workers. They take turns, and the file then says how many a sample saw at
    once, since a real sample would depend on the machine's load."""

    def save(workers, at_once, steps="block:0:4096:n"):
        line = f"for i in $(seq {{w}}); do '{scripted}' {{n}} 1 {steps}; done"
        grid = (*SIZES, "-p", f"w={workers}")
        done = peakmark("run", *grid, *ONCE, "--stacks", "-o", "r.json", "--", "sh", "-c", line)
        assert done.returncode == 0, done.stderr
        results = json.loads((tmp_path / "r.json").read_text())
        for case in results["cases"]:
            metrics = case["samples"][0]["metrics"]
            count = min(at_once, int(case["params"][1]["value"]))
            metrics["peak_tree_heap_bytes"] = count * metrics["peak_heap_bytes"]
            case["profile"]["timeline"] = []
        (tmp_path / "r.json").write_text(json.dumps(results))
        return "r.json"

    return save


@pytest.mark.parametrize(
    ("workers", "at_once", "truth_gib", "most_gib"),
    [("1,2,4,8", 64, 64, 80), ("8,16,32", 2, 2, 4), ("1,2,4,8", 1, 1, 1.1)],
    ids=["all at once", "a pool of two", "one at a time"],
)
def test_more_workers_need_as_much_as_run_at_once(
    workers, at_once, truth_gib, most_gib, runs_of_workers, predict
):
    flags = ("--at", "n=262144", "--at", "w=64", "--budget=16GiB")

    [answer] = predict(runs_of_workers(workers, at_once), *flags, codes=(0, 1))

    host = answer["host"]
    assert host["low"] <= truth_gib * GIB <= host["high"] <= most_gib * GIB
    assert host["estimate"] == pytest.approx(truth_gib * GIB, rel=0.05)
    assert answer["verdict"] == ("exceeds" if truth_gib > 16 else "fits")
    assert ("follow each other" in " ".join(answer["assumptions"])) == (at_once == 1)


def test_a_site_that_is_tiny_today_counts_in_every_worker(runs_of_workers, predict):
    runs = runs_of_workers(4, 4, "block:0:4096:n free:0 block:1:1:n2")

    [answer] = predict(runs, "--at", "n=32768")

    assert answer["host"]["estimate"] == pytest.approx(4 * GIB, rel=0.05)
    assert answer["host"]["high"] >= 4 * GIB


def test_small_blocks_cost_more_than_they_ask_for(predict, scripted):
    flags = (*SIZES, "--at", "n=1e8", "--budget=1GiB", *ONCE)

    [answer] = predict(*flags, "--", scripted, "{n}", 1, "pieces:0:8:n:8", codes=(3,))

    assert answer["metrics"]["peak_heap_bytes"]["high"] < GIB
    assert answer["host"]["high"] >= 32e8  # glibc's smallest block is 32 bytes.
