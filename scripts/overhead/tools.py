"""How to run a workload under each tool, and how to turn what it wrote into a report."""

import ctypes.util
import importlib.util
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from scripts.overhead.catalogue import Workload

OURS = ("counting", "profile")
PEERS = ("heaptrack", "massif", "jemalloc-prof", "memray")
RESULTS_FILE = "results.json"
# On programs with many distinct sizes, heaptrack can grow until the machine has no memory left.
HEAPTRACK_CAP_BYTES = 4_000_000_000
PEER_PROGRAMS = {"heaptrack": "heaptrack", "massif": "valgrind", "jemalloc-prof": "jeprof"}


@dataclass(frozen=True)
class Invocation:
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    # Given the files that the command wrote. Empty if the command prints a report itself.
    report_command: list[str] = field(default_factory=list)
    # How the name of the executable that runs the program starts, if that is not its own.
    host_executable: str | None = None


def baseline_of(tool: str) -> str:
    """jemalloc's profiler brings its allocator, whose speed is no part of its overhead."""
    return "bare-jemalloc" if tool == "jemalloc-prof" else "bare"


def applies(tool: str, workload: Workload, allocator: str) -> bool:
    if tool in PEERS and workload.least_processes > 1:
        return False  # It does not follow children, so it would do none of the work.
    if tool == "massif":
        return allocator == "glibc"  # It replaces the allocator with its own.
    return tool != "memray" or workload.command[0] == sys.executable


def is_installed(tool: str) -> bool:
    if tool == "memray":
        return importlib.util.find_spec("memray") is not None
    return tool in OURS or shutil.which(PEER_PROGRAMS[tool]) is not None


def preload(allocator: str) -> dict[str, str]:
    if allocator == "glibc":
        return {}
    library = ctypes.util.find_library(allocator)
    if library is None:
        sys.exit(f"{allocator} is not installed. Run scripts/setup benchmark.")
    return {"LD_PRELOAD": library}


def invocation(tool: str, workload: Workload, allocator: str, peakmark: Path) -> Invocation:
    command = workload.command
    ours = ["--allocator", allocator, "-o", RESULTS_FILE, "--", *command]
    match tool:
        case "bare":
            return Invocation(command, preload(allocator))
        case "bare-jemalloc":
            return Invocation(command, preload("jemalloc"))
        case "counting":
            return Invocation([str(peakmark), "run", "--single-pass", "--repeats", "1", *ours])
        case "profile":
            return Invocation([str(peakmark), "profile", *ours])
        case "heaptrack":
            capped = ["prlimit", f"--as={HEAPTRACK_CAP_BYTES}", "heaptrack", "-o", "trace"]
            return Invocation([*capped, *command], preload(allocator), ["heaptrack_print"])
        case "massif":
            massif = ["valgrind", "--tool=massif", "--massif-out-file=massif.out"]
            return Invocation([*massif, *command], {}, ["ms_print"], host_executable="massif-")
        case "jemalloc-prof":
            environment = preload("jemalloc") | {"MALLOC_CONF": "prof:true,prof_final:true"}
            program = shutil.which(command[0]) or command[0]
            return Invocation(command, environment, ["jeprof", "--text", program])
        case "memray":
            memray = [sys.executable, "-m", "memray"]
            run = [*memray, "run", "--quiet", "--native", "-o", "trace.bin", *command[1:]]
            return Invocation(run, preload(allocator), [*memray, "summary"])
    raise ValueError(f"no tool is named {tool}")
