import json

import pytest


@pytest.fixture(scope="session")
def shapes(build_dir):
    return build_dir / "tests" / "predict" / "predict_shapes"


@pytest.fixture(scope="session")
def scripted(build_dir):
    return build_dir / "tests" / "predict" / "predict_scripted"


@pytest.fixture
def predict(peakmark):
    """The predictions of `predict --json`, which must end with one of `codes`."""

    def run(*args, codes=(0,), **options):
        done = peakmark("predict", "--json", *args, **options)
        assert done.returncode in codes, done.stderr
        return json.loads(done.stdout)["predictions"]

    return run


@pytest.fixture
def measured_heap(peakmark, show_cases):
    def measure(*command):
        done = peakmark("run", "--repeats=1", "--single-pass", "-o", "truth.json", "--", *command)
        assert done.returncode == 0, done.stderr
        return show_cases("truth.json")[0]["metrics"]["peak_heap_bytes"]

    return measure
