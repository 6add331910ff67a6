import os

import pytest


@pytest.fixture(autouse=True)
def kernel_cache(build_dir, monkeypatch):
    """PoCL then compiles each kernel once for a build folder."""
    monkeypatch.setenv(
        "POCL_CACHE_DIR", os.environ.get("POCL_CACHE_DIR", f"{build_dir}/pocl-cache")
    )


@pytest.fixture
def skip_backend():
    def skip(backend, reason):
        if backend == "cuda" and "PEAKMARK_REQUIRE_GPU" in os.environ:
            pytest.fail(reason)
        pytest.skip(reason)

    return skip
