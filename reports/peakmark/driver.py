"""Runs a scenario's driver of a Python library. See docs/scenario-internals.md."""

import importlib
import json
import sys
from pathlib import Path
from typing import NoReturn

EXIT_FAILED = 1
EXIT_BAD_PARAMETER = 2
EXIT_SKIPPED = 77


class _Ending(BaseException):
    """Not an Exception, which a library might catch."""

    def __init__(self, exit_code: int, reason: str) -> None:
        self.exit_code = exit_code
        self.reason = reason


class Case:
    """The values that the scenario handed over, and the counters that go back."""

    def __init__(self, values: dict[str, str]) -> None:
        self._values = values
        self.counters: dict[str, float] = {}

    def text(self, name: str) -> str:
        return self._values[name]

    def integer(self, name: str) -> int:
        return int(self._values[name])

    def path(self, name: str) -> Path:
        return Path(self._values[name])


def check(is_right: bool, failure: str) -> None:
    """Fail the case with this message unless the output is right."""
    if not is_right:
        raise _Ending(EXIT_FAILED, f"The output is wrong: {failure}")


def fail(reason: str) -> NoReturn:
    raise _Ending(EXIT_FAILED, reason)


def reject(reason: str) -> NoReturn:
    """End the case because a parameter is wrong."""
    raise _Ending(EXIT_BAD_PARAMETER, reason)


def skip(reason: str) -> NoReturn:
    raise _Ending(EXIT_SKIPPED, reason)


def main() -> None:
    module, function, report, *assignments = sys.argv[1:]
    case = Case(dict(assignment.split("=", 1) for assignment in assignments))
    try:
        getattr(importlib.import_module(f"peakmark_drivers.{module}"), function)(case)
    except _Ending as ending:
        sys.stdout.flush()
        # The caller reads only the last line.
        print(ending.reason.replace("\n", " "), file=sys.stderr)
        sys.exit(ending.exit_code)
    row = {"name": module} | {name: float(value) for name, value in case.counters.items()}
    Path(report).write_text(json.dumps({"benchmarks": [row]}, indent=1) + "\n")
