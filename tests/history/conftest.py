import json
import os
import subprocess
from pathlib import Path

import pytest
from made_up_nights import Nights
from made_up_project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def nights(peakmark, peakmark_binary, tmp_path):
    return Nights(peakmark, peakmark_binary, tmp_path)


@pytest.fixture(scope="session")
def elsewhere(tmp_path_factory):
    """Gives the options that run peakmark under another host name, kernel or clock."""
    library = tmp_path_factory.mktemp("elsewhere") / "elsewhere.so"
    source = Path(__file__).with_name("elsewhere.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)

    def options(**facts):
        variables = {f"MADE_UP_{name.upper()}": str(value) for name, value in facts.items()}
        return {"env": os.environ | variables | {"LD_PRELOAD": str(library)}}

    return options


@pytest.fixture
def tracks(peakmark):
    """What `peakmark history --json` says of a folder."""

    def read(folder, *flags):
        shown = peakmark("history", folder, "--json", *flags)
        assert shown.returncode == 0, shown.stderr
        return json.loads(shown.stdout)["tracks"]

    return read
