import pytest
from local_slurm import CannotStart, running_slurm


@pytest.fixture(scope="module")
def started_slurm(build_dir):
    try:
        with running_slurm(build_dir) as slurm:
            yield slurm
    except CannotStart as error:
        pytest.skip(f"--slurm is NOT TESTED, since Slurm cannot start: {error}")


@pytest.fixture
def slurm(started_slurm):
    yield started_slurm
    started_slurm.empty_queue()
