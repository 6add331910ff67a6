"""`@pytest.mark.peakmark(limit="64MiB")`. Every pytest run imports this, so it stays small."""

import pytest


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "peakmark(limit): run the test in a process of its own, and fail it if it and its child "
        'processes take more memory than the limit, such as "64MiB"',
    )


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    marker = item.get_closest_marker("peakmark")
    if marker is None or item.config.getoption("setuponly", False):
        return None

    from peakmark.pytest_child import PLUGIN_NAME
    from peakmark.pytest_parent import run_marked_test

    if item.config.pluginmanager.has_plugin(PLUGIN_NAME):
        return None
    run_marked_test(item, marker, nextitem)
    return True
