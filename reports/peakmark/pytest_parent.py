"""Has a marked test run by a second pytest under peakmark, and reports it in this one."""

import builtins
import json
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from multiprocessing import Pipe
from typing import Any, Literal

import pytest

from peakmark.binary import PeakmarkError, find_binary, parse_size
from peakmark.pytest_worker import key_of

_Stage = Literal["setup", "call", "teardown"]
_Reports = list[pytest.TestReport]

_PLUGIN_NAME = "peakmark-parent"
# What earlier tests have left in a worker could hide as much of a later one's rise. It may be a
# tenth of that test's limit, or what libraries take when they are first used.
_LEFT_SHARE = 0.1
_HARMLESS_LEFT_BYTES = 8 << 20
_SHOWN_LOG_LINES = 40
_PATIENCE_SECONDS = 60  # For a thread that a test left running.
_START_WORKER = (
    "import sys; from multiprocessing.connection import Connection; "
    "parent = Connection(int(sys.argv.pop())); job = parent.recv(); sys.path[:] = job['path']; "
    "from peakmark.pytest_worker import main; sys.exit(main(job, parent))"
)


def _is_marked(item: pytest.Item) -> bool:
    return item.get_closest_marker("peakmark") is not None


class _WorkerProcess:
    """It is a plugin, so that it ends with the session."""

    def __init__(self, item: pytest.Item) -> None:
        self._config = config = item.config
        self.files = {str(one.path): None for one in (*item.session.items, item) if _is_marked(one)}
        self.left_bytes = 0
        factory: pytest.TempPathFactory = vars(config)["_tmp_path_factory"]
        folder = factory.mktemp("peakmark")
        arguments = list(config.invocation_params.args)
        end_of_options = arguments.index("--") if "--" in arguments else len(arguments)
        # pytest-cov would take the first pytest's data file.
        no_cov = ["--no-cov"] if config.pluginmanager.has_plugin("pytest_cov") else []
        arguments[end_of_options:end_of_options] = ["--capture=fd", *no_cov]

        self._log, self._log_start = folder / "log", 0
        self._pipe, far_end = Pipe()
        python = [sys.executable, "-c", _START_WORKER, str(far_end.fileno())]
        with far_end, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [find_binary(), "host", "--", *python],
                cwd=config.invocation_params.dir,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[far_end.fileno()],
            )
            config.pluginmanager.register(self, _PLUGIN_NAME)
        self._job: dict[str, object] | None = {
            "path": list(map(str, sys.path)),
            "arguments": arguments,
            "files": list(self.files),
            "basetemp": str(folder / "tmp"),
        }

    def events_of(self, **test: object) -> Iterator[dict[str, Any]]:
        """They end early if the worker does."""
        self._log_start = 0 if self._job else self._log.stat().st_size
        try:
            if self._job:
                self._pipe.send(self._job)
                self._job = None
            self._pipe.send_bytes(json.dumps(test).encode())
            # A fork that outlives the worker keeps the pipe open.
            while self._pipe.poll() or self._process.poll() is None:
                if self._pipe.poll(0.1):
                    yield json.loads(self._pipe.recv_bytes())
        except (EOFError, OSError):
            return

    def describe_end(self) -> str:
        code = self._process.wait()
        names = {number.value: number.name for number in signal.Signals}
        name = names.get(-code if code < 0 else code - 128)
        ending = f"was killed ({name})" if name else f"exited with {code}"
        lines = self._log.read_bytes()[self._log_start :].decode(errors="replace").splitlines()
        return "\n".join([f"The test's process {ending}.", "", *lines[:_SHOWN_LOG_LINES]])

    def stop(self, *, is_idle: bool) -> None:
        self._config.pluginmanager.unregister(self)
        self._pipe.close()
        try:
            if is_idle:
                self._process.wait(_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            pass
        finally:
            # peakmark passes the signal on.
            self._process.terminate()
            self._process.wait()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self.stop(is_idle=True)


def _worker_for(item: pytest.Item, limit_bytes: int) -> _WorkerProcess:
    worker = item.config.pluginmanager.get_plugin(_PLUGIN_NAME)
    if isinstance(worker, _WorkerProcess):
        most_left_bytes = max(limit_bytes * _LEFT_SHARE, _HARMLESS_LEFT_BYTES)
        if str(item.path) in worker.files and worker.left_bytes <= most_left_bytes:
            return worker
        worker.stop(is_idle=True)
    return _WorkerProcess(item)


def _run_in_worker(item: pytest.Item, nextitem: pytest.Item | None) -> _Reports:
    limit_bytes = _limit_of(item)
    worker = _worker_for(item, limit_bytes)
    # An unmarked test must not find a fixture's port or lock taken by the worker's copy.
    next_test = key_of(nextitem) if nextitem and _is_marked(nextitem) else ""
    reports: _Reports = []
    is_idle = False
    try:
        for event in worker.events_of(
            test=key_of(item), next_test=next_test, limit_bytes=limit_bytes
        ):
            if "report" in event:
                reports.append(_replayed(item, event["report"]))
            elif "warning" in event:
                _warn(item, *event["warning"])
            else:
                worker.left_bytes += event["left_bytes"]
                is_idle = True
                return reports
        failure = f"peakmark: {worker.describe_end()}"
        return [*reports, _report(item, _stage_after(reports), failure)]
    finally:
        # Also after Ctrl-C or a timeout.
        if not is_idle:
            worker.stop(is_idle=False)


def _stage_after(reports: _Reports) -> _Stage:
    if not reports:
        return "setup"
    # A subtest's report is of a subclass.
    has_run = any(r.when == "call" and type(r) is pytest.TestReport for r in reports)
    return "call" if reports[0].passed and not has_run else "teardown"


def run_marked_test(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports: _Reports = []
    fault = _failure_of(item, "setup", lambda: reports.extend(_run_in_worker(item, nextitem)))
    reports = [fault] if fault else reports

    # The test before this one kept the fixtures of its module and class, expecting it to run here.
    state = item.session._setupstate
    if fault := _failure_of(item, "teardown", lambda: state.teardown_exact(nextitem)):
        reports.append(fault)
    if reports[-1].when != "teardown":
        reports.append(_report(item, "teardown"))

    if item.config.getoption("capture", None) == "no":
        sys.stdout.write(reports[-1].capstdout)
        sys.stderr.write(reports[-1].capstderr)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)


def _report(item: pytest.Item, stage: _Stage, failure: str | None = None) -> pytest.TestReport:
    outcome: Literal["passed", "failed"] = "passed" if failure is None else "failed"
    keywords: dict[str, Literal[1]] = dict.fromkeys(item.keywords, 1)
    return pytest.TestReport(item.nodeid, item.location, keywords, outcome, failure, stage)


def _failure_of(
    item: pytest.Item, stage: _Stage, work: Callable[[], None]
) -> pytest.TestReport | None:
    stops = (KeyboardInterrupt, pytest.exit.Exception)
    call = pytest.CallInfo.from_call(work, stage, reraise=stops)
    if call.excinfo is None:
        return None
    if isinstance(call.excinfo.value, PeakmarkError):
        return _report(item, stage, f"peakmark: {call.excinfo.value}")
    return pytest.TestReport.from_item_and_call(item, call)


def _narrowest_mark(item: pytest.Item) -> pytest.Mark:
    """pytest's closest mark puts a function before its parameter, and a base before its class."""
    callspec = getattr(item, "callspec", None)
    marks: list[pytest.Mark] = [*(callspec.marks if callspec else [])]
    for node in reversed(item.listchain()):
        marks += node.own_markers[::-1] if isinstance(node, pytest.Class) else node.own_markers
    return next(mark for mark in marks if mark.name == "peakmark")


def _limit_of(item: pytest.Item) -> int:
    """0 is off."""
    marker = _narrowest_mark(item)
    given = [*marker.args, *marker.kwargs.values()]
    if len(given) != 1 or marker.kwargs.keys() - {"limit"}:
        raise PeakmarkError('The mark takes one limit, as in @pytest.mark.peakmark(limit="64MiB").')
    text = str(given[0])
    limit = parse_size(text)
    if limit == 0 and text.strip().lower() != "off":
        raise PeakmarkError(
            f'The limit {text} is ambiguous. Write "off" for no limit, or a small one, as "64KiB".'
        )
    return limit


def _replayed(item: pytest.Item, data: dict[str, Any]) -> pytest.TestReport:
    config = item.config
    report: pytest.TestReport = config.hook.pytest_report_from_serializable(
        config=config, data=data
    )
    # JSON has no tuples, and pytest tells a skip's place by its type.
    if isinstance(report.longrepr, list):
        report.longrepr = tuple(report.longrepr)
    report.nodeid, report.location = item.nodeid, item.location
    return report


def _warn(item: pytest.Item, category: str, text: str, file: str, line: int) -> None:
    kind = getattr(builtins, category, None) or type(category, (Warning,), {})
    message = warnings.WarningMessage(text, kind, file, line)
    details = {"warning_message": message, "when": "runtest", "location": None}
    item.ihook.pytest_warning_recorded.call_historic(kwargs=details | {"nodeid": item.nodeid})
