"""`@pytest.mark.peakmark(limit="64MiB")`. Every pytest run imports this, so it stays small."""

import pytest


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "peakmark(limit): run the test under peakmark, and fail it if its footprint, with its "
        'child processes, rises by more than the limit, such as "64MiB"',
    )


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    if not _needs_worker(item) or item.config.getoption("setuponly", False):
        return None

    from peakmark.pytest_parent import run_marked_test

    run_marked_test(item, nextitem)
    return True


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    if _needs_worker(item):
        pytest.fail(
            "peakmark: The test's memory was not measured, because it was marked after it had "
            "begun, or another plugin ran it. Put the mark on its function, class or module.",
            pytrace=False,
        )


def _needs_worker(item: pytest.Item) -> bool:
    if item.get_closest_marker("peakmark") is None:
        return False

    from peakmark.pytest_worker import PLUGIN_NAME

    return not item.config.pluginmanager.has_plugin(PLUGIN_NAME)
