"""Scores change points on seeded histories with known steps: ours, and Apache Otava's."""

import csv
import json
import random
import subprocess
import sys

import pytest

from scripts.overhead.history import write_history

OTAVA = "apache-otava==0.8.0"
NIGHTS = 150
SERIES = 40
# A change point counts if it is this close to a step that no other has claimed.
SLACK_NIGHTS = 2

# Each gives a night's factor, and the sizes of the steps.
KINDS = {
    "exact": (lambda rng: 1, (0.04, 0.3)),
    "noise 1%": (lambda rng: rng.gauss(1, 0.01), (0.04, 0.15)),
    "noise 3%": (lambda rng: rng.gauss(1, 0.03), (0.06, 0.2)),
    "noise 5%": (lambda rng: rng.gauss(1, 0.05), (0.06, 0.2)),
    "outliers": (lambda rng: rng.gauss(1, 0.01) + 0.3 * (rng.random() < 0.02), (0.05, 0.2)),
    "skewed": (lambda rng: 1 + rng.expovariate(50), (0.05, 0.2)),
    "two modes": (lambda rng: 1 + 0.04 * (rng.random() < 0.3), (0.06, 0.2)),
}


def write_kind(folder, kind):
    """Gives the steps of each series. A quarter have none."""
    rng = random.Random(kind)
    noise, sizes = KINDS[kind]
    series, steps = {}, {}
    for number in range(SERIES):
        name = f"s{number}"
        slots = rng.sample(range(10, NIGHTS - 10, 12), number % 4)
        steps[name] = [slot + rng.randrange(5) for slot in slots]
        level, series[name] = 1e8, []
        for night in range(NIGHTS):
            if night in steps[name]:
                level *= (1 + rng.uniform(*sizes)) ** rng.choice([1, 1, -1])
            series[name].append(level * noise(rng))
    write_history(folder, series)
    return steps


def f1_score(found, steps):
    hits = 0
    for name, nights in steps.items():
        hits += sum(any(abs(at - step) <= SLACK_NIGHTS for at in found[name]) for step in nights)
    return 2 * hits / (sum(map(len, found.values())) + sum(map(len, steps.values())))


def ours(tracks, folder):
    return {
        series["name"]: [change["night"] for change in series["change_points"]]
        for series in tracks(folder)[0]["series"]
    }


@pytest.mark.parametrize("kind", KINDS)
def test_known_steps_are_found(tracks, tmp_path, kind):
    steps = write_kind(tmp_path, kind)

    least = {"exact": 1, "noise 5%": 0.8}.get(kind, 0.93)
    assert f1_score(ours(tracks, tmp_path), steps) >= least


@pytest.fixture(scope="session")
def otava(build_dir):
    """It pins its own NumPy, so it gets an environment of its own."""
    tools = build_dir / "otava-venv/bin"
    if not (tools / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", tools.parent], check=True)
    install = subprocess.run([tools / "pip", "install", OTAVA], capture_output=True, text=True)
    if install.returncode != 0:
        pytest.skip(f"{OTAVA} does not install here: {install.stderr[-300:]}")
    return tools / "otava"


def otavas(otava, export, flags):
    with export.open() as file:
        columns = {name: name.split()[0] for name in next(csv.reader(file)) if "peak_heap" in name}
    test = {"type": "csv", "file": str(export), "metrics": [*columns], "attributes": ["commit"]}
    config = export.with_name("otava.yaml")
    config.write_text(json.dumps({"tests": {"all": test}}))
    command = [otava, "analyze", "all", "--config-file", config, "--since", "2019-01-01"]
    output = subprocess.check_output([*command, "--output", "json", *flags], text=True)
    found = {name: [] for name in columns.values()}
    for group in json.loads(output)["all"]:
        for change in group["changes"]:
            found[columns[change["metric"]]].append(change["index"])
    return found


@pytest.mark.full
@pytest.mark.parametrize("kind", KINDS)
def test_they_are_found_at_least_as_well_as_by_otava(peakmark, tracks, otava, tmp_path, kind):
    steps = write_kind(tmp_path / "history", kind)
    assert peakmark("export", "history", "--format", "otava", "-o", "all.csv").returncode == 0

    # With its defaults, and with the floor that ours has.
    theirs = [
        f1_score(otavas(otava, tmp_path / "all.csv", flags), steps) for flags in ([], ["-M0.03"])
    ]
    score = f1_score(ours(tracks, tmp_path / "history"), steps)

    print(f"\n| {kind} | {score:.3f} | {theirs[0]:.3f} | {theirs[1]:.3f} |")
    assert score >= max(theirs) > 0.3
