"""Random programs of phases and laws, run under the probe, against their own run at 50 times."""

import math
import random
import statistics

import pytest

REACH = 50
MIB = 1 << 20
LAWS = {
    "1": lambda n, m: 1,
    "root": lambda n, m: math.sqrt(n),
    "n": lambda n, m: n,
    "nlogn": lambda n, m: n * math.log2(n),
    "n2": lambda n, m: n**2,
    "n3": lambda n, m: n**3,
    "capped": min,
}
LAWS_OF_TWO = {"m": lambda n, m: m, "nm": lambda n, m: n * m, "n/m": lambda n, m: n / m}


def random_step(chance, slot, laws, target):
    """Sized for the target, so that a steep site is tiny in the runs."""
    name = chance.choice(list(laws))
    size = 2 ** chance.uniform(3, 8) * MIB
    head = f"{slot}:{size / laws[name](*target):.6g}:{name}"
    verb = chance.choice(["block", "pieces", "vector", "nested", "halves"]) if name == "n" else ""
    if verb == "vector":
        return f"vector:{head}:{chance.choice([1.5, 2, 2])}"
    if verb in ("pieces", "nested"):
        return f"{verb}:{head}:{int(size / chance.uniform(5000, 15000))}"
    return f"{verb or 'block'}:{head}"


def random_steps(chance, laws, target):
    """Phases that each add sites, let some go, and sometimes repeat a temporary."""
    steps, alive, unused = [], [], list(range(16))
    for _ in range(chance.randint(1, 4)):
        for _ in range(chance.randint(1, 3)):
            alive.append(unused.pop())
            steps.append(random_step(chance, alive[-1], laws, target))
        if chance.random() < 0.3:
            slot = unused.pop()
            steps += [random_step(chance, slot, laws, target), f"free:{slot}"] * 3
        for slot in chance.sample(alive, chance.randint(0, len(alive))):
            alive.remove(slot)
            steps.append(f"free:{slot}")
    return steps


def random_trial(seed):
    """The flags, the command's arguments, and those arguments at the target."""
    chance = random.Random(seed)
    first = chance.randint(20, 100)
    ratios = chance.choice([(1, 2, 4, 8, 16), (1, 2, 4, 8, 16), (1, 2, 5, 10, 20), (1, 3, 9, 27)])
    sizes = [first * ratio for ratio in ratios]
    n = REACH * sizes[-1]
    flags = ["-p", "n=" + ",".join(map(str, sizes)), "--at", f"n={n}"]
    if chance.random() < 0.15:
        m = 16 * first * 8
        flags += ["-p", f"m={2 * first},{4 * first},{8 * first}", "--at", f"m={m}"]
        steps = random_steps(chance, LAWS | LAWS_OF_TWO, (n, m))
        return flags, ["{n}", "{m}", *steps], [n, m, *steps]
    m = chance.randint(first, sizes[-1] // 2)
    steps = random_steps(chance, LAWS, (n, m))
    return flags, ["{n}", m, *steps], [n, m, *steps]


@pytest.mark.parametrize(
    "seeds", [range(20), pytest.param(range(1000, 1100), marks=pytest.mark.full)], ids=len
)
def test_95_of_100_intervals_hold_and_the_median_is_under_a_tenth_wide(
    seeds, predict, scripted, measured_heap
):
    misses, widths = [], []
    for seed in seeds:
        flags, arguments, at_target = random_trial(seed)
        [answer] = predict(
            *flags, "--repeats=1", "--single-pass", "--", scripted, *arguments, codes=(0, 3)
        )
        heap, truth = answer["metrics"]["peak_heap_bytes"], measured_heap(scripted, *at_target)
        is_known = heap["estimate"] is not None
        widths.append((heap["high"] - heap["low"]) / truth if is_known else math.inf)
        if not is_known or not heap["low"] <= truth <= heap["high"]:
            misses.append((seed, heap["low"], truth, heap["high"]))

    print(f"{len(misses)} misses, median width {statistics.median(widths):.1%}: {misses}")
    assert len(misses) <= 0.05 * len(seeds)
    assert statistics.median(widths) < 0.10
