"""Calls a scenario as docs/scenario-internals.md says that peakmark does."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path


def as_flags(params):
    return [f"--param={name}={value}" for name, value in params.items()]


def spoiling(build_dir, path):
    """An environment in which this file has one bit flipped when it is first read."""
    library = build_dir / "tests/scenarios/libspoiled_output.so"
    return os.environ | {"LD_PRELOAD": str(library), "SPOIL": str(path)}


@dataclass
class ScenarioProgram:
    binary: Path
    folder: Path

    def __post_init__(self):
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()

    def call(self, *args, env=None):
        return subprocess.run(
            [self.binary, *args],
            cwd=self.folder,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )

    def set_up(self, **params):
        scratch = f"--peakmark_scratch={self.scratch}"
        return self.call("--peakmark_setup", scratch, *as_flags(params))

    def measure(self, env=None, **params):
        scratch = f"--peakmark_scratch={self.scratch}"
        return self.call(scratch, *as_flags(params), "--benchmark_out=out.json", env=env)

    def attempt(self, **params):
        """The first of the two calls to fail, or else the second."""
        done = self.set_up(**params)
        return done if done.returncode else self.measure(**params)

    def run(self, **params):
        """Google Benchmark's row, with the counters."""
        done = self.attempt(**params)
        assert done.returncode == 0, done.stdout
        return self.row()

    def row(self):
        (row,) = json.loads((self.folder / "out.json").read_text())["benchmarks"]
        return row
