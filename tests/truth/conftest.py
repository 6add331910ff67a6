import shlex
import subprocess

import pytest
from truth_cases import PROGRAMS_DIR


@pytest.fixture(scope="session")
def command_of(tmp_path_factory):
    """A case's command line. Its program is built on first use."""
    commands = {}

    def build(case):
        if case["name"] not in commands:
            out = str(tmp_path_factory.mktemp(case["name"]))
            script = case["build"].replace("{out}", shlex.quote(out))
            subprocess.run(script, shell=True, cwd=PROGRAMS_DIR, check=True)
            commands[case["name"]] = [word.replace("{out}", out) for word in case["run"]]
        return commands[case["name"]]

    return build
