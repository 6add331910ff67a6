"""Times `peakmark history` on made-up histories: python -m scripts.overhead.history"""

import json
import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path

FIRST_NIGHT = datetime(2020, 1, 1, 3)
METRICS = (
    *("allocated_bytes", "allocations", "cpu_seconds", "leaked_bytes", "peak_heap_bytes"),
    *("peak_mapped_bytes", "peak_rss_anon_bytes", "peak_rss_bytes", "peak_rss_file_bytes"),
    *("peak_tree_heap_bytes", "peak_tree_pss_bytes", "read_bytes", "wall_seconds", "written_bytes"),
)


def commit_of(night: int) -> str:
    return f"{night:04d}".ljust(40, "a")


def write_history(
    folder: Path,
    series: Mapping[str, Sequence[float | None]],
    metrics: Sequence[str] = ("peak_heap_bytes",),
    machine: str = "lab",
) -> None:
    """Writes the night files, without results. Each of a case's metrics has the same values."""
    track = folder / "suite" / machine
    track.mkdir(parents=True)
    for night, values in enumerate(zip(*series.values(), strict=True)):
        started = FIRST_NIGHT + timedelta(days=night)
        night_id = f"{started:%Y%m%dT%H%M%S}.000000Z-00000000"
        cases = [
            {"name": name, "params": [{"name": "size", "value": "1MiB"}], "allocator": "glibc"}
            | {"tolerances": [], "status": "ok"}
            | {"medians": [None if value is None else round(value)] * len(metrics)}
            for name, value in zip(series, values, strict=True)
        ]
        content = {
            "format": "peakmark-night",
            "version": 1,
            "id": night_id,
            "suite": "suite",
            "machine": machine,
            "started_at": f"{started:%Y-%m-%dT%H:%M:%SZ}",
            "git": {"commit": commit_of(night), "dirty": False},
            "system": "made up",
            "shard": 1,
            "shard_count": 1,
            "metrics": list(metrics),
            "cases": cases,
        }
        (track / f"{night_id}.night.json").write_text(json.dumps(content))


def time_history(folder: Path) -> tuple[float, float]:
    """CPU seconds and peak RSS in MiB."""
    build = Path(os.environ.get("PEAKMARK_BUILD_DIR", Path(__file__).parents[2] / "build"))
    command = ["time", "-f", "%U %S %M", str(build / "bin/peakmark"), "history", str(folder)]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    user, system, kibibytes = map(float, report.split())
    return user + system, kibibytes / 1024


def main() -> None:
    print("| Nights of 200 cases | Night files | CPU time, median of 5 | Peak RSS |")
    print("|---|---|---|---|")
    for nights in (250, 500, 1000, 2000, 4000):
        rng = random.Random(nights)
        series = {}
        for case in range(200):
            step = rng.randrange(nights)
            levels = (7e7 if night >= step else 6e7 for night in range(nights))
            series[f"case{case}"] = [level * rng.gauss(1, 0.01) for level in levels]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_history(folder, series, METRICS)
            size = sum(file.stat().st_size for file in folder.rglob("*.json")) / 2**20
            seconds, rss = map(
                statistics.median, zip(*(time_history(folder) for _ in range(5)), strict=True)
            )
        print(f"| {nights:,} | {size:.0f} MiB | {seconds:.2f} s | {rss:.0f} MiB |", flush=True)


if __name__ == "__main__":
    main()
