import json
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def stages(tmp_path_factory):
    binary = tmp_path_factory.mktemp("program") / "stages"
    source = Path(__file__).parent / "programs/stages.c"
    subprocess.run(["cc", "-O2", "-g", "-pthread", source, "-o", binary], check=True)
    return binary


@pytest.fixture(scope="session")
def staged(stages, peakmark_binary):
    """The profile of all the stages."""
    path = stages.with_name("staged.json")
    subprocess.run([peakmark_binary, "profile", "-o", path, "--", stages], check=True)
    return path


@pytest.fixture
def show(peakmark):
    def case_of(path, *flags):
        shown = peakmark("show", path, "--json", "--top", "0", *flags)
        assert shown.returncode == 0, shown.stderr
        return json.loads(shown.stdout)["cases"][0]

    return case_of
