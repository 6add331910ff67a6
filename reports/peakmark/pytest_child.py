"""The second pytest, which runs one marked test under the probe and writes down its reports."""

import os
import warnings
from collections.abc import Generator
from json import dumps, loads
from pathlib import Path
from time import sleep  # By name, out of reach of a fixture that mocks `time.sleep`.
from typing import Any, TextIO

import pytest

from peakmark.phases import phase

PLUGIN_NAME = "peakmark-child"

# A point of the timeline has the most since the one before. Idle margins around the test keep the
# points that overlap it clear of what set-up and teardown allocate.
MARGINS_PHASE = "pytest: test and margins"
START_PHASE = "pytest: start of test"
TEST_PHASE = "pytest: test"
_MARGIN_BEFORE_SECONDS = 0.25
_MARGIN_AFTER_SECONDS = 0.12

# The first pytest selects, spreads, debugs and logs. Any of these may belong to no plugin here.
_OVERRIDDEN_OPTIONS: dict[str, object] = {
    "cacheclear": False,
    "dist": "no",
    "distload": False,
    "failedfirst": False,
    "htmlpath": None,
    "lf": False,
    "log_file": os.devnull,
    "looponfail": False,
    "numprocesses": None,
    "pastebin": None,
    "pyargs": False,
    "report_log": None,
    "stepwise": False,
    "stepwise_reset": False,
    "stepwise_skip": False,
    "trace": False,
    "tx": [],
    "usepdb": False,
    "xmlpath": None,
}


def names_within_file(item: pytest.Item) -> list[str]:
    """Unlike the node's id, these do not depend on the arguments or on xdist's groups."""
    chain = item.listchain()
    files = [index for index, node in enumerate(chain) if isinstance(node, pytest.File)]
    return [node.name for node in chain[files[-1] + 1 if files else -1 :]]


class _Child:
    def __init__(self, job: dict[str, Any], events: TextIO) -> None:
        self.__name__ = PLUGIN_NAME
        self._job = job
        self._events = events

    def _tell(self, **event: object) -> None:
        # At once, since the test may kill this process.
        self._events.write(dumps(event, default=str) + "\n")
        self._events.flush()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, None, None]:
        self._config = config
        config.args = [self._job["file"]]
        # pytest empties this folder, so it must not be the first one's.
        vars(config.option).update(_OVERRIDDEN_OPTIONS, basetemp=self._job["basetemp"])
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        # Other plugins may select by position, as those that shard a suite do.
        wanted = [item for item in items if names_within_file(item) == self._job["names"]]
        yield
        items[:] = wanted[:1]

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        with phase(MARGINS_PHASE):
            sleep(_MARGIN_BEFORE_SECONDS)
            with phase(START_PHASE):
                pass
            with phase(TEST_PHASE):
                yield
            sleep(_MARGIN_AFTER_SECONDS)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        config = self._config
        self._tell(report=config.hook.pytest_report_to_serializable(config=config, report=report))

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, when: str) -> None:
        if when == "runtest":
            category, text = warning_message.category.__name__, str(warning_message.message)
            self._tell(warning=[category, text, warning_message.filename, warning_message.lineno])


def main(job_file: str) -> int:
    job = loads(Path(job_file).read_text(encoding="utf-8"))
    # Before any fixture can mock `open` or the file system.
    with open(job["events"], "a", encoding="utf-8") as events:
        return pytest.main(job["arguments"], plugins=[_Child(job, events)])
