"""Writes the figures as Markdown tables."""

import os
import platform
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median

from scripts.overhead import tools
from scripts.overhead.rounds import Series, cpu, wall
from scripts.overhead.targets import Check

COLUMNS = ["Workload", "Tool", "CPU", "Wall", "Extra RSS", "Helpers' RSS", "Output", "To a report"]
LEGEND = """\
Each figure is the median of the rounds, with the lowest and highest in brackets. CPU is that of the
whole process tree. Ratios and extra RSS are against the bare run of the same round; for
jemalloc-prof, the bare run over jemalloc. Extra RSS is in the program's own process, and helpers
are all other processes. Both are sampled every 10 ms, as is the exit from which the time to a
readable report counts. A dash means that the program ended before it was sampled."""
SAMPLING_NOTE = "jemalloc's profiler only samples: it is usually cheaper, and gives no exact peak."


def times(value: float) -> str:
    return f"{value:.2f}x" if value < 10 else f"{value:.1f}x"


def seconds(value: float) -> str:
    return f"{value * 1000:.1f} ms" if value < 0.1 else f"{value:.2f} s"


def size(value: float) -> str:
    return f"{value / 1024:.0f} KiB" if abs(value) < 1 << 20 else f"{value / (1 << 20):.1f} MiB"


def spread(values: Iterable[float | None], unit: Callable[[float], str]) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return "-"
    low, high = unit(min(known)), unit(max(known))
    return unit(median(known)) + (f" ({low} to {high})" if low != high else "")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory_gib:.0f} GiB, Linux {platform.release()}, {' '.join(platform.libc_ver())}"
    )


def series_rows(label: str, series: Series) -> Iterator[list[str]]:
    for tool, samples in series.samples.items():
        usages = [sample.usage for sample in samples]
        if tool.startswith("bare"):
            rss = spread((usage.program_rss_bytes for usage in usages), size)
            absolute = [spread(map(figure, usages), seconds) for figure in (cpu, wall)]
            yield [label, tool, *absolute, rss if rss == "-" else f"{rss} in all", "", "", ""]
            continue
        baseline = tools.baseline_of(tool)
        yield [
            label,
            tool,
            spread(series.ratios(tool, baseline, cpu), times),
            spread(series.ratios(tool, baseline, wall), times),
            spread(series.extra_rss_bytes(tool), size),
            spread((usage.helper_rss_bytes for usage in usages), size),
            spread((sample.output_bytes for sample in samples), size),
            spread((sample.report_seconds for sample in samples), seconds),
        ]
    for tool in series.failures:
        yield [label, tool, "failed", "", "", "", "", ""]


def section(title: str, measured: dict[str, Series]) -> str:
    rows = [row for label, series in measured.items() for row in series_rows(label, series)]
    notes = []
    for label, series in measured.items():
        notes += [f"- {label}: {tool} failed: {why}" for tool, why in series.failures.items()]
    if any("jemalloc-prof" in series.samples for series in measured.values()):
        notes.append(f"- {SAMPLING_NOTE}")
    return "\n\n".join(filter(None, [f"## {title}", table(COLUMNS, rows), "\n".join(notes)]))


def targets_section(checks: list[Check], is_judged: bool) -> str:
    def row(check: Check) -> list[str]:
        unit = size if check.is_in_bytes else times
        target = f"{'at most' if check.is_upper_bound else 'at least'} {unit(check.bound)}"
        verdict = check.verdict if is_judged else "not judged at this scale"
        return [check.workload, check.figure, spread(check.values, unit), target, verdict]

    header = ["Workload", "Figure", "Measured", "Target", "Verdict"]
    return f"## Targets\n\n{table(header, map(row, checks))}"


def summary(jobs: list[Series], growths: list[tuple[Series, Series]]) -> str:
    """The medians, as docs/performance.md has them."""

    def middle(values: Sequence[float], unit: Callable[[float], str]) -> str:
        return unit(median(values)) if values else ""

    def costs(series: Series) -> list[str]:
        return [
            middle(
                [sample.usage.cpu_seconds for sample in series.samples.get("bare", [])], seconds
            ),
            middle(series.ratios("profile", "bare", cpu), times),
            middle(series.extra_machine_bytes("profile"), size),
            middle(series.output_bytes("profile"), size),
        ]

    def job_row(series: Series) -> list[str]:
        ratios = (middle(series.ratios(tool, "bare", cpu), times) for tool in others)
        return [series.workload.name, *costs(series), *ratios]

    def growth_row(pair: tuple[Series, Series]) -> list[str]:
        return [pair[0].workload.name, *map(", ".join, zip(*map(costs, pair), strict=True))]

    others = ["counting", "heaptrack", "memray"]
    header = ["Job", "Bare CPU", "profile", "Extra memory", "File"]
    tables = [
        table([*header, *others], map(job_row, jobs)) if jobs else "",
        table(header, map(growth_row, growths)) if growths else "",
    ]
    return "\n\n".join(["\n## Summary", *filter(None, tables)]) if any(tables) else ""
