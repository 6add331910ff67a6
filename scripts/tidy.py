#!/usr/bin/env python3
"""usage: tidy.py BUILD_DIR FILE...

Runs clang-tidy on the files, but not again on what has passed with the very same inputs.

clang-tidy spends nearly all its time in the libraries' headers, so the files of a unity build are
checked together. They are joined and not included, since some checks skip included files.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# An empty file for each job that has passed, named by a hash of its inputs. All clones share them.
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "peakmark-tidy")
# Other versions have other checks.
CLANG_TIDY = shutil.which("clang-tidy-14") or shutil.which("clang-tidy") or "clang-tidy"
# The commands are GCC's.
FOR_CLANG = ("-fsized-deallocation", "-Wno-error", "-Wno-unknown-warning-option")


@dataclass(frozen=True)
class Unit:
    """What the compiler is called on: a source file, or a unity build's list of them."""

    file: Path
    flags: tuple[str, ...]


@dataclass(frozen=True)
class Job:
    """One run of clang-tidy."""

    flags: tuple[str, ...]
    files: tuple[Path, ...]


def units_by_source(build: Path) -> dict[Path, Unit]:
    units: dict[Path, Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        unit = Unit(Path(entry["file"]), tuple(words[1 : words.index("-o")]))
        sources = [unit.file]
        if unit.file.parent.name == "Unity":
            sources = re.findall(r'#include "(.*)"', unit.file.read_text())
        for source in sources:
            # The product comes first, where a test compiles one of its files again.
            units.setdefault(Path(source).resolve(), unit)
    return units


def unit_of(file: Path, units: dict[Path, Unit]) -> Unit:
    if file in units:
        return units[file]
    if file.suffix == ".hpp":
        in_cpp = [source for source in units if source.suffix == ".cpp"]
        nearest = max(in_cpp, key=lambda source: len(os.path.commonpath([source, file])))
        return Unit(file, units[nearest].flags)
    # A program that a test or the benchmark compiles for itself.
    standard = ["-std=c++20"] if file.suffix == ".cpp" else []
    return Unit(file, (f"-I{ROOT}/bench/sdk/include", *standard))


def jobs_for(files: Iterable[Path], units: dict[Path, Unit]) -> list[Job]:
    groups = defaultdict(list)
    for file in sorted(files):
        groups[unit_of(file, units)].append(file)
    return [Job(unit.flags, tuple(group)) for unit, group in groups.items()]


def run(job: Job, *command: str) -> subprocess.CompletedProcess[str]:
    """Runs a command in which {} is the job's files, joined. Its output names the real places."""
    lines = [
        (f"{file}:{number}:", line)
        for file in job.files
        for number, line in enumerate(file.read_text().removesuffix("\n").split("\n"), 1)
    ]
    folders = dict.fromkeys(f"-iquote{file.parent}" for file in job.files)
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, "joined" + job.files[0].suffix)
        joined.write_text("".join(f"{line}\n" for _, line in lines))
        words = [str(joined) if word == "{}" else word for word in command]
        done = subprocess.run([*words, *job.flags, *folders], capture_output=True, text=True)
    place = rf"{re.escape(str(joined))}:(\d+):"
    done.stdout = re.sub(place, lambda at: lines[int(at[1]) - 1][0], done.stdout)
    return done


@cache
def headers_of(job: Job) -> tuple[Path, ...] | None:
    """None if the preprocessor fails. clang-tidy will say why."""
    done = run(job, "cc", "-M", "-w", "{}")
    _, _, *headers = shlex.split(done.stdout.replace("\\\n", "")) or ["", ""]
    return tuple(map(Path, map(os.path.normpath, headers))) if done.returncode == 0 else None


@cache
def hash_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def mark_of(job: Job) -> Path | None:
    if (headers := headers_of(job)) is None:
        return None
    inputs = [Path(CLANG_TIDY), Path(__file__), ROOT / ".clang-tidy", *job.files, *headers]
    flags = [flag.replace(str(ROOT), "") for flag in job.flags]
    return PASSED / hashlib.sha256(repr([*flags, *map(hash_of, inputs)]).encode()).hexdigest()


def findings(job: Job) -> str | None:
    """None if the job has passed before."""
    mark = mark_of(job)
    if mark and mark.exists():
        return None
    options = ["--quiet", f"--config-file={ROOT}/.clang-tidy"]
    # Last, so that they win over the build's -Werror.
    done = run(Job((*job.flags, *FOR_CLANG), job.files), CLANG_TIDY, *options, "{}", "--")
    if done.returncode != 0:
        return f"{done.stdout}{done.stderr}clang-tidy failed on {job.files[0]}\n"
    if mark:
        mark.touch()
    return ""


def main(build: Path, *named: Path) -> int:
    units = units_by_source(build)
    files = {file.resolve() for file in named}
    headers = {file for file in files if file.suffix in (".h", ".hpp")}
    jobs = jobs_for(files - headers, units)
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # A header is checked as a part of any file that includes it.
        included = {header for found in pool.map(headers_of, jobs) for header in found or ()}
        jobs += jobs_for(headers - included, units)
        # The largest first, so that no core waits for one at the end.
        found = list(pool.map(findings, sorted(jobs, key=lambda job: -len(job.files))))
    print(*filter(None, found), sep="", end="")
    print(f"clang-tidy: {len(found)} units, of which {found.count(None)} had passed unchanged")
    return 1 if any(found) else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])) if sys.argv[2:] else __doc__)
