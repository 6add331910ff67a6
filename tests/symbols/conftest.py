import functools

import pytest
from naming import compile_sample, name_with


@pytest.fixture(scope="session")
def namer(build_dir):
    binary = build_dir / "tests" / "symbols" / "name_addresses"
    if not binary.is_file():
        pytest.fail(f"{binary} is not built. Run scripts/test.")
    return binary


@pytest.fixture
def name(namer):
    return functools.partial(name_with, namer)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample program of a recipe, compiled once. Tests must not change it."""

    @functools.cache
    def build(recipe):
        return compile_sample(recipe, tmp_path_factory.mktemp("sample") / "program")

    return build


@pytest.fixture
def profile(peakmark, show_cases):
    def run(*command, flags=()):
        done = peakmark("profile", *flags, "-o", "out.json", "--", *command)
        assert done.returncode == 0, done.stderr
        return show_cases("out.json")[0]

    return run
