import functools
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("marks")

SOURCE_DIR = Path(__file__).resolve().parents[2]
VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
# `scripts/setup full` installs these.
CONDA_BUILDS = [*VERSIONS, "3.13t", "3.14t"]


def installed_pythons():
    yield pytest.param(sys.executable, id="system")
    for version in VERSIONS[:-1]:
        yield pytest.param(f"~/.pyenv/versions/{version}.*/bin/python", id=f"pyenv-{version}")
    for build in CONDA_BUILDS:
        path = SOURCE_DIR / ".venv/pythons" / build / "bin/python"
        yield pytest.param(path, id=f"conda-{build}", marks=pytest.mark.full)
    uv_builds = "~/.local/share/uv/python/cpython-3.1[0-4]*/bin/python3"
    yield pytest.param(uv_builds, id="uv", marks=pytest.mark.full)


def find_python(pattern):
    found = sorted(Path("/").glob(str(Path(pattern).expanduser()).lstrip("/")))
    if not found:
        pytest.skip(f"this Python is not installed: {pattern}")
    return found[-1]


@pytest.fixture(params=list(installed_pythons()))
def python(request):
    return find_python(request.param)


@pytest.fixture(params=["2.7", "3.9"])
def old_python(request):
    return find_python(f"~/.pyenv/versions/{request.param}.*/bin/python")


@pytest.fixture
def profile(peakmark, show_cases):
    """Profile a command. Gives the case, with the finished process as `ran`."""

    def run(*command, flags=(), **options):
        ran = peakmark("profile", *flags, "-o", "out.json", "--", *command, **options)
        [case] = show_cases("out.json")
        return case | {"ran": ran}

    return run


@pytest.fixture(scope="session")
def workers_library(tmp_path_factory):
    """workers.c as a stripped library of an installed package. Gives its path."""

    @functools.cache
    def build(folder="site-packages/engine", flag="-s"):
        library = tmp_path_factory.mktemp("library") / folder / "libworkers.so"
        library.parent.mkdir(parents=True)
        source = Path(__file__).parent / "programs/workers.c"
        subprocess.run(
            ["cc", "-O1", "-shared", "-fPIC", "-pthread", flag, source, "-o", library], check=True
        )
        return library

    return build
