"""Runs one command and measures its whole process tree from outside, the same for every tool."""

import contextlib
import os
import re
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

POLL_SECONDS = 0.01


class RunFailed(Exception):
    """The run gives no figure. The message says why."""


@dataclass
class Usage:
    """What a run cost. A figure is None if the program ended before it was sampled."""

    cpu_seconds: float = 0
    wall_seconds: float = 0
    output: str = ""
    program_rss_bytes: int | None = None  # The high-water mark of the program's own process.
    program_anon_bytes: int | None = None
    helper_rss_bytes: int | None = None  # The most that all other processes held together.
    seconds_after_program: float | None = None
    machine_bytes: int = 0  # The most by which `held_in_machine` rose.


def held_in_machine() -> int:
    """What the kernel cannot drop: so a profiler's own process counts, and its unwritten files."""
    sizes = re.findall(
        r"^(?:AnonPages|Shmem|Dirty): +(\d+)", Path("/proc/meminfo").read_text(), re.M
    )
    return 1024 * sum(map(int, sizes))


def process_tree(pid: int) -> Iterator[int]:
    yield pid
    with contextlib.suppress(OSError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield from process_tree(int(child))


def sample_memory(root: int, executable: str, usage: Usage) -> bool:
    """Raise the memory figures in `usage`, and tell whether the program is running."""
    is_running = False
    helper_bytes = 0
    for pid in process_tree(root):
        try:
            status = Path(f"/proc/{pid}/status").read_text(errors="replace")
            name = Path(f"/proc/{pid}/exe").readlink().name
        except OSError:
            continue
        sizes = {key: int(kib) * 1024 for key, kib in re.findall(r"(\w+):\s+(\d+) kB", status)}
        if "VmHWM" not in sizes:
            continue
        if name.startswith(executable):
            is_running = True
            usage.program_rss_bytes = max(usage.program_rss_bytes or 0, sizes["VmHWM"])
            usage.program_anon_bytes = max(usage.program_anon_bytes or 0, sizes["RssAnon"])
        else:
            helper_bytes += sizes["VmRSS"]
    usage.helper_rss_bytes = max(usage.helper_rss_bytes or 0, helper_bytes)
    return is_running


def watch(pid: int, executable: str | None, timeout_seconds: float, held_before: int) -> Usage:
    """Sample the tree until its root ends."""
    usage = Usage()
    deadline = time.monotonic() + timeout_seconds
    last_seen = None
    descriptor = os.pidfd_open(pid)
    try:
        while not select.select([descriptor], [], [], POLL_SECONDS)[0]:
            if time.monotonic() > deadline:
                raise RunFailed(f"it did not end within {timeout_seconds:g} s")
            usage.machine_bytes = max(usage.machine_bytes, held_in_machine() - held_before)
            if executable and sample_memory(pid, executable, usage):
                last_seen = time.monotonic()
    finally:
        os.close(descriptor)
    if last_seen is not None:
        usage.seconds_after_program = time.monotonic() - last_seen
    return usage


def run_timed(
    command: list[str],
    environment: dict[str, str],
    folder: Path,
    timeout_seconds: float,
    executable: str | None = None,
) -> Usage:
    """Run a command in `folder`. `executable` starts the file name of the program's process."""
    # With a display, heaptrack opens its viewer and waits for it.
    inherited = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        held_before = held_in_machine()
        started = time.monotonic()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=inherited | environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            usage = watch(process.pid, executable, timeout_seconds, held_before)
        except BaseException:
            for pid in list(process_tree(process.pid)):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            process.wait()
            raise
        usage.wall_seconds = time.monotonic() - started
        _, status, resources = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        usage.cpu_seconds = resources.ru_utime + resources.ru_stime
        log.seek(0)
        usage.output = log.read()

    if process.returncode != 0:
        last_words = " ".join(usage.output.split())[-200:]
        raise RunFailed(f"{Path(command[0]).name} ended with {process.returncode}: {last_words}")
    return usage
