"""Following processes that a test has started."""

import time
from pathlib import Path


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def state_of(pid):
    """The kernel's letter for it, which is Z once it has ended."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


def is_running(pid):
    return state_of(pid) != "Z"


def pid_in(file):
    wait_until(lambda: file.exists() and file.read_text().endswith("\n"))
    return int(file.read_text())
