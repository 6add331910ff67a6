#!/usr/bin/env python3
"""Checks that includes point one way: a folder may use itself and those that come before it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What runs inside the measured program. It may not allocate or need libstdc++, so it sees nothing
# of the rest but the record and the parsers that allocate nothing.
INSIDE = """
    profilers/parsers profilers/record
    profilers/probe/base profilers/probe/linking profilers/probe/patching profilers/probe/stacks
    profilers/probe/python profilers/probe/ledger profilers/probe/process profilers/probe/hooks
    profilers/probe
    profilers/device profilers/device/cuda profilers/device/opencl
"""
OUTSIDE = """
    profilers/parsers profilers/record profilers/base profilers/spawn profilers/profile
    profilers/symbols
    profilers/capture/records profilers/capture/watch profilers/capture/launch
    profilers/capture/assemble profilers/capture
    bench/sdk/include/peakmark bench/python bench/model bench/formats bench/suite bench/analysis
    bench/predict/laws bench/predict/sites bench/predict/resident bench/predict
    bench/runner bench/predict/runs bench/cluster bench/history bench/doctor
    bench/present/wording bench/present/documents bench/present/terminal bench/present/page
    bench/cli
"""
# What is linked into a user's scenario.
SDK = "bench/sdk/include/peakmark bench/python bench/sdk"

ROOTS = ("profilers", "bench")
INCLUDE = re.compile(r'^#include "(.+)/[^/]+"', re.MULTILINE)


def allowed_for(folder: str) -> set[str] | None:
    for order in (INSIDE.split(), OUTSIDE.split(), SDK.split()):
        if folder in order:
            return {layer.split("/", 1)[1] for layer in order[: order.index(folder) + 1]}
    return None


def faults(project: Path) -> Iterator[str]:
    for file in sorted(file for root in ROOTS for file in (project / root).rglob("*.[ch]pp")):
        name = file.relative_to(project)
        allowed = allowed_for(str(name.parent))
        if allowed is None:
            yield f"{name}: give its folder a place in scripts/check_layers.py"
            continue
        for used in sorted(set(INCLUDE.findall(file.read_text())) - allowed):
            yield f"{name}: includes from {used}, which is not below {name.parent}"


if __name__ == "__main__":
    found = "\n".join(faults(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]))
    sys.exit(found or 0)
