"""Random sequences of calls give the figures of a model that is too simple to be wrong."""

import json
import random
import struct
from collections import Counter

import pytest

MALLOC, CALLOC, MEMALIGN, REALLOC, FREE, MAP, UNMAP, ALLOW, FORBID = range(9)
SITES = 6
PAGE = 4096
# How far a stack's own highest bytes may be off for each thread, as docs/methods.md states it.
HIGHEST_SLACK_BYTES = 16 * 1024
# Around the borders between the probe's three tables of sizes.
BORDER_SIZES = [1, 8, 16, 1022, 1023, 1024, 32767, 32768, 65535, 65536]


class Model:
    def __init__(self):
        self.live, self.highest, self.at_peak = Counter(), Counter(), Counter()
        self.allocations, self.allocated, self.temporary = Counter(), Counter(), Counter()

    def change(self, lost, gained):
        for site, size in lost:
            self.live[site] -= size
        for site, size in gained:
            self.live[site] += size
            self.allocations[site] += 1
            self.allocated[site] += size
            self.highest[site] = max(self.highest[site], self.live[site])
        if self.live.total() > self.at_peak.total():
            self.at_peak = self.live.copy()


def any_size(chance):
    return chance.choice(
        [chance.randint(1, 200), int(2 ** chance.uniform(0, 18)), chance.choice(BORDER_SIZES)]
    )


def small_size(chance):
    return chance.randint(1, chance.choice([24, 1022]))


# A thread takes the quick way only for small blocks, and only after thousands of allocations.
WORKLOADS = [*[(seed, any_size, 6000) for seed in range(4)], (4, small_size, 60_000)]


def heap_steps(seed, draw_size, count, threads, model):
    chance = random.Random(seed)
    blocks = {}
    last_block = {}
    thread = slot = 0
    for _ in range(count):
        if chance.random() < 0.05:
            thread = chance.randrange(threads)
        slot, site = (
            slot if chance.random() < 0.2 else chance.randrange(200),
            chance.randrange(SITES),
        )
        size = draw_size(chance)
        action = chance.choice([REALLOC, FREE] if slot in blocks else [MALLOC, CALLOC, MEMALIGN])
        lost = [blocks.pop(slot)] if slot in blocks else []
        if lost and last_block.get(thread) is lost[0]:
            model.temporary[lost[0][0]] += 1
        if action != FREE:
            blocks[slot] = ((site, action), size)
        last_block[thread] = blocks.get(slot)
        model.change(lost, [blocks[slot]] if slot in blocks else [])
        yield thread, site, action, slot, size


def mapping_steps(chance, model):
    mapped, owner = set(), {}
    for _ in range(1500):
        first, count = chance.randrange(300), chance.randint(1, 40)
        site, action = chance.randrange(SITES), chance.choice([MAP, UNMAP, ALLOW, FORBID])
        pages = set(range(first, first + count))
        if action in (ALLOW, FORBID) and not pages <= mapped:
            continue
        if action != ALLOW:
            model.change([(owner.pop(page), PAGE) for page in pages & owner.keys()], [])
        if action in (MAP, ALLOW):
            gained = pages - owner.keys()
            owner |= dict.fromkeys(gained, (site, action))
            model.change([], [((site, action), PAGE * len(gained))])
        mapped = mapped - pages if action == UNMAP else mapped | pages
        yield 0, site, action, first, count


def by_function(counts):
    totals = Counter()
    for (site, _), value in counts.items():
        totals[f"site_{site}"] += value
    return totals


@pytest.fixture
def replay(program, tmp_path):
    def command(steps, threads):
        (tmp_path / "steps").write_bytes(b"".join(struct.pack("5q", *step) for step in steps))
        return [program("replay.c"), "steps", threads]

    return command


@pytest.fixture
def replayed_sites(tmp_path):
    """Every site that a step made, as (function, line) and its row in the results file."""

    def read():
        profile = json.loads((tmp_path / "out.json").read_text())["cases"][0]["profile"]
        for row in profile["processes"][0]["sites"]:
            frame, caller = profile["stacks"][row[1]]
            if caller is None:
                continue
            function = profile["strings"][profile["frames"][profile["stacks"][caller][0]][0]]
            if function.startswith("site_"):
                yield function, profile["frames"][frame][2], row

    return lambda: list(read())


def totals(sites, column):
    counts = Counter()
    for function, _, row in sites:
        counts[function] += row[column]
    return counts


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc", "mimalloc", "tcmalloc"])
@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_heap_matches_the_model(workload, threads, allocator, replay, profile, replayed_sites):
    model = Model()
    command = replay(heap_steps(*workload, threads, model), threads)

    case = profile(command, "--allocator", allocator)

    sites = replayed_sites()
    assert totals(sites, 2) == by_function(model.at_peak)
    assert totals(sites, 4) == by_function(model.allocations)
    assert totals(sites, 5) == by_function(model.allocated)
    assert totals(sites, 6) == by_function(model.live)
    assert totals(sites, 9) == by_function(model.temporary)
    # A site with no frames would take whatever the others leave of the peak.
    heap_sites = [s for s in case["peak_sites"] if s["memory"] == "heap" and s["frames"]]
    assert sum(site["bytes"] for site in heap_sites) == case["metrics"]["peak_heap_bytes"]
    # The lines of `perform` are in the order of the actions.
    highest = [row[3] for _, _, row in sorted(sites, key=lambda site: site[:2])]
    slack = 0 if threads == 1 else threads * HIGHEST_SLACK_BYTES
    assert highest == pytest.approx(
        [model.highest[key] for key in sorted(model.highest)], abs=slack
    )


@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_counting_matches_the_model(workload, threads, replay, peakmark, show_cases):
    def metrics(steps):
        peakmark("run", "--repeats", 1, "-o", "out.json", "--", *replay(steps, threads))
        return show_cases("out.json")[0]["metrics"]

    model = Model()
    idle = metrics([(0, 0, FREE, 0, 0)])

    busy = metrics(heap_steps(*workload, threads, model))

    assert busy["peak_heap_bytes"] - idle["peak_heap_bytes"] == model.at_peak.total()
    assert busy["allocations"] - idle["allocations"] == model.allocations.total()
    assert busy["allocated_bytes"] - idle["allocated_bytes"] == model.allocated.total()
    assert busy["leaked_bytes"] - idle["leaked_bytes"] == model.live.total()


@pytest.mark.parametrize("mode", [["profile"], ["run", "--repeats", 1]])
@pytest.mark.parametrize("spacing", [8, 16])
def test_an_allocator_beside_glibc_may_pack_its_blocks(
    spacing, mode, program, peakmark, show_cases
):
    library = program("neighbours.c", "-shared", "-fPIC", f"-DSPACING={spacing}")
    sizes = [1 + i % 8 for i in range(1000)]

    peakmark(*mode, "-o", "out.json", "--", program("neighbours.c", library))

    metrics = show_cases("out.json")[0]["metrics"]
    assert metrics["peak_heap_bytes"] == 2 * sum(sizes)
    assert metrics["leaked_bytes"] == 2 * sum(sizes[1::2])


@pytest.mark.parametrize("seed", range(6))
def test_mappings_match_the_model(seed, replay, profile, replayed_sites):
    model = Model()

    case = profile(replay(mapping_steps(random.Random(seed), model), 1))

    assert case["metrics"]["peak_mapped_bytes"] == model.at_peak.total()
    assert totals(replayed_sites(), 2) == by_function(model.at_peak)
    assert totals(replayed_sites(), 6) == by_function(model.live)
