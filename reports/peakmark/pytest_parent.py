"""Runs a marked test in a second pytest under `peakmark profile`, and reports it in this one."""

import builtins
import json
import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import pytest

from peakmark.binary import PeakmarkError, find_binary, parse_size
from peakmark.loading import load
from peakmark.pytest_child import names_within_file
from peakmark.pytest_message import explain
from peakmark.pytest_usage import usage_of
from peakmark.result_types import Case

_Stage = Literal["setup", "call", "teardown"]
_Reports = list[pytest.TestReport]

# Python keeps small objects in arenas of 1 MiB, which is too coarse for a limit below this.
# Recording a stack for each object instead takes several times as long.
_LEAST_LIMIT_WITH_ARENAS = 8 << 20
_READ_SITES = 200
_SHOWN_LOG_LINES = 40
_START_CHILD = (
    "import sys; job, *sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from peakmark.pytest_child import main; sys.exit(main(job))"
)


def run_marked_test(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports: _Reports = []
    fault = _failure_of(item, "setup", lambda: reports.extend(_measure(item, _limit_of(item))))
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


def _measure(item: pytest.Item, limit_bytes: int) -> _Reports:
    factory: pytest.TempPathFactory = vars(item.config)["_tmp_path_factory"]
    folder = factory.mktemp("peakmark")
    profile = folder / "profile.json"
    _run_child(item, folder, profile, counts_objects=0 < limit_bytes < _LEAST_LIMIT_WITH_ARENAS)
    if not profile.exists():
        raise PeakmarkError(f"The test could not be measured:\n{_log_tail(folder)}")
    [case] = load(profile, top=1).cases
    reports = _replay(item, folder / "events")

    if not reports or reports[-1].when != "teardown":
        return [*reports, _unfinished(item, reports, case, folder)]
    if _own_calls(reports):
        _judge(item, reports, case, limit_bytes, profile)
    if not any(report.failed for report in reports):
        profile.unlink()
    return reports


def _run_child(item: pytest.Item, folder: Path, profile: Path, *, counts_objects: bool) -> None:
    config = item.config
    extra = ["--capture=fd"]
    if config.pluginmanager.has_plugin("pytest_cov"):
        # It would take the first pytest's data file.
        extra.append("--no-cov")
    arguments = list(config.invocation_params.args)
    end_of_options = arguments.index("--") if "--" in arguments else len(arguments)
    arguments[end_of_options:end_of_options] = extra
    job = {
        "arguments": arguments,
        "file": str(item.path),
        "names": names_within_file(item),
        "events": str(folder / "events"),
        "basetemp": str(folder / "tmp"),
    }
    (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
    (folder / "events").touch()

    # Under an RSS limit the tree is sampled every 5 ms, not every 100, so brief children overlap.
    flags = ["--limit-rss=1PiB", f"--name={item.name}", "-o", str(profile)]
    python = [sys.executable, "-c", _START_CHILD, str(folder / "job.json"), *map(str, sys.path)]
    with (folder / "log").open("wb") as log:
        child = subprocess.Popen(
            [find_binary(), "profile", *flags, "--", *python],
            cwd=config.invocation_params.dir,
            env=({"PYTHONMALLOC": "malloc"} if counts_objects else {}) | os.environ,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        child.wait()
    finally:
        # After Ctrl-C or a timeout. peakmark passes the signal on.
        child.terminate()
        child.wait()


def _replay(item: pytest.Item, events: Path) -> _Reports:
    """Record the child's warnings here, and give its reports."""
    config = item.config
    reports = []
    for line in events.read_text(encoding="utf-8").splitlines():
        event: dict[str, Any] = json.loads(line)
        if "warning" in event:
            _warn(item, *event["warning"])
            continue
        report = config.hook.pytest_report_from_serializable(config=config, data=event["report"])
        # JSON has no tuples, and pytest tells a skip's place by its type.
        if isinstance(report.longrepr, list):
            report.longrepr = tuple(report.longrepr)
        report.nodeid, report.location = item.nodeid, item.location
        reports.append(report)
    return reports


def _warn(item: pytest.Item, category: str, text: str, file: str, line: int) -> None:
    kind = getattr(builtins, category, None) or type(category, (Warning,), {})
    message = warnings.WarningMessage(text, kind, file, line)
    details = {"warning_message": message, "when": "runtest", "location": None}
    item.ihook.pytest_warning_recorded.call_historic(kwargs=details | {"nodeid": item.nodeid})


def _log_tail(folder: Path) -> str:
    lines = (folder / "log").read_text(encoding="utf-8", errors="replace").splitlines()
    return "\n".join(lines[-_SHOWN_LOG_LINES:])


def _unfinished(
    item: pytest.Item, reports: _Reports, case: Case, folder: Path
) -> pytest.TestReport:
    ending = f"was killed ({case.signal})" if case.signal else f"exited with {case.exit_code}"
    stage: _Stage = "teardown"
    if not reports:
        stage = "setup"
        if case.exit_code in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            ending += ". If the test was not collected there, give it an id that does not vary"
    elif reports[0].passed and not _own_calls(reports):
        stage = "call"
    return _report(item, stage, f"peakmark: The test's process {ending}.\n\n{_log_tail(folder)}")


def _own_calls(reports: _Reports) -> _Reports:
    """A subtest's report is of a subclass."""
    return [r for r in reports if r.when == "call" and type(r) is pytest.TestReport]


def _judge(item: pytest.Item, reports: _Reports, case: Case, limit: int, profile: Path) -> None:
    call = _own_calls(reports)[-1]
    usage = usage_of(case)
    if usage is None:
        failure = " ".join(["peakmark: The test's memory was not measured.", *case.warnings])
        return _fail(call, failure, is_expected=False)

    for report in (call, reports[-1]):
        report.user_properties.append(("peakmark_bytes", usage.bytes))
    file, line, _ = item.location
    for child in usage.children:
        if not child.unmeasured_reason:
            continue
        program = child.command[0] if child.command else "a child"
        has_rss = child.metrics.get("peak_rss_bytes") is not None
        charge = "Its RSS is charged instead" if has_rss else "It is not charged"
        text = f"The heap of {program} was not measured: {child.unmeasured_reason}. {charge}."
        _warn(item, "PeakmarkWarning", text, file, (line or 0) + 1)
    if limit != 0 and usage.bytes > limit:
        failure = explain(load(profile, top=_READ_SITES).cases[0], usage, limit, profile)
        _fail(call, failure, is_expected=_expects_any_failure(item, call))
    return None


def _expects_any_failure(item: pytest.Item, call: pytest.TestReport) -> bool:
    """Whether the test passed under an xfail that names no exception."""
    if any(mark.kwargs.get("raises") for mark in item.iter_markers("xfail")):
        return False
    is_strict_xpass = isinstance(call.longrepr, str) and call.longrepr.startswith("[XPASS(strict)]")
    return is_strict_xpass or (call.passed and hasattr(call, "wasxfail"))


def _fail(call: pytest.TestReport, failure: str, *, is_expected: bool) -> None:
    if is_expected:
        call.outcome, call.longrepr = "skipped", failure
        call.wasxfail = getattr(call, "wasxfail", failure.splitlines()[0])
    elif call.passed:
        call.outcome, call.longrepr = "failed", failure
        # With this left on it, pytest would not count the failure.
        vars(call).pop("wasxfail", None)
    else:
        call.sections.append(("peakmark", failure))
