import json

import pytest
from made_up_project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def tracks(peakmark):
    """What `peakmark history --json` says of a folder."""

    def read(folder, *flags):
        shown = peakmark("history", folder, "--json", *flags)
        assert shown.returncode == 0, shown.stderr
        return json.loads(shown.stdout)["tracks"]

    return read
