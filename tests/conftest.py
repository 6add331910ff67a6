"""Fixtures for the tests that drive the built peakmark binary as a user would."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest

SOURCE_DIR = Path(__file__).resolve().parent.parent


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the long experiments")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--full"):
        return
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
    items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("PEAKMARK_BUILD_DIR", SOURCE_DIR / "build")).resolve()


@pytest.fixture(scope="session")
def check_schema(build_dir):
    """Raise `jsonschema.ValidationError` unless saved results fit the installed schema."""
    schema = json.loads((build_dir / "share/peakmark/results.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema).validate


@pytest.fixture(scope="session")
def peakmark_binary(build_dir):
    binary = build_dir / "bin" / "peakmark"
    if not binary.is_file():
        pytest.fail(f"{binary} is not built. Run scripts/test, or set PEAKMARK_BUILD_DIR.")
    return binary


@pytest.fixture
def peakmark(peakmark_binary, tmp_path):
    """Run peakmark in the test's own folder. Keywords go to `subprocess.run`."""

    def run(*args, **options):
        # The timeout only stops a hang, so it leaves room for a loaded machine.
        defaults = {"cwd": tmp_path, "timeout": 300}
        if options.get("text", True):
            defaults |= {"encoding": "utf-8", "errors": "replace"}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        if "capture_output" not in options:
            defaults |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.run([peakmark_binary, *map(str, args)], **(defaults | options))

    return run


@pytest.fixture
def show_cases(peakmark):
    """The cases of a results file, with every site."""

    def show(path):
        shown = peakmark("show", path, "--json", "--top", "0")
        assert shown.returncode == 0, shown.stderr
        return json.loads(shown.stdout)["cases"]

    return show
