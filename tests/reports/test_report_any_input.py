"""Seeded random results, with gaps, zeros and extremes: each must give a page."""

import json
import random
import re

import pytest
from made_up_results import MIB, case, save

from scripts.overhead.history import write_history
from tests.formats import made_up_profiles

SIZES = (None, 0, 0, 1, 999, MIB, 3 * MIB, 1 << 40, 1 << 61)
SECONDS = (0, 1e-7, 0.3, 4000, 3e6)
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 25))]


def random_sweep(rng):
    values = rng.sample([0, 1, 7, "2GiB", 1e9, "off", -3], 3)
    sizes, times = rng.sample(SIZES, rng.randint(1, 3)), rng.sample(SECONDS, rng.randint(1, 2))
    cases = []
    for a in values:
        for b in (1, 2):
            status = rng.choice(["ok"] * 5 + ["failed"])
            cases.append(case("job", rng.choices(sizes, k=2), {"a": a, "b": b}, status=status))
            for sample in cases[-1]["samples"]:
                sample["metrics"]["wall_seconds"] = rng.choice(times)
    return cases


def random_profile(rng):
    sizes, length = rng.sample(SIZES, 3), rng.choice(SECONDS)
    frames = [made_up_profiles.frame(name, file=name) for name in ("", "f", "g")]
    sites = [
        made_up_profiles.site(rng.choices(frames, k=rng.randint(0, 3)), rng.choice(sizes) or 0)
        for _ in range(rng.randint(0, 3))
    ]
    timeline = [[length * i, *rng.choices(sizes, k=5)] for i in range(rng.randint(0, 4))]
    spans = [
        {"name": "p" * rng.randint(0, 90), "pid": 1, "allocator_at_start": {}}
        | {"start_seconds": 0, "end_seconds": length * rng.randint(0, 5), "allocator_at_end": {}}
        for _ in range(rng.randint(0, 6))
    ]
    processes = {1: sites, 2: rng.choice([None, sites])}
    return made_up_profiles.case("job", processes, timeline=timeline, phase_spans=spans)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_kind_of_page_is_drawn(page_of_files, tmp_path, seed):
    rng = random.Random(seed)
    sweep = random_sweep(rng)
    save(tmp_path / "sweep.json", sweep)
    made_up_profiles.save(tmp_path / "profile.json", random_profile(rng))
    nights = rng.choices(rng.sample(SIZES, 2), k=rng.choice([1, 2, 9]))
    write_history(tmp_path / "history", {"job": nights})
    other = json.loads(json.dumps(sweep[:2]))
    for sample in other[0]["samples"]:
        sample["metrics"]["peak_heap_bytes"] = rng.choice(SIZES)
    save(tmp_path / "other.json", [*other, random_profile(rng)])

    alone = page_of_files("sweep.json", "profile.json", "history")
    compared = page_of_files("--baseline", "other.json", "sweep.json", "profile.json")

    articles = [*alone.iter("article"), *compared.iter("article")]
    kinds = [article.get("class") for article in articles]
    assert kinds == ["sweep", "profile", "history", "comparison", "comparison"]
    for article in articles:
        words = {word.strip(".,():%") for text in article.itertext() for word in text.split()}
        assert not words & {"nan", "-nan", "inf", "None"}


def with_random_moments(rng, made):
    profile = made["profile"]
    seconds = sorted(rng.choices(SECONDS, k=rng.randint(0, 4)))
    sizes = [size for size in SIZES if size is not None and size < 1 << 50]
    tracks = [
        [
            rng.choice(["heap", "mapped", "device"]),
            rng.choice([None, *range(len(profile["stacks"]))]),
            rng.randint(0, 3),
            [[moment, rng.choice(sizes)] for moment in range(len(seconds)) if rng.random() < 0.7],
            rng.choice(["", "io"]),
        ]
        for _ in range(rng.randint(0, 4))
    ]
    profile["timelapse"] = {"seconds": seconds, "tracks": tracks}
    return made


# Uses each control of each profile, and gives all the words that were on the screen meanwhile.
USE_EVERYTHING = """() => {
    const words = new Set();
    const look = (explorer) => explorer.innerText.split(/\\s+/).forEach((word) => words.add(word));
    for (const explorer of document.querySelectorAll(".explorer")) {
        const useAll = () => {
            for (const key of ["End", "ArrowLeft", "+", "p", "0"]) {
                const event = new KeyboardEvent("keydown", { key, shiftKey: key === "ArrowLeft" });
                explorer.querySelector(".plot")?.dispatchEvent(event);
                look(explorer);
            }
            for (const button of explorer.querySelectorAll(".tabs button, button.key, .box")) {
                if (button.isConnected) button.click();
                look(explorer);
            }
        };
        useAll();
        for (const option of explorer.querySelectorAll("option")) {
            option.selected = true;
            option.parentElement.onchange();
            useAll();
        }
    }
    return [...words];
}"""


@pytest.mark.parametrize("seed", SEEDS)
def test_every_control_of_any_profile_works(open_report, tmp_path, seed):
    rng = random.Random(seed)
    files = [
        made_up_profiles.save(tmp_path / f"{n}.json", with_random_moments(rng, random_profile(rng)))
        for n in range(12)
    ]

    words = open_report(*files).evaluate(USE_EVERYTHING)

    assert "Requested" in words
    assert not [word for word in words if re.search("NaN|undefined|Infinity|null", word)]
