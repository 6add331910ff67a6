"""The second pytest, which runs under peakmark, and runs the marked tests that it is sent."""

import contextlib
import os
import sys
import warnings
from collections.abc import Callable, Generator
from json import dumps, loads
from multiprocessing.connection import Connection
from typing import Any

import pytest

from peakmark.binary import PeakmarkError
from peakmark.measuring import measure
from peakmark.text import format_bytes

PLUGIN_NAME = "peakmark-worker"

# Modules stay in use, so they make no room for a later test. Few hold as much as this.
_MODULE_BYTES = 256 << 10
_NOTABLE_BYTES = 1 << 20
_NO_LIMIT = 1 << 62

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


def key_of(item: pytest.Item) -> str:
    """Unlike the node's id, it does not depend on the arguments or on xdist's groups."""
    chain = item.listchain()
    files = [index for index, node in enumerate(chain) if isinstance(node, pytest.File)]
    names = [node.name for node in chain[files[-1] + 1 if files else -1 :]]
    return "::".join([str(item.path), *names])


def _explain(block: measure, limit_bytes: int) -> str:
    amounts = (block.peak_bytes, block.peak_bytes - limit_bytes, limit_bytes)
    taken, excess, limit = map(format_bytes, amounts)
    return f"The test took {taken}, which is {excess} over its limit of {limit}.\n\n{block.table}"


class _Worker:
    def __init__(self, job: dict[str, Any], parent: Connection) -> None:
        self.__name__ = PLUGIN_NAME
        self._job = job
        self._parent = parent
        self._block: measure | None = None

    def _tell(self, **event: object) -> None:
        self._parent.send_bytes(dumps(event, default=str).encode())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, None, None]:
        self._config = config
        config.args = self._job["files"]
        # pytest empties this folder, so it must not be the first one's.
        vars(config.option).update(_OVERRIDDEN_OPTIONS, basetemp=self._job["basetemp"])
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        # Other plugins may select by position, as those that shard a suite do.
        self._items = {key_of(item): item for item in items}
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        with contextlib.suppress(EOFError):
            while True:
                self._run(session, **loads(self._parent.recv_bytes()))
        return True

    def _run(self, session: pytest.Session, test: str, next_test: str, limit_bytes: int) -> None:
        if (item := self._items.get(test)) is None:
            pytest.exit("The test was not collected here. Give it an id that does not vary.")
        # The test before may have kept its fixtures for one that never came.
        session._setupstate.teardown_exact(item)
        self._block = None
        call = item.runtest
        vars(item)["runtest"] = lambda: self._call(item, call, limit_bytes)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=self._items.get(next_test))
        vars(item)["runtest"] = call
        self._tell(left_bytes=self._left_bytes())

    def _call(self, item: pytest.Item, call: Callable[[], None], limit_bytes: int) -> None:
        __tracebackhide__ = True
        block = measure(holders_over_bytes=limit_bytes or _NO_LIMIT)
        modules = len(sys.modules)
        failure = None
        try:
            with block:
                call()
        finally:
            # Not a failure of the test's, which xfail would cover.
            if not hasattr(block, "peak_bytes"):
                pytest.exit("The test's memory was not measured: its peakmark has ended.")
            self._block = block
            self._imported_bytes = max(len(sys.modules) - modules, 0) * _MODULE_BYTES
            item.user_properties.append(("peakmark_bytes", block.peak_bytes))
            if 0 < limit_bytes < block.peak_bytes:
                failure = _explain(block, limit_bytes)
                if sys.exc_info()[0]:
                    item.add_report_section("call", "peakmark", failure)
        if failure:
            pytest.fail(failure, pytrace=False)

    def _left_bytes(self) -> int:
        """What the last test left that passes for used. An allocator may hand it out again."""
        block = self._block
        if block is None or block.peak_bytes < self._imported_bytes + _NOTABLE_BYTES:
            return 0
        with measure(holders_over_bytes=_NO_LIMIT) as after:
            pass
        was_used, is_used = (m.start_bytes - m.start_slack_bytes for m in (block, after))
        return max(min(is_used - was_used, block.peak_bytes) - self._imported_bytes, 0)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        config = self._config
        self._tell(report=config.hook.pytest_report_to_serializable(config=config, report=report))

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, when: str) -> None:
        if when == "runtest":
            category, text = warning_message.category.__name__, str(warning_message.message)
            self._tell(warning=[category, text, warning_message.filename, warning_message.lineno])


def main(job: dict[str, Any], parent: Connection) -> int:
    os.set_inheritable(parent.fileno(), False)
    try:
        # So that the first test does not pay for what measuring itself first needs.
        with measure(holders_over_bytes=_NO_LIMIT):
            pass
    except PeakmarkError:
        sys.exit(f"The probe did not get into {sys.executable}, so no memory can be measured.")
    return pytest.main(job["arguments"], plugins=[_Worker(job, parent)])
