"""Measure what peakmark costs, beside the bare program and other profilers.

Prints Markdown. Exits with 1 if a target is not met, or if peakmark failed on a workload.
"""

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path

from scripts.overhead import markdown, targets, tools, watching
from scripts.overhead.catalogue import Catalogue, Workload
from scripts.overhead.rounds import Series, Settings, measure

SECTIONS = ("everyday", "overhead", "fixed", "scaling", "watching")


def add_list_option(parser: argparse.ArgumentParser, flag: str, names: list[str]) -> None:
    def parse(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(names):
            raise argparse.ArgumentTypeError(f"{unknown.pop()!r} is not one of {', '.join(names)}")
        return [name for name in names if name in text.split(",")]

    parser.add_argument(flag, type=parse, default=names, metavar="A,B", help=", ".join(names))


def parse_arguments() -> argparse.Namespace:
    known = Catalogue(Path(), 1)
    workloads = [*known.everyday(), *known.overhead(), *known.fixed(), *known.scaling(1)]
    default_binary = Path(os.environ.get("PEAKMARK_BUILD_DIR", "build")) / "bin/peakmark"

    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    add_list_option(parser, "--sections", list(SECTIONS))
    add_list_option(parser, "--workloads", [*(workload.name for workload in workloads), "resident"])
    add_list_option(parser, "--tools", [*tools.OURS, *tools.PEERS])
    parser.add_argument("--allocator", choices=targets.ALLOCATOR_ALLOWANCES, default="glibc")
    parser.add_argument("--rounds", type=int, default=7, help="default: 7")
    parser.add_argument("--peer-rounds", type=int, default=3, help="for other tools; default: 3")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each run")
    parser.add_argument("--peakmark", type=Path, default=default_binary, help="the binary")
    options = parser.parse_args()

    if not min(options.rounds, options.peer_rounds, options.scale, options.timeout) > 0:
        parser.error("--rounds, --peer-rounds, --scale and --timeout must be above 0")
    if not options.peakmark.is_file():
        parser.error(f"{options.peakmark} is not built. Run scripts/build.")
    if "overhead" not in options.sections:
        peers = {"everyday": ["heaptrack", "memray"], "fixed": ["heaptrack"]}
        used = [*tools.OURS, *(peer for name in options.sections for peer in peers.get(name, []))]
        options.tools = [tool for tool in options.tools if tool in used]
    if missing := [tool for tool in options.tools if not tools.is_installed(tool)]:
        parser.error(f"{', '.join(missing)} is not installed. Run scripts/setup benchmark.")
    return options


class Benchmark:
    """Each section measures its workloads, prints its table and adds its checks."""

    def __init__(self, options: argparse.Namespace, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.workloads: list[str] = options.workloads
        self.tools: list[str] = options.tools
        self.ours = [tool for tool in self.tools if tool in tools.OURS]
        self.allowance = targets.ALLOCATOR_ALLOWANCES[options.allocator]
        self.settings = Settings(
            options.peakmark.resolve(),
            options.allocator,
            options.rounds,
            options.peer_rounds,
            options.timeout,
        )
        self.checks: list[targets.Check] = []
        self.measured: list[Series] = []
        self.jobs: list[Series] = []
        self.growths: list[tuple[Series, Series]] = []
        self.scale: float = options.scale
        self.watching_costs: list[watching.Cost] = []

    def everyday(self) -> None:
        measured = {}
        for workload in self._chosen(self.catalogue.everyday()):
            peer = "memray" if workload.command[0] == sys.executable else "heaptrack"
            chosen = [tool for tool in self.tools if tool in (*self.ours, peer)]
            series = measured[workload.name] = self._measure(workload, chosen)
            if "profile" in chosen:
                self.checks += targets.everyday_checks(series, self.allowance)
        self.jobs += measured.values()
        self._print("Everyday jobs", measured)

    def overhead(self) -> None:
        measured = {}
        for workload in self._chosen(self.catalogue.overhead()):
            series = measured[workload.name] = self._measure(workload, self.tools)
            self.checks += targets.overhead_checks(series, self.tools, self.allowance)
        self.jobs += measured.values()
        self._print("Overhead", measured)

    def fixed(self) -> None:
        measured = {}
        for workload in self._chosen(self.catalogue.fixed()):
            peers = ["heaptrack"] if "heaptrack" in self.tools else []
            series = measured[workload.name] = self._measure(workload, self.ours + peers)
            self.checks += targets.fixed_checks(series, self.tools, self.allowance)
        self._print("Fixed cost", measured)

    def scaling(self) -> None:
        measured = {}
        sizes = (self._chosen(self.catalogue.scaling(times)) for times in (1, 10))
        for small, large in zip(*sizes, strict=True):
            usual = measured[small.name] = self._measure(small, self.ours)
            tenfold = measured[f"{large.name}, tenfold"] = self._measure(large, self.ours)
            self.growths.append((usual, tenfold))
            self.checks += targets.scaling_checks(usual, tenfold, self.ours)
        self._print("Scaling", measured)

    def watching(self) -> None:
        if "resident" not in self.workloads:
            return
        with tempfile.TemporaryDirectory() as folder:
            self.watching_costs += watching.costs(self.settings.peakmark, Path(folder), self.scale)
        print(watching.table(self.watching_costs), end="\n\n", flush=True)

    def _chosen(self, workloads: list[Workload]) -> list[Workload]:
        return [workload for workload in workloads if workload.name in self.workloads]

    def _measure(self, workload: Workload, chosen_tools: list[str]) -> Series:
        self.catalogue.build(workload)
        self.measured.append(measure(workload, chosen_tools, self.settings))
        return self.measured[-1]

    def _print(self, title: str, measured: dict[str, Series]) -> None:
        if measured:
            print(markdown.section(title, measured), end="\n\n", flush=True)


def main() -> int:
    options = parse_arguments()
    command = shlex.join(["scripts/benchmark", *sys.argv[1:]])
    print(f"`{command}` over {options.allocator}, on {markdown.hardware()}.\n")
    print(markdown.LEGEND, end="\n\n", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options, Catalogue(Path(folder), options.scale))
        for section in options.sections:
            getattr(benchmark, section)()
    if not benchmark.measured and not benchmark.watching_costs:
        print("None of the chosen workloads is in the chosen sections.", file=sys.stderr)
        return 2

    is_judged = options.scale == 1
    print(markdown.targets_section(benchmark.checks, is_judged))
    print(markdown.summary(benchmark.jobs, benchmark.growths))
    failed = any(tool not in tools.PEERS for one in benchmark.measured for tool in one.failures)
    unmet = any(check.verdict != "holds" for check in benchmark.checks)
    unmet |= any(cost.is_too_high for cost in benchmark.watching_costs)
    return 1 if failed or (is_judged and unmet) else 0


if __name__ == "__main__":
    sys.exit(main())
