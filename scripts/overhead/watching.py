"""What it costs to watch a large job from outside, and how long the job has to wait for it."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# The number of processes, and the MiB that they hold in all.
JOBS = {"64 processes": (64, 1024), "10 GiB resident": (1, 10240)}
SECONDS = 30
MOST_SHARE_OF_A_CORE = 0.03
POLLER = "reading smaps_rollup 10 times a second"


@dataclass(frozen=True)
class Cost:
    job: str
    watcher: str
    share_of_a_core: float | None
    longest_wait_us: int
    usual_wait_us: int

    @property
    def is_too_high(self) -> bool:
        return (
            self.watcher.startswith("peakmark")
            and (self.share_of_a_core or 0) > MOST_SHARE_OF_A_CORE
        )


def cpu_seconds_of(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def poll(pid: int) -> None:
    """As most watchers of a job's memory do."""
    with suppress(OSError):
        for one in [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]:
            Path(f"/proc/{one}/smaps_rollup").read_bytes()


def measure(job: str, watcher: str, prefix: list[str], command: list[str], folder: Path) -> Cost:
    waits = folder / "waits"
    recorded = ["sh", "-c", 'exec "$@" >"$0"', str(waits), *command]
    start, own_start, seconds = time.monotonic(), time.process_time(), None
    with subprocess.Popen(
        [*prefix, *recorded], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as running:
        while running.poll() is None:
            if prefix:
                seconds = cpu_seconds_of(running.pid)
            elif watcher == POLLER:
                poll(running.pid)
                seconds = time.process_time() - own_start
            time.sleep(0.1)
    if running.returncode != 0:
        raise RuntimeError(f"{job} failed under {watcher}, with {running.returncode}")
    share = None if seconds is None else seconds / (time.monotonic() - start)
    return Cost(job, watcher, share, *map(int, waits.read_text().split()))


def costs(peakmark: Path, folder: Path, scale: float) -> Iterator[Cost]:
    program = folder / "resident"
    source = Path(__file__).parent / "workloads/resident.cpp"
    subprocess.run(["c++", "-O2", "-g", source, "-o", program], check=True)
    watchers = {
        "none": [],
        "peakmark run": [str(peakmark), "run", "--repeats=1", "--single-pass", "--"],
        "peakmark profile": [str(peakmark), "profile", "--"],
        POLLER: [],
    }
    for job, (processes, mib) in JOBS.items():
        sizes = (processes, max(mib * scale, 2), max(SECONDS * scale, 1))
        command = [str(program), *(str(int(size)) for size in sizes)]
        for watcher, prefix in watchers.items():
            yield measure(job, watcher, prefix, command, folder)


def table(measured: list[Cost]) -> str:
    lines = [
        "## Watching\n",
        "| Job | Watcher | Share of one core | Longest wait for a page | 99.9th percentile |",
        "|---|---|--:|--:|--:|",
    ]
    for cost in measured:
        share = "" if cost.share_of_a_core is None else f"{cost.share_of_a_core:.1%}"
        lines.append(
            f"| {cost.job} | {cost.watcher} | {share} | {cost.longest_wait_us / 1000:.1f} ms"
            f" | {cost.usual_wait_us / 1000:.2f} ms |"
        )
    return "\n".join(lines)
