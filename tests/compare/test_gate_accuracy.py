"""How often the gate cries wolf, and how often it misses, on real repeats of threaded copies.

The comparisons are drawn from pools of real repeats. The seed fixes the draws, and the scheduler
decides the pools. Run with -s to see the table of docs/accuracy.md.
"""

import json
import random
import statistics
from collections import Counter, namedtuple

import pytest

Rates = namedtuple("Rates", "false_alarms caught")

# Each is the parameters, and the change to them that makes the copy hold 10% more.
WORKLOADS = {
    "buffering": ({"size": "36MiB", "chunk": "1MiB"}, {"size": "40MiB"}),
    "streaming": ({"size": "40MiB", "chunk": "256KiB", "limit": "10MiB"}, {"limit": "11MiB"}),
    # Whether one more chunk of the copy is in flight at the peak is up to the scheduler.
    "rechunking": (
        {"size": "40MiB", "chunk": "256KiB", "dest_chunk": "2MiB", "limit": "22MiB"},
        {"limit": "24MiB"},
    ),
}


def measure(peakmark, tmp_path, params, repeats):
    flags = [word for pair in params.items() for word in ("-p", "=".join(pair))]
    done = peakmark("run", "copy", "-p", "threads=4", *flags, "--repeats", repeats, "-o", "pool")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads((tmp_path / "pool").read_text())


def samples_of(pool):
    return pool["cases"][0]["samples"]


def values_of(pool, metric):
    return [sample["metrics"][metric] for sample in samples_of(pool)]


def spread(pool, metric):
    values = values_of(pool, metric)
    return f"{(max(values) - min(values)) / statistics.median(values):.1%}"


def count_verdicts(peakmark, tmp_path, pool, pairs):
    """Compares each pair of lists of repeats, with the default rules."""
    (model,) = pool["cases"]
    empty = {
        key: [] if isinstance(value, list) else None for key, value in model["profile"].items()
    }
    model = model | {"profile": empty | {"has_stacks": False}}
    for side, name in enumerate(("base.json", "new.json")):
        cases = [model | {"name": str(i), "samples": pair[side]} for i, pair in enumerate(pairs)]
        (tmp_path / name).write_text(json.dumps(pool | {"cases": cases}))
    compared = json.loads(peakmark("compare", "base.json", "new.json", "--json").stdout)
    assert len(compared["cases"]) == len(pairs)
    return Counter(one["verdict"] for one in compared["cases"])


def experiment(peakmark, tmp_path, workload, pool_size, draws, repeat_counts):
    params, change = WORKLOADS[workload]
    same = measure(peakmark, tmp_path, params, pool_size)
    grown = measure(peakmark, tmp_path, params | change, pool_size)
    before, after = (max(values_of(x, "peak_heap_bytes")) for x in (same, grown))
    chance = random.Random(workload)
    rates = []
    for repeats in repeat_counts:
        # No repeat is on both sides of a comparison.
        drawn = [chance.sample(samples_of(same), 2 * repeats) for _ in range(draws)]
        unchanged = [(both[:repeats], both[repeats:]) for both in drawn]
        planted = [(base, chance.sample(samples_of(grown), repeats)) for base, _ in unchanged]
        quiet = count_verdicts(peakmark, tmp_path, same, unchanged)
        loud = count_verdicts(peakmark, tmp_path, same, planted)
        print(
            f"\n| {workload} | {spread(same, 'peak_heap_bytes')}"
            f" | {spread(same, 'peak_footprint_bytes')} | {spread(same, 'peak_rss_bytes')}"
            f" | {after / before - 1:.1%} | {repeats} | {quiet['regressed']}"
            f" | {quiet['inconclusive']} | {loud['regressed']} | {loud['inconclusive']} |"
        )
        rates.append(Rates(quiet["regressed"] / draws, loud["regressed"] / draws))
    assert 0.08 < after / before - 1 < 0.105
    return rates


def test_a_buffering_copy_is_judged_rightly(peakmark, tmp_path):
    ((false_alarms, caught),) = experiment(peakmark, tmp_path, "buffering", 8, 100, [3])

    assert false_alarms <= 0.01
    assert caught >= 0.95


@pytest.mark.full
@pytest.mark.parametrize("workload", WORKLOADS)
def test_at_most_one_false_alarm_and_five_misses_in_a_hundred(peakmark, tmp_path, workload):
    few, many = experiment(peakmark, tmp_path, workload, 50, 1000, [3, 10])

    assert max(few.false_alarms, many.false_alarms) <= 0.01
    # Where the noise is as large as the growth, three runs should answer "inconclusive".
    assert (many if workload == "rechunking" else few).caught >= 0.95
