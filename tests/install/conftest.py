import pytest
from products import Product, build, call, copy_of_build


@pytest.fixture(scope="session")
def prefix(peakmark_binary, build_dir, tmp_path_factory):
    """What `cmake --install` made, after its build folder was deleted and it was moved."""
    folder = tmp_path_factory.mktemp("installed")
    with copy_of_build(build_dir) as copy:
        build(copy)
        call("cmake", "--install", copy, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved, with a space")


@pytest.fixture
def installed(prefix, tmp_path):
    return Product(prefix, tmp_path)
