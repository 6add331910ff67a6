"""What `peakmark.load` gives. docs/results-format.md defines the fields."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

# None is "not measured". Values are integers, unless the name ends in `_seconds`.
Metrics = dict[str, float | None]
Row = dict[str, str | float | None]
Status = Literal["ok", "failed", "killed", "timeout", "over_budget", "skipped", "running"]


@dataclass(frozen=True)
class Frame:
    """An unknown text is empty, and an unknown line is 0."""

    function: str
    file: str
    line: int
    module: str
    offset: int
    inlined: bool
    runtime: bool
    library: bool = False
    python: bool = False
    source: str = ""  # The text of a line of the user's own Python code.


@dataclass(frozen=True)
class Holder:
    bytes: int
    blame: Frame
    frames: list[Frame] = field(repr=False)  # Innermost first.
    # For a Python line: what allocated for it, and whether on a thread that it only waited for.
    package: str = field(default="", kw_only=True)
    inferred: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class Site(Holder):
    """One call stack. `bytes` is what it held when its kind of memory peaked."""

    memory: str  # "heap", "mapped", "device" and so on.
    pid: int
    highest_bytes: int
    allocations: int
    allocated_bytes: int
    leaked_bytes: int
    resident_bytes: int | None
    temporary_allocations: int | None
    thread: str  # Empty for threads that the program did not name.


@dataclass(frozen=True)
class GrowingSite(Holder):
    """A leak suspect. `bytes` is what its line held at last."""

    memory: str
    bytes_per_second: float
    seconds_to_limit: float | None


@dataclass(frozen=True)
class FailedAllocation(Holder):
    """`bytes` is the request."""

    memory: str
    pid: int
    count: int
    refused: bool
    live_bytes: int
    needed_bytes: int
    holders: list[Holder] = field(repr=False)


@dataclass(frozen=True)
class FootprintHolder:
    """Resident bytes at the footprint's peak. Only a `kind` of "line" has a blame and frames."""

    kind: str
    bytes: int
    processes: int
    name: str
    blame: Frame | None
    frames: list[Frame] = field(repr=False)
    package: str = ""
    inferred: bool = False


@dataclass(frozen=True)
class OutOfMemory:
    limit_of: Literal["container", "machine", "unknown"]
    limit_bytes: int | None
    pid: int
    program: str
    is_the_command: bool
    peakmark_bytes: int


@dataclass(frozen=True)
class Device:
    api: str
    name: str
    peak_bytes: int
    allocations: int
    shares_host_memory: bool
    estimate: bool


@dataclass(frozen=True)
class Process:
    pid: int
    parent_pid: int
    command: list[str]
    start_seconds: float
    metrics: Metrics
    devices: list[Device]
    unmeasured_reason: str
    killed_by: str | None
    count: int


@dataclass(frozen=True)
class PhaseSpan:
    name: str
    pid: int
    start_seconds: float
    end_seconds: float


@dataclass(frozen=True)
class TimelinePoint:
    """The most that the whole tree held since the point before."""

    seconds: float
    heap_bytes: int | None
    mapped_bytes: int | None
    rss_anon_bytes: int | None
    rss_file_bytes: int | None
    device_bytes: int | None
    footprint_bytes: int | None


@dataclass(frozen=True)
class Machine:
    hostname: str
    cpu: str
    architecture: str
    cpu_count: int
    memory_bytes: int
    os: str
    kernel: str
    page_bytes: int
    huge_pages: str
    libc: str


@dataclass(frozen=True)
class Git:
    commit: str
    dirty: bool


@dataclass(frozen=True)
class Case:
    name: str
    params: dict[str, str]  # As typed.
    allocator: str
    status: Status
    metrics: Metrics  # Medians over the repeats.
    kind: Literal["command", "gbench", "scenario"] = field(repr=False)
    command: list[str] = field(repr=False)
    defaults: dict[str, str] = field(repr=False)
    machine: Machine = field(repr=False)
    libraries: dict[str, str] = field(repr=False)
    exit_code: int | None = field(repr=False)
    signal: str | None = field(repr=False)
    reason: str = field(repr=False)
    output_tail: str = field(repr=False)
    warnings: list[str] = field(repr=False)
    repeats: int = field(repr=False)
    idle_passes: bool = field(repr=False)
    values: dict[str, list[float]] = field(repr=False)  # Empty for a metric that is None.
    rss_and_time_from: Literal["probed", "unprobed"] = field(repr=False)
    counters: dict[str, float] = field(repr=False)
    phases: dict[str, Metrics] = field(repr=False)
    phase_spans: list[PhaseSpan] = field(repr=False)
    processes: list[Process] = field(repr=False)
    devices: list[Device] = field(repr=False)
    has_stacks: bool = field(repr=False)
    holders: list[FootprintHolder] = field(repr=False)
    out_of_memory: OutOfMemory | None = field(repr=False)
    peak_sites: list[Site] = field(repr=False)
    growing_sites: list[GrowingSite] | None = field(repr=False)  # Only `profile` measures them.
    failed_allocations: list[FailedAllocation] = field(repr=False)
    rss_breakdown: dict[str, float] | None = field(repr=False)
    timeline: list[TimelinePoint] = field(repr=False)


@dataclass(frozen=True)
class Results:
    """Each kind of rows is a list of dicts with the same keys, for `pandas.DataFrame`."""

    peakmark_version: str
    started_at: str
    interrupted: bool
    machine: Machine
    git: Git | None
    cases: list[Case]

    def rows(self) -> list[Row]:
        """One for each case, with its medians and counters."""
        return self._table(
            (case, {**case.metrics, **{f"counter.{k}": v for k, v in case.counters.items()}})
            for case in self.cases
        )

    def repeat_rows(self) -> list[Row]:
        """One for each repeat, numbered from 1. A case that is not ok has its last one alone."""
        return self._table(
            (case, {"repeat": i + 1, **{k: v[i] if v else None for k, v in case.values.items()}})
            for case in self.cases
            for i in range(case.repeats)
        )

    def phase_rows(self) -> list[Row]:
        """One for each phase of each case, with its medians."""
        return self._table(
            (case, {"phase": name, **metrics})
            for case in self.cases
            for name, metrics in case.phases.items()
        )

    def site_rows(self) -> list[Row]:
        """One for each site that was loaded, with the line that is blamed."""
        return self._table(
            (case, _site_row(site)) for case in self.cases for site in case.peak_sites
        )

    def _table(self, parts: Iterable[tuple[Case, Row]]) -> list[Row]:
        figures = list(parts)
        params = dict.fromkeys(name for case in self.cases for name in case.params)
        columns = dict.fromkeys(column for _, row in figures for column in row)
        return [
            {
                "name": case.name,
                "allocator": case.allocator,
                **{f"param.{p}": case.params.get(p, case.defaults.get(p)) for p in params},
                "status": case.status,
                **columns,
                **row,
            }
            for case, row in figures
        ]


def _site_row(site: Site) -> Row:
    return {
        "memory": site.memory,
        "pid": site.pid,
        "function": site.blame.function or None,
        "file": site.blame.file or None,
        "line": site.blame.line or None,
        "module": site.blame.module or None,
        "bytes": site.bytes,
        "highest_bytes": site.highest_bytes,
        "allocations": site.allocations,
        "allocated_bytes": site.allocated_bytes,
        "leaked_bytes": site.leaked_bytes,
    }
