"""Measures one workload under several tools, in interleaved rounds."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from scripts.overhead import tools
from scripts.overhead.catalogue import Workload
from scripts.overhead.timing import RunFailed, Usage, run_timed


@dataclass(frozen=True)
class Settings:
    peakmark: Path
    allocator: str
    rounds: int
    peer_rounds: int  # The peers are slow, so they take part in the first rounds only.
    timeout_seconds: float


@dataclass(frozen=True)
class Sample:
    usage: Usage
    output_bytes: int = 0
    report_seconds: float | None = None  # From the program's exit to a readable report.


@dataclass
class Series:
    """Every tool's samples of one workload, by round. A tool that failed once has none."""

    workload: Workload
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def paired(self, tool: str, other: str) -> list[tuple[Usage, Usage]]:
        """Pairing by round cancels the slow drift of a noisy machine."""
        pairs = zip(self.samples.get(tool, []), self.samples.get(other, []), strict=False)
        return [(one.usage, two.usage) for one, two in pairs]

    def ratios(self, tool: str, other: str, figure: Callable[[Usage], float]) -> list[float]:
        return [figure(one) / figure(two) for one, two in self.paired(tool, other) if figure(two)]

    def extra_rss_bytes(self, tool: str) -> list[float]:
        return [
            one.program_rss_bytes - bare.program_rss_bytes
            for one, bare in self.paired(tool, tools.baseline_of(tool))
            if one.program_rss_bytes is not None and bare.program_rss_bytes is not None
        ]

    def extra_machine_bytes(self, tool: str) -> list[float]:
        pairs = self.paired(tool, tools.baseline_of(tool))
        return [one.machine_bytes - bare.machine_bytes for one, bare in pairs]

    def output_bytes(self, tool: str) -> list[float]:
        return [sample.output_bytes for sample in self.samples.get(tool, [])]


def cpu(usage: Usage) -> float:
    return usage.cpu_seconds


def wall(usage: Usage) -> float:
    return usage.wall_seconds


def checksums(usage: Usage) -> list[str]:
    return re.findall(r"^checksum \d+$", usage.output, re.MULTILINE)


def check_results(tool: str, series: Series, peakmark: Path, folder: Path) -> None:
    """A fast run counts only if it also measured the program."""
    workload = series.workload
    show = ["show", tools.RESULTS_FILE, "--json", "--top", "0"]
    case = json.loads(subprocess.check_output([peakmark, *show], cwd=folder))["cases"][0]
    if warnings := [warning for warning in case["warnings"] if " is stripped" not in warning]:
        raise RunFailed(warnings[0])

    peak = case["metrics"].get("peak_heap_bytes")
    if peak is None:
        raise RunFailed("the heap went unmeasured")
    held = sum(site["bytes"] for site in case["peak_sites"] if site["memory"] == "heap")
    if tool == "profile" and held != peak:
        raise RunFailed(f"the sites hold {held} bytes, but the peak is {peak}")
    if workload.targets and not peak:
        raise RunFailed("no allocation was seen")
    processes = sum(process.get("count", 1) for process in case["processes"])
    if processes < workload.least_processes:
        raise RunFailed(f"only {processes} processes were recorded")


def take_sample(tool: str, series: Series, settings: Settings, folder: Path) -> Sample:
    workload = series.workload
    call = tools.invocation(tool, workload, settings.allocator, settings.peakmark)
    program = Path(shutil.which(workload.command[0]) or workload.command[0]).resolve()
    usage = run_timed(
        call.command,
        workload.environment | call.environment,
        folder,
        settings.timeout_seconds,
        call.host_executable or program.name,
    )
    if tool.startswith("bare"):
        return Sample(usage)

    # `peakmark run` keeps the program's output to itself.
    bare = series.samples.get("bare")
    if tool != "counting" and bare and checksums(usage) != checksums(bare[0].usage):
        raise RunFailed("the program's output changed")
    if tool in tools.OURS:
        check_results(tool, series, settings.peakmark, folder)

    files = sorted(folder.iterdir())
    if not files:
        raise RunFailed("it wrote no output")
    output_bytes = sum(file.stat().st_size for file in files)
    report_seconds = usage.seconds_after_program
    if call.report_command and report_seconds is not None:
        command = [*call.report_command, *map(str, files)]
        report_seconds += run_timed(command, {}, folder, settings.timeout_seconds).wall_seconds
    return Sample(usage, output_bytes, report_seconds)


def measure(workload: Workload, chosen_tools: list[str], settings: Settings) -> Series:
    chosen = [tool for tool in chosen_tools if tools.applies(tool, workload, settings.allocator)]
    order = list(dict.fromkeys(["bare", *map(tools.baseline_of, chosen), *chosen]))
    series = Series(workload)
    for index in range(settings.rounds):
        print(f"{workload.name}: round {index + 1} of {settings.rounds}", file=sys.stderr)
        # Every other round runs backwards, so that no tool always follows the same one.
        for tool in order[:: -1 if index % 2 else 1]:
            if tool in series.failures or (tool in tools.PEERS and index >= settings.peer_rounds):
                continue
            try:
                with tempfile.TemporaryDirectory() as folder:
                    sample = take_sample(tool, series, settings, Path(folder))
                series.samples.setdefault(tool, []).append(sample)
            except RunFailed as failure:
                series.failures[tool] = str(failure)
                series.samples.pop(tool, None)
    return series
