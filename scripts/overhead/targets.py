"""Sets what was measured beside the project's targets."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from scripts.overhead.rounds import Series, cpu, wall

MIB = 1 << 20
# Extra RSS: a share of the bare program's anonymous memory, plus a constant.
RSS_ALLOWANCES = {"counting": (0.13, 2 * MIB), "profile": (0.27, 8 * MIB)}
# jemalloc is faster than glibc's allocator, so the same work is a larger share of the time.
ALLOCATOR_ALLOWANCES = {"glibc": 1.0, "jemalloc": 1.3}
FIXED_COST_LEAD = 5
# For everyday jobs: a share of the bare job's memory, plus a constant.
MEMORY_ALLOWANCE = (0.1, 16 * MIB)
MOST_FILE_BYTES = 2 * MIB
# "No faster than the work" is a growth of 1; the rest is room for noise.
GROWTH_RATIO = 1.25


@dataclass(frozen=True)
class Check:
    workload: str
    figure: str
    values: list[float]  # One for each round.
    bound: float
    is_upper_bound: bool = True
    is_in_bytes: bool = False

    @property
    def verdict(self) -> str:
        if not self.values:
            return "not measured"
        value = median(self.values)
        holds = value <= self.bound if self.is_upper_bound else value >= self.bound
        return "holds" if holds else "MISSED"


def overhead_checks(series: Series, chosen: list[str], allowance: float) -> Iterator[Check]:
    name, targets = series.workload.name, series.workload.targets
    assert targets is not None
    footprint = max(
        (sample.usage.program_anon_bytes or 0 for sample in series.samples.get("bare", [])),
        default=0,
    )
    for tool, most in (("counting", targets.counting), ("profile", targets.profile)):
        if tool not in chosen:
            continue
        share, constant = RSS_ALLOWANCES[tool]
        most_bytes = share * footprint + constant
        ratios = series.ratios(tool, "bare", cpu)
        yield Check(name, f"{tool} CPU over bare", ratios, most * allowance)
        extra = series.extra_rss_bytes(tool)
        yield Check(name, f"{tool} extra RSS", extra, most_bytes, is_in_bytes=True)
    for peer, least in targets.leads.items():
        if {peer, "profile"} <= set(chosen):
            leads = series.ratios(peer, "profile", cpu)
            yield Check(name, f"{peer} CPU over profile", leads, least / allowance, False)


def everyday_checks(series: Series, allowance: float) -> Iterator[Check]:
    name, targets = series.workload.name, series.workload.targets
    assert targets is not None
    ratios = series.ratios("profile", "bare", cpu)
    yield Check(name, "profile CPU over bare", ratios, targets.profile * allowance)
    bare_bytes = [sample.usage.machine_bytes for sample in series.samples.get("bare", [])]
    share, constant = MEMORY_ALLOWANCE
    most_bytes = share * median(bare_bytes or [0]) + constant
    extra = series.extra_machine_bytes("profile")
    yield Check(name, "profile extra memory", extra, most_bytes, is_in_bytes=True)
    saved = series.output_bytes("profile")
    yield Check(name, "profile file", saved, MOST_FILE_BYTES, is_in_bytes=True)


def fixed_checks(series: Series, chosen: list[str], allowance: float) -> Iterator[Check]:
    if not {"heaptrack", "profile"} <= set(chosen):
        return
    for label, figure in (("CPU", cpu), ("wall", wall)):
        leads = series.ratios("heaptrack", "profile", figure)
        least = FIXED_COST_LEAD / allowance
        yield Check(series.workload.name, f"heaptrack {label} over profile", leads, least, False)


def scaling_checks(usual: Series, tenfold: Series, chosen: list[str]) -> Iterator[Check]:
    for tool in chosen:
        before = usual.ratios(tool, "bare", cpu)
        after = tenfold.ratios(tool, "bare", cpu) if before else []
        growth = [ratio / median(before) for ratio in after]
        figure = f"{tool} CPU ratio, tenfold size over usual"
        yield Check(usual.workload.name, figure, growth, GROWTH_RATIO)
        small = usual.extra_rss_bytes(tool)
        if small and median(small) > 0:
            growth = [extra / median(small) / 10 for extra in tenfold.extra_rss_bytes(tool)]
            figure = f"{tool} extra RSS for each unit of work, tenfold size over usual"
            yield Check(usual.workload.name, figure, growth, GROWTH_RATIO)
