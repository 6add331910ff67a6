#!/usr/bin/env python3
"""Measures the table of predicted against measured peaks in docs/predict.md, and prints it.

Each row predicts from five doubling sizes, and then runs the job at 16 times the largest.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PEAKMARK = (ROOT / os.environ.get("PEAKMARK_BUILD_DIR", "build")).resolve() / "bin/peakmark"
REACH = 16
MIB = 1 << 20


@dataclass(frozen=True)
class Row:
    label: str
    flags: str
    parameter: str
    largest: int
    unit: str = ""
    command: str = ""
    metric: str = "peak_heap_bytes"

    def arguments(self, sizes: list[int]) -> list[str]:
        values = ",".join(f"{size}{self.unit}" for size in sizes)
        command = ["--", *shlex.split(self.command)] if self.command else []
        return [*shlex.split(self.flags), "-p", f"{self.parameter}={values}", *command]


COPY = "copy -p chunk=256KiB -p threads=2"
TENSORSTORE = f"{COPY} -p library=tensorstore"
NUMBERS = "--setup 'seq {n} | rev > lines'"
TABLE = (
    "with recursive s(i) as (select 1 union all select i + 1 from s where i < {n}) "
    "select i, hex(i * 2654435761) as h from s"
)
ROWS = [
    Row("`copy`", COPY, "size", 32, "MiB"),
    Row("`copy`, limit 4 MiB", f"{COPY} -p limit=4MiB", "size", 32, "MiB"),
    Row("`copy`, TensorStore", TENSORSTORE, "size", 32, "MiB"),
    Row("`copy`, TensorStore, limit 4 MiB", f"{TENSORSTORE} -p limit=4MiB", "size", 32, "MiB"),
    Row("`npy`, buffered", "npy -p writer=buffer", "size", 32, "MiB"),
    Row("`npy`, streamed", "npy -p writer=stream", "size", 32, "MiB"),
    Row("`constants`, buffered", "constants -p writer=buffer -p size=256KiB", "count", 100),
    Row("`constants`, streamed", "constants -p writer=stream -p size=256KiB", "count", 100),
    Row("`tensor`, contraction", "tensor -p op=contract", "n", 96),
    Row("`tensor`, SVD", "tensor -p op=svd", "n", 48),
    Row(
        "`tensor`, OpenCL, device memory",
        "tensor -p op=contract -p backend=opencl",
        "n",
        64,
        metric="peak_device_bytes",
    ),
    Row("sort", NUMBERS, "n", 160_000, command="sort lines"),
    Row("zstd -3", NUMBERS, "n", 800_000, command="zstd -3 -qf lines"),
    Row(
        "sqlite3, indexing",
        "",
        "n",
        80_000,
        command=f"sqlite3 :memory: 'create table t as {TABLE}; create index x on t(h)'",
    ),
    Row("zstd -3, runs below its window", NUMBERS, "n", 100_000, command="zstd -3 -qf lines"),
    Row("sort -S 64M, runs below that", NUMBERS, "n", 80_000, command="sort -S 64M lines"),
    Row("awk, an array of lines", NUMBERS, "n", 80_000, command="awk '{ seen[$0] = NR }' lines"),
    Row("Python, a dict", "", "n", 80_000, command="python3 -Sc 'dict.fromkeys(range({n}))'"),
]


def peakmark(folder: str, *arguments: str) -> Any:
    done = subprocess.run(
        [PEAKMARK, *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode not in (0, 3):
        sys.exit(done.stderr + done.stdout)
    return json.loads(done.stdout) if "--json" in arguments else None


def mebibytes(size: float) -> str:
    return f"{size / MIB:,.1f}"


def error(size: float, truth: float) -> str:
    return f"{size / truth - 1:+.1%}".replace("-0.0%", "+0.0%")


def measure(row: Row, keep: Path | None) -> str:
    sizes = [row.largest >> rung for rung in reversed(range(5))]
    target = REACH * row.largest
    with tempfile.TemporaryDirectory() as folder:
        at = f"{row.parameter}={target}{row.unit}"
        saved = str((keep or Path(folder)).resolve() / f"row-{ROWS.index(row) + 1}.json")
        flags = ["--json", "--single-pass", "--at", at, "-o", saved, *row.arguments(sizes)]
        [answer] = peakmark(folder, "predict", *flags)["predictions"]
        peakmark(folder, "run", "--single-pass", "-o", "truth.json", *row.arguments([target]))
        truth = peakmark(folder, "show", "truth.json", "--json")["cases"][0]["metrics"][row.metric]
    metric = answer["metrics"][row.metric]
    if truth is None or not metric["points"]:
        return f"| {row.label} | `{at}` | not measured | | | | |"
    line = statistics.linear_regression(*zip(*(p[:2] for p in metric["points"]), strict=True))
    by_line = error(line.intercept + line.slope * answer["axis"]["target"], truth)
    cells = ["unknown", "", ""]
    if metric["estimate"] is not None:
        cells = [
            f"{mebibytes(metric['low'])} to {mebibytes(metric['high'])}",
            "yes" if metric["low"] <= truth <= metric["high"] else "**no**",
            error(metric["estimate"], truth),
        ]
    return f"| {row.label} | `{at}` | {mebibytes(truth)} | {' | '.join(cells)} | {by_line} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose label has one of these")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the predictions")
    options = parser.parse_args()
    print("| Job | Target | Measured, MiB | Interval, MiB | Holds | Estimate | Straight line |")
    print("|---|---|--:|--:|---|--:|--:|")
    for row in ROWS:
        if not options.words or any(word in row.label for word in options.words):
            print(measure(row, options.keep), flush=True)


if __name__ == "__main__":
    main()
